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

// Classifies labels by what happens when their state is seen and no step is waiting for it.

/** The labels that a step waits for. Code may wait for others. */
export function awaitedLabels(dialogue: Dialogue): Set<string> {
  return new Set(everyStep(dialogue).flatMap((step) => (step.type === "state" ? step.name : [])));
}

/** The labels that may come when another is awaited. */
export function toleratedLabels({ markers, prompts, triggers, options }: Dialogue): Set<string> {
  const isTolerated = (label: string) => {
    const steps = triggers.get(label) ?? [];
    const typesNothing = steps.length > 0 && steps.every((step) => step.type === "modifier");
    return prompts.has(label) || typesNothing || steps.some((step) => isModifier(step, "NOTSTRICT"));
  };
  return new Set(markers.map(({ label }) => label).filter((label) => !options.strictStates || isTolerated(label)));
}

/** The labels whose only use is to fail the test: no step waits for them, and no trigger answers them. */
export function forbiddenLabels(dialogue: Dialogue): Set<string> {
  const [awaited, tolerated] = [awaitedLabels(dialogue), toleratedLabels(dialogue)];
  const isAnswered = (label: string) =>
    flatten(dialogue.triggers.get(label) ?? []).find((step) => step.type === "command" || isModifier(step, "LOCAL"))
      ?.type === "command";
  const labels = dialogue.markers.flatMap(({ label, configOnly }) => (configOnly ? [] : label));
  return new Set(labels.filter((label) => !awaited.has(label) && !tolerated.has(label) && !isAnswered(label)));
}
