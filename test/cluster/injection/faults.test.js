import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { apiOf, unique } from "../../support/api.js";
import { describeCases, fails, passes } from "../../support/cases.js";
import { configMap, testStep, v1 } from "../../support/cli.js";
import { child, faults, operator, soon } from "./support.js";

const lease = unique("leader");
const { files, type, widget, done } = operator({ env: { LEASE: lease } });
const leases = "/apis/coordination.k8s.io/v1/namespaces/default/leases";
const first = { verb: "create", kind: "ConfigMap", name: "w-a" };
const ours = { not: /cause:.*(injected|hang up|refused|never tried to create ConfigMap w-a)/ };

const creating = (fault, bug, ...more) => ({
  "00-create.yaml": widget({ bug }),
  "00-fault.yaml": faults(fault),
  "00-assert.yaml": [...done(), ...more],
});
const created = (bug) => ({ "00-create.yaml": widget({ bug }), "00-assert.yaml": done() });
const resizing = (fault, bug, ...checks) => ({
  ...created(bug),
  "01-resize.yaml": [widget({ size: 3 }), widget({ size: 2 })],
  "01-fault.yaml": faults(fault),
  "01-assert.yaml": checks,
});
const recreating = (bug, rewind) => ({
  ...created(bug),
  "01-delete.yaml": testStep({ delete: [{ ...type, name: "w" }] }),
  "02-create.yaml": widget({ bug }),
  "02-assert.yaml": done(),
  "03-fault.yaml": faults({ do: "rewind", for: "300ms", ...rewind }),
  "03-assert.yaml": v1.testAssert({ settled: "200ms", survives: [child("w-a")] }),
});
const lag = { do: "lag", kinds: ["ConfigMap"], for: "700ms" };
const hide = { do: "hide", kinds: ["Widget"] };
const neverSaw3 = v1.testAssert({ logs: [{ controller: "op", notContains: "saw size 3" }] });
const settled = v1.testAssert({ settled: "300ms" });
const oneExtra = (timeout) => [
  v1.testAssert({ count: 1, timeout, settled: "300ms" }),
  { apiVersion: "v1", kind: "ConfigMap", metadata: { generateName: "extra-" } },
];

