import { v1 } from "../../support/cli.js";

/** Writes a suite with one case, of these files. */
export function writeSuite(project, suite, steps, files = {}) {
  const inCase = Object.entries(steps).map(([name, content]) => [`tests/one/${name}`, content]);
  const config = v1.testSuite({ testDirs: ["tests"], timeout: 90, skipDelete: true, ...suite });
  return project.write({ "seatrial.yaml": config, ...Object.fromEntries(inCase), ...files });
}

export const command = ["test", "--record", "record", "--monitors=off"];
export const bare = { cluster: "bare" };

/** A controller whose program is this JavaScript. */
export const node = (code, more) => ({
  name: "op",
  command: `"${process.execPath}" -e`,
  args: [`${code.replaceAll("$", "$$$$")}; setInterval(() => {}, 1000)`],
  ...more,
});
