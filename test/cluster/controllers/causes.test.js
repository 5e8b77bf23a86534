import { expect } from "vitest";
import { briefly, describeCases, fails, passes } from "../../support/cases.js";
import { configMap, testAssert, testStep, v1 } from "../../support/cli.js";
import { widgets } from "./widgets.js";

const { files, widget, group } = widgets();
const ready = { status: { phase: "Ready" } };
const wait = testAssert({ timeout: 12 });
const afterChild = (bug, more) => ({
  "00-a.yaml": widget({ spec: { bug } }),
  "00-assert.yaml": configMap("done"),
  ...more,
});
const having = (bug, expected) => afterChild(bug, { "01-assert.yaml": [testAssert({ timeout: 3 }), expected] });
const service = (spec) => ({ apiVersion: "v1", kind: "Service", metadata: { name: "w" }, spec });
const deleting = ({ apiVersion, kind }) => testStep({ delete: [{ apiVersion, kind, name: "w" }], timeout: 5 });

describeCases(
  "the cause of a failure",
  {
    "a missing right, with the rule to add": fails(
      having("forbidden", service()),
      "cause: op is forbidden to create services; it tried to create Service w",
      'add this rule to config/rbac/role.yaml: {apiGroups: [""], resources: [services], verbs: [create]}',
      '// +kubebuilder:rbac:groups="",resources=services,verbs=create',
    ),
    "a refused write, counted": fails(
      having("invalid", configMap("w")),
      /cause: the server refused to let op create \w+ w \(3 times\): ConfigMap "w" is invalid: data\[bad key\]/,
    ),
    "a status sent to the main resource": fails(
      having("statusToMain", widget(ready)),
      'cause: op sent its status to the main resource of Widget w, where the server ignores it (status.phase: "Ready")',
    ),
    "a pruned field": fails(
      having("pruned", widget({ status: { address: "db:1" } })),
      'cause: the server pruned status.address: "db:1" from what op wrote to Widget w',
    ),
    "a conflict that lost the write": fails(
      having("lostToConflict", widget(ready)),
      /cause: the server refused.*modified/,
    ),
    "not a conflict that was overcome": fails(
      having("overcomeConflict", widget(ready)),
      'cause: op set status.phase of Widget w to "Wrong", and the check expects "Ready"\n\n',
    ),
    "a kind that is not watched": fails(
      afterChild("none", { "01-a.yaml": deleting(configMap()), "01-assert.yaml": [wait, configMap("w")] }),
      "cause: ConfigMap w was deleted, and op does not watch configmaps",
    ),
    "the same, after a command": fails(
      afterChild("none", {
        "01-a.yaml": testStep({
          commands: [{ command: `kubectl patch cm w -p '{"data":{"size":"9"}}'`, namespaced: true }],
        }),
        "01-assert.yaml": [wait, configMap("w", { size: "1" })],
      }),
      "cause: ConfigMap w was changed, and op does not watch configmaps",
    ),
    "a change that was sent and not answered": fails(
      afterChild("none", {
        "01-a.yaml": widget({ spec: { size: 2 } }),
        "01-assert.yaml": [wait, configMap("w", { size: "2" })],
      }),
      "cause: op was sent the change to Widget w (spec.size: (absent) → 2), and wrote nothing",
    ),
    "a finalizer, and who added it": fails(
      afterChild("finalizer", {
        "01-a.yaml": testStep({
          commands: [{ command: `kubectl delete widgets.${group} w --wait=false`, namespaced: true }],
        }),
        "01-errors.yaml": widget(),
        "01-assert.yaml": wait,
      }),
      `cause: Widget w is being deleted, and the finalizer ${group}/hold holds it; op added it`,
    ),
    "a reconcile that ends at its finalizer": fails(
      {
        "00-a.yaml": widget({ spec: { bug: "onlyFinalizer" } }),
        "00-assert.yaml": widget({ metadata: { name: "w", finalizers: [`${group}/hold`] } }),
        "01-assert.yaml": [testAssert({ timeout: 3 }), configMap("w")],
      },
      "cause: op added its finalizer to Widget w, and wrote nothing after that",
    ),
    "but not one that went on": fails(having("finalizer", widget(ready)), { not: "added its finalizer" }),
    "a field that was pruned from the test's object": fails(
      { ...having("none", configMap("w", { size: "2" })), "00-a.yaml": widget({ spec: { bug: "none", sise: 2 } }) },
      "cause: the server pruned spec.sise from the test's Widget w: the schema has no such field",
    ),
    "the fields that an errors file matched": fails(
      afterChild("none", { "01-errors.yaml": configMap("w", { size: "1" }), "01-assert.yaml": briefly() }),
      'cause: ConfigMap w still has data.size: "1"',
    ),
    "a Service that selects no pod": fails(
      {
        "00-a.yaml": [
          service({ selector: { app: "db" }, ports: [{ port: 1 }] }),
          { apiVersion: "v1", kind: "ServiceAccount", metadata: { name: "default" } },
          {
            ...{ apiVersion: "v1", kind: "Pod", metadata: { name: "p", labels: { app: "database" } } },
            spec: { containers: [{ name: "c", image: "db" }] },
          },
        ],
        "00-assert.yaml": [briefly(), { apiVersion: "v1", kind: "Endpoints", metadata: { name: "w" } }],
      },
      /cause: the selector of Service w, app=db, matches no pod\s+the closest, p, has app=database/,
    ),
    "a logged error, whole and counted": fails(
      {
        "00-a.yaml": widget({ spec: { bug: "logs" } }),
        "00-assert.yaml": v1.testAssert({ logs: [{ controller: "op", contains: "cannot dial" }] }),
        "01-assert.yaml": [wait, widget(ready)],
      },
      /cause: op logged \(\d+ times\): (cannot dial: ){40}refused\n/,
    ),
    "a panic": fails(having("panic", widget(ready)), "cause: op panicked at /w/size.go:7: nil map"),
    "a hot loop": fails(having("loop", widget(ready)), /cause: op is in a hot loop: .* changing status\.phase/),
    "another case's trouble fails nothing": passes(afterChild("none")),
    "a spec that the controller overwrote": fails(
      {
        // In one step, which must outlast the operator's work for all the other cases.
        "00-a.yaml": widget({ spec: { bug: "overwrites", size: 3 } }),
        "00-assert.yaml": [testAssert({ timeout: 25 }), widget(ready)],
      },
      "cause: op's patch of Widget w overwrote what the test had set (spec.size: 3 → 1)",
    ),
    "a patch that changed nothing": fails(
      afterChild("emptyPatch", {
        "01-a.yaml": widget({ spec: { size: 2 } }),
        "01-assert.yaml": [wait, configMap("done", { size: "2" })],
      }),
      "and its patch of ConfigMap done changed nothing",
    ),
    "a child in the wrong namespace": fails(
      having("wrongNamespace", { apiVersion: "v1", kind: "Secret", metadata: { name: group } }),
      `cause: op wrote Secret ${group} in the namespace default`,
    ),
    "a Secret of the operator's": passes(
      having("secret", { apiVersion: "v1", kind: "Secret", metadata: { name: "w" } }),
    ),
  },
  {
    files,
    args: ["--monitors=report", "--disable-monitors=api-disruption", "--record=record", "--parallel=20"],
    after: {
      "a lasting cause is shown while its step waits": ({ result }) => {
        expect(result.stdout).toMatch(
          /^WAIT {2}c0 {2}still in step \S+\n {2}cause: op is forbidden[\s\S]*^FAIL {2}c0 /m,
        );
      },
      "the record has the writes and watches, and no Secret's value": ({ project }) => {
        const record = project.read("record/events.jsonl");
        const events = record.trim().split("\n").map(JSON.parse);
        const changes = [{ path: "status.phase", before: "(absent)", after: '"Wrong"' }];
        for (const event of [
          { type: "watch-started", group, resource: "widgets" },
          { type: "request", verb: "patch", resource: "widgets/status", kind: "Widget", code: 200, changes },
          { type: "request", code: 200, notes: ['unknown field "status.address"'] },
          { type: "request", resource: "services", code: 403 },
          { type: "request", resource: "secrets", code: 201 },
        ])
          expect(events).toContainEqual(expect.objectContaining(event));
        expect(record).not.toMatch(/s3cr3t|czNjcjN0/);
      },
    },
  },
);
