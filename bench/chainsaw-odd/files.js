// Odd files: how they are found, split and read, and which tests load.
import {
  apply,
  assert,
  document,
  header,
  map,
  note,
  sh,
  show,
  showMaps,
  showThing,
  steps,
  test,
  thing,
  trying,
  withSpec,
} from "./words.js";

const yamlMap = (name) => `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\n`;
const applying = (file, contents) => ({ ...trying({ apply: { file } }, showMaps), ...contents });
const reading = (text) => applying("m.yaml", { "m.yaml": text });
const judging = (verb, text) => ({
  ...trying(apply(map("a", { k: "v" })), { [verb]: { file: "m.yaml" } }),
  "m.yaml": text,
});
const several = { "m-1.yaml": map("a"), "m-2.yaml": map("b"), "sub/m-3.yaml": map("c"), ".m-4.yaml": map("d") };
const scalars =
  "{a: yes, b: 0755, c: 1e3, d: 2024-01-02, e: 1_000, f: 1:30, g: 0o7, h: .5, i: 1.0, j: n, k: 12345678901234567890, l: ~, 1: x}";
const thingOf = (spec) => `{apiVersion: example.com/v1, kind: Thing, metadata: {name: a}, spec: ${spec}}`;
const inline = (text) => ({ "chainsaw-test.yaml": `${header}spec:\n  steps:\n  - try:\n    - ${text}\n` });
const ran = JSON.stringify(note("ran"));
const ok = { steps: [{ try: [note("ran")] }] };

const checks = {
  "an empty file": "",
  "only comments": "# a\n---\n# b\n",
  "a null document": "null\n",
  "a null document after another": `${yamlMap("absent")}---\n~\n`,
  "an empty map": "{}\n",
  "a leading separator and a comment": `--- # a\n${yamlMap("a")}`,
  "two leading separators": `---\n---\n${yamlMap("a")}`,
  "a list of objects": `- ${JSON.stringify(map("a"))}\n`,
  "a List": JSON.stringify({ apiVersion: "v1", kind: "List", items: [map("a"), map("absent")] }),
  "an empty List": "{apiVersion: v1, kind: List, items: []}",
  "a List whose items have no kind": "apiVersion: v1\nkind: ConfigMapList\nitems: [{metadata: {name: a}}]\n",
  "a List with null items": "apiVersion: v1\nkind: ConfigMapList\nitems:\n",
  "items without a kind": `items: [${JSON.stringify(map("a"))}]\n`,
  "a List in a List": JSON.stringify({
    apiVersion: "v1",
    kind: "List",
    items: [{ apiVersion: "v1", kind: "List", items: [map("a")] }],
  }),
  "a key twice": `${yamlMap("a")}data: {k: x}\ndata: {k: v}\n`,
  "a document after three dots": `${yamlMap("a")}...\n${yamlMap("absent")}`,
  "a kuttl assertion": `apiVersion: kuttl.dev/v1beta1\nkind: TestAssert\ntimeout: 1\n---\n${yamlMap("a")}`,
};

/** Each may end Chainsaw's whole run, so each has a run of its own. */
const loading = {
  "a test without a name": { "chainsaw-test.yaml": document("Test", ok) },
  "a test with a name in capitals": { "chainsaw-test.yaml": test(ok, "Not_Valid") },
  "a test without steps": withSpec({}),
  "a test with no steps": withSpec({ steps: [] }),
  "a step without try": steps({ finally: [note("ran")] }),
  "a step that is empty": steps({}, ok.steps[0]),
  "a step with an empty try": steps({ try: [] }, ok.steps[0]),
  "an entry that is empty": trying(note("ran"), {}),
  "an entry with two operations": trying({ ...note("ran"), sleep: { duration: "1ms" } }),
  "an entry with a null operation": trying({ ...note("ran"), sleep: null }),
  "null for events": trying({ events: null }),
  "an assertion in finally": steps({ try: [note("ran")], finally: [assert({})] }),
  "an assertion of nothing": trying({ assert: {} }),
  "an assertion that is a list": trying(assert([])),
  "an assertion with a file and a null object": {
    ...trying({ assert: { file: "m.yaml", resource: null } }),
    "m.yaml": "(`1`): 1",
  },
  "a manifest without a kind": trying(apply({ metadata: { name: "a" } })),
  "a manifest with unknown metadata": trying(apply(map("a", {}, { lables: {} }))),
  "a manifest with an expression for labels": trying(apply(map("a", {}, { labels: "({a: 'b'})" }))),
  "a manifest with a null in its own place": trying(
    apply(thing("a", { a: 1, b: 1 })),
    apply(thing("a", { a: null })),
    showThing,
  ),
  "a field in another case": trying({ script: { Content: "false" } }),
  "a timeout without a unit": trying(note("ran", { timeout: "5" })),
  "a timeout that is a number": trying(note("ran", { timeout: 5 })),
  "a timeout in days": trying(note("ran", { timeout: "1d" })),
  "a timeout with a sign and a fraction": trying(note("ran", { timeout: "+.5m" })),
  "a timeout that is an expression": trying(note("ran", { timeout: "('5s')" })),
  "a number among arguments": trying({ command: { entrypoint: "echo", args: [1] } }),
  "a null among arguments": trying({ command: { entrypoint: "echo", args: [null] } }),
  "true for a script": inline("script: {content: true}"),
  "text for skip": withSpec({ ...ok, skip: "true" }),
  "a status in a test": { "chainsaw-test.yaml": { ...test(ok), status: {} } },
  "a test of the second version": { "chainsaw-test.yaml": document("Test", ok, { name: "odd" }, "v1alpha2") },
  "a test beside a manifest": { "chainsaw-test.yaml": [test(ok), map("a")] },
  "a key twice in a test": inline(`script: {content: "false", content: "true"}`),
  "try twice in a step": inline(`script: {content: "false"}\n    try: [${ran}]`),
  "a merge key in a test": inline(`script: &a {content: "echo a >> trail"}\n    - script: {<<: *a, timeout: 9s}`),
  "an empty test file": { "chainsaw-test.yaml": "# nothing\n" },
  "a step with use and try": {
    ...steps({ use: { template: "t.yaml" }, try: [note("own")] }),
    "t.yaml": document("StepTemplate", ok.steps[0], { name: "t" }),
  },
  "a template without try": {
    ...steps({ use: { template: "t.yaml" } }),
    "t.yaml": document("StepTemplate", {}, { name: "t" }),
  },
  "a skipped test without its template": withSpec({ skip: true, steps: [{ use: { template: "absent.yaml" } }] }),
};

