import { expect } from "vitest";
import { describeCases, fails, passes } from "../../support/cases.js";
import { configMap } from "../../support/cli.js";
import { apply, assert, bind, document, patient, sh, steps, trying, withSpec } from "./support.js";

const note = (word) => sh(`echo ${word} >> trail`);
const trail = ({ project }, name) => project.read(`t/${name}/trail`).trim().split("\n").join(" ");
const noteMaps = sh(
  'kubectl -n "$NAMESPACE" get configmap -l kept -o name | cut -d/ -f2 | paste -sd+ | sed "s/^$/none/" >> trail',
);
const labelled = (name) => apply(configMap(name, {}, { labels: { kept: "yes" } }));
const elsewhere = { other: { kubeconfig: "other.yaml" } };
const writeOther = sh(`sed 's/"user":{/"user":{"as":"nobody",/' "$KUBECONFIG" > other.yaml`);

describeCases(
  "Chainsaw's tests and steps",
  {
    "a failure ends the steps, after catch and finally": fails(
      withSpec({
        catch: [note("outer")],
        steps: [
          {
            try: [sh("false"), note("never")],
            catch: [sh("false"), note("catch")],
            finally: [note("finally")],
            cleanup: [note("cleanup")],
          },
          { try: [note("never")], cleanup: [note("never")] },
        ],
      }),
    ),
    "continueOnError goes on, and later steps catch too": fails(
      steps(
        { try: [{ ...sh("false"), continueOnError: true }, note("next")] },
        { try: [note("second")], catch: [note("catch")] },
      ),
    ),
    "cleanup goes step by step, objects first": passes(
      steps(
        { try: [labelled("a")], cleanup: [noteMaps] },
        { try: [labelled("b")], cleanup: [noteMaps] },
        { skipDelete: true, try: [labelled("c")] },
      ),
    ),
    "a failed finally fails the test, and the next step runs": fails(
      steps({ try: [note("first")], finally: [sh("exit 4")] }, { try: [note("second")] }),
      "status 4",
    ),
    "a step whose bindings fail runs nothing": fails(
      steps({ bindings: bind({ a: "($absent)" }), try: [note("never")], finally: [note("never")] }),
      "$absent is not defined",
    ),
    "a failed cleanup block fails the test": fails(steps({ try: [sh("true")], cleanup: [sh("exit 5")] }), "status 5"),
    "an object that lingers fails the test": fails(
      steps({ timeouts: { cleanup: "1s" }, try: [apply(configMap("held", {}, { finalizers: ["example.com/held"] }))] }),
      "example.com/held",
    ),
    "a step needs no try": fails(steps({ try: [sh("true")] }, { finally: [sh("exit 6")] }), "status 6"),
    "a step with nothing in it passes with a warning": passes(steps({}, { try: [sh("true")] }), "does nothing"),
    "an empty try is refused": fails(steps({ try: [] }), "needs an operation"),
    "a second try does not replace the first": fails(
      {
        "chainsaw-test.yaml": `apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
spec:
  steps:
  - try: [script: {content: "false"}]
    try: [script: {content: "true"}]`,
      },
      'chainsaw-test.yaml:6: the key "try" is also on line 5',
    ),
    "outputs end with their step": fails(
      steps({ try: [sh("true", { outputs: bind({ a: "x" }) })] }, { try: [assert({ "($a)": "x" })] }),
      "$a is not defined",
    ),
    "a template's bindings give way to those of with": passes({
      ...steps({ use: { template: "t.yaml", with: { bindings: bind({ a: "given" }) } } }),
      "t.yaml": document("StepTemplate", {
        bindings: bind({ a: "own", b: "own" }),
        try: [assert({ "([$a, $b, $step.id, $operation.id])": ["given", "own", 1, 1] })],
      }),
    }),
    "the namespace's template may rename it": passes(
      withSpec({
        namespaceTemplate: { metadata: { name: "(concat($namespace, '-x'))", labels: { a: "b" } } },
        steps: [
          {
            try: [
              assert({ apiVersion: "v1", kind: "Namespace", metadata: { name: "($namespace)", labels: { a: "b" } } }),
              sh('test "$NAMESPACE" != "$(echo "$NAMESPACE" | sed s/-x$//)"'),
            ],
          },
        ],
      }),
    ),
    "a misspelt field of that template fails": fails(
      withSpec({ namespaceTemplate: { metadata: { lables: { a: "b" } } }, steps: [{ try: [sh("true")] }] }),
      'unknown field "metadata.lables"',
    ),
    "an operation may name its cluster": fails(
      steps({
        clusters: elsewhere,
        try: [writeOther, apply(configMap("a")), { create: { cluster: "other", resource: configMap("b") } }],
      }),
      "ConfigMap b",
      'User "nobody"',
    ),
    "a script gets its cluster's kubeconfig": passes(
      steps(
        { try: [writeOther] },
        {
          clusters: elsewhere,
          cluster: "('other')",
          try: [sh('grep -q nobody "$KUBECONFIG"'), sh('! grep -q nobody "$KUBECONFIG"', { cluster: "" })],
        },
      ),
    ),
    "an unknown cluster is an error for a script too": fails(
      trying(sh("true", { cluster: "absent" })),
      'no cluster "absent"',
    ),
    "values come from flags, and CEL reads them": passes(
      withSpec({ compiler: "cel", steps: [{ try: [assert({ "(bindings.resolve('values').image.tag)": "01" })] }] }),
    ),
    "a forced grace period is written into pods": passes(
      withSpec({
        forceTerminationGracePeriod: "7s",
        steps: [
          {
            try: [
              apply({
                apiVersion: "batch/v1",
                kind: "Job",
                metadata: { name: "j" },
                spec: { template: { spec: { restartPolicy: "Never", containers: [{ name: "c", image: "i" }] } } },
              }),
              assert({ apiVersion: "batch/v1", kind: "Job", "(spec.template.spec.terminationGracePeriodSeconds)": 7 }),
            ],
          },
        ],
      }),
    ),
    "numbered files make a test": passes({
      "01-map.yaml": configMap("a", { k: "v" }),
      "01-assert.yaml": configMap("a", { "(length(k))": 1 }),
      "01-errors.yaml": configMap("b"),
    }),
  },
  {
    args: [...patient, "--skip-delete=false", "--fast-namespace-deletion", "--set-string=image.tag=01"],
    after: {
      "each block ran in its turn": (run) => {
        expect(trail(run, "c0")).toBe("outer catch finally cleanup");
        expect(trail(run, "c1")).toBe("next second catch");
        expect(trail(run, "c2")).toBe("a+c c");
        expect(trail(run, "c3")).toBe("first second");
        expect(run.project.has("t/c4/trail")).toBe(false);
      },
    },
  },
);
