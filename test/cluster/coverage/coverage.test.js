import { expect } from "vitest";
import { script, test, testAssert, v1 } from "../../support/cli.js";
import { widgetCrd } from "../../support/widgets.js";
import { patient } from "../chainsaw/support.js";

const widgetIn = (group) => (name, fields) => ({
  apiVersion: `${group}/v1`,
  kind: "Widget",
  metadata: { name },
  ...fields,
});

function coverageOf(project) {
  const events = project.read("record/events.jsonl").trim().split("\n").map(JSON.parse);
  const found = events.filter(({ type }) => type === "coverage");
  expect(found).toHaveLength(1);
  return found[0];
}

const having = (fields, measure) =>
  fields
    .filter((field) => field[measure])
    .map(({ path }) => path)
    .sort();
const command = ["test", "--coverage", "--record=record", "--artifacts-dir=out", "--skip-delete"];

test("counts what cases and their commands did, and not defaults, refusals, others' writes or steps that never ran", async ({
  project,
}) => {
  const widget = widgetIn("fields.coverage.test");
  const kubectl = (words) => `kubectl -n $NAMESPACE ${words.replace("WIDGET", "widgets.fields.coverage.test")}`;
  const patch = (body, more = "") => kubectl(`patch WIDGET a --type=merge -p '${JSON.stringify(body)}' ${more}`);
  const status = { phase: "Up", url: "u", readyReplicas: 1, members: [{ name: "m", ready: true }], conditions: [] };
  project.write({
    "seatrial.yaml": v1.testSuite({ testDirs: ["t"], crdDir: "crds", manifestDirs: ["setup"], timeout: 60 }),
    "crds/widget.yaml": [widgetCrd("fields.coverage.test"), widgetCrd("untouched.coverage.test")],
    "setup/widget.yaml": widget("setup", { spec: { image: "a", zone: "z" } }),
    "t/own/00-create.yaml": widget("a", {
      spec: { image: "a", tier: "Gold", users: [{ name: "u", quota: 1 }] },
      status,
    }),
    "t/own/01-change.yaml": widget("a", { spec: { image: "b", tier: null, users: [{ name: "u" }, { name: "v" }] } }),
    "t/own/01-assert.yaml": widget("a", { status: { phase: "Up" } }),
    "t/own/02-reject.yaml": v1.testStep({ reject: [{ object: widget("b", { spec: { tier: "Bronze" } }) }] }),
    "t/own/02-assert.yaml": testAssert({
      resourceRefs: [{ apiVersion: "fields.coverage.test/v1", kind: "Widget", name: "a", ref: "w" }],
      assertAll: [{ celExpr: "w.status.members.all(m, m.ready)" }],
    }),
    "t/commands/a.json": widget("a", { spec: { image: "a", port: 1, paused: false }, status }),
    "t/commands/00-run.yaml": script(
      [
        kubectl("create -f a.json"),
        patch({ spec: { port: "http", tier: "Silver" } }),
        patch({ spec: { port: null } }),
        patch({ spec: { config: { a: 1 }, paused: null } }, "--field-manager=operator"),
        `test "$(${kubectl("get WIDGET a -o jsonpath={.status.url}")})" = u`,
      ].join(" &&\n"),
    ),
    "t/fails/00-assert.yaml": [testAssert({ timeout: 1 }), widget("a", { status: { readyReplicas: 1 } })],
    "t/fails/01-create.yaml": widget("a", { spec: { image: "a", resources: {} } }),
  });
  const { stdout, output } = await project.run(command, { cluster: "bare" });
  expect(stdout, output).toMatch(/^2 passed, 1 failed/m);

  const { cases, kinds } = coverageOf(project);
  const [{ spec, status: asserted }, untouched] = kinds;
  expect(cases).toBe(3);
  expect(
    spec
      .map(({ path }) => path.slice("spec.".length))
      .sort()
      .join(" "),
  ).toBe("config image paused port replicas resources tier users[].name users[].quota zone");
  expect(having(spec, "set").join(" ")).toBe(
    "spec.image spec.paused spec.port spec.tier spec.users[].name spec.users[].quota",
  );
  expect(having(spec, "changed")).toEqual(["spec.image", "spec.port"]);
  expect(having(spec, "removed")).toEqual(["spec.port", "spec.tier", "spec.users[].quota"]);
  expect(having(asserted, "asserted")).toEqual(["status.members[].ready", "status.phase", "status.url"]);
  expect([untouched.apiVersion, having(untouched.spec, "set")]).toEqual(["untouched.coverage.test/v1", []]);

  expect(stdout).toContain(
    "6/10 spec fields set, 2/9 changed, 3/8 removed, 2/3 enum values set, 3/6 status fields asserted",
  );
  expect(stdout).toContain("1 case did not pass");
  expect(project.read("out/kuttl-report.coverage.md")).toContain("| `spec.tier` | yes | **no** | yes | `Bronze` |");
});

