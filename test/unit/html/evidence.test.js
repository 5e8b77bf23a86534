// How the page reads a controller's log and requests, and which case it gives each thing to.
import fc from "fast-check";
import { expect, test } from "vitest";
import { levelOf } from "../../../src/report/html/log-levels.ts";
import { pageRun } from "../../../src/report/html/run.ts";
import { forAll } from "../../support/property.js";
import { interval, output, request, runEvents } from "../merge/records.js";
import { laneOf, recorded } from "./runs.js";

const together = [
  { name: "first-case", from: 10, to: 5000 },
  { name: "first-case-2", from: 10, to: 5000 },
];
const pick = (items, ...fields) => items.map((item) => fields.map((field) => item[field]).join(" | "));

test.each([
  ['2026-01-05T10:00:00Z\tERROR\tReconciler error\t{"error": "no"}', "error"],
  ['2026-01-05T10:00:00Z\tINFO\tno ERROR here\t{"error": "none"}', "info"],
  ["2026-01-05T10:00:00Z\tLEVEL(-2)\tdetail", "debug"],
  ["1.7e+09\twarn\tslow", "warning"],
  ['{"level":"warn","msg":"ERROR"}', "warning"],
  ['{"ts":1,"msg":"Reconciler error","error":"no"}', "error"],
  ['W0105 10:00:00.000000       1 reflector.go:1] "failed to list"', "warning"],
  ['time=2026-01-05T10:00:00Z level=DEBUG msg="level=error"', "debug"],
  ["[2026-01-05 10:00:00,000] kopf.objects [WARNING ] [ns/a] slow", "warning"],
  ["\x20INFO operator: reconciled", "info"],
  ["panic: runtime error: index out of range", "error"],
  ["shop: 2 of 2 pods are ready", undefined],
])("the level of %j is %s", (line, level) => expect(levelOf(line)).toBe(level));

test("a stack trace stays with its error, and a line goes to the one case whose namespace it names", async () => {
  const trace = ["", "goroutine 1 [running]:", "main.(*R).Reconcile(0x0)", "\t/src/main.go:12 +0x1d"];
  const more = [
    output(20, "\x1b[32mready\x1b[0m", "panic: ns-first-case/web is nil", ...trace.slice(0, 2)),
    output(21, ...trace.slice(2), "made viewer-ns-first-case-2-shop"),
    output(30, "copied ns-first-case/a to ns-first-case-2/a", "ns-first-cases is another"),
    output(900, "  indented, much later"),
  ];
  expect(pick(await laneOf("log", { cases: together, more }), "tone", "owner", "message")).toEqual([
    "info |  | ready",
    `error | first-case | ${["panic: ns-first-case/web is nil", ...trace].join("\n")}`,
    "info | first-case-2 | made viewer-ns-first-case-2-shop",
    "info |  | copied ns-first-case/a to ns-first-case-2/a",
    "info |  | ns-first-cases is another",
    "info |  |   indented, much later",
  ]);
});

test("a short namespace counts only where a namespace stands", async () => {
  const more = [output(20, "ns-a is a word", "ns-a/web is ready", '{"namespace": "ns-a"}')];
  expect(pick(await laneOf("log", { cases: ["a"], more }), "owner")).toEqual(["", "a", "a"]);
});

test("no line of a log is lost or moved", async () => {
  const line = fc.constantFrom("", " at x", "ERROR no", "a.b()", "INFO yes", "Traceback (most recent call last):");
  const writes = fc.sample(fc.array(fc.array(line, { minLength: 1 }), { minLength: 1 }), { seed: 1, numRuns: 50 });
  for (const each of writes) {
    const log = await laneOf("log", { more: each.map((lines, n) => output(60 * n, ...lines)) });
    expect(log.map(({ message }) => message).join("\n")).toBe(each.flat().join("\n"));
  }
  forAll(fc.string(), (text) => void expect([undefined, "debug", "info", "warning", "error"]).toContain(levelOf(text)));
});

test("lines that the record or the page lacks are counted, and marked where they were", async () => {
  const more = [output(20, "early"), { ...output(30, "late"), leftOut: 7 }];
  expect(pick(await laneOf("log", { more }), "message")).toEqual([
    "early",
    "… 7 lines left out here, past the record's limit",
    "late",
  ]);
  const long = "x".repeat(2 ** 20);
  const flood = Array.from({ length: 66 }, (_, n) => output(40 + n, long));
  expect((await pageRun(recorded(runEvents({ more: [...more, ...flood] })))).logNotices).toEqual([
    "manager printed more than a record keeps: 7 lines left out, where marked",
    "the log is too long for a page: the record has 6 earlier lines",
  ]);
});

