import fc from "fast-check";
import { afterAll, beforeAll, describe, expect } from "vitest";
import { schemaFaults } from "../../../src/checks/schema.ts";
import { Project, test, testAssert, testStep, v1 } from "../../support/cli.js";
import { forAll } from "../../support/property.js";
import { widgetCrd, widgetSchema } from "../../support/widgets.js";

/** The body starts on line 4. */
const yaml =
  (apiVersion, kind) =>
  (body = "") =>
    `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata: {name: a}\n${body}\n`;
const widget = yaml("example.com/v1", "Widget");
const service = yaml("v1", "Service");
const pod = yaml("v1", "Pod");
const deployment = yaml("apps/v1", "Deployment");

const applied = (content) => ({ "00-apply.yaml": content });
const asserted = (content) => ({ "00-assert.yaml": content });
const forbidden = (content) => ({ "00-errors.yaml": content });
const chainsaw = (verb, content, more) => ({
  "object.yaml": content,
  "chainsaw-test.yaml": {
    ...{ apiVersion: "chainsaw.kyverno.io/v1alpha1", kind: "Test", metadata: { name: "test" } },
    spec: { steps: [{ try: [{ [verb]: { file: "object.yaml", ...more } }] }] },
  },
});

/** Without any program on PATH, and with none installed. */
async function lint(project, ...args) {
  const env = { PATH: "", XDG_CACHE_HOME: project.path("cache") };
  const { stdout, stderr, code } = await project.run(["lint", "--json", ...args], { env });
  expect(stderr).toBe("");
  const found = JSON.parse(stdout).findings.map((one) => `${one.severity} ${one.file}:${one.line}: ${one.message}`);
  return { code, found };
}

const mistakes = {
  "a misspelt field": [
    applied(widget("spec:\n  replcas: 1")),
    5,
    'spec has no field "replcas"; did you mean "replicas"?',
  ],
  "one of a built-in kind": [applied(deployment("spec:\n  replcas: 1")), 5, 'did you mean "replicas"?'],
  "one in an assertion": [asserted(deployment("status:\n  readyReplica: 1")), 5, 'did you mean "readyReplicas"?'],
  "one in an errors file": [forbidden(widget("status:\n  phse: Failed")), 5, 'did you mean "phase"?'],
  "a field one level too high": [applied(widget("spec:\n  limits: {}")), 5, 'it belongs in "resources"'],
  "a field one level too low": [applied(widget("spec:\n  resources:\n    tier: Gold")), 6, "it belongs one level up"],
  "a number in quotes": [applied(service('spec:\n  ports:\n  - port: "7000"')), 6, "not text; remove the quotes"],
  "a boolean for text": [asserted(widget("status:\n  conditions:\n  - status: True")), 6, "put it in quotes"],
  "a map for a list": [applied(widget("spec:\n  users:\n    name: a")), 5, "is a list, not a map"],
  "a boolean for int-or-string": [applied(widget("spec:\n  port: true")), 5, "is a whole number or text"],
  "a quantity asserted as a number": [asserted(pod("spec:\n  overhead: {cpu: 1}")), 5, "put it in quotes"],
  "an annotation that is no text": [applied(pod().replace("a}", "a, annotations: {on: 1}}")), 3, "put it in quotes"],
  "a bad enum value": [applied(widget("spec:\n  tier: Iron")), 5, "it is one of Gold, Silver, Bronze"],
  "one in the wrong case": [applied(service("spec:\n  type: Clusterip")), 5, 'did you mean "ClusterIP"?'],
  "a misspelt kind": [asserted(yaml("v1", "Servce")()), 2, 'v1 has no kind Servce; did you mean "Service"?'],
  "a misspelt custom kind": [forbidden(yaml("example.com/v1", "Widgte")()), 2, 'did you mean "Widget"?'],
  "a misspelt group": [applied(yaml("exmaple.com/v1", "Widget")()), 1, "use example.com/v1"],
  "a kind in the wrong group": [applied(yaml("v1", "Deployment")()), 1, "use apps/v1"],
  "a version that is not served": [applied(yaml("example.com/v1alpha1", "Widget")()), 1, "use example.com/v1"],
  "a removed version": [applied(yaml("batch/v1beta1", "CronJob")()), 1, "since Kubernetes 1.25; use batch/v1"],
  "a kind to delete": [applied(testStep({ delete: [{ apiVersion: "v1", kind: "Secert", name: "a" }] })), 7, "Secret"],
  "a CRD that the case applies": [
    { "00-crd.yaml": widgetCrd("own.io"), "01-apply.yaml": yaml("own.io/v1", "Widget")("spec: {imge: a}") },
    4,
    '"image"',
  ],
  "Chainsaw's patch": [chainsaw("patch", widget("spec:\n  replcas: ($n)")), 5, '"replicas"'],
  "Chainsaw's error": [chainsaw("error", widget("status:\n  readyReplica: 0")), 5, '"readyReplicas"'],
  "below a filter": [
    chainsaw("assert", widget("status:\n  (conditions[?type == 'A']):\n  - status: True")),
    6,
    "quotes",
  ],
  "below a loop": [chainsaw("assert", widget("status:\n  ~.members:\n    redy: true")), 6, '"ready"'],
};

