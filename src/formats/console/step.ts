// A dialogue as a step of a case.

import { flatten } from "../../console/definition/steps.ts";
import type { RunDialogue } from "../../plan/plan.ts";
import { UserError, type Warn } from "../../util/errors.ts";
import { loadDialogue } from "./load.ts";

export function toDialogueOperation(
  file: string,
  caseDirectory: string,
  warn: Warn,
  options: { seed?: string; defaultSeed?: string },
): RunDialogue {
  const dialogue = loadDialogue(file, warn, { seed: options.seed });
  const source = { file };
  if (!dialogue.target) {
    throw new UserError("a console step must name its target, such as target: {pod: db-0, command: [sh]}", source);
  }
  if (dialogue.options.loops === Infinity) {
    throw new UserError(
      "an endless test cannot be a step, since its case would never end; set the option loops",
      source,
    );
  }
  const question = flatten([...dialogue.config, ...dialogue.test]).find((step) => step.type === "ask");
  if (question) throw new UserError("a step cannot wait for a person, since cases run unattended", question.source);
  return {
    type: "dialogue",
    dialogue: { ...dialogue, options: { ...dialogue.options, seed: dialogue.options.seed ?? options.defaultSeed } },
    directory: caseDirectory,
    source,
    timeoutMs: Infinity,
    onFailure: "stop",
    onlyIfPassing: true,
  };
}