test("repeated requests are folded, and a conflict that was overcome is no problem", async () => {
  const set = (after) => ({ changes: [{ path: "spec.replicas", before: "0", after: String(after) }] });
  const more = [
    ...[100, 200, 9000].map((at) => request(at, { name: "denied", code: 403, message: "no" })),
    request(300, { name: "raced", code: 409 }),
    request(310, { name: "raced", ...set(1) }),
    request(320, { name: "raced", ...set(2) }),
    request(400, { name: "stuck", code: 409 }),
    request(500, { name: "absent", verb: "get", code: 404 }),
    request(600, { resource: "deployments/status", changes: [], ignored: set(3).changes, notes: ["unknown field"] }),
    request(700, { verb: "list", kind: undefined, name: undefined, code: 0 }),
  ];
  expect(pick(await laneOf("requests", { more }), "subject", "tone", "message", "notes")).toEqual([
    "Deployment denied | error | update by manager: refused, Forbidden (3 times) | no",
    "Deployment raced | muted | update by manager: refused, Conflict | A later try succeeded.",
    "Deployment raced | info | update by manager: spec.replicas changed | ",
    "Deployment raced | info | update by manager: spec.replicas changed | ",
    "Deployment stuck | warning | update by manager: refused, Conflict | ",
    "Deployment absent | muted | get by manager: not found | ",
    "Deployment web | warning | update status by manager: nothing changed, 1 field ignored | Warning: unknown field",
    "deployments.apps | error | list by manager: no answer | ",
  ]);
  const loop = Array.from({ length: 100 }, (_, n) => request(10 + n, { ...set(n), count: n === 99 ? 50 : undefined }));
  const folded = await laneOf("requests", { more: loop });
  expect([folded.length, folded.at(-1).message]).toEqual([6, "update by manager: spec.replicas changed (144 times)"]);
});

const write = (at, reason, kind, name, { changes, ...locator } = {}) =>
  interval("objects", `${kind} ${name}`, at, at, {
    reason,
    message: reason.toLowerCase(),
    changes,
    locator: { kind, name, ...locator },
  });

test("an object outside a case's namespace goes to the case that checks it, or whose namespace it names", async () => {
  const problems = [{ message: "it exists", object: { apiVersion: "v1", kind: "StorageClass", name: "fast" } }];
  const changes = [{ path: "subjects[0].namespace", before: "(absent)", after: '"ns-first-case"' }];
  const more = [
    write(20, "Created", "ClusterRole", "viewer:ns-first-case-2:shop"),
    write(21, "Created", "ClusterRoleBinding", "viewer", { changes }),
    write(22, "Changed", "ClusterRoleBinding", "viewer"),
    write(23, "Created", "StorageClass", "fast"),
    write(24, "Created", "StorageClass", "slow"),
    write(9000, "Changed", "StorageClass", "fast"),
  ];
  const cases = [together[0], { ...together[1], problems }];
  expect(pick(await laneOf("objects", { cases, more }), "owner")).toEqual([
    ...["first-case-2", "first-case", "first-case", "first-case-2", "", ""],
  ]);
});

test("in a namespace that cases share, a write goes to the only case that was running", async () => {
  const cases = [
    { name: "a", from: 10, to: 100 },
    { name: "b", from: 80, to: 200 },
  ];
  const shared = cases.map(({ from }, id) => ({ at: from, type: "case-started", case: id, namespace: "shared" }));
  const more = [...shared, ...[50, 90, 150].map((at) => write(at, "Changed", "Pod", "p", { namespace: "shared" }))];
  expect(pick(await laneOf("objects", { cases, more }), "owner")).toEqual(["a", "", "b"]);
});

