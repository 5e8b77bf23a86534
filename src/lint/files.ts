// `lint` of the formats whose tests are single files: YAML+Rego documents and console dialogues.

import { UserError } from "../util/errors.ts";
import type { LintOptions } from "./documents.ts";
import type { Findings } from "./findings.ts";

export async function lintFiles(files: string[], options: LintOptions, findings: Findings): Promise<void> {
  const { isDialogueFile, loadDialogue } = await import("../formats/console/load.ts");
  const dialogues = files.filter(isDialogueFile);
  for (const file of dialogues) {
    try {
      loadDialogue(file, findings.warn);
    } catch (thrown) {
      if (!(thrown instanceof UserError)) throw thrown;
      findings.add("error", thrown.message, thrown.source);
    }
  }
  const documents = files.filter((file) => !dialogues.includes(file));
  if (documents.length > 0) await (await import("./documents.ts")).lintDocuments(documents, options, findings);
}
