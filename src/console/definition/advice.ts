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
}

function adviseOnCommand({ text, source }: Step & { text: string }, { values }: Dialogue, warn: Warn): void {
  const modifier = /^[A-Z_]{5,}$/.test(text) ? likelySpelling(text, modifiers) : undefined;
  if (modifier) warn(`${text} is no modifier, so it is sent as a command; did you mean ${modifier}?`, source);
  for (const name of namesIn(text)) {
    const meant = values.has(name) ? undefined : likelySpelling(name, values.keys());
    if (meant) warn(`\${${name}} is not defined, so it is left as it is; did you mean \${${meant}}?`, source);
  }
}

/** What can be said only once the target is known. */
export function adviseOnTarget(dialogue: Dialogue, { type }: ConsoleTarget, warn: Warn): void {
  if (dialogue.info.get("serial only") === "True" && type !== "tcp" && type !== "serial") {
    warn(`this test is marked "serial only", and its target is not a serial line`, dialogue.source);
  }
}