export const files = {
  ...Object.fromEntries(
    Object.entries(checks).flatMap(([title, text]) =>
      ["assert", "error"].map((verb) => [`${verb} in ${title}`, judging(verb, text)]),
    ),
  ),
  ...Object.fromEntries(
    [
      "m-*.yaml",
      "*/m-?.yaml",
      "**/m-*.yaml",
      "*m-[!1].yaml",
      "*m-[^1].yaml",
      "m-[1-2].yaml",
      "m-{1,2}.yaml",
      "m-[.yaml",
      "m\\-1.yaml",
      "sub",
      "sub/*",
      "./sub/../m-1.yaml",
      "absent/../m-1.yaml",
      "m-1.yaml/",
      "M-1.yaml",
      "\\m-1.yaml\\",
      "m-[[:digit:]].yaml",
      "m-1.yaml ",
    ].map((pattern) => [`the pattern ${pattern}`, applying(pattern, several)]),
  ),
  "an absolute path": {
    ...trying(
      sh("printf %s $PWD/m.yaml", { outputs: [{ name: "p", value: "($stdout)" }] }),
      { apply: { file: "($p)" } },
      showMaps,
    ),
    "m.yaml": map("a"),
  },
  "a colon in a file's name": applying("a:b.yaml", { "a:b.yaml": map("a") }),
  "CRLF and a byte order mark": reading(
    `\uFEFF${yamlMap("a")}---\n${yamlMap("b")}data:\n  k: |\n    x\n`.replaceAll("\n", "\r\n"),
  ),
  "a block without its last newline": reading(`${yamlMap("a")}data:\n  k: |\n    x`),
  "text after a separator": reading(`${yamlMap("a")}--- ${JSON.stringify(map("b"))}\n`),
  "two JSON objects": reading(JSON.stringify(map("a")) + JSON.stringify(map("b"))),
  "a flow map for a file": reading("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n"),
  "a bad second document": {
    ...steps({ try: [{ apply: { file: "('m.yaml')" } }], finally: [showMaps] }),
    "m.yaml": `${yamlMap("a")}---\nmetadata: {name: b}\n`,
  },
  "a list whose items have no kind": reading("apiVersion: v1\nkind: ConfigMapList\nitems: [{metadata: {name: a}}]\n"),
  "scalars in a file": {
    ...trying({ apply: { file: "m.yaml" } }, showThing),
    "m.yaml": `# YAML\n${thingOf(scalars)}\n`,
  },
  "scalars in a test": inline(`apply: {resource: ${thingOf(scalars)}}\n    - ${JSON.stringify(showThing)}`),
  "a large number in a test's tree": inline(
    `assert: {resource: {apiVersion: example.com/v1, kind: Thing, metadata: {name: it, namespace: default}, spec: {big: 9007199254740992}}}`,
  ),
  "both extensions": { ...trying(note("yaml")), "chainsaw-test.yml": test({ steps: [{ try: [note("yml")] }] }) },
  "numbered files beside a test": { ...trying(showMaps), "01-a.yaml": map("a") },
  "numbered files in the order of text": {
    "10-a.yaml": map("a", { k: "10" }),
    "9-a.yaml": map("a", { k: "9" }),
    "99-assert.yaml": map("a", { k: "9" }),
  },
  "numbered files with and without a zero": { "01-assert.yaml": map("a"), "1-a.yaml": map("a") },
  "a numbered check with a longer name": { "01-assert-a.yaml": map("a") },
  "a numbered error in the singular": { "01-error.yaml": map("a"), "02-errors.yml": map("a") },
  "a numbered file with brackets": { "01-[a].yaml": map("a") },
  "a numbered file without a dash": { "01.yaml": map("a"), "02-assert.yaml": map("a") },
  "the test's metadata": {
    "chainsaw-test.yaml": test({ steps: [{ try: [show("$test.metadata")] }] }, "odd", { a: "b" }),
  },
  ...Object.fromEntries(
    Object.entries(loading).map(([title, contents]) => [
      title,
      { contents, args: ["--fast-namespace-deletion"], isJudgedByExit: true },
    ]),
  ),
};
