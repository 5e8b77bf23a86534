import fc from "fast-check";
import { expect, test } from "vitest";
import { readinessOf } from "../../../src/checks/readiness/readiness.ts";
import { isSubset, mismatches } from "../../../src/checks/subset.ts";
import { managerOf } from "../../../src/data/managers.ts";

const of = (apiVersion, kind, spec) => (status, metadata) => ({
  apiVersion,
  kind,
  metadata: { generation: 2, ...metadata },
  spec,
  status,
});
const has = (type, status, reason) => ({ conditions: [{ type, status, reason }] });
const deployment = of("apps/v1", "Deployment", { replicas: 2, progressDeadlineSeconds: 600 });
const statefulSet = of("apps/v1", "StatefulSet", { replicas: 2 });
const daemonSet = of("apps/v1", "DaemonSet", {});
const pod = of("v1", "Pod", { nodeName: "n" });
const job = of("batch/v1", "Job", {});
const widget = of("example.com/v1", "Widget", {});
const rolledOut = {
  observedGeneration: 2,
  ...{ replicas: 2, updatedReplicas: 2, readyReplicas: 2, availableReplicas: 2, currentReplicas: 2 },
  conditions: [
    ...has("Available", "True").conditions,
    ...has("Progressing", "True", "NewReplicaSetAvailable").conditions,
  ],
};
const everywhere = {
  observedGeneration: 2,
  desiredNumberScheduled: 3,
  currentNumberScheduled: 3,
  updatedNumberScheduled: 3,
  numberAvailable: 3,
  numberReady: 3,
};

test.for([
  ["ready", deployment(rolledOut)],
  ["pending", deployment({ ...rolledOut, observedGeneration: 1 })],
  ["pending", deployment({ ...rolledOut, updatedReplicas: 1 })],
  ["pending", deployment({ ...rolledOut, replicas: 3 })],
  ["pending", deployment(rolledOut, { deletionTimestamp: "2026-01-01T00:00:00Z" })],
  ["pending", deployment({})],
  ["failed", deployment({ observedGeneration: 2, ...has("Progressing", "False", "ProgressDeadlineExceeded") })],
  ["pending", deployment({ observedGeneration: 1, ...has("Progressing", "False", "ProgressDeadlineExceeded") })],
  ["ready", statefulSet({ ...rolledOut, currentRevision: "a", updateRevision: "a" })],
  ["pending", statefulSet({ ...rolledOut, currentRevision: "a", updateRevision: "b" })],
  ["ready", daemonSet(everywhere)],
  ["pending", daemonSet({ ...everywhere, updatedNumberScheduled: 2 })],
  ["pending", daemonSet({ desiredNumberScheduled: 0 })],
  ["ready", pod({ phase: "Running", ...has("Ready", "True") })],
  ["ready", pod({ phase: "Succeeded" })],
  ["pending", pod({ phase: "Running", ...has("Ready", "False") })],
  ["failed", pod({ phase: "Failed" })],
  ["ready", job(has("Complete", "True"))],
  ["pending", job({ startTime: "2026-01-01T00:00:00Z", active: 1 })],
  ["failed", job(has("Failed", "True"))],
  ["ready", of("v1", "PersistentVolumeClaim")({ phase: "Bound" })],
  ["pending", of("v1", "PersistentVolumeClaim")({ phase: "Pending" })],
  ["ready", of("networking.k8s.io/v1", "Ingress")({})],
  ["ready", widget({ phase: "anything" })],
  ["pending", widget(undefined)],
  ["pending", widget(has("Ready", "Unknown"))],
  ["pending", widget(has("Reconciling", "True"))],
  ["pending", widget({ conditions: [{ type: "Ready", status: "True", observedGeneration: 1 }] })],
])("%s: %j", ([state, object]) => {
  expect(readinessOf(object, true).state).toBe(state);
});

test("a custom kind with no status subresource is ready as it is", () => {
  expect(readinessOf(widget(undefined), false).state).toBe("ready");
});

test("an unordered list matches exactly when some choice of items matches in order", () => {
  const items = fc.array(fc.dictionary(fc.constantFrom("a", "b"), fc.constantFrom(1, 2)), {
    minLength: 1,
    maxLength: 5,
  });
  const canPick = ([first, ...rest], pool) =>
    first === undefined || pool.some((item, i) => isSubset(first, item) && canPick(rest, pool.toSpliced(i, 1)));
  const property = fc.property(items, items, (expected, actual) => {
    const exceptions = { unordered: new Set([expected]), absences: new Set() };
    expect(isSubset(expected, actual, exceptions)).toBe(canPick(expected, actual));
    expect(mismatches(expected, actual, exceptions).length === 0).toBe(canPick(expected, actual));
  });
  fc.assert(property, { seed: 3, numRuns: 2000 });
});

test("a field's manager is found through keyed and atomic lists", () => {
  const managedFields = [
    { manager: "keyed", fieldsV1: { "f:status": { "f:conditions": { 'k:{"type":"B"}': { "f:status": {} } } } } },
    { manager: "atomic", fieldsV1: { "f:status": { "f:hosts": {} } } },
  ];
  const object = widget(
    { conditions: ["A", "B"].map((type) => ({ type, status: "True" })), hosts: [{ ip: "a" }] },
    { managedFields },
  );
  const paths = [
    ["conditions", 1, "status"],
    ["conditions", 0, "status"],
    ["hosts", 0, "ip"],
    ["hosts", 1],
  ];
  expect(paths.map((path) => managerOf(object, ["status", ...path]))).toEqual([
    "keyed",
    undefined,
    "atomic",
    undefined,
  ]);
});
