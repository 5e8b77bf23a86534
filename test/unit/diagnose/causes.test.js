// Causes that need more objects than a scripted operator makes. test/cluster/controllers has the others.
import { expect, test } from "vitest";
import { Activity } from "../../../src/diagnose/activity.ts";
import { causeOfEnd, diagnose } from "../../../src/diagnose/diagnose.ts";

const db = { group: "example.com", resource: "dbs", kind: "Db", namespace: "n", name: "db" };
const set = { group: "apps", resource: "statefulsets", kind: "StatefulSet", namespace: "n", name: "db" };
const change = (path, before, after) => [{ path, before, after }];
const wrote = (object, from, changes, more) => ({
  ...object,
  verb: "update",
  code: 200,
  from,
  changes,
  isEffective: true,
  ...more,
});
const status = { ...db, resource: "dbs/status" };
const awaitsReady = {
  name: db,
  object: {},
  problem: { differences: [{ path: ["status", "ready"], expected: "3", actual: "1" }] },
};

function causeOf(traffic, subject, objects = []) {
  const op = new Activity("op", true);
  op.onWatch(db);
  for (const one of traffic) op[one.verb ? "onRequest" : "onDelivery"](one);
  const times = { caseStartedAt: 0, stepStartedAt: 10, now: 9000 };
  const failure = { problems: [subject.problem], subjects: [subject], objects, stepWrites: [db], warnedWrites: [] };
  return diagnose({
    controllers: [op],
    namespace: "n",
    isForeign: () => false,
    isOwn: () => true,
    ...times,
    ...failure,
  });
}

const scaled = { ...db, type: "changed", at: 20, version: "2", changes: change("spec.replicas", "1", "3") };
const child = (replicas, owner) => ({
  ...{ kind: "StatefulSet", spec: { replicas } },
  metadata: { name: "db", ownerReferences: [{ kind: "Db", name: "db", ...owner }] },
});

test("a child that kept the old value is named, and one that followed is not", () => {
  const traffic = [scaled, wrote(status, 30, change("status.observedGeneration", "1", "2"))];
  expect(causeOf(traffic, awaitsReady, [child(1)])).toContain(
    "did not change StatefulSet db, which still has spec.replicas: 1",
  );
  expect(causeOf(traffic, awaitsReady, [child(3)]) ?? "").not.toContain("StatefulSet");
});

test("a child's status that was sent and not answered is named, and one that was answered is not", () => {
  const sent = {
    ...set,
    type: "changed",
    at: 50,
    changes: [],
    statusChanges: change("status.readyReplicas", "1", "3"),
  };
  const answer = (from) => wrote(status, from, change("status.ready", "0", "1"));
  expect(causeOf([scaled, answer(30), sent], awaitsReady)).toContain(
    "(status.readyReplicas: 1 → 3), and wrote nothing",
  );
  expect(causeOf([scaled, sent, answer(60)], awaitsReady)).toBe(
    "op set status.ready of Db db to 1, and the check expects 3",
  );
});

test("so is the last step of a scale-down, which changes no readiness", () => {
  const sent = { ...set, type: "changed", at: 50, changes: [], statusChanges: change("status.replicas", "3", "2") };
  expect(causeOf([scaled, wrote(status, 30, change("status.ready", "0", "1")), sent], awaitsReady)).toContain(
    "StatefulSet db (status.replicas: 3 → 2), and wrote nothing",
  );
});

test("a clean-up that changed nothing is named, though the finalizer's removal left the version as it was", () => {
  const map = { group: "", resource: "configmaps", kind: "ConfigMap", namespace: "n", name: "all" };
  const traffic = [
    { ...db, type: "changed", at: 20, version: "2", changes: change("metadata.deletionTimestamp", "(absent)", "now") },
    wrote(map, 30, [], { verb: "patch", isEffective: false }),
    wrote(db, 40, change("metadata.finalizers", '["a"]', "(absent)"), { version: "2" }),
    { ...set, type: "deleted", at: 60 },
  ];
  expect(causeOf(traffic, { name: map, object: {}, problem: { isUnwanted: true } })).toContain(
    "op was sent the deletion of Db db, and its patch of ConfigMap all changed nothing",
  );
});

test("an owner reference that is no controller's is named", () => {
  const unwanted = (owner) => ({ name: set, object: child(1, owner), problem: { isUnwanted: true } });
  expect(causeOf([scaled], unwanted())).toContain("the owner reference of StatefulSet db lacks controller: true");
  expect(causeOf([scaled], unwanted({ controller: true }))).not.toContain("owner reference");
});

test("the deletion that follows the controller's own removal of a finalizer is no news", () => {
  const traffic = [
    { ...db, type: "changed", at: 20, changes: change("metadata.deletionTimestamp", "(absent)", "now") },
    wrote(db, 30, change("metadata.finalizers", '["f"]', "(absent)"), { version: "3" }),
    { ...db, type: "deleted", at: 40, version: "4" },
  ];
  expect(causeOf(traffic, { name: set, object: {}, problem: { isUnwanted: true } })).toBe(
    "op was sent the deletion of Db db, and did not delete StatefulSet db\n  it wrote only Db db",
  );
});

test("a namespace's deletion needs an answer only if a check awaits more than its end", () => {
  const namespace = { group: "", resource: "namespaces", kind: "Namespace", name: "n" };
  const changes = change("metadata.deletionTimestamp", "(absent)", "now");
  const causeFor = (name) =>
    causeOf([{ ...namespace, type: "changed", at: 20, changes }], { name, object: {}, problem: { isUnwanted: true } });
  expect(causeFor(set)).toContain("was sent the deletion of Namespace n");
  expect(causeFor(namespace) ?? "").not.toContain("was sent");
});

test("a targetPort that no pod names is named, and a number is not", () => {
  const pod = { kind: "Pod", metadata: { labels: { a: "b" } }, spec: { containers: [{ ports: [{ name: "sql" }] }] } };
  const service = (targetPort) => ({
    kind: "Service",
    metadata: { name: "db" },
    spec: { selector: { a: "b" }, ports: [{ targetPort }] },
  });
  const endpoints = { name: { group: "", resource: "endpoints", name: "db" }, problem: {} };
  const causes = ["db", "sql", 5432].map((port) => causeOf([], endpoints, [pod, service(port)]));
  expect(causes).toEqual([
    "the targetPort of Service db, db, is not the name of any port of its pods; they have sql",
    undefined,
    undefined,
  ]);
});

test("a long error is cut between words, so that no part of a secret escapes masking", () => {
  const op = new Activity("op", true);
  op.log.read([`level=ERROR msg="${"word ".repeat(199)}s3cr3t-value"`], 1);
  expect(causeOfEnd(op, 0)).toMatch(/ word …$/);
});
