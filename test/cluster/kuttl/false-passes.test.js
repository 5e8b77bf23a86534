// Each case that fails here passes under kuttl, or did under an earlier seatrial, without making its check.
import { expect } from "vitest";
import { briefly, describeCases, fails, passes } from "../../support/cases.js";
import { configMap, script, testAssert, testStep, v1 } from "../../support/cli.js";
import { crdOf } from "../../support/crds.js";

const group = "false-passes.example.com";
const properties = (fields) => ({ type: "object", properties: fields });
const schema = properties({
  spec: properties({ size: { type: "integer" } }),
  status: properties({ phase: { type: "string", enum: ["Up", "Failed"] }, observedGeneration: { type: "integer" } }),
});
const crd = crdOf(group, "Db", { schema, hasStatus: true });
const db = (fields) => ({ apiVersion: `${group}/v1`, kind: "Db", metadata: { name: "a" }, ...fields });
const answer = (observedGeneration) =>
  script(
    `kubectl -n $NAMESPACE patch dbs.${group} a --subresource status --type merge -p '{"status":{"phase":"Up","observedGeneration":${observedGeneration}}}'`,
  );
const upgraded = {
  "0-a.yaml": db({ spec: { size: 1 } }),
  "1-a.yaml": answer(1),
  "2-a.yaml": db({ spec: { size: 2 } }),
};
const pod = (fields) => ({ apiVersion: "v1", kind: "Pod", ...fields });
const many = Array.from({ length: 40 }, (_, i) => configMap(`m${i}`, { a: "b" }));
// Again and again, since nothing tells when the checks have begun to hold.
const flipping = script("while sleep 2; do kubectl -n $NAMESPACE replace -f flip.yaml; done", { background: true });

describeCases(
  "a written check",
  {
    "in the first of two TestAsserts is made": fails(
      { "0-assert.yaml": [testAssert({ commands: [{ script: "exit 3" }] }), briefly()] },
      "status 3",
    ),
    "in each of two TestAsserts holds": passes({
      "0-assert.yaml": [testAssert({ commands: [{ script: "true" }] }), testAssert({ commands: [{ script: "true" }] })],
    }),
    "on a status of an earlier generation fails": fails(
      { ...upgraded, "2-assert.yaml": [briefly(), db({ status: { phase: "Up" } })] },
      "is stale: its status has observedGeneration 1",
    ),
    "in Rego on a status of an earlier generation fails": fails(
      {
        ...upgraded,
        "2-assert.yaml": testAssert({ timeout: 8 }),
        "2-check.rego":
          'error contains "down" if not data.resources[data.test.params.namespace].dbs.a.status.phase == "Up"\n',
      },
      "is stale",
    ),
    "on a status of this generation holds": passes({
      ...upgraded,
      "3-a.yaml": answer(2),
      "3-assert.yaml": db({ status: { phase: "Up" } }),
    }),
    "that forbids a field that the CRD lacks is refused": fails(
      { "0-errors.yaml": db({ status: { phse: "Up" } }) },
      /0-errors.yaml:\d+: this can never match.*did you mean "phase"/,
    ),
    "that forbids a value outside the enum is refused": fails(
      { "0-errors.yaml": db({ status: { phase: "Faild" } }) },
      'did you mean "Failed"',
    ),
    "that forbids a value of another type is refused": fails(
      { "0-errors.yaml": db({ spec: { size: "1" } }) },
      "remove the quotes",
    ),
    "that forbids a field that a built-in kind lacks is refused": fails(
      { "0-errors.yaml": pod({ status: { conditions: [{ typ: "Ready" }] } }) },
      'did you mean "type"',
    ),
    "that forbids an unquoted True is refused": fails(
      { "0-errors.yaml": pod({ status: { conditions: [{ status: true }] } }) },
      "put it in quotes",
    ),
    "that forbids a quantity as a number is refused": fails(
      { "0-errors.yaml": pod({ spec: { containers: [{ resources: { limits: { cpu: 1 } } }] } }) },
      "put it in quotes",
    ),
    "that forbids stringData is refused": fails(
      { "0-errors.yaml": { apiVersion: "v1", kind: "Secret", stringData: { a: "b" } } },
      "read back with data",
    ),
    "that forbids what could be holds": passes({
      "0-errors.yaml": [
        db({ status: { phase: "Failed" } }),
        pod({ spec: { containers: [{ livenessProbe: { httpGet: { port: 80 } } }] } }),
      ],
    }),
    "that a written field was pruned holds": passes({
      "0-a.yaml": db({ spec: { extra: 1 } }),
      "0-errors.yaml": db({ spec: { extra: 1 } }),
    }),
    "among many that share a watch holds when the last object comes": passes({
      "0-a.yaml": [
        script("sleep 2; kubectl -n $NAMESPACE create configmap m0 --from-literal a=b", { background: true }),
        ...many.slice(1),
      ],
      "0-assert.yaml": many,
    }),
    "among many that share a watch fails alone": fails(
      { "0-a.yaml": many.slice(1), "0-assert.yaml": [briefly(), ...many] },
      "ConfigMap m0 does not exist",
      { not: "m1 does not" },
    ),
    "on two objects sees a lapse that neither shows alone": fails(
      {
        "0-a.yaml": [configMap("a", { v: "1" }), configMap("b", { v: "1" })],
        "flip.yaml": ["2", "1"].flatMap((v) => [configMap("a", { v }), configMap("b", { v })]),
        "1-a.yaml": flipping,
        "1-assert.yaml": v1.testAssert({
          consistently: "60s",
          resourceRefs: ["a", "b"].map((name) => ({ apiVersion: "v1", kind: "ConfigMap", name, ref: name })),
          assertAll: [{ celExpr: "a.data.v == b.data.v" }],
        }),
      },
      "the checks held for",
    ),
    "in Rego sees a brief lapse": fails(
      {
        "0-a.yaml": configMap("a", { v: "1" }),
        "flip.yaml": [configMap("a", { v: "2" }), configMap("a", { v: "1" })],
        "1-a.yaml": flipping,
        "1-assert.yaml": v1.testAssert({ consistently: "60s" }),
        "1-check.rego":
          'error contains "it changed" if not data.resources[data.test.params.namespace].configmaps.a.data.v == "1"\n',
      },
      "it changed",
    ),
    "after a delete entry with metadata holds, and the others stay": passes({
      "0-a.yaml": [configMap("a"), configMap("b")],
      "1-a.yaml": testStep({ delete: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "a" } }] }),
      "1-errors.yaml": configMap("a"),
      "1-assert.yaml": configMap("b"),
    }),
  },
  { files: { "crds/db.yaml": crd }, args: ["--crd-dir=crds"] },
);

describeCases(
  "an absence",
  {
    "that goes on holding passes": passes({
      "0-a.yaml": configMap("request"),
      "0-errors.yaml": configMap("forbidden"),
    }),
  },
  {
    after: {
      "takes the quiet time": ({ project, result }) => {
        const [, seconds] = /PASS {2}c0 {2}([\d.]+) s/.exec(result.stdout) ?? [];
        expect(Number(seconds), project.directory).toBeGreaterThanOrEqual(1.5);
      },
    },
  },
);
