import { afterAll } from "vitest";
import { apiOf, unique } from "../../support/api.js";
import { briefly, describeCases, fails, passes } from "../../support/cases.js";
import { configMap, testStep } from "../../support/cli.js";
import { anyConfigMap, crdPath, object, widgetCrd } from "./support.js";

const present = [
  configMap("a", { colour: "red", size: "1" }, { labels: { app: "web", tier: "front" } }),
  configMap("b", { colour: "blue", size: "2" }, { labels: { app: "web" } }),
];
const files = (role, documents, ...first) => ({ "0-make.yaml": present, "0-assert.yaml": first, [role]: documents });
const holds = (role, ...documents) => passes(files(`0-${role}-x.yaml`, documents));
const breaks = (role, document, ...says) => fails(files(`0-${role}-x.yaml`, document, briefly()), ...says);

describeCases("assert and errors files", {
  "an assert may leave fields out": holds("assert", configMap("a", { colour: "red" })),
  "a failure shows the line and only the fields that differ": breaks(
    "assert",
    "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  size: '1'\n  colour: green\n",
    "0-assert-x.yaml:1: ConfigMap a does not match",
    /data\.colour {2}t\/\w+\/0-assert-x\.yaml:6\n +expected {2}"green"\n +actual {4}"red"/,
    /rerun: seatrial test t .*--test '\^c1\$'/,
    { not: "data.size" },
  ),
  "a missing object is named, with what is there": breaks("assert", configMap("c"), "c does not exist", "are: a, b"),
  "a number does not match its text": breaks("assert", configMap("a", { size: 1 }), "check the quotes"),
  "false does not match an omitted field": breaks("assert", { ...configMap("a"), immutable: false }, "(absent)"),
  "null does not match an omitted field": breaks("assert", configMap("a", { other: null }), "(absent)"),
  "a named object's labels are fields": breaks("assert", configMap("b", {}, { labels: { tier: "front" } }), "tier"),
  "an explicit namespace is kept": breaks("assert", configMap("a", {}, { namespace: "default" }), "does not exist"),
  "a blank namespace is the case's": holds("assert", configMap("a", {}, { namespace: "" })),
  "any one object satisfies a nameless assert": holds("assert", anyConfigMap({ app: "web" }, { colour: "blue" })),
  "two documents may match one object": holds("assert", anyConfigMap({ tier: "front" }), configMap("a")),
  "two objects cannot share a nameless assert, and the closest is shown": breaks(
    "assert",
    anyConfigMap({ app: "web" }, { colour: "blue", size: "2", shape: "round" }),
    "the closest of 2 candidates is ConfigMap b",
  ),
  "labels choose the candidates": breaks("assert", anyConfigMap({ tier: "front" }, { colour: "blue" }), "ConfigMap a"),
  "a nameless assert needs an object": breaks("assert", { apiVersion: "v1", kind: "Secret" }, "there is no Secret"),
  "a cluster-scoped object can be asserted": holds("assert", object("v1", "Namespace", "default")),
  "a kind in lower case is the same kind in an assert": holds("assert", object("v1", "configmap", "a")),

  "a missing object satisfies an errors file": holds("errors", configMap("c"), anyConfigMap({ app: "db" })),
  "one differing field satisfies an errors file": holds("errors", configMap("a", { colour: "red", size: "2" })),
  "a match fails an errors file": breaks("errors", configMap("a"), "0-errors-x.yaml:1: ConfigMap a matches what must"),
  "any one match fails a nameless errors document": breaks("errors", anyConfigMap({}, { size: "2" }), "ConfigMap b"),
  "every document of an errors file counts": breaks("errors", [configMap("c"), configMap("b")], "ConfigMap b matches"),
  "a kind in lower case is the same kind in an errors file": breaks("errors", object("v1", "configmap", "a")),
  "a namespace that is not text does not satisfy an errors file": breaks(
    "errors",
    configMap("a", undefined, { namespace: 123 }),
  ),
  "an impossible name does not satisfy an errors file": breaks("errors", configMap("team/a"), "cannot be a name"),
  "an impossible label does not satisfy an errors file": breaks("errors", anyConfigMap({ app: "a,b" }), "a label"),
  "a misspelt kind does not satisfy an errors file": breaks(
    "errors",
    object("v1", "ConfigMapp", "c"),
    'did you mean "ConfigMap"?',
  ),
  "a misspelt key of an errors file is refused": fails(
    files("0-errors.yaml", { ...configMap("a"), stauts: {} }),
    /0-errors\.yaml:\d+: .*no object has "stauts"; did you mean "status"\?/,
  ),
});

const cel = (fields) => ({
  resourceRefs: ["a", "b"].map((name) => ({ apiVersion: "v1", kind: "ConfigMap", name, ref: name })),
  ...fields,
});
const exprs = (...texts) => texts.map((celExpr) => ({ celExpr }));
const withCel = (fields) => ({ "0-make.yaml": present, "0-assert.yaml": briefly(cel(fields)) });

