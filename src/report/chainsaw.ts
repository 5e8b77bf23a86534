// Reports in the shapes that Chainsaw gives them. Unlike its own, they never show a failed test as passed.

import { type CaseState, type RunState, type StepState, statusOf } from "../record/run-state.ts";
import { groupBy } from "../util/collections.ts";
import { element, propertiesElement } from "./junit.ts";

interface Timed {
  name: string;
  startedAt: number;
  finishedAt: number;
  /** Why it failed. */
  error?: string;
}

type Operation = Timed & { type?: string };
type Step = Timed & { operations: Operation[] };
type Test = Timed & { state?: CaseState; basePath: string; isSkipped: boolean; steps: Step[] };

const reportName = "chainsaw-report";
const ownTypes = ["apply", "assert", "create", "delete", "error", "patch", "script", "sleep", "update"];

const errorOf = (parts: { error?: string }[]) => parts.flatMap(({ error }) => error ?? []).join("; ") || undefined;

/** A failure outside any operation is reported as a step with one operation. */
function failedStep(name: string, error: string, at: number): Step {
  const timed = { startedAt: at, finishedAt: at, error };
  return { name, ...timed, operations: [{ name: "internal", ...timed }] };
}

function toStep(step: StepState, now: number): Step {
  const { role, startedAt, finishedAt = now, problems } = step;
  const operations = (step.operations ?? []).map(({ name, message, ...times }, i): Operation => {
    return { name: `${name} #${i + 1}`, type: ownTypes.includes(name) ? name : "command", ...times, error: message };
  });
  const error = errorOf(problems.map(({ message }) => ({ error: message })));
  if (error && !errorOf(operations))
    operations.push({ name: role === "cleanup" ? "delete" : "internal", startedAt, finishedAt, error });
  return { name: role === "step" ? step.name : `@${step.name}`, startedAt, finishedAt, error, operations };
}

function testsOf(run: RunState): Test[] {
  const { now } = run;
  const tests = [...run.cases.values()].map((state): Test => {
    const { name, directory, finishedAt = now, startedAt = finishedAt } = state;
    const status = statusOf(state);
    const steps = state.steps
      .map((step) => toStep(step, now))
      .filter(({ name, operations }) => !name.startsWith("@") || operations.length > 0);
    if ((status === "failed" || status === "interrupted") && !errorOf(steps))
      steps.push(failedStep("@chainsaw", `the test was ${status === "failed" ? "not passed" : status}`, finishedAt));
    const isSkipped = status === "skipped";
    return { state, name, basePath: directory, startedAt, finishedAt, isSkipped, error: errorOf(steps), steps };
  });
  const own = errorOf(run.problems.map(({ message }) => ({ error: message })));
  const error = own ?? (run.status === "passed" || errorOf(tests) ? undefined : "the run did not pass");
  if (!error) return tests;
  const step = failedStep("@chainsaw", error, now);
  return [...tests, { ...step, basePath: ".", isSkipped: false, steps: [step] }];
}

const time = (at: number) => new Date(at).toISOString();

export function chainsawJson(run: RunState): string {
  const common = ({ name, error, startedAt, finishedAt }: Timed) => ({
    name,
    status: error ? "failed" : "passed",
    startTime: time(startedAt),
    endTime: time(finishedAt),
  });
  const tests = testsOf(run).map((test) => ({
    basePath: test.basePath,
    ...common(test),
    ...(test.isSkipped && { status: "skipped" }),
    concurrent: test.state?.isSolitary ? false : undefined,
    namespace: test.state?.namespace,
    steps: test.steps.map((step) => ({
      ...common(step),
      operations: step.operations.map((one) => ({
        ...common(one),
        type: one.type,
        failure: one.error && { error: one.error },
      })),
    })),
  }));
  const report = { name: reportName, startTime: time(run.startedAt), endTime: time(run.now), tests };
  return `${JSON.stringify(report, (_key, value) => (Array.isArray(value) && value.length === 0 ? undefined : value), 2)}\n`;
}

type Row = Timed & { classname?: string; isSkipped?: boolean };

const seconds = (from: number, to: number) => ((to - from) / 1000).toFixed(6);
const tally = (rows: Row[]) => ({
  tests: rows.length,
  failures: rows.filter(({ error }) => error).length,
  errors: 0,
  skipped: rows.filter(({ isSkipped }) => isSkipped).length,
});

function rowsOf(test: Test, unit: "step" | "operation"): Row[] {
  if (test.isSkipped) return [test];
  if (unit === "step") return test.steps;
  return test.steps.flatMap((step) =>
    step.operations.map((one) => ({ ...one, name: `${step.name} / ${one.name}`, classname: one.type })),
  );
}

export function chainsawJunit(run: RunState, unit: "test" | "step" | "operation"): string {
  const tests = testsOf(run);
  const byFolder: Map<string, Row[]> = groupBy(tests, (test) => test.basePath);
  const suites =
    unit === "test"
      ? [...byFolder].map(([name, rows]) => ({ attributes: { name }, properties: [], rows }))
      : tests.map((test) => ({
          attributes: {
            name: test.name,
            package: test.basePath,
            time: seconds(test.startedAt, test.finishedAt),
            timestamp: time(run.startedAt),
          },
          properties: propertiesElement({ property: [{ name: "namespace", value: test.state?.namespace ?? "" }] }),
          rows: rowsOf(test, unit),
        }));
  const children = suites.flatMap(({ attributes, properties, rows }, id) =>
    element("testsuite", { ...attributes, id, ...tally(rows) }, [...properties, ...rows.flatMap(caseElement)]),
  );
  const counts = tally(suites.flatMap(({ rows }) => rows));
  const totals = { name: reportName, time: seconds(run.startedAt, run.now), ...counts };
  return `${element("testsuites", totals, children).join("\n")}\n`;
}

function caseElement({ name, classname = "", startedAt, finishedAt, error, isSkipped }: Row): string[] {
  const result = isSkipped ? element("skipped", { message: "" }) : error ? element("failure", { message: error }) : [];
  return element("testcase", { name, classname, time: seconds(startedAt, finishedAt) }, result);
}
