import { TemplateError } from "./errors.ts";

export const limits = {
  /** Of the template, its output, and any one string. */
  bytes: 4 * 1024 * 1024,
  listItems: 100_000,
  iterations: 100_000,
  /** Of blocks, parentheses and template calls together; also of lists and dicts. */
  depth: 200,
  steps: 2_000_000,
} as const;

/** Copying or scanning this many bytes or items counts as one step. */
const bulkPerStep = 16;

// Rendering is synchronous, so one meter serves every function without being passed to each.
let stepsLeft: number = limits.steps;

export function resetSteps(): void {
  stepsLeft = limits.steps;
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw pastLimit(`the work takes more than ${limits.steps.toLocaleString("en-US")} steps`);
}

export function spendInBulk(size: number): void {
  spend(size / bulkPerStep);
}

export function checkBytes(bytes: number): void {
  if (bytes > limits.bytes) throw pastLimit(`the text is longer than ${limits.bytes / 1024 / 1024} MiB`);
}

export function checkItems(items: number): void {
  if (items > limits.listItems)
    throw pastLimit(`the list has more than ${limits.listItems.toLocaleString("en-US")} items`);
}

export function checkIterations(iterations: number): void {
  if (iterations > limits.iterations)
    throw pastLimit(`loops run more than ${limits.iterations.toLocaleString("en-US")} times`);
}

export function checkDepth(depth: number): void {
  if (depth > limits.depth) throw pastLimit(`blocks, parentheses and calls nest more than ${limits.depth} deep`);
}

/** For each value that a recursive walk reaches. It ends walks of values that contain themselves. */
export function visit(depth: number): void {
  if (depth > limits.depth) throw pastLimit(`a value contains itself or nests more than ${limits.depth} deep`);
  spend(1);
}

/** Joins pieces that are made one by one, so that an oversized result is refused before it exists. */
export function joinWithin<T>(items: readonly T[], separator: string, piece: (item: T, i: number) => string): string {
  let joined = "";
  items.forEach((item, i) => {
    joined += (i > 0 ? separator : "") + piece(item, i);
    checkBytes(joined.length);
  });
  return joined;
}

function pastLimit(what: string): TemplateError {
  return new TemplateError(`${what}, which is the limit for a template`);
}
