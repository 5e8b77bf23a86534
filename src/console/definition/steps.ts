import type { Dialogue, Modifier, Step } from "../../plan/dialogue.ts";
import { modifiers } from "../../plan/dialogue.ts";

export const asModifier = (text: string) => modifiers.find((name) => name === text);

export function isModifier(step: Step | undefined, ...names: Modifier[]): boolean {
  return step?.type === "modifier" && names.includes(step.name);
}

/** In a trigger, these run first, and even while triggers are off. */
export const isCritical = (step: Step) => isModifier(step, "WATCH_STATES", "TRIGGER_START");

/** Every step that may run, as written. */
export function flatten(steps: readonly Step[]): Step[] {
  return steps.flatMap((step) => ("groups" in step ? step.groups.flatMap(flatten) : step));
}

/** Whether an action's first command is followed by a wait for a prompt. */
export function waitsForPrompt(action: readonly Step[]): boolean {
  const skips = (step: Step) => isModifier(step, "LOCAL", "NOPRWAIT", "IGNORE_STATES");
  return flatten(action).find((step) => step.type === "command" || skips(step))?.type === "command";
}

export function everyStep({ config, test, triggers, actions }: Dialogue): Step[] {
  return [config, test, ...triggers.values(), ...actions.values()].flatMap(flatten);
}

export function formatSteps(steps: readonly Step[]): string {
  const words = steps.map((step) => {
    if ("groups" in step) return `{${step.type}: [${step.groups.map(formatSteps).join(", ")}]}`;
    return step.type === "command" ? JSON.stringify(step.text) : step.name;
  });
  return `[${words.join(", ")}]`;
}
