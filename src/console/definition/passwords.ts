// Finds passwords that a dialogue does not declare as secrets, from its prompts and names.
import type { Dialogue, Step, Value } from "../../plan/dialogue.ts";
import { namesIn } from "./placeholders.ts";
import { flatten, isModifier } from "./steps.ts";

/** Such as `Password:` or `Enter passphrase for key 'id':`. A marker often leaves out the first letter or the colon. */
export function asksForPassword(text: string): boolean {
  return /(?:ass(?:word|phrase|code)|\bpin)\b[^:?]{0,100}:$|^p?assword$/i.test(text.trim());
}

const secretName = /(?:pass(?:word|wd|phrase)|secret|token)$/i;

/** A secret, or a given value that is named like one. */
export function isHidden(name: string, value: Value): boolean {
  if (value.secret || value.from === "capture") return value.secret;
  return secretName.test(name) || (value.from === "env" && secretName.test(value.variable));
}

/** The commands that are written as the answer to a password prompt. */
export function writtenPasswords({ markers, triggers, actions, config, test }: Dialogue): string[] {
  const labels = new Set(markers.flatMap(({ text, label }) => (asksForPassword(text) ? label : [])));
  const answers: (Step[] | undefined)[] = [...labels].map((label) => triggers.get(label));
  const steps = flatten([...config, ...test]);
  for (const [i, step] of steps.entries()) {
    const next = steps[i + 1];
    if (step.type !== "state" || !labels.has(step.name) || triggers.has(step.name)) continue;
    if (next?.type === "action") answers.push(actions.get(next.name));
  }
  return answers.flatMap((answer = []) => {
    const first = flatten(answer).find((step) => step.type === "command" || isModifier(step, "LOCAL"));
    return first?.type === "command" && first.text.length > 1 && namesIn(first.text).length === 0 ? first.text : [];
  });
}