describeCases("CEL", {
  "assertAll and assertAny hold together": passes(
    withCel({
      timeout: 90,
      assertAll: exprs("a.data.colour == 'red'", "int(a.data.size) < int(b.data.size)"),
      assertAny: exprs("a.nothing == 1", "b.data.colour.matches('^bl')"),
    }),
  ),
  "one false assertAll fails, showing what it read": fails(
    withCel({ assertAll: exprs("true", "a.data.colour == 'green'") }),
    /0-assert\.yaml:\d+: .*a\.data\.colour == 'green'/,
    '"red"',
  ),
  "assertAny needs one that holds": fails(withCel({ assertAll: exprs("true"), assertAny: exprs("false", "1 > 2") })),
  "only true passes": fails(withCel({ assertAll: exprs("a.data.colour") })),
  "an evaluation error is no pass": fails(withCel({ assertAll: exprs("a.data.nothing != 'x'") }), "nothing"),
  "an unused reference must exist": fails(
    withCel({ resourceRefs: [{ apiVersion: "v1", kind: "ConfigMap", name: "c", ref: "c" }] }),
    "ConfigMap c does not exist",
  ),
  "a reference needs all its fields": fails(
    withCel({ resourceRefs: [{ kind: "Pod", ref: "p" }] }),
    "apiVersion and name",
  ),
  "a syntax error fails the load": fails(withCel({ assertAll: exprs("1 +") }), "in setup", /0-assert\.yaml:\d+/),
  "a function that we lack is named": fails(withCel({ assertAll: exprs("isURL('x')") }), "in setup", "isURL"),
});

const group = `${unique("yaml")}.example.com`;
const widget = (spec) => `apiVersion: ${group}/v1\nkind: Widget\nmetadata: {name: w}\nspec: ${spec}\n`;
const stored = (written, asserted, ...first) => ({
  "0-make.yaml": widget(written),
  "0-assert.yaml": [...first, widget(asserted)],
});
const differs = (written, asserted, ...says) => fails(stored(written, asserted, briefly()), ...says);

afterAll(() => apiOf("bare").delete(crdPath(group)));

describeCases(
  "YAML and lists, through the server",
  {
    "values reach the server as kubectl would send them": passes(
      {
        "0-make.yaml": widget(
          "{a: yes, b: 0440, c: 2001-01-01, d: {<<: {x: 1}, z: 2.0}, e: 9007199254740993, __proto__: 1}",
        ),
        "1-read.yaml": testStep({
          commands: [{ command: `kubectl get widget.${group} w -o jsonpath={.spec}`, namespaced: true }],
        }),
      },
      '{"__proto__":1,"a":true,"b":288,"c":"2001-01-01","d":{"x":1,"z":2},"e":9007199254740993}',
    ),
    "assertions are read the same way": passes(
      stored(
        "{a: true, b: 288, c: 9007199254740993, constructor: 2}",
        "{a: on, b: 0440, c: 9007199254740993, constructor: 2.0}",
      ),
    ),
    "64-bit neighbours differ": differs("{v: 9007199254740993}", "{v: 9007199254740992}", "actual    9007199254740993"),
    "yes is not the text yes": differs("{v: 'yes'}", "{v: yes}", "expected  true"),
    "a key that every JavaScript object has is absent": differs("{v: 1}", "{constructor: {}}", "(absent)"),
    "list items may leave fields out": passes(stored("{l: [{a: 1, b: 2}, {a: 3}]}", "{l: [{b: 2}, {}]}")),
    "a list must have the same order": differs("{l: [1, 2]}", "{l: [2, 1]}", "spec.l[0]"),
    "a list must have the same length": differs("{l: [1, 2]}", "{l: [1]}", "must match in length and order"),
    "an empty list is not an absent one": differs("{v: 1}", "{l: []}", "(absent)"),
    "a second apply merges maps, replaces lists and removes nulls": passes({
      "0-make.yaml": widget("{kept: 1, dropped: 2, l: [1, 2]}"),
      "1-change.yaml": widget("{dropped: null, l: [3]}"),
      "1-assert.yaml": widget("{kept: 1, l: [3]}"),
      "1-errors.yaml": widget("{dropped: 2}"),
    }),
    "CRLF, a BOM, comments and empty documents change nothing": fails(
      {
        "0-make.yaml": widget("{v: 1}"),
        "0-assert-a.yaml": briefly(),
        "0-assert.yaml": `\uFEFF---\n# none\n---\n${widget("{v: 2}")}---\n`.replaceAll("\n", "\r\n"),
      },
      "spec.v  t/c10/0-assert.yaml:7",
    ),
  },
  { files: { "crds/widget.yaml": widgetCrd(group) }, args: ["--crd-dir", "crds"] },
);
