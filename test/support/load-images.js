// Loads archives into the shared real node, as its user would.
import { Project } from "./cli.js";

export async function loadIntoNode(...archives) {
  const project = new Project();
  const flags = archives.flatMap((archive) => ["--load-image", archive]);
  const { code, output } = await project.run(["cluster", "up", ...flags], { cluster: "node" });
  project.remove();
  if (code !== 0) throw new Error(output);
}