const sound = {
  "what a CRD preserves": applied(widget("spec: {config: {any: [1]}}")),
  "int-or-string": applied([widget("spec: {port: http}"), service("spec: {ports: [{port: 1, targetPort: '2'}]}")]),
  "a quantity written as a number": applied(pod("spec: {overhead: {cpu: 0.5, memory: 1}}")),
  "a null that removes a field": applied(widget("spec: {tier: null, gone: null}")),
  "an empty value for a default": applied(service('spec: {type: ""}')),
  "a variable for envsubst": applied(widget("spec:\n  replicas: $REPLICAS\n  tier: $TIER")),
  "a template": { "00-apply.gotmpl.yaml": widget("spec:\n  replicas: {{ len .Namespace }}") },
  "a kind in lower case": asserted(yaml("apps/v1", "deployment")("status: {readyReplicas: 1}")),
  "a kind whose CRD is not at hand": applied([
    yaml("other.io/v1", "Servce")("x: 1"),
    yaml("example.com/v1", "Gadget")(),
  ]),
  "a version behind a feature gate": applied(yaml("resource.k8s.io/v1beta2", "DeviceClass")()),
  "a refusal": applied(v1.testStep({ reject: [{ object: { ...widgetCrd(), spec: { scope: 1 } } }] })),
  "a step for older clusters": applied([
    v1.testStep({ requires: { apis: ["policy/v1beta1"] } }),
    yaml("policy/v1beta1", "PodSecurityPolicy")(),
  ]),
  "a test of pruning": { ...applied(widget("spec: {extra: 1}")), ...forbidden(widget("spec: {extra: 1}")) },
  "a field that must be absent": asserted([v1.testAssert(), widget("spec: {old: {$absent: true}}")]),
  "a CRD that the case replaces": {
    "00-crd.yaml": widgetCrd("example.com", { properties: { spec: { properties: { size: { type: "integer" } } } } }),
    "01-apply.yaml": widget("spec: {size: 1, image: a}"),
  },
  "no object at all": asserted(testAssert({ commands: [{ command: "true" }] })),
  "Chainsaw's expressions": chainsaw(
    "assert",
    widget("spec:\n  tier: ($tier)\n  (replicas > `1`): true\n  users:\n    (length(@)): 1\n  (users[0]): {name: a}"),
  ),
  "Chainsaw's expect": chainsaw("apply", widget("spec: {tier: Iron}"), {
    expect: [{ check: { "($error != null)": true } }],
  }),
};

describe("with no cluster and no Kubernetes program, lint", () => {
  const project = new Project();
  const cases = [...Object.values(mistakes).map(([files]) => files), ...Object.values(sound)];
  let result;
  const about = (files) => result.found.filter((one) => one.includes(`/c${cases.indexOf(files)}/`));
  beforeAll(async () => {
    project.write({
      "config/crd/bases/widget.yaml": widgetCrd(),
      "config/crd/kustomization.yaml": "resources: [bases/widget.yaml]",
    });
    for (const [i, files] of cases.entries()) {
      const folder = files["chainsaw-test.yaml"] ? "chainsaw" : "kuttl";
      for (const [name, content] of Object.entries(files)) project.write({ [`${folder}/c${i}/${name}`]: content });
    }
    result = await lint(project, "kuttl", "chainsaw");
  });
  afterAll(() => project.remove());

  test.for(Object.entries(mistakes))("finds %s", ([, [files, line, advice]]) => {
    expect(about(files)).toEqual([expect.stringMatching(new RegExp(`^error \\S+:${line}: `))]);
    expect(about(files)[0]).toContain(advice);
  });

  test.for(Object.entries(sound))("accepts %s", ([, files]) => expect(about(files)).toEqual([]));

  test("fails, and finds nothing else", () => {
    expect(result.code).toBe(1);
    expect(result.found).toHaveLength(Object.keys(mistakes).length);
  });
});

