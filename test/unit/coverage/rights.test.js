import fc from "fast-check";
import { expect, test } from "vitest";
import { grantsRights, rightsCoverage } from "../../../src/coverage/rights.ts";
import { leastMarkers, leastRoles } from "../../../src/coverage/role.ts";
import { parseYaml } from "../../../src/languages/yaml/read.ts";
import { mergeCoverage } from "../../../src/record/merge/coverage.ts";
import { forAll } from "../../support/property.js";

const rule = (group, resources, verbs, more) => ({ role: "r", apiGroups: [group], resources, verbs, ...more });
const use = (verb, resource, group = "") => ({ verb, group, resource });
const unusedIn = ({ granted }) => granted.map(({ resource, unused }) => [resource, ...unused].join(" "));

test("a verb is unused unless a request needed it, and a watch needs list", () => {
  const rules = [rule("", ["pods", "pods/status"], ["get", "list", "watch"]), rule("apps", ["pods"], ["get"])];
  const rights = rightsCoverage("c", rules, [use("watch", "pods"), use("get", "pods/status")]);
  expect(unusedIn(rights)).toEqual(["pods get", "pods/status list watch", "pods get"]);
});

test("wildcards match as in RBAC, and are never part of the least rights", () => {
  const rules = [rule("*", ["*/scale"], ["*"]), rule("apps", ["*"], ["get", "delete"]), rule("batch", ["*"], ["*"])];
  const rights = rightsCoverage("c", rules, [use("get", "deployments/scale", "apps")]);
  expect(unusedIn(rights)).toEqual(["*/scale", "* delete", "* *"]);
  expect(leastMarkers(rights)).toEqual(["// +kubebuilder:rbac:groups=apps,resources=deployments/scale,verbs=get"]);
});

test("the least rights are no wider than what was granted", () => {
  const rules = [
    rule("", ["pods", "services", "secrets"], ["get"], { namespace: "ops" }),
    rule("", ["pods", "services"], ["get"]),
    rule("", ["configmaps"], ["get"], { resourceNames: ["a"] }),
  ];
  const rights = rightsCoverage(
    "c",
    rules,
    ["services", "pods", "secrets", "configmaps"].map((one) => use("get", one)),
  );
  const get = (resources, more) => ({ apiGroups: [""], resources, verbs: ["get"], ...more });
  expect(parseYaml(leastRoles(rights), "").map(({ value }) => value)).toMatchObject([
    { kind: "ClusterRole", rules: [get(["configmaps"], { resourceNames: ["a"] }), get(["pods", "services"])] },
    { kind: "Role", metadata: { namespace: "ops" }, rules: [get(["secrets"])] },
  ]);
  expect(leastMarkers(rights).at(-1)).toBe('// +kubebuilder:rbac:groups="",namespace=ops,resources=secrets,verbs=get');
});

test("only a controller that writes Roles or bindings grants rights", () => {
  const grants = (verb) =>
    grantsRights(rightsCoverage("c", undefined, [use(verb, "roles", "rbac.authorization.k8s.io")]));
  expect([grants("create"), grants("list")]).toEqual([true, false]);
});

test("shards merge to what one run of all their requests gives", () => {
  const rules = [rule("", ["a", "b"], ["get", "watch", "list"]), rule("", ["c"], ["*"], { namespace: "n" })];
  const requests = fc.array(
    fc.tuple(fc.constantFrom("get", "watch", "patch"), fc.constantFrom(..."abcd")).map((one) => use(...one)),
  );
  const part = (used) => ({
    state: { coverage: { cases: 1, kinds: [], gaps: [], controllers: [rightsCoverage("c", rules, used)] } },
  });
  forAll(requests, requests, (a, b) => {
    const [merged] = mergeCoverage([part(a), part(b)], true).controllers;
    const whole = rightsCoverage("c", rules, [...a, ...b]);
    expect([unusedIn(merged), leastRoles(merged)]).toEqual([unusedIn(whole), leastRoles(whole)]);
  });
});

test("a Role that stands in several namespaces counts once, and is needed where it was used", () => {
  const rules = ["default", "system"].map((namespace) =>
    rule("", ["leases"], ["get", "patch"], { role: "Role a", namespace }),
  );
  const rights = rightsCoverage("c", rules, [{ ...use("get", "leases"), namespace: "system" }]);
  expect(unusedIn(rights)).toEqual(["leases patch"]);
  expect(rights.needed).toEqual([{ group: "", resource: "leases", namespace: "system", verbs: ["get"] }]);
});
