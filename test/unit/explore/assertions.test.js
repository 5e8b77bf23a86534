import fc from "fast-check";
import { expect, test } from "vitest";
import { noneMatch, someMatch } from "../../../src/checks/match.ts";
import { assertionsOf } from "../../../src/explore/findings/assertions.ts";
import { scriptedFiles } from "../../../src/explore/findings/case-files.ts";
import { mergePatch } from "../../../src/explore/plan/workloads.ts";
import { sameEnd } from "../../../src/explore/state/oracles.ts";
import { forAll } from "../../support/property.js";
import { configMap, expectationOf, having, run, secret, statefulSet } from "./support.js";

function assertionsFor(usual, faulty, isSafe = () => true) {
  const expected = expectationOf(usual);
  const differences = sameEnd(expected)(run(faulty)[0]);
  return { differences, ...assertionsOf(differences, expected, isSafe) };
}

const map = fc.dictionary(fc.constantFrom("x", "y.z/w"), fc.constantFrom("1", "2"), { noNullPrototype: true });
const items = (item) => fc.uniqueArray(item, { selector: ({ name }) => name, maxLength: 2 });
const some = (shape) => fc.record(shape, { requiredKeys: shape.name ? ["name"] : [], noNullPrototype: true });
const name = fc.constantFrom("p", "q");
const container = some({ name, image: name, args: fc.subarray(["-a", "-b"]), env: items(some({ name, value: name })) });
const specs = some({ selector: map, template: some({ labels: map, containers: items(container) }) });

test("the checks made of a difference hold for the expected object, and not for the other", () => {
  forAll(specs, specs, (good, bad) => {
    const [usual, faulty] = [good, bad].map((spec) => statefulSet({ spec: { replicas: 1, ...spec } }));
    const { differences, testAssert, expected, forbidden } = assertionsFor(having(usual), having(faulty));
    const rules = { unordered: testAssert.unordered ?? false, matchers: true };
    const manifest = (value) => ({ value, sourceOf: () => ({ file: "" }) });
    const checks = [
      ...expected.map((one) => someMatch(manifest(one), rules)),
      ...forbidden.map((one) => noneMatch(manifest(one), rules)),
    ];
    const holds = (object) => checks.every((check) => check.judge([{ objects: [object] }]) === "holds");
    // An empty map or list counts as none, which a check cannot say.
    const hasEmpty = /\{\}|\[\]/.test(JSON.stringify([good, bad]));
    if (!hasEmpty) expect([holds(usual), holds(faulty)]).toEqual([true, differences.length === 0]);
  });
});

test("no secret is written into a check", () => {
  const password = () => having(secret({ data: { password: btoa("hunter2") } }));
  const { testAssert, expected } = assertionsFor(password(), having(secret()));
  expect([testAssert.assertAll, expected]).toEqual([[{ celExpr: '"password" in object0["data"]' }], []]);
  const leaked = assertionsFor(
    having(configMap({ data: { url: "u:hunter2" } })),
    having(configMap({ data: { url: "" } })),
    (text) => !text.includes("hunter2"),
  );
  expect(leaked.expected).toEqual([]);
});

test("a value that holds the namespace makes a template, in which the user's braces stay text", () => {
  const usual = ({ put, namespace }) => put(configMap({ data: { host: `{{ x }}.${namespace}` } }));
  const assertions = assertionsFor(usual, having(configMap()));
  const files = scriptedFiles([{ name: "create", deletes: [], applies: [configMap()] }], {
    assertions,
    settledMs: 2000,
  });
  expect([...files.keys()]).toEqual(["00-create.yaml", "00-assert.gotmpl.yaml"]);
  expect(files.get("00-assert.gotmpl.yaml").content).toContain('{{"{{"}} x }}.{{ .Namespace }}');
});

test("a merge patch turns the one spec into the other", () => {
  const isMap = (value) => typeof value === "object" && !Array.isArray(value);
  const apply = (target, patch) => {
    if (!isMap(patch)) return patch;
    const entries = Object.entries({ ...target, ...patch }).filter(([, value]) => value !== null);
    return Object.fromEntries(entries.map(([key, value]) => [key, key in patch ? apply(target?.[key], value) : value]));
  };
  forAll(specs, specs, (from, to) => void expect(apply(from, mergePatch(from, to))).toEqual(to));
});

test("one object too many, under a generated name, is a count of those names", () => {
  const generated = (end) => configMap({}, { name: `b-${end}`, generateName: "b-" });
  const { testAssert, expected } = assertionsFor(
    having(configMap(), generated("xxxxx")),
    having(configMap(), generated("yyyyy"), generated("zzzzz")),
  );
  expect([testAssert, expected]).toEqual([
    { count: 1 },
    [{ apiVersion: "v1", kind: "ConfigMap", metadata: { generateName: "b-" } }],
  ]);
});

test("after a lasting refusal no field is asserted, since the fix may drop the very field that was refused", () => {
  const refused = ({ put, write }) => {
    put(configMap({ data: { k: "1" } }));
    for (const _ of [1, 2, 3]) write("update", "ConfigMap", "a", { code: 422, isEffective: false });
  };
  const model = expectationOf(having(configMap({ data: { k: "2" } })));
  const differences = sameEnd(model)(run(refused)[0]).toReversed();
  expect(differences.map(({ type }) => type)).toEqual(["field", "refused"]);
  expect(assertionsOf(differences, model, () => true).expected).toEqual([]);
});
