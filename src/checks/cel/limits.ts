/** Characters in an expression, as in cel-go. */
export const longestExpression = 100_000;
/** Levels of brackets, and of operators, calls and fields applied to one another, as in cel-go. */
export const deepestNesting = 250;
/** Parts in a type such as `list(map(string, int))`, which each macro in a chain can double. */
export const largestType = 1000;
/** Steps in one evaluation. It runs on the main thread, where no timeout could end it. */
export const mostSteps = 5_000_000;

const charactersInStep = 16;
let stepsLeft = mostSteps;

/** Evaluation is synchronous, so one count serves every program. */
export function resetSteps(): void {
  stepsLeft = mostSteps;
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw new Error(`needs more than ${mostSteps.toLocaleString("en-US")} steps to evaluate`);
}

export function spendOnText(length: number): void {
  spend(Math.floor(length / charactersInStep));
}
