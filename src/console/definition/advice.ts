// Warnings about a valid dialogue that may not do what it seems to.
import type { Warn } from "../../data/errors.ts";
import { likelySpelling } from "../../data/spelling.ts";
import type { ConsoleTarget, Dialogue, Step } from "../../plan/dialogue.ts";
import { namesIn } from "./placeholders.ts";
import { everyStep, flatten, isModifier, modifiers } from "./steps.ts";

export function advise(dialogue: Dialogue, warn: Warn): void {
  if (dialogue.test.length === 0) warn("the test has no steps, so only initconfig is checked", dialogue.source);
  for (const step of everyStep(dialogue)) if (step.type === "command") adviseOnCommand(step, dialogue, warn);
  for (const [name, steps] of dialogue.actions) {
    const [first] = flatten(steps).filter(
      (step) => step.type === "command" || isModifier(step, "LOCAL", "NOPRWAIT", "IGNORE_STATES"),
    );
    if (dialogue.prompts.size === 0 && first?.type === "command") {
      warn(`the action "${name}" waits for a prompt, and no prompt is defined`, first.source);
    }
  }
  for (const steps of dialogue.triggers.values()) {
    const late = steps.slice(1).find((step) => isModifier(step, "NOTSTRICT"));
    if (late) warn("NOTSTRICT has an effect only as the first item of a trigger", late.source);
  }
  if (!dialogue.options.strict) adviseOnQuirks(dialogue, warn);
}

function adviseOnCommand({ text, source }: Step & { text: string }, { values }: Dialogue, warn: Warn): void {
  const modifier = /^[A-Z_]{5,}$/.test(text) ? likelySpelling(text, modifiers) : undefined;
  if (modifier) warn(`${text} is no modifier, so it is sent as a command; did you mean ${modifier}?`, source);
  for (const name of namesIn(text)) {
    const meant = values.has(name) ? undefined : likelySpelling(name, values.keys());
    if (meant) warn(`\${${name}} is not defined, so it is left as it is; did you mean \${${meant}}?`, source);
  }
}

function adviseOnQuirks(dialogue: Dialogue, warn: Warn): void {
  const { config, actions, triggers } = dialogue;
  const configActions = flatten(config).flatMap((step) => (step.type === "action" && actions.get(step.name)) || []);
  for (const step of flatten(configActions)) {
    if (step.type !== "modifier") continue;
    warn(`in initconfig, ${step.name} is typed at the device, as overwatcher does; --strict obeys it`, step.source);
  }
  for (const step of [...triggers.values()].flatMap(flatten)) {
    if (!isModifier(step, "LOCAL")) continue;
    const effect = "applies to the next action and not to the trigger, as in overwatcher";
    warn(`LOCAL in a trigger ${effect}; --strict runs the trigger's commands locally`, step.source);
  }
  const random = everyStep(dialogue).find((step) => isModifier(step, "RANDOM_START"));
  if (random && dialogue.options.randomChance < 1) {
    const rule = "commands are skipped at random, except in an action whose output the test then awaits";
    warn(`overwatcher never skipped a command; here ${rule}; --strict may skip those too`, random.source);
  }
}

/** What can be said only once the target is known. */
export function adviseOnTarget(dialogue: Dialogue, { type }: ConsoleTarget, warn: Warn): void {
  if (dialogue.info.get("serial only") === "True" && type !== "tcp" && type !== "serial") {
    warn(`this test is marked "serial only", and its target is not a serial line`, dialogue.source);
  }
  if (type !== "telnet" || dialogue.options.strict) return;
  for (const steps of dialogue.actions.values()) {
    const closing = steps.findIndex((step) => isModifier(step, "IGNORE_STATES"));
    const late = steps.slice(closing).find((step) => step.type === "command" || isModifier(step, "LOCAL"));
    if (closing === -1 || late?.type !== "command") continue;
    const effect = "so this command is sent only after reconnecting, as in overwatcher";
    warn(`on telnet IGNORE_STATES closes the connection, ${effect}; --strict sends it first`, late.source);
  }
}
