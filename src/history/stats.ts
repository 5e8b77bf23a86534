// What a history says of each test: how long it takes, how often it fails, and whether it is flaky.
import { append, mostFrequentFirst } from "../util/collections.ts";
import type { History, Run, Test } from "./model.ts";

export interface TestStats {
  id: string;
  runs: number;
  failures: number;
  lastFailure?: number;
  /** Passes on a retry, and failures at a commit where it also passed. */
  flakes: number;
  isFlaky: boolean;
  durationMs?: number;
  /** The methods or subtests that failed or flaked, most often first. */
  parts: string[];
}

interface Results {
  tests: readonly Test[];
  runs: readonly Run[];
}

const durationsKept = 5;

export function median(numbers: readonly number[]): number | undefined {
  const sorted = numbers.toSorted((a, b) => a - b);
  const [low, high] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

/** The median of each test's latest passes. A failure's time is often a timeout's, so it is the last resort. */
export function typicalDurations({ tests, runs }: Results): (number | undefined)[] {
  const [passes, others] = [tests.map((): number[] => []), tests.map((): number[] => [])];
  for (const { failed, flaky, timed, durations } of runs.toReversed()) {
    const troubled = new Set([...failed, ...flaky]);
    for (let i = 0; i < timed.length; i++) {
      const test = timed[i] as number;
      const latest = (troubled.size > 0 && troubled.has(test) ? others : passes)[test];
      if (latest && latest.length < durationsKept) latest.push(durations[i] as number);
    }
  }
  return tests.map((test, i) => median(passes[i] ?? []) ?? median(others[i] ?? []) ?? test.durationMs);
}

function flakeCounts({ tests, runs }: Results): Uint32Array {
  const flakes = new Uint32Array(tests.length);
  const byCommit = new Map<string, Run[]>();
  for (const run of runs) {
    for (const test of run.flaky) flakes[test] = (flakes[test] ?? 0) + 1;
    if (run.commit && !run.dirty) append(byCommit, run.commit, run);
  }
  for (const sameCode of byCommit.values()) {
    if (sameCode.length < 2 || sameCode.every(({ failed }) => failed.length === 0)) continue;
    const passed = new Set<number>();
    for (const run of sameCode) {
      const failed = new Set(run.failed);
      for (const test of run.ran ?? []) if (!failed.has(test)) passed.add(test);
    }
    for (const test of sameCode.flatMap(({ failed }) => failed)) {
      if (passed.has(test)) flakes[test] = (flakes[test] ?? 0) + 1;
    }
  }
  return flakes;
}

export function flakyTests(history: Results): boolean[] {
  const flakes = flakeCounts(history);
  return history.tests.map((test, i) => isFlaky(test, flakes[i] ?? 0));
}

const isFlaky = (test: Test, flakes: number) => flakes > 0 || test.listedFlaky === true;

export function testStats(history: History): TestStats[] {
  const durations = typicalDurations(history);
  const flakes = flakeCounts(history);
  const runsOfAll = history.runs.filter(({ ran }) => !ran).length;
  const stats = history.tests.map((test, i): TestStats => {
    const counts = { runs: runsOfAll, failures: 0, flakes: flakes[i] ?? 0 };
    return { id: test.id, ...counts, isFlaky: isFlaky(test, counts.flakes), durationMs: durations[i], parts: [] };
  });
  for (const run of history.runs) {
    for (const test of run.ran ?? []) (stats[test] as TestStats).runs++;
    for (const test of run.failed) {
      const one = stats[test] as TestStats;
      one.failures++;
      one.lastFailure = run.time;
    }
    for (const [test, parts] of Object.entries(run.parts)) stats[Number(test)]?.parts.push(...parts);
  }
  for (const one of stats) one.parts = mostFrequentFirst(one.parts);
  return stats;
}
