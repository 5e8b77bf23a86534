import { expect } from "vitest";
import { apiOf, configMapPath, unique } from "../../support/api.js";
import { configMap } from "../../support/cli.js";
import { object, widgetCrd } from "../kuttl/support.js";
import { describeDocuments, fails, passes, reached, rego, skips } from "./support.js";

const id = unique("rego");
const named = (name, data, more) => ({ ...configMap(`${id}-${name}`, data), ...more });
const stored = (name) => `data.resources.configmaps["${id}-${name}"]`;
const must = (...conditions) => rego(...conditions.map((one, i) => `ok${i} { ${one} }\nerror_${i} { not ok${i} }`));
const invalid = configMap("NOT_A_NAME");
const group = `${id}.example.com`;
const widget = (spec) => object(`${group}/v1`, "Widget", "w", { spec });
const deployment = (spec) => object("apps/v1", "Deployment", id, { spec });
const labels = { app: id };
const podsOf = (...containers) => ({ metadata: { labels }, spec: { containers } });

// The timeout is longer than the tests', so each verdict here is one that needs no wait.
describeDocuments(
  "what is decided at once",
  {
    "an object is labelled, watched and patched": passes([
      named("a", { kept: "1", changed: "1" }),
      named("a", { changed: "2" }),
      must(
        `${stored("a")}.data == {"kept": "1", "changed": "2"}`,
        `${stored("a")}.metadata.labels["app.kubernetes.io/managed-by"] == "integration-tester"`,
        `${stored("a")}.metadata.annotations["integration-tester/run-id"] == data.test.params["run-id"]`,
        `${stored("a")} == data.resources.applied.last`,
      ),
    ]),
    "a patch of a built-in kind is strategic, and may leave out what the kind requires": passes([
      deployment({ selector: { matchLabels: labels }, template: podsOf({ name: "a", image: "a" }) }),
      deployment({ template: podsOf({ name: "b", image: "b" }) }),
      must(`count(data.resources.deployments["${id}"].spec.template.spec.containers) == 2`),
    ]),
    "a CRD can be used by the document that installs it": passes([
      widgetCrd(group),
      widget({ a: 1 }),
      widget({ b: 2 }),
      must(
        'data.resources.widgets.w.spec == {"a": 1, "b": 2}',
        `data.resources.widgets[".versions"][_] == {"Group": "${group}", "Version": "v1", "Kind": "Widget"}`,
        `data.resources.customresourcedefinitions["widgets.${group}"]`,
      ),
    ]),
    "fixtures, policies, params, versions and --watch": passes([
      { ...configMap("base"), $apply: { fixture: { as: `${id}-copy` } } },
      must(
        `${stored("copy")}.data.own == "${id}-copy"`,
        "data.lib.twice(2) == 4",
        'data.test.params.a.b == "1"',
        'data.resources.pods[".versions"] == [{"Group": "", "Version": "v1", "Kind": "Pod"}]',
        'data.resources.namespaces["kube-system"].kind == "Namespace"',
        'data.resources["kube-system"].configmaps[_].kind == "ConfigMap"',
      ),
    ]),
    "generateName gives an object of its own": passes([
      { ...configMap(), metadata: { generateName: `${id}-made-` } },
      must(`startswith(data.resources.applied.last.metadata.name, "${id}-made-")`),
    ]),
    "$check gets the refusal, the object and the target": passes([
      {
        ...invalid,
        $check: must(
          'input.error.reason == "Invalid"',
          'input.error.details.causes[0].field == "metadata.name"',
          'input.latest.metadata.name == "NOT_A_NAME"',
          'input.target == {"name": "NOT_A_NAME", "namespace": "default", "meta": {"group": "", "version": "v1", "kind": "ConfigMap"}}',
        ),
      },
      { ...named("b"), $check: must("input.error == null", "input.latest.metadata.uid") },
      { ...named("absent"), $apply: "delete", $check: must('input.error.reason == "NotFound"') },
    ]),
    "a $check that fails names its own line, and the document goes on": fails(
      [`apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${id}-c}\n$check: |\n  x := 1\n  error = "no"\n`, reached],
      /d\d+:6: raised predicate "error": no/,
      "went on",
    ),
    "a refusal is fatal": fails([invalid, reached], /d\d+:1: .*failed to update ConfigMap 'default\/NOT_A_NAME'/, {
      not: "went on",
    }),
    "so is deleting what is not there": fails([named("none", {}, { $apply: "delete" }), reached], "failed to delete", {
      not: "went on",
    }),
    "an unknown kind is fatal, whatever $check says": fails(
      [{ ...object("v1", "ConfigMop", "a"), $check: "error { false }" }, reached],
      "does not serve ConfigMop",
      { not: "went on" },
    ),
    "an error lets the document go on": fails([rego("error { true }"), reached], '"error"', "went on"),
    "a fatal ends it, and what it made is deleted": fails([named("f"), rego("fatal { true }"), reached], "is fatal", {
      not: "went on",
    }),
    "a check's result decides": fails(
      [rego("import data.builtin.results", 'check[r] { r := results.Fatalf("%d", [7]) }'), reached],
      '"check": 7',
      { not: "went on" },
    ),
    "a skip does not wait": skips([named("s"), rego(`skip = "not here" { ${stored("s")} }`), reached], "not here"),
    "a skip does not hide an error beside it": fails(
      [named("b2"), rego('skip = "not here"', `error = "bad" { ${stored("b2")} }`), reached],
      '"error": bad',
      "it also skips (not here)",
      { not: "went on" },
    ),
    "nor a Skip an Error of the same rule": fails(
      [rego("import data.builtin.result", 'check := [result.Skip("later"), result.Error("bad")]')],
      '"check": bad',
    ),
    "a document that only might have skipped": fails([rego("skip { false }")], "only skip rules"),
    "a skip does not hide an earlier error": fails([reached, rego("skip { true }")], "went on"),
    "a built-in's error is a failure at its line": fails(
      [rego("x := 1", "error {", '  to_number("x") > 0', "}"), reached],
      /d\d+:3: cannot evaluate "error": to_number/,
      "went on",
    ),
    "even in a skip rule, and inside a policy": fails(
      [rego("skip { data.lib.half(0) }")],
      /d\d+:1: .*divide by zero \(at lib.rego:3\)/,
    ),
    "a conflict is fatal at once": fails(
      [named("x"), rego(`error = v { ${stored("x")}; v := [1, 2][_] }`), reached],
      "multiple outputs",
      { not: "went on" },
    ),
    "a compile error comes before anything is applied": fails(
      [`apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${id}-e}\n`, rego("", "error { nope(1) }")],
      /d\d+:6: the Rego does not compile: undefined function nope/,
      { not: "created" },
    ),
    "text that is neither YAML nor Rego": fails(["\nsome words\n"], /d\d+:2: this fragment is neither/),
    "a missing fixture": fails(
      [{ ...configMap("bse"), $apply: "fixture" }],
      /d\d+:1: there is no fixture ConfigMap bse/,
    ),
    "a misspelt rule": fails([named("m"), rego("eror { true }")], 'the rule "eror" is never run', { not: "created" }),
    "an empty $check": fails([{ ...invalid, $check: "" }], "tests nothing"),
    "a $check that does not ask for a refusal does not excuse one": fails(
      [{ ...invalid, $check: rego('error { not input.latest.kind == "ConfigMap" }') }],
      "failed to update ConfigMap",
    ),
    "one that reads nothing does": passes([{ ...invalid, $check: "error { false }" }]),
    "a $check about a refusal that did not come": fails(
      [named("ok", {}, { $check: rego('error { input.error.reason != "Invalid" }') })],
      "input.error.reason is undefined",
    ),
    "a check's message with no result is an Error": fails([rego('check contains "bad" if true')], '"check": bad'),
    "so is a misspelt result": fails([rego('check := {"result": "eror"}')], "unless it says Pass or Skip"),
    "and false": fails([rego("check := 1 == 2")], '"check" is false'),
    "a check that can pass must": fails(
      [rego('check contains data.builtin.result.Pass("ok") if 1 == 2')],
      '"check" gave no result',
    ),
    "one that can only object need not": passes([
      rego('check contains data.builtin.result.Error("no") if 1 == 2', 'check_b contains "no" if 1 == 2'),
    ]),
    "nor one that only serves another rule": passes([rego("check_limit := 5", "error { check_limit > 9 }")]),
  },
  {
    files: {
      "fixtures/base.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: &n base}\ndata: {own: *n}\n",
      "lib.rego": rego("package lib", "twice(x) = 2 * x", "half(x) = 1 / x"),
    },
    args: ["--check-timeout=10m", "--fixtures=fixtures", "--policies=lib.rego", "--param=a.b=1", "--watch=namespaces"],
    after: {
      "nothing is left, after a pass, a fatal or a skip": async () => {
        const { items } = await apiOf("bare").get(configMapPath("default"));
        expect(items.map(({ metadata }) => metadata.name).filter((name) => name.startsWith(id))).toEqual([]);
      },
    },
  },
);

const password = "correct-horse-battery";

describeDocuments(
  "what is decided at the timeout",
  {
    "a check sees the write before it": fails(
      [named("w"), rego(`error = "it exists" { ${stored("w")} }`)],
      "it exists",
    ),
    "a fatal rule is retried, and then ends the document": fails(
      [named("r"), rego(`fatal { ${stored("r")} }`), reached],
      /after [1-9][\d.]* s/,
      { not: "went on" },
    ),
    "a rule that runs away is stopped": fails(
      [rego("n := numbers.range(1, 9999)", "error { n[_] + n[_] + n[_] < 0 }"), reached],
      /d\d+:2: the rule "error" was still running at the timeout/,
      "went on",
    ),
    "an object without a name never matches another run's": fails(
      [{ ...configMap(), $apply: "delete" }],
      "this run has no ConfigMap",
    ),
    "a Secret in a message is masked": fails(
      [
        object("v1", "Secret", id, { stringData: { password } }),
        rego(`error[m] { m := json.marshal(data.resources.secrets["${id}"].data) }`),
      ],
      '{"password":"***"}',
    ),
  },
  { args: ["--check-timeout=1s"] },
);
