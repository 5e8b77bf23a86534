import { onTestFinished } from "vitest";
import { Project } from "../../support/cli.js";

/** `said` gets each warning as `line: message`. */
export function listener() {
  const said = [];
  return { said, warn: (message, source) => said.push(`${source?.line}: ${message}`) };
}

export function projectWith(files) {
  const project = new Project().write(files);
  onTestFinished(() => project.remove());
  return project;
}
