import fc from "fast-check";
import { expect, test } from "vitest";
import { apply, call, caseOf, fail, gate, start } from "./support.js";

const locking = (...names) => ({ locks: names.map((name) => ({ kind: "k", name })) });

test.for([
  ["the same cluster-scoped object take turns", apply("Node", "x"), ["a"]],
  ["different cluster-scoped objects run together", apply("Node", "y"), ["a", "b"]],
  ["the same name in different kinds run together", apply("Namespace", "x"), ["a", "b"]],
  [
    "an object and all of its kind take turns",
    { ...apply(), type: "delete", targets: [{ query: { apiVersion: "v1", kind: "Node" }, wait: false }] },
    ["a"],
  ],
])("cases that write %s", async ([, second, atFirst]) => {
  const held = gate();
  const run = start([caseOf("a", [apply("Node", "x"), held]), caseOf("b", [held, second])]);
  expect(await run.started()).toEqual(atFirst);
  held.open();
  expect(await run.finished).toEqual({ a: "passed", b: "passed" });
});

test("a case that runs alone waits for the others, and none overtakes it", async () => {
  const [first, second] = [gate(), gate()];
  const run = start([caseOf("a", [first]), caseOf("alone", [second], { runsAlone: true }), caseOf("b", [gate()])]);
  expect(await run.started()).toEqual(["a"]);
  first.open();
  expect(await run.started()).toEqual(["a", "alone"]);
  second.open();
  expect(await run.started()).toEqual(["a", "alone", "b"]);
  run.stop();
  await run.finished;
});

test("a namespaced object takes no lock", async () => {
  const held = gate();
  const run = start(["a", "b"].map((name) => caseOf(name, [held, apply("ConfigMap", "x")])));
  expect(await run.started()).toEqual(["a", "b"]);
  run.stop();
  await run.finished;
});

test("a case that waits for a lock lends its slot, and gets the lock after a failure too", async () => {
  const held = gate();
  const cases = [caseOf("a", [held, fail], locking("x")), caseOf("b", [], locking("x")), caseOf("c")];
  const run = start(cases, { parallel: 2 });
  expect(await run.started()).toEqual(["a", "c"]);
  held.open();
  expect(await run.finished).toEqual({ a: "failed", b: "passed", c: "passed" });
});

test("a case that waits for a lock does not start after a stop", async () => {
  const run = start([caseOf("a", [gate()], locking("x")), caseOf("b", [], locking("x"))]);
  await run.started();
  run.stop();
  expect(await run.finished).toEqual({ a: "interrupted", b: "skipped" });
});

test("whatever the locks, every case runs, within the limit and never beside one that shares a lock", async () => {
  const plan = fc.record({ names: fc.shuffledSubarray(["x", "y", "z"]), turns: fc.nat(3) });
  const holds = async (plans, parallel) => {
    const running = new Set();
    const seen = [];
    const work = (one) => async () => {
      seen.push([...running.add(one)]);
      for (let turn = 0; turn < one.turns; turn++) await new Promise(setImmediate);
      running.delete(one);
    };
    const cases = plans.map((one, i) => caseOf(`c${i}`, [call(work(one))], locking(...one.names)));
    await start(cases, { parallel }).finished;
    expect(seen).toHaveLength(plans.length);
    for (const together of seen) {
      const names = together.flatMap((one) => one.names);
      expect(together.length).toBeLessThanOrEqual(parallel);
      expect(names).toEqual([...new Set(names)]);
    }
  };
  const property = fc.asyncProperty(fc.array(plan, { maxLength: 8 }), fc.integer({ min: 1, max: 4 }), holds);
  await fc.assert(property, { seed: 1, numRuns: 50 });
});
