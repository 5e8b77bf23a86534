import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { grantsIn } from "../../../src/operator/rights/grants.ts";
import { scratch } from "../../support/processes.js";

const rule = (resource) => ({ apiGroups: [""], resources: [resource], verbs: ["get"] });
const object = (kind, name, fields, metadata) => ({
  apiVersion: kind === "ServiceAccount" ? "v1" : "rbac.authorization.k8s.io/v1",
  ...{ kind, metadata: { name, ...metadata }, ...fields },
});
const role = (name, resource = name, metadata) => object("ClusterRole", name, { rules: [rule(resource)] }, metadata);
const account = (name) => ({ kind: "ServiceAccount", name, namespace: "system" });
const binding = (name, subject, kind = "ClusterRoleBinding", metadata) =>
  object(kind, name, { roleRef: { kind: "ClusterRole", name }, subjects: [subject] }, metadata);

const grants = (objects, serviceAccount, path = "config/rbac") =>
  grantsIn(
    objects.map((one) => ({ object: one, source: { file: "f" } })),
    { path, serviceAccount, source: { file: "seatrial.yaml" } },
  );

test("only what is bound to the account is granted, where it is bound", () => {
  const found = grants([
    ...["pods", "leases", "secrets", "nodes", "unbound"].map((name) => role(name)),
    binding("pods", account("op")),
    binding("leases", account("op"), "RoleBinding", { namespace: "system" }),
    binding("secrets", { kind: "Group", name: "system:serviceaccounts:system" }, "RoleBinding", { namespace: "b" }),
    binding("nodes", { kind: "User", name: "op" }),
    binding("view", account("op")),
  ]);
  expect(found.account).toEqual({ name: "op", namespace: "system" });
  expect(found.grants.map(({ rules, namespace }) => [rules, namespace])).toEqual([
    [[rule("pods")], undefined],
    [[rule("leases")], ""],
    [[rule("secrets")], "b"],
    [undefined, undefined],
  ]);
});

test("a Role that a marker put in a namespace is found by a binding that names none", () => {
  const own = { ...role("own", "pods", { namespace: "elsewhere" }), kind: "Role" };
  const bound = { ...binding("own", account("op"), "RoleBinding"), roleRef: { kind: "Role", name: "own" } };
  expect(grants([own, bound]).grants).toMatchObject([{ rules: [rule("pods")], namespace: "" }]);
  bound.metadata.namespace = "another";
  expect(grants([own, bound]).grants[0].rules).toBeUndefined();
});

test("a binding finds a role by the name that it is deployed under, and by no other", () => {
  const config = scratch();
  mkdirSync(join(config, "default"));
  writeFileSync(join(config, "default/kustomization.yaml"), "namePrefix: db-\n");
  const rulesBy = (name) =>
    grants([role("manager", "pods"), binding(name, account("op"))], undefined, join(config, "rbac")).grants[0].rules;
  expect([rulesBy("db-manager"), rulesBy("web-manager")]).toEqual([[rule("pods")], undefined]);
});

test("with no binding, the roles are the operator's, but for those meant for its users", () => {
  expect(grants([role("manager-role"), role("db-editor-role")]).grants).toMatchObject([
    { role: { name: "manager-role" } },
  ]);
});

test("an aggregated role has the rules of those that it selects", () => {
  const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { part: "yes" } }] };
  const parts = [role("a", "pods", { labels: { part: "yes" } }), role("b", "secrets", { labels: { part: "no" } })];
  const whole = object("ClusterRole", "all", { aggregationRule }, { labels: { part: "yes" } });
  expect(grants([whole, ...parts, binding("all", account("op"))]).grants).toMatchObject([{ rules: [rule("pods")] }]);
});

test("of several accounts, the user's choice counts, then the one that is declared, and else nothing is guessed", () => {
  const both = [role("a"), role("b"), binding("a", account("one")), binding("b", account("two"))];
  expect(grants(both, "two").grants).toMatchObject([{ role: { name: "b" } }]);
  expect(grants([...both, object("ServiceAccount", "one")]).grants).toMatchObject([{ role: { name: "a" } }]);
  expect(() => grants(both)).toThrow("several ServiceAccounts (one, two)");
  expect(() => grants(both, "three")).toThrow("binds no ServiceAccount three");
});

test("files with no role are refused", () => {
  expect(() => grants([object("ServiceAccount", "op")])).toThrow("holds no Role or ClusterRole");
});
