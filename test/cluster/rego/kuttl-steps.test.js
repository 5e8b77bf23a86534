import { expect } from "vitest";
import { briefly, describeCases, fails, passes } from "../../support/cases.js";
import { configMap, script, test } from "../../support/cli.js";
import { onBare, rego } from "./support.js";

const own = "data.resources[data.test.params.namespace]";
const hasValue = (value) => rego(`error contains "a is not ${value}" if not ${own}.configmaps.c.data.a == "${value}"`);
const create = { "00-create.yaml": configMap("c", { a: "1" }) };
const soon = { "00-assert.yaml": briefly() };

describeCases("NN-name.rego is an assertion of its step", {
  "it sees the case's objects, and may have a package": passes(
    { ...create, "00-check.rego": `package mine\n${hasValue("1")}` },
    { not: "warning" },
  ),
  "it waits for a change, in a step of its own": passes({
    ...create,
    "01-later.yaml": script(`sleep 1; kubectl -n $NAMESPACE patch cm c -p '{"data":{"a":"2"}}'`, { background: true }),
    "02-check.rego": hasValue("2"),
  }),
  "it sees a resource that a function is given": fails(
    { ...create, ...soon, "00-check.rego": rego(`all(kind) = ${own}[kind]`, 'error = "seen" { all("configmaps").c }') },
    "seen",
  ),
  "it fails at its own line": fails(
    { ...create, ...soon, "00-check.rego": `\n${hasValue("2")}` },
    '00-check.rego:2: raised predicate "error": a is not 2',
  ),
  "the step's other assertions must hold too": fails(
    { ...create, "00-assert.yaml": [briefly(), configMap("c", { a: "2" })], "00-check.rego": hasValue("1") },
    "data.a",
  ),
  "a compile error comes before anything is applied": fails(
    { ...create, "01-check.rego": rego("error { nope(1) }") },
    "01-check.rego:1: the Rego does not compile",
    { not: "created" },
  ),
  "looking in the wrong place is refused": fails(
    { ...create, "00-check.rego": rego("error { data.resources.pods.c }", `error { ${own}.configmap.c }`) },
    /:1: data.resources.pods is not the case's namespace/,
    /:2: the cluster has no resource "configmap"; did you mean "configmaps"/,
  ),
  "so is what only a document has": fails(
    {
      "00-check.rego": rego(
        "error { data.resources.applied.last.status }",
        "error { data.test.params.image }",
        'error { data.resources["$NAMESPACE"].pods[_] }',
      ),
    },
    ":1: data.resources.applied.last is set only in a document",
    ":2: there is no param image",
    ':3: "$NAMESPACE" cannot be the name of a namespace; the case\'s is',
  ),
  "a misspelt rule is refused before anything is applied": fails(
    { ...create, "01-check.rego": rego("errors { true }") },
    '01-check.rego:1: the rule "errors" is never run',
    { not: "created" },
  ),
  "a skip does not hide an error": fails({ "00-check.rego": rego("skip { true }", 'error = "bad"') }, '"error": bad'),
  "default can be named": passes({
    "00-check.rego": rego('error { not data.resources["default"].services.kubernetes }'),
  }),
});

test("lint compiles a step's Rego", async ({ project }) => {
  project.write({ "t/a/00-check.rego": rego("error { nope(1) }", "fatal { nor(1) }") });
  const { code, stdout } = await project.run("lint t");
  expect(stdout).toMatch(/^error: .*00-check.rego:1: .*function nope\n.*00-check.rego:2: .*function nor\n/);
  expect(code).toBe(1);
});

test("a skip ends the case without waiting for the step's other assertions", async ({ project }) => {
  project.write({
    "t/a/00-assert.yaml": configMap("never"),
    "t/a/00-needs.rego": rego('skip = "no gadgets" { not data.resources.gadgets[".versions"] }'),
    "t/a/01-fail.yaml": script("exit 1"),
  });
  const { code, stdout } = await project.run("test t --skip-delete --timeout 600", onBare);
  expect(stdout).toMatch("SKIP  a  no gadgets");
  expect(code).toBe(0);
});
