// How often and how lately each test has failed. A pass on a retry is no failure here.
import type { Run } from "../../history/model.ts";
import type { Features } from "../features.ts";
import { add, type Column } from "../vectors.ts";

const day = 86_400_000;

/** Each failure of a run in which many tests fail says little of that test. */
export const failureWeight = (run: Pick<Run, "failed">): number => run.failed.length ** -0.5;

/** Sums that decay with a half-life. Each is updated only when it is read or added to. */
class DecayingSums {
  readonly #sums: Column;
  readonly #times: Column;
  readonly #rate: number;

  constructor(size: number, halfLife: number) {
    this.#sums = new Float64Array(size);
    this.#times = new Float64Array(size);
    this.#rate = Math.LN2 / halfLife;
  }

  at(test: number, now: number): number {
    const age = Math.max(now - (this.#times[test] as number), 0) * this.#rate;
    return age > 20 ? 0 : (this.#sums[test] as number) * Math.exp(-age);
  }

  add(test: number, now: number, amount: number): void {
    this.#sums[test] = this.at(test, now) + amount;
    this.#times[test] = now;
  }
}

/** The features that only another failure changes. */
type Lasting = Pick<Features, "failures" | "failureCount" | "failureOnsets">;

export class Failures {
  readonly counts: Column;
  /** When each last failed, or -Infinity. */
  readonly lastTimes: Column;
  /** The tests that have ever failed, which are the only ones with anything to measure. */
  readonly #failed: number[] = [];
  readonly #weights: Column;
  /** Each test's age counts only the runs that it was in, so that a shard or a selection does not age other tests. */
  readonly #completeRuns: Column;
  #otherRuns = 0;
  #hasRuns = false;
  readonly #lastRuns: Column;
  readonly #streaks: Column;
  readonly #byDays: DecayingSums;
  readonly #byFewRuns: DecayingSums;
  readonly #byManyRuns: DecayingSums;
  readonly #bySomeRuns: DecayingSums;
  /** How often it went from passing to failing. */
  readonly #onsets: Column;
  readonly #lasting: Lasting;

  constructor(size: number) {
    const column = () => new Float64Array(size);
    this.counts = column();
    this.lastTimes = column().fill(-Infinity);
    this.#weights = column();
    this.#completeRuns = column();
    this.#lastRuns = column().fill(-Infinity);
    this.#streaks = column();
    this.#onsets = column();
    this.#lasting = { failures: column(), failureCount: column(), failureOnsets: column() };
    this.#byDays = new DecayingSums(size, 14 * day);
    this.#byFewRuns = new DecayingSums(size, 3);
    this.#bySomeRuns = new DecayingSums(size, 10);
    this.#byManyRuns = new DecayingSums(size, 25);
  }

  runsOf(test: number): number {
    return (this.#completeRuns[test] as number) + this.#otherRuns;
  }

  /** How many of its runs have passed since it last failed. */
  ageOf(test: number): number {
    return this.runsOf(test) - (this.#lastRuns[test] as number);
  }

  /** Marks the tests that were in none of the runs so far, if there were any. */
  markUnseen(into: Column): void {
    if (!this.#hasRuns || this.#otherRuns > 0) return;
    for (let i = 0; i < into.length; i++) if (this.#completeRuns[i] === 0) into[i] = 1;
  }

  learn(run: Run): void {
    this.#hasRuns = true;
    if (!run.ran) this.#otherRuns++;
    else for (let i = 0; i < run.ran.length; i++) add(this.#completeRuns, run.ran[i] as number, 1);
    const weight = failureWeight(run);
    for (const test of run.failed) {
      const now = this.runsOf(test);
      const goesOn = this.ageOf(test) <= 1;
      if (this.counts[test] === 0) this.#failed.push(test);
      add(this.counts, test, 1);
      add(this.#weights, test, weight);
      if (!goesOn) add(this.#onsets, test, 1);
      this.#streaks[test] = goesOn ? (this.#streaks[test] as number) + 1 : 1;
      this.#byDays.add(test, run.time, weight);
      this.#byFewRuns.add(test, now, 1);
      this.#bySomeRuns.add(test, now, 1);
      this.#byManyRuns.add(test, now, weight);
      this.#lastRuns[test] = now;
      this.lastTimes[test] = run.time;
      this.#lasting.failures[test] = Math.log(1 + 3 * (this.#weights[test] as number));
      this.#lasting.failureCount[test] = Math.log(1 + (this.counts[test] as number));
      this.#lasting.failureOnsets[test] = Math.log(1 + (this.#onsets[test] as number));
    }
  }

  measure(time: number, into: Features): void {
    for (const name of Object.keys(this.#lasting) as (keyof Lasting)[]) into[name].set(this.#lasting[name]);
    const { failuresInDays, failuresInFewRuns, failuresInSomeRuns, failuresInManyRuns, recency, stillFailing, streak } =
      into;
    for (const test of this.#failed) {
      const now = this.runsOf(test);
      const age = this.ageOf(test);

      failuresInDays[test] = Math.log(1 + 3 * this.#byDays.at(test, time));
      failuresInFewRuns[test] = Math.log(1 + 3 * this.#byFewRuns.at(test, now));
      failuresInSomeRuns[test] = Math.log(1 + 3 * this.#bySomeRuns.at(test, now));
      failuresInManyRuns[test] = Math.log(1 + 3 * this.#byManyRuns.at(test, now));
      recency[test] = Math.log(1 + 300 / (1 + age)) / Math.log(301);
      stillFailing[test] = age === 0 ? 1 : 0;
      streak[test] = age === 0 ? Math.log(this.#streaks[test] as number) : 0;
    }
  }
}
