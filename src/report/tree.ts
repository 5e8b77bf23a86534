// The run in the shape of kuttl's reports, which its XML and JSON share.
import { basename } from "node:path";
import {
  type CaseState,
  durationOf,
  failedSteps,
  type RunState,
  type StepState,
  statusOf,
} from "../record/run-state.ts";
import { problemsInFull, titleOf } from "./problems.ts";

export type Granularity = "step" | "test";

export interface Failure {
  text?: string;
  message: string;
}

export interface TestCase {
  classname: string;
  name: string;
  timestamp: string;
  time: string;
  assertions: number;
  failure?: Failure;
  skipped?: { message: string };
}

interface Counts {
  tests: number;
  failures: number;
  /** Left out when there are none, as kuttl knows no skips. */
  skipped?: number;
}

export interface TestSuite extends Counts {
  timestamp: string;
  time: string;
  name: string;
  testcase?: TestCase[];
  testsuite?: TestSuite[];
}

export interface TestSuites extends Counts {
  name: string;
  time: string;
  testsuite?: TestSuite[];
  failure?: Failure;
}

const seconds = (ms: number) => (ms / 1000).toFixed(3);
const timestamp = (at: number) => new Date(at).toISOString().replace("Z", "000Z");
const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);
const byName = <T extends { name: string }>(items: T[]) =>
  items.toSorted((a, b) => Number(a.name > b.name) - Number(a.name < b.name));

export function reportTree(run: RunState, granularity: Granularity): TestSuites {
  const groups = new Map<string, CaseState[]>();
  for (const state of run.cases.values()) {
    if (!groups.get(state.group)?.push(state)) groups.set(state.group, [state]);
  }
  const suites = byName([...groups].map(([name, cases]) => groupSuite(name, cases, run, granularity)));
  const failure = runFailure(run);
  const counts = total(suites);
  return {
    name: run.name,
    ...counts,
    // Few readers look at the root's own failure, and to the others this run would seem to have passed.
    failures: failure ? Math.max(counts.failures, 1) : counts.failures,
    time: seconds(run.now - run.startedAt),
    testsuite: suites.length > 0 ? suites : undefined,
    failure,
  };
}

export function runFailure({ status, problems }: RunState): Failure | undefined {
  if (problems[0]) return { text: problemsInFull(problems), message: problems[0].message };
  if (status === "interrupted") return { message: "the run was interrupted" };
  return status ? undefined : { message: "the run did not finish" };
}

function groupSuite(name: string, cases: CaseState[], run: RunState, granularity: Granularity): TestSuite {
  const start = cases.reduce((first, state) => Math.min(first, state.startedAt ?? run.now), run.now);
  const end = cases.reduce((last, state) => Math.max(last, state.finishedAt ?? run.now), start);
  const head = { timestamp: timestamp(start), time: seconds(end - start), name };
  if (granularity === "test") {
    const testcase = byName(cases.map((state) => wholeCase(state, basename(name), run.now)));
    return { ...tally(testcase), ...head, testcase };
  }
  const testsuite = byName(cases.map((state) => caseSuite(state, run.now)));
  return { ...total(testsuite), ...head, testsuite };
}

export function wholeCase(state: CaseState, classname: string, now: number): TestCase {
  const status = statusOf(state);
  const failed = failedSteps(state);
  const blamed = failed[0] ?? state.steps.find((step) => step.finishedAt === undefined);
  const failure = status === "failed" || status === "interrupted" ? failureOf(blamed, failed, state) : undefined;
  return {
    classname,
    name: state.name,
    timestamp: timestamp(state.startedAt ?? now),
    time: seconds(durationOf(state, now)),
    assertions: sum(state.steps.map((step) => step.assertions)),
    failure,
    skipped: status === "skipped" ? { message: state.reason ?? "not run" } : undefined,
  };
}

function caseSuite(state: CaseState, now: number): TestSuite {
  const whole = wholeCase(state, state.name, now);
  const testcase = state.steps
    // kuttl's reports have no such entry, so it is there only when it has something to say.
    .filter((step) => step.role !== "cleanup" || step.problems.length > 0)
    .map((step): TestCase => {
      const isBad = step.problems.length > 0 || step.finishedAt === undefined;
      return {
        classname: state.name,
        name: titleOf(step),
        timestamp: timestamp(step.startedAt),
        time: seconds((step.finishedAt ?? now) - step.startedAt),
        assertions: step.assertions,
        failure: isBad ? failureOf(step, [step], state) : undefined,
      };
    });
  if (whole.skipped) testcase.splice(0, testcase.length, { ...whole, name: "setup" });
  else if (whole.failure && !testcase.some(({ failure }) => failure)) testcase.push({ ...whole, name: "unfinished" });
  return {
    ...tally(testcase),
    timestamp: whole.timestamp,
    time: whole.time,
    name: state.name,
    testcase: byName(testcase),
  };
}

function failureOf(blamed: StepState | undefined, steps: StepState[], { rerun }: CaseState): Failure {
  const problems = steps.flatMap((step) => step.problems);
  const place = blamed ? ` in ${titleOf(blamed)}` : "";
  if (problems.length === 0) return { message: `interrupted${place}` };
  return { text: `${problemsInFull(problems)}\n\nrerun: ${rerun}`, message: `failed${place}` };
}

function tally(cases: TestCase[]): Counts {
  return total(
    cases.map(({ failure, skipped }) => ({ tests: 1, failures: Number(!!failure), skipped: Number(!!skipped) })),
  );
}

function total(parts: Counts[]): Counts {
  return {
    tests: sum(parts.map(({ tests }) => tests)),
    failures: sum(parts.map(({ failures }) => failures)),
    skipped: sum(parts.map(({ skipped = 0 }) => skipped)) || undefined,
  };
}
