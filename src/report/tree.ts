// The run in the shape of kuttl's reports, which its XML and JSON share.

import { basename } from "node:path";
import {
  type CaseState,
  displayName,
  durationOf,
  failedSteps,
  type RunState,
  type StepState,
  statusOf,
} from "../record/run-state.ts";
import { compare, groupBy, sum } from "../util/collections.ts";
import { findingsOfCase, resultText } from "./monitors.ts";
import { formatCause, formatSections, problemsInFull, simulatedNotice, titleOf } from "./problems.ts";
import { noColors } from "./text.ts";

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
  /** The failures of a case that passed when it was run again. */
  flakyFailure?: Failure[];
  skipped?: { message: string };
}

export interface Properties {
  property: { name: string; value: string }[];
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
  properties?: Properties;
  testcase?: TestCase[];
  testsuite?: TestSuite[];
}

export interface TestSuites extends Counts {
  name: string;
  time: string;
  properties?: Properties;
  testsuite?: TestSuite[];
  failure?: Failure;
}

const seconds = (ms: number) => (ms / 1000).toFixed(3);
const timestamp = (at: number) => new Date(at).toISOString().replace("Z", "000Z");
const byName = <T extends { name: string }>(items: T[]) => items.toSorted((a, b) => compare(a.name, b.name));

export function reportTree(run: RunState, granularity: Granularity): TestSuites {
  const groups = groupBy(run.cases.values(), (state) => state.group);
  const suites = byName([...groups].map(([name, cases]) => groupSuite(name, cases, run, granularity)));
  const testcase = monitorCases(run);
  if (testcase.length > 0) {
    const time = seconds(run.now - run.startedAt);
    suites.push({ ...tally(testcase), timestamp: timestamp(run.startedAt), time, name: "monitors", testcase });
  }
  const failure = runFailure(run);
  // Jenkins, GitLab and Prow count only testcases, and never look at the root's own failure.
  if (failure) suites.push(runSuiteOf(run, failure));
  return {
    name: run.name,
    ...total(suites),
    time: seconds(run.now - run.startedAt),
    properties: propertiesOf(run),
    testsuite: suites.length > 0 ? suites : undefined,
    failure,
  };
}

/** A suite with one failed testcase, for what went wrong outside the cases. */
export function runSuiteOf(run: RunState, failure: Failure): TestSuite {
  const head = { timestamp: timestamp(run.startedAt || Date.now()), time: seconds(run.now - run.startedAt) };
  const testcase = [{ ...head, classname: "seatrial", name: "the run", assertions: 0, failure }];
  return { ...tally(testcase), ...head, name: "seatrial", testcase };
}

/** Monitor results are test cases only when they are enforced. */
export function monitorCases(run: RunState): TestCase[] {
  return run.monitorResults
    .filter(({ enforced }) => enforced)
    .map((result) => {
      const { monitor, name, status, reason = "" } = result;
      const lines = resultText(result, run);
      const failure = { text: lines.join("\n"), message: lines[0] ?? "" };
      return {
        classname: `monitors.${monitor}`,
        name: `${monitor}: ${name}`,
        timestamp: timestamp(run.startedAt),
        time: seconds(0),
        assertions: 0,
        failure: status === "failed" ? failure : undefined,
        flakyFailure: status === "flaky" ? [failure] : undefined,
        skipped: status === "skipped" ? { message: reason } : undefined,
      };
    });
}

function propertiesOf({ isSimulated }: RunState): Properties | undefined {
  return isSimulated ? { property: [{ name: "seatrial.simulated", value: simulatedNotice }] } : undefined;
}

/** Each failed attempt of a flaky case, with the name of the step that it failed in. */
function flakes(state: CaseState, run: RunState): { title: string; failure: Failure }[] {
  return (state.status === "flaky" ? state.earlierAttempts : []).map((steps) => {
    const failed = steps.filter((step) => step.problems.length > 0);
    return { title: failed[0] ? titleOf(failed[0]) : "", failure: failureOf(failed[0], failed, state, run) };
  });
}

export function runFailure({ status, problems }: RunState): Failure | undefined {
  if (problems[0]) return { text: problemsInFull(problems), message: problems[0].message };
  if (status === "interrupted") return { message: "the run was interrupted" };
  return status ? undefined : { message: "the run did not finish" };
}

