import { expect, test } from "vitest";
import { builtIns } from "../../../src/monitors/built-in/index.ts";
import { CaseLog } from "../../../src/monitors/framework/cases.ts";
import { FindingLog } from "../../../src/monitors/framework/findings.ts";
import { RunState } from "../../../src/record/run-state.ts";
import { EarlyFindings, monitorSummary } from "../../../src/report/monitors.ts";
import { noColors } from "../../../src/report/text.ts";
import { awkwardText, forAll } from "../../support/property.js";

const findingsWith = ({ excuse = () => undefined, cases = new CaseLog(), announce = () => {} } = {}) =>
  new FindingLog("m", cases, excuse, announce);

function casesOf(...events) {
  const cases = new CaseLog();
  for (const event of events) cases.apply(event);
  return cases;
}

test("excused findings, however many, do not crowd out one that counts", () => {
  const findings = findingsWith({ excuse: ({ message }) => (message === "known" ? "it is known" : undefined) });
  for (let i = 0; i < 1000; i++) findings.add("c", { message: "known" });
  expect(findings.verdict("c").status).toBe("passed");
  findings.add("c", { message: "new" });
  const { status, findings: kept, reason } = findings.verdict("c");
  expect([status, kept.length, reason]).toEqual(["failed", 101, "there are more than the 101 findings listed"]);
});

test("an inconclusive check cannot pass, and can still fail", () => {
  const findings = findingsWith();
  expect(findings.verdict("c", "blind")).toMatchObject({ status: "skipped", reason: "blind" });
  findings.add("c", { message: "seen" });
  expect(findings.verdict("c", "blind").status).toBe("failed");
});

test("a finding grows under its key, and names the cases that it overlaps with its namespace's first", () => {
  const started = (id, at) => ({ type: "case-started", case: id, namespace: `n${id}`, at });
  const cases = casesOf(
    started(0, 0),
    { type: "case-finished", case: 0, at: 9 },
    started(1, 5),
    started(2, 15),
    started(3, 21),
  );
  const findings = findingsWith({ cases });
  findings.add("c", { key: "k", message: "first", from: 10, locator: { namespace: "n2" } });
  findings.add("c", { key: "k", message: "last", from: 20, locator: { namespace: "n2" }, isMinor: true });
  expect(findings.verdict("c")).toMatchObject({
    status: "failed",
    findings: [{ message: "last", from: 10, to: 20, cases: [2, 1] }],
  });
});

test("a finding that goes on is listed, once, for a case that started after it", () => {
  const [cases, early] = [new CaseLog(), new EarlyFindings()];
  const findings = findingsWith({ cases, announce: (interval) => early.onEvent({ type: "interval", ...interval }) });
  const listed = (startedAt) => early.section({ startedAt }, new RunState(), noColors).slice(1, -1);
  findings.add("c", { key: "k", message: "31 writes", from: 10 });
  cases.apply({ type: "case-started", case: 1, namespace: "n", at: 20 });
  expect(listed(20)).toEqual([]);
  findings.add("c", { key: "k", message: "90 writes", from: 30 });
  expect([listed(0), listed(20)]).toEqual(Array(2).fill(["  m: 90 writes  at 10 ms"]));
});

test("a step's expectation covers its own time and 2 s more, for the monitors that it names", () => {
  const cases = casesOf(
    { type: "case-started", case: 0, namespace: "n", at: 0 },
    { type: "step-started", case: 0, role: "step", name: "1-kill", expects: ["restarts"], at: 1000 },
    { type: "step-finished", case: 0, at: 2000 },
  );
  const at = (time) => cases.stepExpecting("restarts", time, "n");
  expect([999, 1000, 4000, 4001].map(at)).toEqual([undefined, "1-kill", "1-kill", undefined]);
  expect(cases.stepExpecting("hot-loops", 1500, "n")).toBeUndefined();
});

test("a healthy run says nothing of monitors unless they are enforced", () => {
  const summary = (enforced) => {
    const run = new RunState();
    run.apply({ type: "monitor-result", monitor: "m", name: "c", status: "passed", findings: [], enforced, at: 1 });
    return monitorSummary(run, noColors, false);
  };
  expect([summary(false), summary(true)]).toEqual([[], ["monitors' checks: 1 passed"]]);
});

const seen = { message: "seen", from: 0, to: 0, cases: [] };

test.for([
  [{ status: "failed", heading: "it leaks" }, "WARN  monitor m: it leaks"],
  [{ status: "flaky", heading: "it leaks" }, "WARN  monitor m: it leaks"],
  [{ status: "failed" }, 'WARN  monitor m: the check "no leaks" failed'],
  [{ status: "flaky" }, 'WARN  monitor m: the check "no leaks" has 1 finding'],
  [{ status: "skipped", heading: "it leaks", findings: [], reason: "blind" }, "SKIP  m: no leaks  blind"],
])("the heading of %j states the finding", ([result, heading]) => {
  const run = new RunState();
  run.apply({ type: "monitor-result", monitor: "m", name: "no leaks", findings: [seen], ...result, at: 1 });
  expect(monitorSummary(run, noColors, true)[0]).toBe(heading);
});

test("every built-in check has a heading that does not deny its finding", () => {
  const endpoints = [
    { name: "shop", target: { url: new URL("http://127.0.0.1/") } },
    { name: "hook", target: { namespace: "n", service: "s" } },
  ];
  const context = {
    host: { activities: [] },
    settings: { thresholds: {}, endpoints },
    now: () => 0,
    signal: new AbortController().signal,
  };
  const checks = Object.values(builtIns).flatMap((create) => create(context).checks);
  expect(checks).toHaveLength(19);
  for (const { heading } of checks) expect(heading).toMatch(/^(?!no |.*\b(nothing|stays?|keeps)\b)\w/);
});

test("text from the cluster stays text in the summary", () => {
  forAll(awkwardText, (text) => {
    const run = new RunState();
    const findings = [{ message: text, from: 0, to: 0, cases: [], excused: text }];
    run.apply({ type: "monitor-result", monitor: text, name: text, status: "failed", reason: text, findings, at: 1 });
    expect(monitorSummary(run, noColors, true).join("").replaceAll("\t", "")).not.toMatch(/\p{Cc}/u);
  });
});
