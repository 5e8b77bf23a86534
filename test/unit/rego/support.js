import { onTestFinished } from "vitest";
import { Program } from "../../../src/checks/rego/program.ts";
import { findBinaries } from "../../../src/process/binaries/find.ts";
import { Project } from "../../support/cli.js";

export const { opa } = await findBinaries(["opa"]);

export const moduleOf = (text, line = 1, file = "t.yaml") => ({ text, source: { file, line } });

/** `said` gets each warning as `line: message`. */
export function listener() {
  const said = [];
  return { said, warn: (message, source) => said.push(`${source?.line}: ${message}`) };
}

export async function compile(checks, policies = []) {
  const program = await Program.start({ opa, checks, policies });
  onTestFinished(program.stop);
  return program;
}

export function projectWith(files) {
  const project = new Project().write(files);
  onTestFinished(() => project.remove());
  return project;
}