function groupSuite(name: string, cases: CaseState[], run: RunState, granularity: Granularity): TestSuite {
  const start = cases.reduce((first, state) => Math.min(first, state.startedAt ?? run.now), run.now);
  const end = cases.reduce((last, state) => Math.max(last, state.finishedAt ?? run.now), start);
  const head = { timestamp: timestamp(start), time: seconds(end - start), name, properties: propertiesOf(run) };
  if (granularity === "test") {
    const testcase = byName(cases.map((state) => wholeCase(state, basename(name), run)));
    return { ...tally(testcase), ...head, testcase };
  }
  const testsuite = byName(cases.map((state) => caseSuite(state, run)));
  return { ...total(testsuite), ...head, testsuite };
}

export function wholeCase(state: CaseState, classname: string, run: RunState): TestCase {
  const { now } = run;
  const status = statusOf(state);
  const failed = failedSteps(state);
  const blamed = failed[0] ?? state.steps.find((step) => step.finishedAt === undefined);
  const failure = status === "failed" || status === "interrupted" ? failureOf(blamed, failed, state, run) : undefined;
  return {
    classname,
    name: displayName(state),
    timestamp: timestamp(state.startedAt ?? now),
    time: seconds(durationOf(state, now)),
    assertions: sum(state.steps.map((step) => step.assertions)),
    failure,
    flakyFailure: status === "flaky" ? flakes(state, run).map((flake) => flake.failure) : undefined,
    skipped: status === "skipped" ? { message: state.reason ?? "not run" } : undefined,
  };
}

function caseSuite(state: CaseState, run: RunState): TestSuite {
  const { now } = run;
  const whole = wholeCase(state, state.name, run);
  const testcase = state.steps
    // kuttl's reports have no cleanup entry, so it is added only if the cleanup failed.
    .filter((step) => step.role !== "cleanup" || step.problems.length > 0)
    .map((step): TestCase => {
      const isBad = step.problems.length > 0 || step.finishedAt === undefined;
      return {
        classname: state.name,
        name: titleOf(step),
        timestamp: timestamp(step.startedAt),
        time: seconds((step.finishedAt ?? now) - step.startedAt),
        assertions: step.assertions,
        failure: isBad ? failureOf(step, [step], state, run) : undefined,
        skipped: step.skipped === undefined ? undefined : { message: step.skipped },
      };
    });
  for (const { title, failure } of flakes(state, run)) {
    const owner = testcase.find(({ name }) => name === title) ?? testcase[0];
    if (owner) owner.flakyFailure = [...(owner.flakyFailure ?? []), failure];
  }
  if (whole.skipped && testcase.length === 0) testcase.push({ ...whole, name: "setup" });
  else if (whole.failure && !testcase.some(({ failure }) => failure)) testcase.push({ ...whole, name: "unfinished" });
  const { time, name } = whole;
  return { ...tally(testcase), timestamp: whole.timestamp, time, name, testcase: byName(testcase) };
}

function failureOf(blamed: StepState | undefined, steps: StepState[], state: CaseState, run: RunState): Failure {
  const problems = steps.flatMap((step) => step.problems);
  const place = blamed ? ` in ${titleOf(blamed)}` : "";
  if (problems.length === 0) return { message: `interrupted${place}` };
  const explanation = steps.find((step) => step.explanation)?.explanation;
  const [cause, sections] = [formatCause(explanation, noColors), formatSections(explanation, noColors, false)];
  const lines = [...cause, problemsInFull(problems), "", ...findingsOfCase(state, run), ...sections];
  return { text: [...lines, `rerun: ${state.rerun}`].join("\n"), message: `failed${place}` };
}

function tally(cases: TestCase[]): Counts {
  return total(
    cases.map(({ failure, skipped }) => ({ tests: 1, failures: Number(!!failure), skipped: Number(!!skipped) })),
  );
}

export function total(parts: Counts[]): Counts {
  return {
    tests: sum(parts.map(({ tests }) => tests)),
    failures: sum(parts.map(({ failures }) => failures)),
    skipped: sum(parts.map(({ skipped = 0 }) => skipped)) || undefined,
  };
}
