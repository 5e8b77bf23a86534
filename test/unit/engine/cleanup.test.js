import { expect, test, vi } from "vitest";
import { apply, call, caseOf, fail, gate, MemoryServer, object, start } from "./support.js";

const left = ({ server }) => [...server.objects.keys()];

test("what a case created is deleted newest first, and what it only changed stays", async () => {
  const server = new MemoryServer();
  server.put(object("Node", "theirs"));
  const writes = [apply("ConfigMap", "one"), apply("Node", "theirs"), apply("Node", "two")];
  const run = start([caseOf("a", [...writes, apply("Node", "kept", { cleanup: "never" })])], { server });
  expect(await run.finished).toEqual({ a: "passed" });
  expect(server.deletions).toEqual(["Node/two", "ConfigMap/one", "Namespace/ns-a"]);
  expect(left(run)).toEqual(["Node/theirs", "Node/kept"]);
});

test.for([
  ["all", []],
  ["success", ["Namespace/ns-bad", "Node/bad"]],
  ["none", ["Namespace/ns-bad", "Namespace/ns-good", "Node/bad", "Node/good"]],
])("cleaning up after %s leaves %j", async ([when, kept]) => {
  const rules = { cleanup: { when } };
  const run = start([
    caseOf("good", [apply("Node", "good")], rules),
    caseOf("bad", [apply("Node", "bad"), fail], rules),
  ]);
  expect(await run.finished).toEqual({ good: "passed", bad: "failed" });
  expect(left(run).sort()).toEqual(kept);
});

test("only the last attempt is paused at and kept", async () => {
  const pause = vi.fn(async () => true);
  const run = start([caseOf("a", [apply("Node", "x"), fail])], { retries: 1, pause });
  await run.finished;
  expect(pause.mock.calls).toEqual([[0, "ns-a"]]);
  expect([run.server.deletions, left(run)]).toEqual([
    ["Node/x", "Namespace/ns-a"],
    ["Namespace/ns-a", "Node/x"],
  ]);
});

test("after a stop the hooks still run, before the objects are deleted", async () => {
  const seen = [];
  const run = start([caseOf("a", [apply("Node", "x"), gate()], { finally: [call(() => seen.push(...left(run)))] })]);
  await run.started();
  run.stop();
  expect(await run.finished).toEqual({ a: "interrupted" });
  expect([seen, left(run)]).toEqual([["Namespace/ns-a", "Node/x"], []]);
});

test("a refused deletion fails a case that had passed, and the rest still goes", async () => {
  const run = start([caseOf("a", [apply("Node", "x"), apply("Node", "y")])]);
  run.server.undeletable.add("Node/y");
  expect(await run.finished).toEqual({ a: "failed" });
  expect([run.problems(), left(run)]).toEqual([
    [expect.stringMatching(/^cannot delete Node.y.*protected/)],
    ["Node/y"],
  ]);
});

test("an object that somebody has replaced is not deleted", async () => {
  const run = start([caseOf("a", [apply("Node", "x"), call(() => run.server.put(object("Node", "x")))])]);
  expect(await run.finished).toEqual({ a: "passed" });
  expect([run.warnings(), left(run)]).toEqual([[expect.stringContaining("no longer the object")], ["Node/x"]]);
});

test("a shared namespace goes with its last case, unless it was there before", async () => {
  const server = new MemoryServer();
  server.put(object("Namespace", "theirs"));
  const held = gate();
  const inOurs = { namespace: "ours" };
  const run = start([caseOf("a", [], inOurs), caseOf("b", [held], inOurs), caseOf("c", [], { namespace: "theirs" })], {
    server,
  });
  await run.started();
  expect([run.statuses(), server.deletions]).toEqual([{ a: "passed", c: "passed" }, []]);
  held.open();
  await run.finished;
  expect(server.deletions).toEqual(["Namespace/ours"]);
});

test.concurrent.for([
  ["its own namespace lingers", "Namespace", {}, ["a", "b"]],
  ["its own namespace lingers, with waitForTeardown", "Namespace", { waitForTeardown: true }, ["a"]],
  ["a cluster-scoped object lingers", "Node", {}, ["a"]],
])("a case has no verdict while %s, and those started are as they must be", async ([, kind, options, started]) => {
  const linger = call(({ namespace }) => run.server.lingering.add(`${kind}/${kind === "Node" ? "x" : namespace}`));
  const run = start([caseOf("a", [apply("Node", "x"), linger], { namespace: null }), caseOf("b")], {
    parallel: 1,
    ...options,
  });
  expect(await run.started()).toEqual(started);
  expect(run.statuses()).not.toHaveProperty("a");
  run.server.objects.clear();
  expect(await run.finished).toEqual({ a: "passed", b: "passed" });
});

test("an object that a finalizer holds past the timeout fails the case", async () => {
  const run = start([caseOf("a", [apply("Node", "x")], { cleanup: { timeoutMs: 20 } })]);
  run.server.lingering.add("Node/x");
  expect(await run.finished).toEqual({ a: "failed" });
  expect(run.problems()).toEqual([expect.stringMatching(/Node.x/)]);
});
