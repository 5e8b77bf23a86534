// Resolves the names in a dialogue that was written in a file or in code.

import type { Dialogue, DialogueOptions, Hook, Step, Value } from "../../plan/dialogue.ts";
import { modifiers } from "../../plan/dialogue.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { withoutUndefined } from "../../util/fields.ts";
import { didYouMean } from "../../util/spelling.ts";
import { refuseMistakes } from "./mistakes.ts";
import { refuseCapturesAsCode } from "./placeholders.ts";
import { asModifier, flatten, isModifier } from "./steps.ts";

export type StepSpec = { source?: Source } & (
  | { text: string }
  | { run: Hook }
  | { type: "shuffle" | "choose"; groups: StepSpec[][] }
);

export interface Located<T> {
  value: T;
  source?: Source;
}

export interface Draft extends Pick<Dialogue, "name" | "source" | "info" | "markers" | "values" | "target"> {
  prompts: Located<string>[];
  triggers: Map<string, Located<StepSpec[]>>;
  actions: Map<string, Located<StepSpec[]>>;
  /** Messages for the person at the keyboard, by the name of their step. */
  questions: Map<string, string>;
  customModifiers: Map<string, Hook>;
  config: StepSpec[];
  test: StepSpec[];
  options: Partial<DialogueOptions>;
}

const defaultOptions: DialogueOptions = {
  timeoutMs: 300_000,
  retries: 2,
  strictStates: true,
  loops: 1,
  sleepMinMs: 30_000,
  sleepMaxMs: 120_000,
  largeCommand: 50,
  quietMs: 100,
  wakeMs: 500,
  noPromptWaitMs: 1000,
  characterDelayMs: 0,
  randomChance: 0.5,
};

export const optionKeys = [...Object.keys(defaultOptions), "reconnectWaitMs", "reconnect", "seed"];

export function withOptions<T extends Partial<DialogueOptions>>(options: T, changes: Partial<DialogueOptions>): T {
  return { ...options, ...withoutUndefined(changes) };
}

export function compileDialogue(draft: Draft): Dialogue {
  const { name, source, info, markers, target } = draft;
  const labels = new Set(markers.map(({ label }) => label));
  const requireLabel = (label: string, role: string, at?: Source) => {
    if (labels.has(label)) return;
    throw new UserError(`the ${role} "${label}" is not the label of any marker${didYouMean(label, labels)}`, at);
  };
  for (const prompt of draft.prompts) requireLabel(prompt.value, "prompt", prompt.source);
  for (const [label, trigger] of draft.triggers) requireLabel(label, "trigger", trigger.source);

  const commandLists = (lists: Draft["actions"]) =>
    new Map([...lists].map(([key, { value }]) => [key, resolve(value, (text) => toCommand(text, draft))]));
  const testLabels = new Set(markers.flatMap(({ label, configOnly }) => (configOnly ? [] : label)));
  const dialogue: Dialogue = {
    name,
    source,
    info,
    markers,
    prompts: new Set(draft.prompts.map(({ value }) => value)),
    triggers: commandLists(draft.triggers),
    actions: commandLists(draft.actions),
    config: resolve(draft.config, (text, at) => toStep(text, draft, labels, at)),
    test: resolve(draft.test, (text, at) => toStep(text, draft, testLabels, at)),
    values: withCaptures(draft),
    options: withOptions(defaultOptions, draft.options),
    target,
  };
  refuseMistakes(dialogue);
  checkLocalCommands(dialogue);
  return dialogue;
}

function resolve(list: StepSpec[], meaningOf: (text: string, source?: Source) => Step): Step[] {
  return list.map((written): Step => {
    const { source } = written;
    if ("text" in written) return { ...meaningOf(written.text, source), source };
    if ("run" in written) return { type: "call", name: written.run.name || "function", run: written.run };
    if (written.groups.length === 0) throw new UserError(`there is nothing to ${written.type}`, source);
    return { ...written, groups: written.groups.map((group) => resolve(group, meaningOf)) };
  });
}

function toModifier(text: string, { customModifiers }: Draft): Step | undefined {
  const [run, name] = [customModifiers.get(text), asModifier(text)];
  if (run) return { type: "call", name: text, run };
  return name && { type: "modifier", name };
}

function toCommand(text: string, draft: Draft): Step {
  return toModifier(text, draft) ?? { type: "command", text };
}

/** A state that shares its name with another kind of step could never be awaited. */
function refuseAmbiguous(name: string, draft: Draft, labels: Set<string>, source?: Source): void {
  const hasOtherUse = draft.triggers.has(name) || draft.prompts.some(({ value }) => value === name);
  const meanings = [
    draft.questions.has(name) && "a question",
    draft.actions.has(name) && "an action",
    toModifier(name, draft) && "a modifier",
    labels.has(name) && !hasOtherUse && "a marker's label",
  ].filter(Boolean);
  if (meanings.length > 1) throw new UserError(`"${name}" is both ${meanings.join(" and ")}; rename one`, source);
}

function toStep(name: string, draft: Draft, labels: Set<string>, source?: Source): Step {
  refuseAmbiguous(name, draft, labels, source);
  const message = draft.questions.get(name);
  if (message !== undefined) return { type: "ask", name, message };
  if (draft.actions.has(name)) return { type: "action", name };
  const modifier = toModifier(name, draft);
  if (modifier) return modifier;
  if (labels.has(name)) return { type: "state", name };
  const marker = draft.markers.find(({ label, text }) => label === name || text === name);
  if (marker?.label === name) throw new UserError(`the marker "${name}" is looked for only in initconfig`, source);
  const known = [...labels, ...draft.actions.keys(), ...draft.questions.keys(), ...modifiers];
  const hint = marker ? `; the label of that text is "${marker.label}"` : didYouMean(name, known);
  throw new UserError(`"${name}" is not a marker's label, an action or a modifier${hint}`, source);
}

function withCaptures({ values, markers }: Draft): Map<string, Value> {
  const all = new Map(values);
  const captured = new Set<string>();
  for (const { pattern, source } of markers) {
    for (const name of pattern?.names ?? []) {
      const value = all.get(name) ?? { from: "capture", secret: false };
      if (value.from !== "capture") throw new UserError(`"${name}" names both a capture and a value`, source);
      all.set(name, value);
      captured.add(name);
    }
  }
  for (const [name, { from, source }] of values) {
    if (from === "capture" && !captured.has(name)) {
      throw new UserError(`no pattern captures "${name}"${didYouMean(name, captured)}`, source);
    }
  }
  return all;
}

function checkLocalCommands({ actions, triggers, values }: Dialogue): void {
  for (const list of [...actions.values(), ...triggers.values()]) {
    const steps = flatten(list);
    const first = steps.findIndex((step) => isModifier(step, "LOCAL"));
    for (const step of first === -1 ? [] : steps.slice(first)) {
      if (step.type !== "command") continue;
      refuseCapturesAsCode(step.text, (name) => values.get(name)?.from === "capture", step.source);
    }
  }
}
