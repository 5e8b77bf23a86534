import { expect, test } from "vitest";
import { UserError } from "../../../src/util/errors.ts";
import { call, caseOf, fail, gate, start } from "./support.js";

function failsAtFirst(times) {
  let left = times;
  return call(() => left-- > 0 && Promise.reject(new UserError("not yet")));
}

test("no more cases run than the limit, and a free slot goes to the next in order", async () => {
  const [a, b, c] = [gate(), gate(), gate()];
  const run = start([caseOf("a", [a]), caseOf("b", [b]), caseOf("c", [c]), caseOf("d")], { parallel: 2 });
  expect(await run.started()).toEqual(["a", "b"]);
  b.open();
  expect(await run.started()).toEqual(["a", "b", "c"]);
  a.open();
  c.open();
  expect(await run.finished).toEqual({ a: "passed", b: "passed", c: "passed", d: "passed" });
});

test("a serial case runs first and alone, in each repetition", async () => {
  const serial = gate();
  const run = start([caseOf("a"), caseOf("s", [serial], { isSerial: true })], { repeat: 2 });
  expect(await run.started()).toEqual(["s1"]);
  serial.open();
  await run.finished;
  expect(await run.started()).toEqual(["s1", "a1", "s2", "a2"]);
});

test("without a serial case, repetitions run together", async () => {
  const held = gate();
  const run = start([caseOf("a", [held], { namespace: null })], { repeat: 3 });
  expect(await run.started()).toEqual(["a1", "a2", "a3"]);
  held.open();
  expect(await run.finished).toEqual({ a1: "passed", a2: "passed", a3: "passed" });
});

test.for([
  [0, 2, "passed", 1],
  [1, 0, "failed", 1],
  [2, 2, "flaky", 3],
  [3, 2, "failed", 3],
])("with %i failures and %i retries a case is %s after %i attempts", async ([failures, retries, status, attempts]) => {
  const run = start([caseOf("a", [failsAtFirst(failures)])], { retries });
  expect(await run.finished).toEqual({ a: status });
  expect(await run.started()).toHaveLength(attempts);
});

test("a retry that skips does not redeem the failure", async () => {
  const run = start([caseOf("a", [failsAtFirst(1), { type: "end-case", skip: "no GPU" }])], { retries: 1 });
  expect(await run.finished).toEqual({ a: "failed" });
});

test("a case that does not load fails once, and the others run", async () => {
  const broken = { ...caseOf("a"), load: () => Promise.reject(new UserError("bad YAML")) };
  const run = start([broken, caseOf("b"), caseOf("c", [fail], { skip: "excluded" })], { retries: 2 });
  expect(await run.finished).toEqual({ a: "failed", b: "passed", c: "skipped" });
  expect([await run.started(), run.problems()]).toEqual([["a", "b"], ["bad YAML"]]);
});

test.for([
  [true, "skipped"],
  [false, "passed"],
])("with failFast %s a running case finishes, and a waiting one is %s", async ([failFast, c]) => {
  const [a, b] = [gate(), gate()];
  const run = start([caseOf("a", [a, fail]), caseOf("b", [b]), caseOf("c")], { parallel: 2, failFast });
  await run.started();
  a.open();
  await run.started();
  b.open();
  expect(await run.finished).toEqual({ a: "failed", b: "passed", c });
});

test("failFast waits for the last attempt", async () => {
  const run = start([caseOf("a", [failsAtFirst(1)]), caseOf("b")], { parallel: 1, failFast: true, retries: 1 });
  expect(await run.finished).toEqual({ a: "flaky", b: "passed" });
});

test("a stop interrupts the running case and starts no other", async () => {
  const run = start([caseOf("a", [gate()]), caseOf("b")], { parallel: 1 });
  await run.started();
  run.stop();
  expect(await run.finished).toEqual({ a: "interrupted", b: "skipped" });
});

test("a case fails at its own limit, and gives up its slot", async () => {
  const run = start([caseOf("a", [gate()], { limitMs: 20 }), caseOf("b")], { parallel: 1 });
  expect(await run.finished).toEqual({ a: "failed", b: "passed" });
  expect(run.problems()).toEqual([expect.stringContaining("longer than its limit")]);
});
