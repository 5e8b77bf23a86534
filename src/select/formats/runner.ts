import type { Test } from "../../history/model.ts";
import type { Checkout } from "../checkout/checkout.ts";
import type { Language } from "../paths.ts";

/** Apart from the runners themselves, which the command line need not load. */
export const runnerNames = [
  "json",
  "lines",
  "scalatest",
  "maven",
  "gradle",
  "pytest",
  "go",
  "ginkgo",
  "vitest",
] as const;

export type RunnerName = (typeof runnerNames)[number];

export interface RunnerContext {
  checkout: Checkout;
  /** Every test that exists. */
  candidates: readonly Test[];
  /** Those of them that the history has. */
  known: readonly Test[];
  note(text: string): void;
  warn(text: string): void;
}

export interface Runner {
  /** The only tests that it can run. */
  language?: Language;
  /** Why it cannot be given a test, as words to follow "left out 2 tests". */
  refusal?(context: RunnerContext): (test: Test) => string | undefined;
  format(tests: readonly Test[], context: RunnerContext): string;
}
