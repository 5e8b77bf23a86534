import { UserError } from "../data/errors.ts";
import { exitCodes } from "./exit.ts";
import { Findings } from "./findings.ts";

/** Console dialogues are single files, where a suite is a folder. */
export async function inspectFiles(files: string[], _flags: object) {
  const { loadDialogue } = await import("../formats/console/load.ts");
  const findings = new Findings();
  for (const file of files) {
    try {
      loadDialogue(file, findings.warn);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      findings.add("error", error.message, error.source);
    }
  }
  return { cases: files, findings, code: findings.all("error").length > 0 ? exitCodes.failed : exitCodes.passed };
}
