// Warnings about a dialogue that is valid, but likely to fail.

import type { ConsoleTarget, Dialogue } from "../../plan/dialogue.ts";
import type { Warn } from "../../util/errors.ts";
import { likelySpelling } from "../../util/spelling.ts";
import { everyStep, waitsForPrompt } from "./steps.ts";

export function advise(dialogue: Dialogue, warn: Warn): void {
  for (const step of everyStep(dialogue)) {
    // A device may well have a command such as MOUNT.
    if (step.type !== "command" || !/^[A-Z]{5,}$/.test(step.text) || !likelySpelling(step.text, ["COUNT"])) continue;
    warn(`${step.text} is not a modifier, so it is sent as a command; did you mean COUNT?`, step.source);
  }
  for (const [name, steps] of dialogue.actions) {
    if (dialogue.prompts.size === 0 && waitsForPrompt(steps)) {
      warn(`the action "${name}" waits for a prompt, and no prompt is defined`, steps[0]?.source);
    }
  }
}

/** Warnings that depend on the target. */
export function adviseOnTarget(dialogue: Dialogue, { type }: ConsoleTarget, warn: Warn): void {
  if (/^(true|yes|on)$/i.test(dialogue.info.get("serial only") ?? "") && type !== "tcp" && type !== "serial") {
    warn(`this test is marked "serial only", and its target is not a serial line`, dialogue.source);
  }
}
