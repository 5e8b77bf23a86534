import { onTestFinished } from "vitest";
import { Program } from "../../../src/checks/rego/program.ts";
import { findBinaries } from "../../../src/process/binaries/find.ts";

export const { opa } = await findBinaries(["opa"]);

export const moduleOf = (text, line = 1, file = "t.yaml") => ({ text, source: { file, line } });

export async function compile(checks, policies = []) {
  const program = await Program.start({ opa, checks, policies });
  onTestFinished(program.stop);
  return program;
}
