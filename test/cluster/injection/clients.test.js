// Faults with operators of other habits.
import { describe, expect } from "vitest";
import { describeCases, fails, passes } from "../../support/cases.js";
import { configMap, test, v1 } from "../../support/cli.js";
import { faults, operator } from "./support.js";

{
  const { files, widget, done, group } = operator({
    env: { NEVER_LISTS: "1" },
    webhooks: { manifests: "webhook.yaml" },
  });
  const created = { "00-create.yaml": widget({}), "00-assert.yaml": done() };
  const webhook = {
    name: "widgets.example.com",
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
    clientConfig: { service: { name: "webhook-service", namespace: "system", path: "/" } },
    rules: [{ apiGroups: [group], apiVersions: ["v1"], resources: ["widgets"], operations: ["CREATE"] }],
  };
  const configuration = {
    ...{ apiVersion: "admissionregistration.k8s.io/v1", kind: "ValidatingWebhookConfiguration" },
    ...{ metadata: { name: group }, webhooks: [webhook] },
  };
  const crash = { do: "crash", at: { verb: "create", name: "w-b" } };
  const slow = JSON.stringify(widget({}, "slow"));
  describeCases(
    "an operator that only watches, and serves a webhook",
    {
      "lists again after a hidden change": passes({
        ...created,
        "01-resize.yaml": [faults({ do: "hide", kinds: ["Widget"] }), widget({ size: 3 }), widget({ size: 2 })],
        "01-assert.yaml": [v1.testAssert({ logs: [{ controller: "op", notContains: "saw size 3" }] }), ...done(2)],
      }),
      "cannot be rewound": fails(
        { ...created, "01-fault.yaml": faults({ do: "rewind", before: 0 }) },
        "the fault never fired: op never lists at resourceVersion=0",
      ),
      "does not fail an apply by crashing under it": passes({
        "00-create.yaml": [faults(crash), widget({}), widget({}, "slow")],
        "00-assert.yaml": configMap("slow-b"),
      }),
      "nor a command": passes({
        "00-create.yaml": v1.testStep({
          faults: [crash],
          commands: [JSON.stringify(widget({})), slow].map((text) => ({
            script: `echo '${text}' | kubectl -n $NAMESPACE create --validate=false -f -`,
          })),
        }),
        "00-assert.yaml": configMap("slow-b"),
      }),
    },
    { cluster: "local", files: { ...files, "webhook.yaml": configuration }, args: ["--skip-delete"] },
  );
}

describe.concurrent("builtin:operator's restores-a-deleted-child", () => {
  test.for([
    ["passes an operator that watches the child", {}, 30, 0, "1 passed"],
    [
      "fails one that does not, but is still reconciling",
      { IGNORES_CHILDREN: "1", LOOKS_AGAIN: "1" },
      12,
      1,
      "did not make it again",
    ],
  ])("%s", async ([, env, timeout, code, says], { project }) => {
    const { files, widget } = operator({ env });
    project.write({ ...files, "sample.yaml": widget({}) });
    const flags = `--sample sample.yaml --test restores-a-deleted-child --timeout ${timeout} --skip-delete`;
    const result = await project.run(`test builtin:operator ${flags}`, { cluster: "local" });
    expect(result.output).toContain(says);
    expect(result.code).toBe(code);
  });
});
