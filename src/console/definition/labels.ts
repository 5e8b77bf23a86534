// Classifies labels by what happens when their state is seen and no step is waiting for it.
import type { Dialogue } from "../../plan/dialogue.ts";
import { everyStep, flatten, isModifier } from "./steps.ts";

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
