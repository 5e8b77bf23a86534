// Replays a history, and scores the ranker beside simple rules on the failing runs of its latest part.

import type { Run } from "../history/model.ts";
import { UserError } from "../util/errors.ts";
import { count } from "../util/words.ts";
import { countOf, runsCountedFor, shareFor } from "./confidence.ts";
import { apfdOf, marginOf, mean, ranksOf, type Scorecard, Tally } from "./metrics.ts";
import { Ranker, type RankerInput } from "./ranker.ts";
import type { Signals } from "./signals/signals.ts";

export interface EvaluateOptions {
  /** The share of the runs to score. */
  holdout: number;
  confidences: readonly number[];
  isFlaky: readonly boolean[];
  onRanking?(run: Run, order: number[]): void;
}

export interface ConfidenceResult {
  asked: number;
  /** The scored runs that had enough history before them. The rest would have run every test. */
  runs: number;
  runsCaught?: number;
  testsRun?: number;
}

export interface Evaluation {
  runs: number;
  tests: number;
  holdoutRuns: number;
  scoredRuns: number;
  failures: number;
  /** Ours comes first. */
  rankers: (Scorecard & { name: string; apfdMargin?: number })[];
  confidence: ConfidenceResult[];
  /** Our mean APFD for single failures, of flaky tests and of the others. */
  flaky: { failures: number; apfd?: number };
  steady: { failures: number; apfd?: number };
}

const baselines: Record<string, (signals: Signals) => ArrayLike<number>> = {
  "most failed": ({ failures }) => failures.counts,
  "most recently failed": ({ failures }) => failures.lastTimes,
  "path similarity": ({ features }) => features.similarPath,
  random: ({ features }) => new Uint8Array(features.edited.length),
};

export function evaluate(input: RankerInput, options: EvaluateOptions): Evaluation {
  const { runs, tests } = input;
  const from = Math.floor(runs.length * (1 - options.holdout) + 1e-9);
  const scored = runs.slice(from).filter(({ failed }) => failed.length > 0);
  if (scored.length === 0) {
    const latest = `the latest ${runs.length - from} of its ${count(runs.length, "run")}`;
    throw new UserError(`too little history to evaluate: no test failed in ${latest}; import more, or raise --holdout`);
  }
  const ranker = new Ranker(input);
  const ours = new Tally();
  const others = Object.entries(baselines).map(([name, scoresOf]) => ({ name, scoresOf, tally: new Tally() }));
  const cuts = options.confidences.map((asked) => ({ asked, caught: [] as number[], shares: [] as number[] }));
  const [flaky, steady]: [number[], number[]] = [[], []];

  const minTrainingRuns = Math.max(...options.confidences.filter((one) => one < 1).map(runsCountedFor), 0);
  for (const { run, scores, candidates } of ranker.replay(from, minTrainingRuns)) {
    const size = candidates.length;
    const order = ranker.order(scores, candidates);
    options.onRanking?.(run, order);
    const above = new Uint32Array(tests.length);
    for (let place = 0; place < size; place++) above[order[place] as number] = place;
    const placeOf = (test: number) => ({ above: above[test] as number, tied: 1 });
    ours.add(run.failed.map(placeOf), size);
    for (const test of run.failed) (options.isFlaky[test] ? flaky : steady).push(apfdOf([placeOf(test)], size));
    for (const { scoresOf, tally } of others)
      tally.add(ranksOf(scoresOf(ranker.signals), candidates, run.failed), size);

    const { edited, neverRan } = ranker.signals.features;
    for (const { asked, caught, shares } of cuts) {
      const share = shareFor(asked, ranker.firstFailures);
      if (share === undefined) continue;
      const cut = countOf(share, size);
      const isRun = (test: number) => (above[test] as number) < cut || edited[test] === 1 || neverRan[test] === 1;
      caught.push(Number(run.failed.some(isRun)));
      shares.push(order.filter(isRun).length / size);
    }
  }

  const meanIfAny = (numbers: number[]) => (numbers.length > 0 ? mean(numbers) : undefined);
  return {
    runs: runs.length,
    tests: tests.length,
    holdoutRuns: runs.length - from,
    scoredRuns: scored.length,
    failures: flaky.length + steady.length,
    rankers: [{ name: "seatrial", tally: ours }, ...others].map(({ name, tally }) => ({
      name,
      apfdMargin: marginOf(tally.apfds),
      ...tally.scorecard(),
    })),
    confidence: cuts.map(({ asked, caught, shares }) => ({
      asked,
      runs: caught.length,
      runsCaught: meanIfAny(caught),
      testsRun: meanIfAny(shares),
    })),
    flaky: { failures: flaky.length, apfd: meanIfAny(flaky) },
    steady: { failures: steady.length, apfd: meanIfAny(steady) },
  };
}