test("a field that a later Kubernetes may have is an error only on a cluster that is known not to", async ({
  project,
}) => {
  project.write({ "t/a/00-apply.yaml": pod("spec: {teleportPolicy: Never}") });
  expect(await lint(project, "t")).toEqual({ code: 0, found: [expect.stringMatching(/^warning .*as of Kubernetes/)] });
  expect(await lint(project, "t", "--local")).toEqual({ code: 1, found: [expect.stringMatching(/^error .*teleport/)] });
  expect(await lint(project, "t", "--local", "--kubernetes-version=1.99")).toEqual({ code: 0, found: [] });
});

test("a version is served until the release that removed it", async ({ project }) => {
  project.write({ "t/a/00-apply.yaml": yaml("flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema")() });
  const codeOn = async (version) => (await lint(project, "t", "--local", `--kubernetes-version=${version}`)).code;
  expect([await codeOn("1.31"), await codeOn("1.32")]).toEqual([0, 1]);
});

test("crdDir takes the place of config/crd, and manifestDirs are both read and judged", async ({ project }) => {
  project.write({
    "seatrial.yaml": v1.testSuite({ testDirs: ["t"], crdDir: "crds", manifestDirs: ["more"] }),
    "config/crd/widget.yaml": widgetCrd(),
    "crds/a.yaml": widgetCrd("a.io"),
    "more/b.yaml": widgetCrd("b.io"),
    "more/pod.yaml": pod("spec: {hostNetwrk: true}"),
    "t/a/00-apply.yaml": ["example.com", "a.io", "b.io"].map((group) => yaml(`${group}/v1`, "Widget")("x: 1")),
  });
  const places = (await lint(project)).found.map((one) => one.split(": ")[0]);
  expect(places).toEqual(["error more/pod.yaml:4", "error t/a/00-apply.yaml:9", "error t/a/00-apply.yaml:14"]);
});

test("without kubectl, a kustomization gives the files that it lists, and nothing is installed", async ({
  project,
}) => {
  project.write({
    "seatrial.yaml": v1.testSuite({ testDirs: ["t"], crdDir: "crds", manifestDirs: ["overlay"] }),
    "crds/kustomization.yaml": "resources: [widget.yaml]",
    "crds/widget.yaml": widgetCrd(),
    "overlay/kustomization.yaml": "resources: [../base]\npatches: [{path: patch.yaml}]",
    "overlay/patch.yaml": "- {op: remove, path: /spec}",
    "base/kustomization.yaml": "resources: [widget.yaml, ../overlay]",
    "base/widget.yaml": widget("spec: {imge: a}"),
    "t/a/00-apply.yaml": widget(),
  });
  expect((await lint(project)).found).toEqual([expect.stringMatching(/^error base\/widget.yaml:4: .*"image"/)]);
  expect(project.has("cache")).toBe(false);
});

test("a file with a BOM and CRLF gives the same finding", async ({ project }) => {
  project.write({ "t/a/00-apply.yaml": `\ufeff${deployment("spec:\n  replcas: 1").replaceAll("\n", "\r\n")}` });
  expect((await lint(project, "t")).found).toEqual([expect.stringMatching(/00-apply.yaml:5: .*"replicas"/)]);
});

test("an object that fits its schema has no fault, and one unknown field is exactly one", () => {
  const fitting = ({ type, properties, items, enum: values }) => {
    if (values) return fc.constantFrom(...values);
    if (items) return fc.array(fitting(items), { maxLength: 2 });
    const scalar = { string: fc.string(), integer: fc.integer(), boolean: fc.boolean() }[type ?? "integer"];
    const fields = Object.entries(properties ?? {}).map(([name, schema]) => [name, fitting(schema)]);
    return scalar ?? fc.record(Object.fromEntries(fields), { requiredKeys: [] });
  };
  forAll(fitting(widgetSchema), fc.boolean(), fc.boolean(), (object, isTree, isWritten) => {
    const paths = (one) => schemaFaults(one, { root: widgetSchema }, { isTree, isWritten }).map(({ path }) => path);
    expect(paths(object)).toEqual([]);
    expect(paths({ ...object, spec: { ...object.spec, odd: 1 } })).toEqual([["spec", "odd"]]);
  });
});
