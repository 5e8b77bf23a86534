import { afterAll } from "vitest";
import { apiOf, unique } from "../../support/api.js";
import { briefly, describeCases, fails, passes, skips } from "../../support/cases.js";
import { configMap, script, testAssert, testStep } from "../../support/cli.js";
import { crdPath, held, object, widgetCrd } from "./support.js";

const never = [briefly(), configMap("never")];
const note = (word) => script(`printf '%s ' ${word} >> order`);
const testFile = (testRunSelector) => ({ apiVersion: "kuttl.dev/v1beta1", kind: "TestFile", testRunSelector });
const selected = (selector) => ({ "0-assert.yaml": [testFile(selector), ...never] });
const isChecked = "ConfigMap never does not exist";

describeCases(
  "files and steps",
  {
    "steps run in the order of their numbers": passes(
      { "10-c.yaml": note("c"), "2-b.yaml": note("b"), "001-a.yaml": note("a"), "11-z.yaml": script("cat order") },
      "| a b c",
    ),
    "a failed step ends the case": fails(
      { "0-assert.yaml": never, "1-x.yaml": script("echo later") },
      { not: "later" },
    ),
    "a step takes its first file's name": fails({ "07-first-file.yaml": script("false") }, "in step 7-first-file"),
    "a TestStep's name wins": fails(
      { "0-file.yaml": { ...script("false"), metadata: { name: "given" } } },
      "in step 0-given",
    ),
    "a role may have capitals, a suffix and no extension": fails({ "1-Assert-db": never }, isChecked),
    "a step's folder adds its files by their own roles": fails(
      { "3-x/make.yaml": configMap("a"), "3-x/assert.yaml": briefly(), "3-x/errors.yaml": configMap("a") },
      "3-x/errors.yaml:1: ConfigMap a matches",
    ),
    "a stray file in a step's folder fails the load": fails({ "3-x/notes.md": "" }, "in setup", "3-x/notes.md"),
    "a .yml file is a step": fails({ "1-assert.yml": never }, "does not exist"),
    "ignoreFiles drops even a step": passes(
      { "0-a.yaml": configMap("a"), "1-assert-off.yaml": never },
      { not: "warn" },
    ),
    "an empty assert file gets a warning": passes(
      { "0-a.yaml": configMap("a"), "0-assert.yaml": "# later\n" },
      /^warning: \S+0-assert\.yaml/,
    ),
    "a case with no steps is skipped": skips({}, "it has no steps"),
    "broken YAML fails its case before any step runs": fails(
      { "0-a.yaml": script("echo ran"), "1-b.yaml": "kind: ConfigMap\ndata:\n\ta: b\n" },
      "in setup",
      "1-b.yaml:3: ",
      { not: "ran" },
    ),
    "an object needs a kind": fails(
      { "0-a.yaml": "apiVersion: v1\nKind: Pod\n" },
      '0-a.yaml:2: this object has no kind; "Kind"',
    ),
    "a field of the wrong type fails the load": fails(
      { "0-assert.yaml": testAssert({ timeout: "30s" }) },
      '0-assert.yaml:4: timeout must be a whole number, not "30s"',
    ),
    "a step has one TestStep": fails({ "0-a.yaml": testStep(), "0-b.yaml": testStep() }, "already has a TestStep"),
    "a misspelt kind of ours fails the load": fails({ "0-a.yaml": testStep({ kind: "Teststep" }) }, '"TestStep"?'),
    "a negative timeout does not skip the checks": passes(
      { "0-a.yaml": configMap("a"), "0-assert.yaml": [testAssert({ timeout: -1 }), configMap("a")] },
      "kuttl skips the checks under a negative timeout",
    ),
    ...Object.fromEntries(
      ["kudo.dev/v1beta1", "kudo.k8s.io/v1alpha1", "kuttl.dev/v1"].map((apiVersion) => [
        `${apiVersion} is read as kuttl's`,
        fails(
          {
            "0-a.yaml": { ...script("echo from the step"), apiVersion },
            "0-assert.yaml": [briefly({ apiVersion }), configMap("never")],
          },
          "| from the step",
          isChecked,
        ),
      ]),
    ),
    "another group's TestStep fails the load": fails(
      { "0-a.yaml": testStep({ apiVersion: "v1" }) },
      "needs the apiVersion",
    ),

    "a TestStep lists files and folders, with variables expanded": passes({
      "0-a.yaml": testStep({ apply: ["$FOLDER"], assert: ["made/a.yaml", "made/b.yaml"], error: ["c.yml"] }),
      "made/a.yaml": configMap("a"),
      "made/b.yaml": configMap("b"),
      "made/deeper/c.yaml": configMap("c"),
      "c.yml": configMap("c"),
    }),
    "a listed assert is checked": fails(
      { "0-a.yaml": testStep({ assert: ["n.yaml"] }), "0-assert.yaml": briefly(), "n.yaml": configMap("never") },
      `n.yaml:1: ${isChecked}`,
    ),
    "a listed error is checked": fails(
      {
        "0-a.yaml": testStep({ apply: ["a.yaml"], error: ["a.yaml"] }),
        "0-assert.yaml": briefly(),
        "a.yaml": configMap("a"),
      },
      "ConfigMap a matches",
    ),
    "a listed file must exist": fails(
      { "0-a.yaml": testStep({ assert: ["redy.yaml"] }), "ready.yaml": "" },
      /0-a\.yaml:5: cannot read .*did you mean .*ready\.yaml/,
    ),

    "a TestFile that matches the run's labels keeps its file": fails(
      selected({ matchLabels: { os: "linux" } }),
      isChecked,
    ),
    "an empty selector matches": fails(selected({}), isChecked),
    "a TestFile that does not match skips its file": skips(selected({ matchLabels: { os: "mac" } })),
    "no selector is refused": fails(selected(undefined), "no run would use its file"),
    "a selector that cannot be a label fails the load": fails(
      selected({ matchLabels: { os: "linux,mac" } }),
      "in setup",
      "linux,mac",
    ),

    "a template has the namespace, the variables and Sprig": passes({
      "0-a.gotmpl.yaml": configMap("a", { ns: "{{ .Namespace }}", v: "{{ .Vars.word | upper }}{{ add .Vars.n 1 }}" }),
      "0-assert.gotmpl.yaml": configMap("a", { ns: "{{ .Namespace }}", v: "HI3" }, { namespace: "{{ .Namespace }}" }),
    }),
    "a failure in a template points at the template's line": fails(
      {
        "0-assert-a.yaml": briefly(),
        "0-assert.gotmpl.yaml":
          "{{/* a\nb */}}\n{{- $n := `never` }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ $n }}}\n",
      },
      `0-assert.gotmpl.yaml:4: ${isChecked}`,
    ),
    "an unknown template function is named": fails(
      { "0-a.gotmpl.yaml": "a: {{ frobnicate 1 }}" },
      /yaml:1: .*frobnicate/,
    ),
    "plain YAML is not expanded": fails(
      {
        "0-a.yaml": configMap("a", { v: "{{ .Namespace }} $FOLDER" }),
        "0-assert.yaml": [briefly(), configMap("a", { v: "" })],
      },
      '"{{ .Namespace }} $FOLDER"',
    ),
  },
  {
    files: { "kuttl-test.yaml": { apiVersion: "kudo.dev/v1beta1", kind: "TestSuite", ignoreFiles: ["*-off.*"] } },
    args: ["--test-run-labels", "os=linux,size=s", "--template-var", "word=hi", "--template-var=n=2"],
    prepare: () => ({ env: { FOLDER: "made" } }),
  },
);

