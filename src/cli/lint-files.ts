// `lint` of the formats whose tests are single files: YAML+Rego documents and console dialogues.
import { UserError } from "../util/errors.ts";
import { exitCodes } from "./exit.ts";
import { Findings } from "./findings.ts";
import type { InspectFlags } from "./flags.ts";
import type { DocumentFlags } from "./rego/register.ts";

export async function inspectFiles(files: string[], flags: InspectFlags & DocumentFlags) {
  const { isDialogueFile, loadDialogue } = await import("../formats/console/load.ts");
  const findings = new Findings();
  const error = ({ message, source }: UserError) => findings.add("error", message, source);
  const dialogues = files.filter(isDialogueFile);
  for (const file of dialogues) {
    try {
      loadDialogue(file, findings.warn);
    } catch (thrown) {
      if (!(thrown instanceof UserError)) throw thrown;
      error(thrown);
    }
  }
  const documents = files.filter((file) => !dialogues.includes(file));
  if (documents.length > 0)
    await (await import("./rego/lint.ts")).lintDocuments(documents, flags, { warn: findings.warn, error });
  return { cases: files, findings, code: findings.all("error").length > 0 ? exitCodes.failed : exitCodes.passed };
}