describeCases(
  "faults",
  {
    "a correct operator gets over a crash, although its lease lasts an hour": passes(
      creating({ do: "crash", at: first }),
    ),
    "and over two in one step": passes({
      ...creating({ do: "crash", at: first }),
      "00-more.yaml": faults({ do: "crash", at: { ...first, name: "*-b" } }),
    }),
    "one that stops at its first child does not": fails(
      creating({ do: "crash", at: first }, "stopsAtFirst", soon()),
      "0-create",
      "fault in op: killed after create ConfigMap w-a",
      "w-b",
    ),
    "a correct operator gets over a failed write": passes(creating({ do: "fail", at: first })),
    "one that never retries does not, and the fault is no cause": fails(
      creating({ do: "fail", at: first }, "neverRetries", soon({ timeout: 10 })),
      "got a 500 in place of create ConfigMap w-a",
      ours,
    ),
    "a failed delete deletes nothing": passes({
      ...resizing({ do: "fail", at: { verb: "delete", name: "w-a" } }, "replaces", ...done(2)),
      "01-resize.yaml": widget({ size: 2 }),
    }),
    "a correct operator gets over a lost reply": passes(creating({ do: "lose-reply", at: first })),
    "one that stops at its first child does not get over that": fails(
      creating({ do: "lose-reply", at: first }, "stopsAtFirst", soon({ timeout: 10 })),
      "lost the reply to create ConfigMap w-a",
      ours,
    ),
    "a write is chosen by its changes and occurrence": fails(
      {
        ...resizing(
          { do: "fail", at: { changes: ["data"], occurrence: 2 } },
          "none",
          soon({ timeout: 12 }),
          ...done(7),
        ),
        "00-assert-rest.yaml": settled,
        "01-resize.yaml": widget({ size: 2 }),
      },
      "got a 500 in place of patch ConfigMap w-b",
    ),
    "writes that change nothing do not count, and a fault that never fired fails": fails(
      creating({ do: "fail", at: { verb: "patch", kind: "ConfigMap" } }, "none", soon({ timeout: 10 })),
      "the fault never fired: op made no such write",
      /00-fault.yaml:5/,
      "create ConfigMap w-b",
      /patch Widget\/status w \(status/,
    ),
    "a correct operator gets over a lagging cache": passes(creating(lag, "none", settled)),
    "one that trusts its cache passes without the fault": passes({
      ...created("trustsCache"),
      "01-assert.yaml": oneExtra(90),
    }),
    "and fails with it": fails(creating(lag, "trustsCache", ...oneExtra(2)), "lags, from a change to ConfigMap w-a"),
    "a correct operator gets over a hidden change": passes(resizing(hide, "none", neverSaw3, ...done(2))),
    "which it sees after a lag": fails(
      resizing({ ...lag, kinds: ["Widget"], for: "100ms" }, "none", { ...neverSaw3, timeout: 1, settled: "200ms" }),
      "saw size 3",
    ),
    "one that needs each event does not": fails(
      {
        ...resizing(hide, "needsEvents", soon(), ...done(2)),
        "00-assert.yaml": [...done(), settled],
      },
      "missed a change to Widget w",
    ),
    "a kind that is not watched cannot be held": fails(
      creating({ ...hide, kinds: ["Secret"] }, "none", soon()),
      "the fault never fired: op does not watch Secret",
    ),
    "a correct operator gets over an old view": passes(recreating("finalizes", { kinds: ["Widget"], after: 1 })),
    "one that deletes by name does not": fails(
      recreating("deletesByName", { kinds: ["Widget"], after: 1 }),
      "ConfigMap w-a must survive, and was deleted",
      "op deleted it",
    ),
    "unless the view is from before the deletion": passes(recreating("deletesByName", { before: 1 })),
    "a misspelt kind is refused at once": fails(
      creating({ ...lag, kinds: ["ConfigMap", "Widgit"] }),
      'the cluster serves no kind Widgit; did you mean "Widget"?',
    ),
    "settled fails for an operator that keeps writing": fails(
      { ...created("restless"), "01-assert.yaml": soon({ settled: "1500ms" }) },
      "not settled: op is still writing: patch Widget/status w (status.at)",
    ),
    "for one whose write is refused": fails(
      { "00-create.yaml": widget({ bug: "invalid" }), "00-assert.yaml": soon({ settled: "1500ms" }) },
      "not settled: the server refused to let op create ConfigMap Bad",
    ),
    "but not once the test has mended that": passes({
      "00-create.yaml": widget({ bug: "invalidOnce" }),
      "00-assert.yaml": v1.testAssert({ logs: [{ controller: "op", contains: "is invalid" }] }),
      "01-mend.yaml": widget({ bug: "none" }),
      "01-assert.yaml": [settled, ...done()],
    }),
    "and for one that has panicked": fails(
      { "00-create.yaml": widget({ bug: "panics" }), "00-assert.yaml": v1.testAssert({ settled: 5 }) },
      /not settled: op panicked.*nil map/,
    ),
    "replaced holds for a new object of the same name": passes({
      ...created("replaces"),
      "01-resize.yaml": widget({ size: 2 }),
      "01-assert.yaml": v1.testAssert({ replaced: [child("w-a")] }),
    }),
    "and not for a changed one": fails(
      { ...created(), "01-resize.yaml": widget({ size: 2 }), "01-assert.yaml": soon({ replaced: [child("w-a")] }) },
      "ConfigMap w-a must be replaced, and is still the same object",
    ),
    "survives waits for the operator's answer": fails(
      {
        ...created("replaces"),
        "01-resize.yaml": widget({ size: 2 }),
        "01-assert.yaml": v1.testAssert({ survives: [child("w-b")] }),
      },
      "ConfigMap w-b must survive",
    ),
    "and needs an object that was there": fails(
      { "00-create.yaml": configMap("new"), "00-assert.yaml": v1.testAssert({ survives: [child("new")] }) },
      "ConfigMap new did not exist when the step began",
    ),
  },
  {
    cluster: "local",
    files,
    args: ["--record=record", "--timeout=30"],
    prepare: async () =>
      void (await apiOf("local").create(leases, {
        metadata: { name: `${lease}-other` },
        spec: { holderIdentity: "a" },
      })),
    after: {
      "the record has the faults, and marks the requests that they struck"({ project }) {
        const events = readFileSync(project.path("record/events.jsonl"), "utf8").trim().split("\n").map(JSON.parse);
        for (const event of [
          { type: "fault-fired", controller: "op", text: "killed after create ConfigMap w-a" },
          { type: "interval", lane: "controllers", message: "fault: killed after create ConfigMap w-a" },
          { type: "request", verb: "create", kind: "ConfigMap", name: "w-a", code: 500, isInjected: true },
          { type: "request", verb: "create", kind: "ConfigMap", name: "w-a", code: 201, isInjected: true },
        ])
          expect(events).toContainEqual(expect.objectContaining(event));
        // Had its dry run deleted the object, the operator would not have had to try again.
        const failed = events.find(({ verb, isInjected }) => verb === "delete" && isInjected);
        const { namespace, name } = failed;
        expect(events).toContainEqual(expect.objectContaining({ verb: "delete", namespace, name, code: 200 }));
      },
      async "another's lease stays"() {
        expect(await apiOf("local").get(`${leases}/${lease}-other`)).toMatchObject({ spec: { holderIdentity: "a" } });
      },
    },
  },
);
