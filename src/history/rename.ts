// A report names a test as well as it can without the source. A checkout knows better, and its names win.
import { type Batch, combineResults, type History, type Run, type Test, type TestResult } from "./model.ts";

/** What a checkout tells an import. */
export interface TestNames {
  /** The file of each of a pytest report's class names. Where several fit, the one nearest to the report wins. */
  pythonFiles(classNames: readonly string[], report: string): Map<string, string>;
  /** Each test under its current id, or nothing for an entry that is no test. */
  current(tests: readonly Test[]): (Test | undefined)[];
}

/** `current` has an entry for each of the history's tests. Those that now share an id become one test. */
export function renamedHistory(history: History, current: readonly (Test | undefined)[]): History {
  const tests: Test[] = [];
  const keyOf = new Map<string, number>();
  const keys = current.map((test) => {
    if (!test) return -1;
    const key = keyOf.get(test.id) ?? tests.length;
    const earlier = tests[key];
    keyOf.set(test.id, key);
    tests[key] = {
      ...test,
      path: test.path ?? earlier?.path,
      durationMs: test.durationMs ?? earlier?.durationMs,
      listedFlaky: test.listedFlaky || earlier?.listedFlaky,
    };
    return key;
  });
  if (tests.length === current.length) return { ...history, tests };
  return { ...history, tests, runs: history.runs.map((run) => withKeys(run, keys)) };
}

function withKeys(run: Run, keys: readonly number[]): Run {
  const moved = (some: Iterable<number>) =>
    [...new Set(Array.from(some, (old) => keys[old] ?? -1))].filter((key) => key >= 0);
  const failed = new Set(moved(run.failed));
  // The longest, since a subtest's time is within its function's.
  const times = new Map<number, number>();
  for (const [i, old] of run.timed.entries()) {
    const key = keys[old] ?? -1;
    if (key >= 0) times.set(key, Math.max(times.get(key) ?? 0, run.durations[i] ?? 0));
  }
  const parts = Object.entries(run.parts).flatMap(([old, names]) => moved([Number(old)]).map((key) => [key, names]));
  return {
    ...run,
    failed: [...failed],
    flaky: moved(run.flaky).filter((key) => !failed.has(key)),
    parts: Object.fromEntries(parts),
    ran: run.ran && Uint32Array.from(moved(run.ran)),
    timed: Uint32Array.from(times.keys()),
    durations: Float32Array.from(times.values()),
  };
}

/** Gives the batches' tests their current ids, and has each take over a stored test that was named otherwise. */
export function renamedBatches(batches: readonly Batch[], stored: readonly Test[], names: TestNames): Batch[] {
  if (batches.length === 0) return [];
  const all = [...batches.flatMap(({ tests = [] }) => tests), ...stored];
  const current = names.current(all);
  const now = new Map(all.map((test, i) => [test, current[i]]));
  return batches.map(({ tests = [], runs = [], ...rest }) => {
    const ids = new Map(tests.map((test) => [test.id, now.get(test)?.id]));
    const renamed = (result: TestResult) => {
      const test = ids.get(result.test);
      return test === undefined ? [] : { ...result, test };
    };
    const named = new Set(ids.values());
    return {
      ...rest,
      tests: tests.flatMap((test) => now.get(test) ?? []),
      runs: runs.map((run) => ({ ...run, results: combineResults(run.results.flatMap(renamed)) })),
      renames: stored.flatMap((test) => {
        const to = now.get(test)?.id;
        return to !== undefined && to !== test.id && named.has(to) ? { from: test.id, to } : [];
      }),
    };
  });
}
