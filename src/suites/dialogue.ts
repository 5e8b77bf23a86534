// `console`: one dialogue as a case, whose steps are the connection, the initial configuration and the test.

import { dirname } from "node:path";
import { isHidden, writtenPasswords } from "../console/definition/passwords.ts";
import { newSeed } from "../console/machine/random.ts";
import { Redactor } from "../console/text/redactor.ts";
import { loadDialogue } from "../formats/console/load.ts";
import type { Dialogue, Standalone } from "../plan/dialogue.ts";
import type { Suite } from "../plan/plan.ts";
import type { Warn } from "../util/errors.ts";
import { caseOfOne, suiteOfOne } from "./single.ts";
import type { DialogueSource, LoadContext } from "./source.ts";

export function readDialogue({ file, text, overrides }: DialogueSource, warn: Warn): Dialogue {
  const timeoutMs = overrides.timeoutMs === 0 ? Infinity : overrides.timeoutMs;
  return loadDialogue(file, warn, { ...overrides, timeoutMs }, text);
}

export function loadDialogueSuite(source: DialogueSource, context: LoadContext): Suite {
  const { file, command, access, log, asciicast } = source;
  const warnings: Standalone["warnings"] = [];
  const read = readDialogue(source, (message, at) => {
    warnings.push([message, at]);
    context.warn(message, at);
  });
  const seed = read.options.seed ?? newSeed();
  const dialogue = { ...read, target: source.target, options: { ...read.options, seed } };
  const repeat = () => context.rerun([file], "--seed", seed, ...(command.length > 0 ? ["--", ...command] : []));
  const terminal = { ...context.terminal, ...(source.isQuiet && { onText: undefined }) };
  const plan = caseOfOne("connect", {
    type: "dialogue",
    dialogue,
    directory: ".",
    source: { file },
    standalone: { access, files: { log, asciicast }, warnings, repeat, ...terminal, onExit: context.onExit },
    timeoutMs: Infinity,
    onFailure: "stop",
  });
  const directory = dirname(file);
  return suiteOfOne({ name: read.name, group: directory, directory, rerun: withoutSecrets(repeat(), dialogue) }, plan);
}

/** A program's arguments may repeat a secret of the dialogue. */
function withoutSecrets(text: string, dialogue: Dialogue): string {
  const { values, target } = dialogue;
  const redactor = new Redactor();
  for (const password of writtenPasswords(dialogue)) redactor.add(password);
  if (target?.type === "ssh" && target.passwordEnv) redactor.add(process.env[target.passwordEnv] ?? "");
  for (const [name, value] of values) {
    if (!isHidden(name, value)) continue;
    if (value.from === "text") redactor.add(value.text);
    if (value.from === "env") redactor.add(process.env[value.variable] ?? "");
  }
  return redactor.hide(text);
}
