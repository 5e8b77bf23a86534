// The start of the log: the whole test and how it was run, under overwatcher's headings.
import { resolve } from "node:path";
import type { Dialogue, Step, Value } from "../../plan/dialogue.ts";
import { version } from "../../util/version.ts";
import { everyStep, formatSteps } from "../definition/steps.ts";

export interface RunDetails {
  target: string;
  seed: string;
  /** The shell command that makes the same decisions again. */
  repeat?: string;
}

const formatMap = (entries: string[][]) => `{${entries.map(([key, value]) => `${key}: ${value}`).join(", ")}}`;
const formatLists = (lists: Map<string, Step[]>) =>
  formatMap([...lists].map(([key, list]) => [key, formatSteps(list)]));

function formatValue(value: Value): string {
  if (value.from === "env") return `$${value.variable}`;
  if (value.from === "kubernetes") return `${value.key} of the Secret ${value.name}`;
  if (value.from === "capture") return "captured";
  return value.secret ? "***" : JSON.stringify(value.text);
}

export function logHeader(dialogue: Dialogue, { target, seed, repeat }: RunDetails): string {
  const markers = (configOnly: boolean) =>
    dialogue.markers
      .filter((marker) => !!marker.configOnly === configOnly)
      .map(({ text, pattern, label }) => [pattern ? `/${text}/` : JSON.stringify(text), label]);
  const questions = everyStep(dialogue).flatMap((step) => (step.type === "ask" ? [[step.name, step.message]] : []));
  const sections = {
    "MARKERS:": formatMap(markers(false)),
    "MARKERS CFG:": formatMap(markers(true)),
    "PROMPTS:": `[${[...dialogue.prompts].join(", ")}]`,
    "TRIGGERS:": formatLists(dialogue.triggers),
    "CONF SEQ:": formatSteps(dialogue.config),
    "TEST SEQ:": formatSteps(dialogue.test),
    USER_INP: formatMap(questions),
    "ACTIONS:": formatLists(dialogue.actions),
    "VALUES:": formatMap([...dialogue.values].map(([name, value]) => [name, formatValue(value)])),
    "OPTIONS:": formatMap(Object.entries(dialogue.options).map((entry) => entry.map(String))),
  };
  const paragraphs = [
    [dialogue.name],
    dialogue.source ? [resolve(dialogue.source.file)] : [],
    [...dialogue.info].map(([key, text]) => `${key} - ${text.trimEnd()}`),
    Object.entries(sections).flat(),
    [`SEATRIAL: ${version}`, `TARGET: ${target}`, `SEED: ${seed}`, ...(repeat ? [`REPEAT WITH: ${repeat}`] : [])],
    ["TEST START:"],
  ];
  return paragraphs.flatMap((lines) => (lines.length > 0 ? `${lines.join("\n")}\n\n` : [])).join("");
}
