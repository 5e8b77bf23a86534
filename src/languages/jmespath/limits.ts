import { FatalError } from "./errors.ts";

/** Steps in judging one object or filling one template. That runs on the main thread, where no timeout could end it. */
const maxSteps = 20_000_000;
/** Characters in a text that a function takes or makes. */
const maxText = 32_000_000;
/** Different questions to the cluster in one evaluation. */
export const maxRequests = 1000;

const charactersInStep = 32;

// Evaluation is synchronous, so all programs can share this.
let stepsLeft = Infinity;

export function withinLimits<T>(evaluate: () => T): T {
  const outer = stepsLeft;
  stepsLeft = maxSteps;
  try {
    return evaluate();
  } catch (error) {
    throw error instanceof RangeError ? new FatalError("a value is too large or too deeply nested") : error;
  } finally {
    stepsLeft = outer;
  }
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw new FatalError(`needs more than ${maxSteps.toLocaleString("en-US")} steps to evaluate`);
}

export function spendOnText(length: number): void {
  if (length > maxText) throw new FatalError(`a text is longer than ${maxText.toLocaleString("en-US")} characters`);
  spend(Math.ceil(length / charactersInStep));
}
