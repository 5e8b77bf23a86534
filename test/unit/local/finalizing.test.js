import { expect, test } from "vitest";
import { isFinalizing } from "../../../src/local/controllers/finalizing.ts";

const widgets = { apiVersion: "example.com/v1", kind: "Widget", namespaced: true };
const farms = { apiVersion: "example.com/v1", kind: "Farm", namespaced: false };
const finalizers = ["example.com/hold"];
const ago = (ms) => new Date(Date.now() - ms).toISOString();
const deletionTimestamp = ago(0);
const owners = (...uids) => uids.map((uid) => ({ apiVersion: "example.com/v2", kind: "Widget", uid }));
const check = (resource, all) =>
  isFinalizing([{ resource, objects: all.map((metadata) => ({ metadata })) }], [widgets, farms]);

test.for([
  ["a live object", false, [{ uid: "a", finalizers }]],
  ["a deleted object", true, [{ uid: "a", finalizers, deletionTimestamp }]],
  ["one that only Kubernetes holds", false, [{ uid: "a", finalizers: ["orphan"], deletionTimestamp }]],
  ["a live object's child", false, [{ uid: "a" }, { uid: "b", finalizers, ownerReferences: owners("a", "gone") }]],
  [
    "a removed object's grandchild",
    true,
    [
      { uid: "a", ownerReferences: owners("gone") },
      { uid: "b", finalizers, ownerReferences: owners("a") },
    ],
  ],
  [
    "a Node's child",
    false,
    [{ uid: "a", finalizers, ownerReferences: [{ apiVersion: "v1", kind: "Node", uid: "n" }] }],
  ],
  ["its own child", false, [{ uid: "a", finalizers, ownerReferences: owners("a") }]],
])("%s delays its namespace: %s", ([, expected, objects]) => {
  expect(check(widgets, objects)).toBe(expected);
});

test("a cluster-scoped object delays namespaces only just after its deletion", () => {
  expect(check(farms, [{ uid: "a", finalizers, deletionTimestamp: ago(1000) }])).toBe(true);
  expect(check(farms, [{ uid: "a", finalizers, deletionTimestamp: ago(60_000) }])).toBe(false);
});
