import { expect, test } from "vitest";
import { HotLoopDetector } from "../../../src/diagnose/hot-loops.ts";
import { RequestTimes } from "../../../src/diagnose/request-times.ts";

const db = { group: "example.com", resource: "dbs", namespace: "a", name: "db" };
const deployment = { group: "apps", resource: "deployments", namespace: "a", name: "db" };

/** 200 writes, each sent back to the controller, and each after whatever `before` has it sent. */
function loopsOf({ object = db, everyMs = 20, before = () => [] }) {
  const detector = new HotLoopDetector(30, new RequestTimes());
  for (let i = 0; i < 200; i++) {
    const [at, version] = [i * everyMs, `${i}`];
    for (const delivery of before(i)) detector.onDelivery({ type: "changed", at, version: `other-${i}`, ...delivery });
    detector.onDelivery({ ...object, type: "changed", at, version, changes: [] });
    detector.onWrite({ ...object, verb: "update", from: at, version, changes: [{ path: "status.seen" }] });
  }
  return [...detector.loops.values()];
}

test("a controller that sets itself off is in a loop", () => {
  expect(loopsOf({})).toMatchObject([{ writes: 200, fields: ["status.seen"] }]);
});

test.for([
  ["one worker that loops over eight objects", 500, "metadata.annotations.at", "1", true],
  ["the same with a time in the status", 500, "status.seenAt", '"2026-01-01T00:00:00.5Z"', true],
  ["eight jobs that report progress", 500, "status.percent", "1", false],
  ["eight heartbeats", 1000, "status.seenAt", '"2026-01-01T00:00:00Z"', false],
])("whether %s is a loop", ([, everyMs, path, after, expected]) => {
  const detector = new HotLoopDetector(30, new RequestTimes());
  for (let i = 0; i < 400; i++)
    detector.onWrite({
      ...db,
      name: `db${i % 8}`,
      verb: "update",
      from: (i * everyMs) / 8,
      changes: [{ path, after }],
    });
  expect(detector.loops.size > 0).toBe(expected);
});

test("a field that was just rewritten three times is in doubt, until the writes stop", () => {
  const detector = new HotLoopDetector(30, new RequestTimes());
  for (const from of [0, 100, 200]) detector.onWrite({ ...db, verb: "update", from, changes: [{ path: "status.n" }] });
  expect([detector.isInDoubt(300, 300), detector.isInDoubt(1300, 300)]).toEqual([true, false]);
});

test("a loop that stalls for a moment has all its writes counted", () => {
  const detector = new HotLoopDetector(30, new RequestTimes());
  for (let i = 0; i < 60; i++) detector.onWrite({ ...db, verb: "update", from: i * 10 + (i < 50 ? 0 : 1500) });
  expect([...detector.loops.values()]).toMatchObject([{ writes: 60 }]);
});

/** Each round reads and then changes each of the objects in turn, and then sleeps. */
function slowRounds({ rounds = 40, requestMs = 400, sleepMs = 0, objects = [db] }) {
  const times = new RequestTimes();
  const detector = new HotLoopDetector(30, times);
  let at = 0;
  for (let i = 0; i < rounds; i++, at += sleepMs)
    for (const object of objects) {
      for (const from of [at, at + requestMs + 20]) times.onSent({ ...object, from, to: from + requestMs });
      const changes = [{ path: "status.seenAt", after: `"00:00:${10 + i}"` }];
      detector.onWrite({ ...object, verb: "update", from: at + requestMs + 20, changes });
      at += 2 * (requestMs + 20);
    }
  return { detector, at };
}

test.for([
  ["a loop", {}, true],
  ["a loop that takes seconds a round", { requestMs: 2000 }, true],
  ["a loop over an object and its child", { objects: [deployment, db] }, true],
  ["a heartbeat", { sleepMs: 1000 }, false],
  ["a ticker that the requests nearly fill", { requestMs: 330, sleepMs: 300 }, false],
  ["two objects' timers that fill a worker", { objects: [db, { ...db, name: "other" }] }, false],
  ["three kinds' timers", { objects: [db, deployment, { ...db, resource: "users" }] }, false],
])("whether %s on a slow API server is a loop", ([, options, expected]) => {
  expect(slowRounds(options).detector.loops.size > 0).toBe(expected);
});

test("a slow loop stays in doubt for longer than a heartbeat does", () => {
  const doubt = (options) => {
    const { detector, at } = slowRounds({ rounds: 25, ...options });
    return [detector.isInDoubt(at - (options.sleepMs ?? 0), at - 5000), detector.isInDoubt(at, at - 15_000)];
  };
  expect(doubt({})).toEqual([true, true]);
  expect(doubt({ requestMs: 10, sleepMs: 700 })).toEqual([true, false]);
});

test("Kubernetes' answers to its writes do not excuse it", () => {
  expect(loopsOf({ object: deployment, before: () => [{ ...deployment, changes: [] }] })).toHaveLength(1);
});

test.for(
  Object.entries({
    "writes once a second": { everyMs: 1000 },
    "counts pods as they become ready": { before: (i) => [{ group: "", resource: "pods", name: `p${i}` }] },
    "follows a Deployment's status": { before: () => [{ ...deployment, changes: [] }] },
    "answers each change to its spec": { before: () => [{ ...db, changes: [{ path: "spec.size" }] }] },
    "writes twice for each change": { before: (i) => (i % 2 ? [] : [{ ...db, changes: [{ path: "spec.size" }] }]) },
  }),
)("a controller that %s is not", ([, options]) => {
  expect(loopsOf(options)).toEqual([]);
});
