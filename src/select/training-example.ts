// A training example from one failing run: its failed tests, and a weighted sample of the tests that passed.
import type { Column } from "./vectors.ts";

export interface TrainingExample {
  /** Each test's features. */
  failed: Float64Array[];
  passed: Float64Array[];
  /** The part of all passed tests that each of `passed` stands for. They add up to 1. */
  shares: number[];
}

const maxFailed = 16;
const sampledByScore = 60;
const sampledEvenly = 60;

/** The sample takes nearly all the passed tests that scored high, since those are the ones to learn from. */
export function toTrainingExample(
  columns: readonly Column[],
  scores: Column,
  candidates: Uint32Array,
  failed: readonly number[],
  seed: number,
): TrainingExample {
  // One buffer for all rows, since making many small ones takes longer than learning from them.
  const cells = new Float64Array(columns.length * (maxFailed + sampledByScore + sampledEvenly + 2));
  let used = 0;
  const rowOf = (test: number) => {
    const row = cells.subarray(used, used + columns.length);
    used += columns.length;
    for (let j = 0; j < row.length; j++) row[j] = (columns[j] as Column)[test] as number;
    return row;
  };
  const odds = new Float64Array(scores.length);
  for (let i = 0; i < candidates.length; i++) {
    const test = candidates[i] as number;
    const square = Math.max(scores[test] as number, 0) ** 2;
    odds[test] = 1 + square * square;
  }
  for (const test of failed) odds[test] = 0;
  let total = 0;
  for (let i = 0; i < odds.length; i++) total += odds[i] as number;

  const passed: Float64Array[] = [];
  const weights: number[] = [];
  // In the candidates' order, so that the example does not depend on the order of a report.
  const failedInOrder: number[] = [];
  // Systematic sampling, from a start that the golden ratio moves on with each run.
  let due = (seed * 0.618_033_988_75) % 1;
  for (let i = 0; i < candidates.length; i++) {
    const test = candidates[i] as number;
    if (odds[test] === 0) {
      failedInOrder.push(test);
      continue;
    }
    const chance = Math.min(1, (sampledByScore * (odds[test] as number)) / total + sampledEvenly / candidates.length);
    due += chance;
    if (due < 1) continue;
    due--;
    passed.push(rowOf(test));
    weights.push(1 / chance);
  }
  const sum = weights.reduce((a, b) => a + b, 0);
  const stride = Math.ceil(failed.length / maxFailed);

  return {
    failed: failedInOrder.filter((_, i) => i % stride === 0).map(rowOf),
    passed,
    shares: weights.map((weight) => weight / sum),
  };
}