test("reads Chainsaw's trees and Rego, on a CRD that a case installs", async ({ project }) => {
  const widget = widgetIn("late.coverage.test");
  const status = { phase: "Up", url: "u", readyReplicas: 2, conditions: [{ type: "Ready", status: "True" }] };
  const tree = { "(conditions[?type == 'Ready'])": [{ status: "True" }], "(readyReplicas > `1`)": true };
  const operations = [
    { apply: { resource: widgetCrd("late.coverage.test") } },
    { apply: { resource: widget("a", { spec: { image: "a", tier: "(join('', ['Go', 'ld']))" }, status }) } },
    { apply: { dryRun: true, resource: widget("b", { spec: { image: "a", zone: "z" } }) } },
    { assert: { resource: widget("a", { status: tree }) } },
  ];
  project.write({
    "chainsaw/a/chainsaw-test.yaml": {
      ...{ apiVersion: "chainsaw.kyverno.io/v1alpha1", kind: "Test", metadata: { name: "a" } },
      spec: { steps: [{ try: operations }] },
    },
    "kuttl/b/00-crd.yaml": {
      ...widgetCrd("rego.coverage.test"),
      metadata: { name: "gizmos.rego.coverage.test" },
      spec: {
        ...widgetCrd("rego.coverage.test").spec,
        names: { kind: "Widget", plural: "gizmos" },
      },
    },
    "kuttl/b/01-create.yaml": widgetIn("rego.coverage.test")("a", { spec: { image: "a" }, status }),
    "kuttl/b/01-url.rego": `error[msg] {
      not data.resources[data.test.params.namespace].gizmos.a.status.url == "u"
      msg := "no url"
    }`,
  });
  const { code, output } = await project.run([...command, ...patient, "chainsaw", "kuttl"], { cluster: "bare" });
  expect(code, output).toBe(0);
  const [trees, rego] = coverageOf(project).kinds;
  expect(having(trees.spec, "set")).toEqual(["spec.image", "spec.tier"]);
  expect(
    having(
      trees.spec.find(({ values }) => values).values.map(({ value, set }) => ({ path: value, set })),
      "set",
    ),
  ).toEqual(["Gold"]);
  expect(having(trees.status, "asserted")).toEqual(["status.conditions", "status.readyReplicas"]);
  expect(having(rego.status, "asserted")).toEqual(["status.url"]);
});

test("names the rules that a controller never used, and its least Role serves it", async ({ project }) => {
  const rbac = (kind, fields) => ({
    apiVersion: "rbac.authorization.k8s.io/v1",
    kind,
    metadata: { name: "op-role" },
    ...fields,
  });
  const work =
    "kubectl create configmap $NAME -n default && kubectl get secrets -n default && echo done && exec sleep 600";
  const controller = { name: "op", command: "sh op.sh", rbac: "rbac", ready: { log: "done" } };
  const rules = [{ apiGroups: [""], resources: ["configmaps", "secrets"], verbs: ["create", "list"] }];
  project.write({
    "seatrial.yaml": v1.testSuite({ testDirs: ["t"], controllers: [controller] }),
    "op.sh": work,
    "rbac/role.yaml": rbac("ClusterRole", { rules }),
    "rbac/account.yaml": [
      { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "op", namespace: "default" } },
      rbac("ClusterRoleBinding", {
        roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: "op-role" },
        subjects: [{ kind: "ServiceAccount", name: "op", namespace: "default" }],
      }),
    ],
    "t/a/00-run.yaml": script("true"),
  });
  const run = (name) =>
    project.run([...command, `--record=${name}`], { cluster: "full", env: { NAME: `coverage-${name}` } });
  const first = await run("first");
  expect(first.stdout, first.output).toContain("controller op: 2/4 granted permissions used");
  expect(first.stdout).toContain("never used: configmaps (list), secrets (create)");
  const report = project.read("out/kuttl-report.coverage.md");
  expect(report).toContain('// +kubebuilder:rbac:groups="",resources=secrets,verbs=list');

  project.write({ "rbac/role.yaml": /```yaml\n(.*?)```/s.exec(report)[1] });
  const second = await run("second");
  expect(second.stdout, second.output).toContain("controller op: 2/2 granted permissions used");
  expect(second.code).toBe(0);
});

test("lint judges documents and their fixtures, but not an object whose check awaits a refusal", async ({
  project,
}) => {
  const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\n";
  project.write({
    "crds/widget.yaml": widgetCrd(),
    "fixtures.yaml": `${widget}spec:\n  image: 1\n`,
    "test.yaml": [
      `${widget}spec: {replcas: 1}\n`,
      `${widget}$apply: fixture\n`,
      `${widget}spec: {tier: Iron}\n$check: |\n  error["accepted"] { input.error == null }\n`,
    ],
  });
  const { stdout } = await project.run("lint test.yaml --fixtures fixtures.yaml --crd-dir crds --json");
  expect(JSON.parse(stdout).findings).toMatchObject([
    { severity: "error", file: "test.yaml", line: 4, message: expect.stringContaining('"replicas"') },
    { severity: "error", file: "fixtures.yaml", line: 5, message: expect.stringContaining("put it in quotes") },
  ]);
});
