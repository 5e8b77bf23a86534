// How good a ranking was, given which tests failed. Tests with equal scores count as if shuffled.
import { sum } from "../util/collections.ts";
import { countOf } from "./confidence.ts";

/** A failed test has `above` tests scored higher, and `tied` scored the same, itself among them. */
export interface Rank {
  above: number;
  tied: number;
}

export interface Scorecard {
  apfd: number;
  /** For each whole percent of the tests from 0 to 100, the share of failing runs with a failure in that part. */
  runsCaught: number[];
  /** Likewise, the share of all failures. */
  failureRecall: number[];
}

export function ranksOf(scores: ArrayLike<number>, candidates: Uint32Array, failed: readonly number[]): Rank[] {
  const levels = [...new Set(failed.map((test) => scores[test] as number))].sort((a, b) => a - b);
  const levelsBelow = (score: number) => {
    let [low, high] = [0, levels.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((levels[middle] as number) < score) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  const tied = new Uint32Array(levels.length);
  const above = new Uint32Array(levels.length);
  for (let i = 0; i < candidates.length; i++) {
    const score = scores[candidates[i] as number] as number;
    const level = levelsBelow(score);
    if (levels[level] === score) tied[level] = (tied[level] as number) + 1;
    if (level > 0) above[level - 1] = (above[level - 1] as number) + 1;
  }
  for (let i = levels.length - 2; i >= 0; i--) above[i] = (above[i] as number) + (above[i + 1] as number);
  return failed.map((test) => {
    const level = levelsBelow(scores[test] as number);
    return { above: above[level] as number, tied: tied[level] as number };
  });
}

export function apfdOf(places: readonly Rank[], tests: number): number {
  const ranks = places.reduce((sum, { above, tied }) => sum + above + (tied + 1) / 2, 0);
  return 1 - ranks / places.length / tests + 1 / (2 * tests);
}

const clamp = (value: number, max: number) => Math.min(Math.max(value, 0), max);

export class Tally {
  readonly apfds: number[] = [];
  readonly #caught = new Array<number>(101).fill(0);
  readonly #recalled = new Array<number>(101).fill(0);
  #failures = 0;

  add(places: readonly Rank[], tests: number): void {
    this.apfds.push(apfdOf(places, tests));
    this.#failures += places.length;
    const best = places.reduce((a, b) => (b.above < a.above ? b : a));
    const failedInBest = places.filter(({ above }) => above === best.above).length;
    let [drawn, missed] = [0, 1];
    for (let percent = 0; percent <= 100; percent++) {
      const budget = countOf(percent / 100, tests);
      for (const draws = clamp(budget - best.above, best.tied); drawn < draws; drawn++) {
        missed *= Math.max(best.tied - failedInBest - drawn, 0) / (best.tied - drawn);
      }
      const recalled = places.reduce((sum, { above, tied }) => sum + clamp((budget - above) / tied, 1), 0);
      this.#caught[percent] = (this.#caught[percent] as number) + 1 - missed;
      this.#recalled[percent] = (this.#recalled[percent] as number) + recalled;
    }
  }

  scorecard(): Scorecard {
    return {
      apfd: mean(this.apfds),
      runsCaught: this.#caught.map((sum) => sum / this.apfds.length),
      failureRecall: this.#recalled.map((sum) => sum / this.#failures),
    };
  }
}

export const mean = (numbers: readonly number[]): number => sum(numbers) / numbers.length;

/** Half the width of the mean's 95% interval, by the normal approximation. */
export function marginOf(numbers: readonly number[]): number | undefined {
  if (numbers.length < 2) return undefined;
  const middle = mean(numbers);
  return 1.96 * Math.sqrt(mean(numbers.map((number) => (number - middle) ** 2)) / (numbers.length - 1));
}
