import { expect, test } from "vitest";
import { HotLoopDetector } from "../../../src/diagnose/hot-loops.ts";

const db = { group: "example.com", resource: "dbs", namespace: "a", name: "db" };
const deployment = { group: "apps", resource: "deployments", namespace: "a", name: "db" };

/** 200 writes, each sent back to the controller, and each after whatever `before` has it sent. */
function loopsOf({ object = db, everyMs = 20, before = () => [] }) {
  const detector = new HotLoopDetector(30);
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
  const detector = new HotLoopDetector(30);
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
  const detector = new HotLoopDetector(30);
  for (const from of [0, 100, 200]) detector.onWrite({ ...db, verb: "update", from, changes: [{ path: "status.n" }] });
  expect([detector.isInDoubt(300), detector.isInDoubt(1300)]).toEqual([true, false]);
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