test("a deletion names who made it, as far as the record tells", async () => {
  const namespace = "ns-first-case";
  const deleted = (at, kind, name, more) => write(at, "Deleted", kind, name, { namespace, ...more });
  const said = (at, kind, text) => ({ at, type: "log", case: 0, kind, text });
  const more = [
    request(99, { verb: "delete", namespace }),
    deleted(100, "Deployment", "web"),
    write(150, "Created", "Deployment", "web", { namespace }),
    deleted(200, "Deployment", "web"),
    said(201, "output", 'deployment.apps "web" deleted'),
    deleted(299, "Service", "web", { owner: "Website shop" }),
    deleted(300, "Website", "shop"),
    said(301, "action", "deleted Website shop"),
    deleted(400, "Pod", "web-1", { owner: "ReplicaSet web" }),
    request(499, { verb: "delete", kind: "ConfigMap", namespace, code: 403 }),
    deleted(500, "ConfigMap", "web"),
    { at: 5001, type: "step-started", case: 0, role: "cleanup", name: "cleanup", assertions: 0 },
    deleted(5002, "ConfigMap", "last"),
  ];
  expect(pick(await laneOf("objects", { cases: together, more }), "message")).toEqual([
    ...["deleted by manager", "created", "deleted by the test", "deleted with its owner, Website shop"],
    ...["deleted by the test", "deleted; it belonged to ReplicaSet web"],
    ...["deleted, and the cluster does not say by whom", "deleted in the case's cleanup"],
  ]);
});

test("a failed case's Events get their times, and those that a monitor saw are not repeated", async () => {
  const text =
    "Normal Pulled Pod a: got it\nWarning Failed Pod a: no\nsecond line\nNormal Killing Pod a: bye (2 times)";
  const locator = { kind: "Pod", name: "a", namespace: "ns-first-case" };
  const more = [
    interval("events", "Pod ns-first-case/a", 4500, 4500, { message: "Killing: bye", locator }),
    { at: 4900, type: "log", case: 0, kind: "event", text, times: [-500, 2000, 2000, 4000] },
  ];
  expect(pick(await laneOf("events", { cases: together, more }), "from", "tone", "message")).toEqual([
    "10 | info | Pulled: got it",
    "2000 | warning | Failed: no\nsecond line",
    "4500 | info | Killing: bye",
  ]);
});

test("the start-up is divided into its phases, also in a record that has none", async () => {
  const clock = async (events) => pick((await pageRun(recorded(events))).time.clock.slice(0, 3), "label", "ms");
  const cases = [{ name: "a", from: 1000, to: 1100 }];
  const phase = (from, to, message) => interval("start-up", "phases", from, to, { message });
  const more = [
    phase(50, 600, "starting the cluster"),
    phase(300, 500, "building beside it"),
    phase(600, 601, "quick"),
    phase(601, 901, "setting up"),
  ];
  expect(await clock(runEvents({ cases, more }))).toEqual([
    ...["Starting the cluster | 550", "Setting up | 300", "Other start-up | 150"],
  ]);
  expect(await clock(runEvents({ cases, more: [{ at: 700, type: "cluster-chosen", description: "x" }] }))).toEqual([
    ...["Starting or reaching the cluster | 700", "Setting up the suite | 300", "Cases running | 100"],
  ]);
});

test("a case is as long on the timeline as in the summary", async () => {
  const more = [
    { at: 20, type: "step-finished", case: 0, problems: [] },
    { at: 70, type: "step-started", case: 0, role: "cleanup", name: "cleanup", assertions: 0 },
  ];
  const { cases } = await pageRun(recorded(runEvents({ cases: ["a"], more })));
  const [{ from, to }] = await laneOf("cases", { cases: ["a"], more });
  expect([to - from, cases[0].duration]).toEqual([60, 60]);
});

test("that a monitor ran has a row only if it did not", async () => {
  const result = (monitor, name, status) => ({ at: 5, type: "monitor-result", monitor, name, status, findings: [] });
  const more = [
    ...[result("a", "no restarts", "passed"), result("a", "runs without error", "passed")],
    ...[result("b", "no leaks", "skipped"), result("b", "runs without error", "skipped")],
    ...[result("c", "runs without error", "failed"), result("d", "runs without error", "skipped")],
  ];
  const { monitors } = await pageRun(recorded(runEvents({ more })));
  expect(pick(monitors, "monitor", "status")).toEqual(["a | passed", "b | skipped", "c | failed", "d | skipped"]);
});

test("an excerpt of a log says when it is only the end", async () => {
  const sections = [199, 200].map((length) => ({ title: "log of Pod a", lines: Array(length).fill("x") }));
  const { cases } = await pageRun(recorded(runEvents({ cases: [{ name: "a", explanation: { sections } }] })));
  expect(pick(cases[0].attempts[0][0].evidence, "title")).toEqual([
    "log of Pod a",
    "log of Pod a: only the last 200 lines",
  ]);
});
