// Walks a history in time order. It ranks each failing run before training on it, which measures its accuracy.

import type { ChangedFile, Commit, Run, Test } from "../history/model.ts";
import { compare } from "../util/collections.ts";
import { runsCountedFor } from "./confidence.ts";
import { Ensemble } from "./ensemble.ts";
import type { Uses } from "./signals/dependencies.ts";
import { Signals } from "./signals/signals.ts";
import { type TrainingExample, toTrainingExample } from "./training-example.ts";
import { addScaled, type Column } from "./vectors.ts";

export interface RankerInput {
  tests: readonly Test[];
  /** Oldest first, as are the commits. */
  runs: readonly Run[];
  commits: readonly Commit[];
  uses: Uses;
}

export interface Scoring {
  /** For every test. Higher is likelier to fail. */
  scores: Column;
  weights: Float64Array;
}

export interface RankedRun extends Scoring {
  run: Run;
  /** The run's place in the history. */
  index: number;
  /** The tests that ran, by id. */
  candidates: Uint32Array;
}

/** The weights learn from this many failing runs, which bounds the work. Every run still counts in the features. */
function trainingRunsFor(tests: number): number {
  return Math.min(Math.max(Math.round(75_000 / tests), 40), 600);
}

/** A share is rounded up to whole tests, so adding this includes the failed test. */
const epsilon = 0.001;

export class Ranker {
  readonly signals: Signals;
  /** For each failing run so far, the share of its tests that had to run for the first to fail. */
  readonly firstFailures: number[] = [];
  readonly #ensemble = new Ensemble();
  /** Ties go by id, so that the order does not depend on how the history was put together. */
  readonly #all: Uint32Array;
  readonly #placeById: Uint32Array;
  #nextCommit = 0;

  constructor(private readonly input: RankerInput) {
    const { tests } = input;
    this.signals = new Signals(tests, input.uses);
    this.#all = Uint32Array.from([...tests.keys()].sort((a, b) => compare(tests[a]?.id ?? "", tests[b]?.id ?? "")));
    this.#placeById = new Uint32Array(tests.length);
    for (const [place, test] of this.#all.entries()) this.#placeById[test] = place;
  }

  /**
   * Learns the whole history, and yields each failing run from the place `from` on, as ranked by what came strictly
   * before it. Until the next is asked for, the signals are those of that run.
   */
  *replay(from: number, minTrainingRuns = 0): Generator<RankedRun> {
    const { runs, tests } = this.input;
    const earlierFailing = [...runs.keys()].filter((i) => i < from && runs[i]?.failed.length);
    const firstTrained = earlierFailing.at(-Math.max(trainingRunsFor(tests.length), minTrainingRuns)) ?? 0;
    for (let start = 0, end = 0; start < runs.length; start = end) {
      const { time } = runs[start] as Run;
      while (runs[end]?.time === time) end++;
      this.#learnCommitsBefore(time);
      const examples: { example: TrainingExample; changeIsKnown: boolean; firstFailure: number }[] = [];
      for (let index = Math.max(start, firstTrained); index < end; index++) {
        const run = runs[index] as Run;
        if (run.failed.length === 0) continue;
        const scoring = this.#score(run.files ?? [], time);
        const candidates = this.#candidatesOf(run);
        if (index >= from) yield { ...scoring, run, index, candidates };
        examples.push({
          example: toTrainingExample(this.signals.columns, scoring.scores, candidates, run.failed, index),
          changeIsKnown: Boolean(run.files?.length),
          firstFailure: (this.#aboveFirstFailure(scoring.scores, candidates, run.failed) + epsilon) / candidates.length,
        });
      }
      for (const { example, changeIsKnown, firstFailure } of examples) {
        this.#ensemble.learn(example, changeIsKnown);
        this.firstFailures.push(firstFailure);
      }
      for (const run of runs.slice(start, end)) this.signals.learnRun(run);
    }
  }

  /** Learns the whole history, and scores a change that comes after it. */
  predict(files: readonly ChangedFile[], now: number, confidence?: number): Scoring {
    this.replay(Infinity, confidence === undefined || confidence === 1 ? 0 : runsCountedFor(confidence)).next();
    this.#learnCommitsBefore(Infinity);
    return this.#score(files, now);
  }

  /** Best first. */
  order(scores: Column, candidates: Iterable<number>): number[] {
    return [...candidates].sort((a, b) => this.#compare(scores, a, b));
  }

  #compare(scores: Column, a: number, b: number): number {
    return (
      (scores[b] as number) - (scores[a] as number) || (this.#placeById[a] as number) - (this.#placeById[b] as number)
    );
  }

  #aboveFirstFailure(scores: Column, candidates: Uint32Array, failed: readonly number[]): number {
    const first = failed.reduce((best, test) => (this.#compare(scores, test, best) < 0 ? test : best));
    let above = 0;
    for (let i = 0; i < candidates.length; i++) if (this.#compare(scores, candidates[i] as number, first) < 0) above++;
    return above;
  }

  #candidatesOf({ ran }: Run): Uint32Array {
    if (!ran) return this.#all;
    const places = ran.map((test) => this.#placeById[test] as number).sort();
    return places.map((place) => this.#all[place] as number);
  }

  #score(files: readonly ChangedFile[], time: number): Scoring {
    this.signals.measure(files, time);
    const weights = this.#ensemble.weights(files.length > 0);
    const scores = new Float64Array(this.#all.length);
    for (const [j, column] of this.signals.columns.entries()) addScaled(scores, column, weights[j] as number);
    return { scores, weights };
  }

  #learnCommitsBefore(time: number): void {
    const { commits } = this.input;
    while ((commits[this.#nextCommit]?.time ?? Infinity) < time) {
      this.signals.learnCommit(commits[this.#nextCommit++] as Commit);
    }
  }
}
