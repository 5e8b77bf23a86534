import { expect, test } from "vitest";
import { objectPath, selectionPath } from "../../../src/kube/paths.ts";

const pods = { apiVersion: "v1", plural: "pods", namespaced: true };
const roles = { apiVersion: "rbac.authorization.k8s.io/v1", plural: "clusterroles", namespaced: false };
const selection = (query) => Object.fromEntries(new URL(selectionPath(pods, query), "http://server").searchParams);

test("a name stays one segment, and a cluster-scoped kind has no namespace", () => {
  expect(objectPath(pods, { namespace: "n", name: "a?b#c" })).toBe("/api/v1/namespaces/n/pods/a%3Fb%23c");
  expect(objectPath(roles, { namespace: "n", name: "a:b" })).toBe(`/apis/${roles.apiVersion}/clusterroles/a%3Ab`);
});

test.for(["", ".", "..", "a/b", "a%2Fb"])("%j names no object, however it is asked for", (text) => {
  expect(() => objectPath(pods, { namespace: "n", name: text })).toThrow("cannot be a name");
  expect(() => objectPath(pods, { namespace: text, name: "a" })).toThrow("cannot be a name");
  expect(() => selectionPath(pods, { namespace: "n", name: text })).toThrow("cannot be a name");
});

test("a name or a label cannot add to its selector", () => {
  expect(selection({ name: "a,b=c" })).toEqual({ fieldSelector: "metadata.name=a\\,b\\=c" });
  expect(selection({ labels: { "example.com/a": "b", c: "" } })).toEqual({ labelSelector: "example.com/a=b,c=" });
  expect(() => selection({ labels: { a: "b,c=d" } })).toThrow("cannot be a label");
  expect(() => selection({ labels: { "a!": "b" } })).toThrow("cannot be a label");
});
