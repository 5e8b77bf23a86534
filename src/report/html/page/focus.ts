// A case that the reader has turned to, or one attempt of it.
import type { PageCase } from "../model.ts";
import { numberIn } from "./route.ts";

export interface Focus extends PageCase {
  /** From 1. The span is then that attempt's. */
  attempt?: number;
  /** What the case owns is this attempt's if it began between the attempts before and after. */
  since?: number;
  until?: number;
}

export function focusOn(one: PageCase, attempt: number | undefined): Focus {
  const steps = attempt === undefined || one.attempts.length < 2 ? undefined : one.attempts[attempt - 1];
  if (!steps || attempt === undefined) return one;
  const span = { from: steps[0]?.from ?? 0, to: steps.at(-1)?.to ?? 0 };
  const endOf = (n: number) => one.attempts[n - 1]?.at(-1)?.to;
  const until = attempt < one.attempts.length ? span.to : Infinity;
  return { ...one, attempt, span, since: endOf(attempt - 1) ?? -Infinity, until };
}

export function focusIn(parameters: URLSearchParams, cases: PageCase[]): Focus | undefined {
  const id = numberIn(parameters, "case");
  const one = cases.find((known) => known.id === id);
  return one && focusOn(one, numberIn(parameters, "attempt"));
}

/** Each case that started, and after a retried one its attempts. */
export function choicesOf(cases: PageCase[]): Focus[] {
  return cases.flatMap((one) => {
    const attempts = one.attempts.length > 1 ? one.attempts.map((_, n) => focusOn(one, n + 1)) : [];
    return one.span ? [one, ...attempts] : [];
  });
}
