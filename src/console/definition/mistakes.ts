// Refuses a dialogue that compiles, but could pass without making a check that it seems to make.

import { distance } from "fastest-levenshtein";
import type { Dialogue, Marker, Modifier, Step } from "../../plan/dialogue.ts";
import { modifiers } from "../../plan/dialogue.ts";
import { UserError } from "../../util/errors.ts";
import { likelySpelling } from "../../util/spelling.ts";
import { forbiddenLabels } from "./labels.ts";
import { namesIn } from "./placeholders.ts";
import { everyStep, flatten, isModifier } from "./steps.ts";

type Command = Step & { type: "command" };

export function refuseMistakes(dialogue: Dialogue): void {
  refuseEmptyTest(dialogue);
  const forbidden = forbiddenLabels(dialogue);
  for (const marker of dialogue.markers) checkMarker(marker, dialogue, forbidden);
  const steps = everyStep(dialogue);
  const commands = steps.filter((step) => step.type === "command");
  const shellVariables = new Set(commands.flatMap(({ text }) => text.match(assigned) ?? []));
  for (const command of commands) {
    const meant = modifierMeant(command.text);
    if (meant) {
      const fix = `did you mean ${meant}? To type it, put a space after it`;
      throw new UserError(`${command.text} is not a modifier; ${fix}`, command.source);
    }
    checkPlaceholders(command, dialogue, shellVariables);
  }
  const usedActions = new Set(steps.flatMap((step) => (step.type === "action" ? step.name : [])));
  refuseStepsAsCommands(dialogue, forbidden, usedActions);
}

function refuseEmptyTest({ config, test, actions, source }: Dialogue): void {
  const steps = flatten(test).flatMap((step) =>
    step.type === "action" ? flatten(actions.get(step.name) ?? []) : step,
  );
  if (steps.some((step) => step.type !== "modifier" || step.name === "SLEEP_RANDOM")) return;
  const fault = test.length === 0 ? "the test has no steps" : "the test types nothing and waits for nothing";
  const fix = config.length > 0 ? 'move the steps that check from "initconfig" to "test"' : 'list them under "test"';
  throw new UserError(`${fault}; ${fix}`, test[0]?.source ?? config[0]?.source ?? (source && { ...source, line: 1 }));
}

const looksLikePattern =
  /[^.]\.[*+]|^\.[*+]|\\[dsw][+*{]|\(\?[i:P<]|\[(?:0-9|a-z|A-Z)|\[[A-Z][a-z]\][a-z]|^\^[A-Za-z]{2}|^\\b|^\(?[A-Za-z][\w :]{2,}(?:\|[A-Za-z][\w :]{2,})+\)?$/;

function checkMarker({ label, text, pattern, source }: Marker, { values }: Dialogue, forbidden: Set<string>): void {
  const name = namesIn(text).find((one) => values.has(one));
  if (name) throw new UserError(`\${${name}} is filled in only in commands; write its text in the marker`, source);
  // An awaited marker that never matches fails the test. A forbidden one that never matches would go unnoticed.
  if (pattern || !forbidden.has(label) || !looksLikePattern.test(text)) return;
  throw new UserError(
    `the marker for "${label}" looks like a regular expression, and markers are plain text; move it to "patterns"`,
    source,
  );
}

const longModifiers = modifiers.filter((name) => name.length > 5);

/** COUNT is left out: it guards no check, and real commands are spelt much like it. */
function modifierMeant(text: string): Modifier | undefined {
  if (!/^[a-z](?:[\w -]{2,14})[a-z]$/i.test(text)) return undefined;
  const upper = text.toUpperCase();
  if (text !== upper) return [...longModifiers, "LOCAL" as const].find((name) => name === upper.replaceAll("-", "_"));
  if (distance(text, "LOCAL") === 1 || [...text].sort().join("") === "ACLLO") return "LOCAL";
  return likelySpelling(text, longModifiers) as Modifier | undefined;
}

const assigned = /\b\w+(?==)|(?<=\b(?:for|read|read -r) )\w+/g;

function checkPlaceholders({ text, source }: Command, { values }: Dialogue, shellVariables: Set<string>): void {
  for (const name of namesIn(text)) {
    if (values.has(name) || shellVariables.has(name)) continue;
    const meant = likelySpelling(name, values.keys());
    // Such as the shell's ${NAMESPACE}, beside a value called namespace.
    if (!meant || (name === name.toUpperCase() && meant !== meant.toUpperCase())) continue;
    throw new UserError(
      `\${${name}} is not defined; did you mean \${${meant}}? For the shell's own, write $${name}`,
      source,
    );
  }
}

/** An action holds only commands, so a step in it would be typed at the device, and never run or awaited. */
function refuseStepsAsCommands({ actions }: Dialogue, forbidden: Set<string>, used: Set<string>): void {
  const commandsOf = (name: string) => flatten(actions.get(name) ?? []).filter((step) => step.type === "command");
  const isUnusedAction = (name: string) =>
    actions.has(name) && !used.has(name) && !commandsOf(name).some(({ text }) => text.split(" ")[0] === name);
  const unused = new Set([...actions.keys()].filter(isUnusedAction));
  for (const name of used) {
    if (actions.get(name)?.some((step) => isModifier(step, "IGNORE_STATES"))) continue;
    for (const [i, { text, source }] of commandsOf(name).entries()) {
      const kind = unused.has(text) ? "an action" : i > 0 && forbidden.has(text) ? "a state" : undefined;
      if (!kind) continue;
      const fix = `list it under "test", after "${name}", or give that another name`;
      throw new UserError(`"${text}" would be typed at the device, though it names ${kind}; ${fix}`, source);
    }
  }
}