const three = [
  configMap("a", {}, { labels: { app: "web" } }),
  configMap("b", {}, { labels: { app: "web" } }),
  configMap("c"),
];
const deleting = (entry, { gone, left }) =>
  passes({
    "0-make.yaml": three,
    "1-drop.yaml": testStep({ delete: [{ apiVersion: "v1", kind: "ConfigMap", ...entry }] }),
    "1-errors.yaml": gone.map((name) => configMap(name)),
    "1-assert.yaml": left.map((name) => configMap(name)),
  });
const deleteA = { apiVersion: "v1", kind: "ConfigMap", name: "a" };
const group = `${unique("step")}.example.com`;

afterAll(() => apiOf("bare").delete(crdPath(group)));

describeCases("deletes and applies", {
  "objects are still applied after a failed command, and nothing is checked": fails(
    {
      "0-a.yaml": [testStep({ commands: [{ command: "false" }, { command: "echo second" }] }), configMap("a")],
      "0-assert.yaml": briefly({
        commands: [{ command: "echo checked" }],
        collectors: [{ command: "echo collected" }],
      }),
    },
    "created ConfigMap a",
    { not: /second|checked|collected/ },
  ),
  "a bad delete entry deletes nothing": fails(
    {
      "0-make.yaml": three,
      "1-drop.yaml": testStep({ delete: [deleteA, { apiVersion: "v1", kind: "Ghost", name: "g" }] }),
    },
    "cannot delete Ghost g",
    { not: "deleted ConfigMap" },
  ),
  "by name": deleting({ name: "a" }, { gone: ["a"], left: ["b", "c"] }),
  "by labels": deleting({ labels: { app: "web" } }, { gone: ["a", "b"], left: ["c"] }),
  "a name overrides labels": deleting({ name: "c", labels: { app: "web" } }, { gone: ["c"], left: ["a", "b"] }),
  "neither means all of the kind": deleting({}, { gone: ["a", "b", "c"], left: [] }),
  "what is already gone is fine": deleting({ name: "a", namespace: "default" }, { gone: [], left: ["a"] }),
  "a delete waits, and names the finalizer": fails(
    { "0-a.yaml": configMap("a", {}, held), "1-d.yaml": testStep({ delete: [deleteA] }), "1-assert.yaml": briefly() },
    /1-d\.yaml:5: ConfigMap a is still being deleted, held by the finalizer example\.com\/hold/,
  ),
  "a step deletes, then runs commands, then applies": passes({
    "0-a.yaml": configMap("a", { old: "x" }),
    "1-a.yaml": [
      configMap("a", { applied: "x" }),
      testStep({
        commands: [{ command: "kubectl create cm a --from-literal=made=x", namespaced: true }],
        delete: [deleteA],
      }),
    ],
    "1-assert.yaml": configMap("a", { made: "x", applied: "x" }),
    "1-errors.yaml": configMap("a", { old: "x" }),
  }),
  "a refused object fails with the server's reason, and the next is applied": fails(
    { "0-a.yaml": [configMap("Not_A_Name"), configMap("b")] },
    /0-a\.yaml:1: cannot apply ConfigMap Not_A_Name: .*RFC 1123/,
    "created ConfigMap b",
  ),
  "generateName is not enough": fails({ "0-a.yaml": configMap(undefined, {}, { generateName: "a-" }) }, "generateName"),
  "a List is not unpacked": fails({ "0-a.yaml": { apiVersion: "v1", kind: "List", items: three } }, "not unpacked"),
  "a CRD can be used at once": passes({
    "0-a.yaml": [widgetCrd(group), object(`${group}/v1`, "Widget", "w")],
    "0-assert.yaml": object(`${group}/v1`, "Widget", "w"),
  }),
  "a failure shows the namespace's Events": fails(
    {
      "0-a.gotmpl.yaml": object("v1", "Event", "e", {
        involvedObject: { kind: "Pod", name: "p", namespace: "{{ .Namespace }}" },
        type: "Warning",
        reason: "Evicted",
        message: "no room",
      }),
      "1-b.yaml": script("false"),
    },
    "Warning Evicted Pod p: no room",
  ),
});
