/** Parts in a type such as `list(map(string, int))`, which each macro in a chain can double. */
export const maxTypeSize = 1000;
/** Steps in one evaluation. It runs on the main thread, where no timeout could end it. */
const maxSteps = 1_000_000;

const charactersInStep = 16;
const outOfSteps = `needs more than ${maxSteps.toLocaleString("en-US")} steps to evaluate`;

// Evaluation is synchronous, so all programs can share these.
let stepsLeft = maxSteps;
let fatalReason: string | undefined;

/** Runs one evaluation. `fatal` overrides the result, which may have absorbed the error: `error || true` is true. */
export function withinLimits<T>(evaluate: () => T): { result: T; fatal: string | undefined; steps: number } {
  stepsLeft = maxSteps;
  fatalReason = undefined;
  // In CEL an error is a value, made once for each item that lacks a field. A stack trace is most of its cost.
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return { result: evaluate(), fatal: fatalReason, steps: maxSteps - stepsLeft };
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function giveUp(reason: string): never {
  fatalReason ??= reason;
  throw new Error(reason);
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) giveUp(outOfSteps);
}

export function spendOnText(length: number): void {
  spend(Math.floor(length / charactersInStep));
}
