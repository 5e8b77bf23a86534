import { getOrInsert } from "../util/collections.ts";
// What a history holds. Times are milliseconds since 1970, and paths start from the repository's root.

import type { CaseCoverage } from "../record/case-coverage.ts";

export interface ChangedFile {
  path: string;
  additions?: number;
  deletions?: number;
}

export interface Commit {
  id: string;
  time: number;
  files: ChangedFile[];
}

/** The smallest thing that a runner can be told to run and that has a file: a class, a test file, a case's folder. */
export interface Test {
  id: string;
  path?: string;
  /** For a test whose runs give none. */
  durationMs?: number;
  /** Someone listed it as flaky. */
  listedFlaky?: boolean;
}

/** `flaky` failed and then passed on a retry. */
export type TestOutcome = "passed" | "failed" | "flaky";

export interface TestResult {
  test: string;
  outcome: TestOutcome;
  durationMs?: number;
  /** The methods or subtests that failed or flaked. */
  parts?: string[];
}

/** Two runs with the same id and time are one run. */
export interface RunHeader {
  id: string;
  time: number;
  commit?: string;
  /** Whether the code differed from that commit. */
  dirty?: boolean;
  /** Missing when the change is not known. */
  files?: ChangedFile[];
}

export interface NewRun extends RunHeader {
  results: TestResult[];
  /** Whether the results name every test that ran. Otherwise all the others are taken to have passed. */
  complete: boolean;
}

/** What an importer gives the store, which takes all of it or none. */
export interface Batch {
  tests?: Test[];
  runs?: NewRun[];
  commits?: Commit[];
  /** What each class, file or test uses. */
  deps?: Map<string, string[]>;
  /** Names for the reports and CI runs that this came from, so that they are never read twice. */
  sources?: string[];
  /** Stored tests that take a new id, unless another has it. */
  renames?: { from: string; to: string }[];
  coverage?: CaseCoverage[];
}

/** A stored run. Its numbers are indexes into `History.tests`. */
export interface Run extends RunHeader {
  failed: number[];
  flaky: number[];
  parts: Record<number, string[]>;
  /** Missing unless the run was complete. */
  ran?: Uint32Array;
  /** Milliseconds for each of `timed`. */
  durations: Float32Array;
  timed: Uint32Array;
}

export interface History {
  tests: Test[];
  /** Oldest first, as are the commits. */
  runs: Run[];
  commits: Commit[];
  deps: Map<string, string[]>;
}

export const emptyHistory = (): History => ({ tests: [], runs: [], commits: [], deps: new Map() });

const severity: Record<TestOutcome, number> = { passed: 0, flaky: 1, failed: 2 };

/** One result for each test: the worst outcome, and the sum of the times. */
export function combineResults(results: Iterable<TestResult>): TestResult[] {
  const byTest = new Map<string, TestResult>();
  for (const result of results) {
    const sum = byTest.get(result.test);
    if (!sum) {
      byTest.set(result.test, { ...result, parts: result.parts?.slice() });
      continue;
    }
    if (result.durationMs !== undefined) sum.durationMs = (sum.durationMs ?? 0) + result.durationMs;
    if (severity[result.outcome] > severity[sum.outcome]) {
      Object.assign(sum, { outcome: result.outcome, parts: result.parts?.slice() });
    } else if (result.outcome === sum.outcome) for (const part of result.parts ?? []) sum.parts?.push(part);
  }
  return [...byTest.values()];
}

/** A stored run in the form that it was added in. Its results are unpacked on use, as all runs' would not fit in memory. */
export function toNewRun(run: Run, tests: readonly Test[]): NewRun {
  const { id, time, commit, dirty, files } = run;
  return {
    id,
    time,
    commit,
    dirty,
    files,
    complete: run.ran !== undefined,
    get results() {
      return unpack(run, tests);
    },
  };
}

function unpack(run: Run, tests: readonly Test[]): TestResult[] {
  const results = new Map<number, TestResult>();
  const resultFor = (test: number) =>
    getOrInsert(
      results,
      test,
      (): TestResult => ({ test: tests[test]?.id ?? "", outcome: "passed", parts: run.parts[test] }),
    );
  for (const test of run.ran ?? []) resultFor(test);
  for (const test of run.flaky) resultFor(test).outcome = "flaky";
  for (const test of run.failed) resultFor(test).outcome = "failed";
  for (const [i, test] of run.timed.entries()) resultFor(test).durationMs = run.durations[i];
  return [...results.values()];
}
