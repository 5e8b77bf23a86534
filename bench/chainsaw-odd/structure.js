// Odd tests and steps: the order of blocks, scopes, cleanup, namespaces and clusters.
import {
  apply,
  assert,
  bind,
  despite,
  document,
  map,
  note,
  sh,
  show,
  showMaps,
  steps,
  test,
  thing,
  trying,
  withSpec,
} from "./words.js";

const fail = sh("false");
const template = (spec) => document("StepTemplate", spec, { name: "t" });
const use = (more, spec) => ({ ...steps({ use: { template: "t.yaml" }, ...more }), "t.yaml": template(spec) });
const binding = (bindings, ...operations) => withSpec({ bindings, steps: [{ try: operations }] });
const ids = show("[$step.id, $operation.id, $operation.resourceId]");
const output = (value) => sh("true", { outputs: bind({ a: value }) });
const showNamespace = show("x_k8s_get($client, 'v1', 'Namespace', '', $namespace).metadata.annotations");
const inNamespace = (namespaceTemplate, more) =>
  withSpec({ namespaceTemplate, steps: [{ try: [showNamespace] }], ...more });
const held = map("held", {}, { finalizers: ["example.com/held"] });
const clusters = { other: { kubeconfig: "other.yaml" } };
const copyConfig = sh('cp "$KUBECONFIG" other.yaml');
const job = {
  apiVersion: "batch/v1",
  kind: "Job",
  metadata: { name: "j" },
  spec: {
    suspend: true,
    template: {
      spec: { restartPolicy: "Never", terminationGracePeriodSeconds: 9, containers: [{ name: "c", image: "i" }] },
    },
  },
};
const grace = (forceTerminationGracePeriod) =>
  withSpec({
    forceTerminationGracePeriod,
    steps: [
      { try: [apply(job, { outputs: bind({ a: "(spec.template.spec.terminationGracePeriodSeconds)" }) }), show("$a")] },
    ],
  });

export const structure = {
  "every block of two steps": withSpec({
    catch: [note("test-catch")],
    steps: [1, 2, 3].map((n) => ({
      try: [note(`try${n}`), ...(n === 2 ? [fail, note("never")] : [])],
      catch: [note(`catch${n}`)],
      finally: [note(`finally${n}`)],
      cleanup: [note(`cleanup${n}a`), note(`cleanup${n}b`)],
    })),
  }),
  "a failed finally, then a catch": steps(
    { try: [note(1)], catch: [note("early")], finally: [fail, note(2)] },
    { try: [note(3)], catch: [note(4)] },
  ),
  "a failed catch after continueOnError": steps({ try: [despite(fail)], catch: [fail, note(1)] }, { try: [note(2)] }),
  "a failed cleanup, then another": steps(
    { try: [note(1)], cleanup: [note(3)], catch: [note("never")] },
    { try: [note(2)], cleanup: [fail, note(4)] },
  ),
  "continueOnError on a missing file": trying(note(1), despite({ apply: { file: "('absent.yaml')" } }), note(2)),
  "continueOnError on a bad binding": trying(despite(sh("true", { bindings: bind({ a: "($absent)" }) })), note(2)),
  "continueOnError that is false": trying({ ...fail, continueOnError: false }, note(2)),
  "a missing file in a later step": steps(
    { try: [apply(map("a"))], finally: [note(1)] },
    { try: [{ assert: { file: "absent.yaml" } }] },
  ),
  "a missing file in a catch that never runs": steps({ try: [note(1)], catch: [{ delete: { file: "absent.yaml" } }] }),
  "a malformed expression in a catch that never runs": steps({ try: [note(1)], catch: [show("a ==")] }),
  "a malformed expression in an unused binding": binding(bind({ a: "(a ==)" }), note(1)),
  "a malformed expression that is never reached": trying({ error: { resource: { ...map("absent"), "(a ==)": true } } }),
  "an unknown function that is never reached": binding(bind({ a: "('x' || absent(@))" }), show("$a")),
  "the ids in every block": steps(
    { try: [note(0)] },
    { try: [note(0), ids, fail], catch: [ids], finally: [note(0), ids], cleanup: [ids] },
  ),
  "the ids of a test's catch": withSpec({ catch: [ids], steps: [{ try: [fail], catch: [ids] }] }),
  "the step's id in its bindings": steps({ bindings: bind({ a: "($step.id)" }), try: [show("$a")] }),
  "the operation's id in a step's bindings": steps({ bindings: bind({ a: "($operation.id)" }), try: [show("$a")] }),
  "outputs in every block": steps({
    try: [output("try"), fail],
    catch: [show("$a"), output("catch")],
    finally: [show("$a"), output("finally")],
    cleanup: [show("$a")],
  }),
  "outputs of the last document": {
    ...trying(
      { apply: { file: "m.yaml", outputs: bind({ a: "([metadata.name, $operation.resourceId])" }) } },
      show("$a"),
    ),
    "m.yaml": [map("a"), map("b")],
  },
  "outputs of an operation that failed in part": {
    ...steps({ try: [{ create: { file: "m.yaml", outputs: bind({ a: "(metadata.name)" }) } }], catch: [show("$a")] }),
    "m.yaml": [map("a"), map("a")],
  },
  "outputs of an operation that failed in part and went on": {
    ...trying(despite({ create: { file: "m.yaml", outputs: bind({ a: "(metadata.name)" }) } }), show("$a")),
    "m.yaml": [map("a"), map("a")],
  },
  "an operation's bindings end with it": trying(sh("true", { bindings: bind({ a: 1 }) }), show("$a")),
  "bindings that shadow": withSpec({
    bindings: bind({ a: "1" }),
    steps: [
      {
        bindings: bind({ a: "(concat($a, '2'))" }),
        try: [show("$a", { bindings: bind({ a: "(concat($a, '3'))" }) }), show("$a")],
      },
      { try: [show("$a")] },
    ],
  }),
  "a binding before its time": binding(bind({ a: "($b)", b: 1 }), note(1)),
  "a binding named namespace": binding(
    bind({ namespace: "default" }),
    show("$namespace"),
    apply(map("a", {}, { labels: { odd: "x" } })),
    showMaps,
  ),
  "a binding named client": withSpec({
    bindings: bind({ client: "x" }),
    steps: [{ try: [show("$client")] }, { cluster: "", try: [showMaps] }],
  }),
  "a binding named timeouts": binding(bind({ timeouts: "x" }), show("$timeouts")),
  "a binding named error": binding(bind({ error: "x" }), show("$error"), sh("true", { check: { "($error)": null } })),
  "a binding named by an expression": binding([{ name: "('a')", value: 1 }], show("$a")),
  "a binding with a bad name": binding([{ name: "('a-b')", value: 1 }], note(1)),
  "a binding without a value": binding([{ name: "a" }], show("$a")),
  "a binding with an empty list": binding(bind({ a: [] }), show("[$a, type($a), length($a), $a == `[]`]")),
  "a binding with a null in a map": binding(bind({ a: { b: null, c: [null] } }), show("[$a.b, $a.c]")),
  "a binding with its own compiler": binding([{ name: "a", value: "(1 + 1)", compiler: "cel" }], show("$a")),
  "a binding in the file's name": {
    ...trying({ apply: { file: "($a)", bindings: bind({ a: "m.yaml" }) } }),
    "m.yaml": map("a"),
  },
  "the timeouts at each level": withSpec({
    timeouts: { apply: "7s" },
    bindings: bind({ a: "($timeouts)" }),
    steps: [{ timeouts: { error: "1m1s" }, try: [show("$a"), show("$timeouts", { timeout: "99s" })] }],
  }),
  "a compiler that carries over": steps({
    try: [{ ...note(1), compiler: "cel" }, note("$A", { env: bind({ A: "(string(1 + 1))" }) })],
  }),
  "a compiler of an operation that never ran": steps({
    try: [fail, { ...note(1), compiler: "cel" }],
    finally: [note("$A", { env: bind({ A: "(to_upper('a'))" }) })],
  }),
  "a compiler in a catch that ran": steps({
    try: [fail],
    catch: [{ ...note(1), compiler: "cel" }],
    finally: [note("$A", { env: bind({ A: "(string(1))" }) })],
  }),
  "a test's compiler and its scenarios": withSpec({
    compiler: "cel",
    scenarios: [{ bindings: bind({ a: "(to_upper('a'))" }) }],
    steps: [{ try: [show("$a")] }],
  }),
  "scenarios in turn": withSpec({
    concurrent: false,
    bindings: bind({ b: "($a)" }),
    scenarios: [1, 2].map((a) => ({ bindings: bind({ a }) })),
    steps: [{ try: [show("[$b, $test.scenarioId]"), assert({ "($a)": 1 })] }],
  }),
  "a scenario that reads the namespace": withSpec({
    scenarios: [{ bindings: bind({ a: "($namespace)" }) }],
    steps: [{ try: [note(1)] }],
  }),
  "an empty scenario": withSpec({ scenarios: [{}], steps: [{ try: [show("$test.scenarioId")] }] }),
  "no scenarios": withSpec({ scenarios: [], steps: [{ try: [show("$test.scenarioId")] }] }),
  "skipped scenarios": withSpec({ skip: true, scenarios: [{}, {}], steps: [{ try: [fail] }] }),
  "a skipped test with a missing file": withSpec({
    skip: true,
    steps: [{ try: [{ apply: { file: "absent.yaml" } }] }],
  }),
  "two tests of one name": {
    "chainsaw-test.yaml": [test({ steps: [{ try: [fail] }] }), test({ steps: [{ try: [note(1)] }] })],
  },
  "cleanup by step": steps(
    { try: [apply(map("a"))], cleanup: [showMaps] },
    { try: [apply(map("b")), apply(map("a", { k: "v" }))], finally: [showMaps], cleanup: [showMaps] },
  ),
  "cleanup of what a script made": steps({
    try: [sh("kubectl -n $NAMESPACE create configmap a"), apply(map("a"))],
    cleanup: [showMaps],
  }),
  "cleanup of what was made again": steps({
    try: [apply(map("a")), sh("kubectl -n $NAMESPACE delete configmap a; kubectl -n $NAMESPACE create configmap a")],
    cleanup: [showMaps],
  }),
  "cleanup after skipDelete is undone": withSpec({
    skipDelete: true,
    steps: [
      { try: [apply(map("a"))], cleanup: [showMaps] },
      { skipDelete: false, try: [apply(map("b"))] },
    ],
  }),
  "cleanup of what is held": steps({ try: [apply(map("a")), apply(held)], cleanup: [showMaps] }),
  "cleanup that would release what is held": steps({
    try: [apply(held)],
    cleanup: [sh(`kubectl -n $NAMESPACE patch configmap held -p '{"metadata":{"finalizers":null}}'`)],
  }),
  "cleanup after the namespace has gone": trying(
    apply(thing("a")),
    sh("kubectl delete namespace $NAMESPACE --wait=false"),
  ),
  "cleanup after a delay": withSpec({
    delayBeforeCleanup: "5s",
    steps: [
      { try: [apply(map("a")), sh("(sleep 1; echo early >> trail) >/dev/null 2>&1 &")], cleanup: [note("late")] },
    ],
  }),
  "a grace period": grace("2500ms"),
  "a grace period below a second": grace("500ms"),
  "a namespace's annotations": inNamespace({
    metadata: { annotations: { a: "($test.metadata.name)", b: "(starts_with($namespace, 'chainsaw-') && 'y')" } },
  }),
  "a namespace that reads a test's binding": inNamespace(
    { metadata: { annotations: { a: "($a)" } } },
    { bindings: bind({ a: "x" }) },
  ),
  "a namespace that reads a scenario's binding": inNamespace(
    { metadata: { annotations: { a: "($a)" } } },
    { scenarios: [{ bindings: bind({ a: "x" }) }] },
  ),
  "a namespace with an unknown field": inNamespace({ metadata: { anotations: { a: "b" } } }),
  "a namespace with a number for text": inNamespace({ metadata: { annotations: { a: 1 } } }),
  "a namespace of another kind": inNamespace({ kind: "Pod" }),
  "a namespace from one expression": inNamespace("({metadata: {annotations: {a: 'b'}}})"),
  "an empty namespace template": inNamespace({}),
  "a template for a namespace that exists": inNamespace(
    { metadata: { annotations: { a: "b" } } },
    { namespace: "default" },
  ),
  "a namespace that is an expression": withSpec({ namespace: "('default')", steps: [{ try: [note("$NAMESPACE")] }] }),
  "a namespace with a bad name": withSpec({ namespace: "Not_Valid", steps: [{ try: [note(1)] }] }),
  "a cluster that is never used": withSpec({ clusters, steps: [{ try: [note(1)] }] }),
  "a cluster without its file": withSpec({ clusters, steps: [{ try: [note(1), note(2, { cluster: "other" })] }] }),
  "a cluster of an operation": trying(copyConfig, apply(map("a"), { clusters, cluster: "other" }), showMaps),
  "a cluster with an unknown context": trying(
    copyConfig,
    apply(map("a"), { clusters: { other: { kubeconfig: "other.yaml", context: "absent" } }, cluster: "other" }),
  ),
  "a cluster named by an output": steps({
    clusters,
    try: [copyConfig, output("other"), apply(map("a"), { cluster: "($a)" })],
  }),
  "a cluster named by the step's binding": steps({ bindings: bind({ a: "" }), cluster: "($a)", try: [note(1)] }),
  "a cluster named by the test's binding": withSpec({
    bindings: bind({ a: "" }),
    cluster: "($a)",
    steps: [{ try: [note(1)] }],
  }),
  "a cluster of an earlier step": steps({ clusters, try: [copyConfig] }, { cluster: "other", try: [apply(map("a"))] }),
  "a template's blocks": use(
    { bindings: bind({ a: "step", b: "step" }) },
    {
      bindings: bind({ a: "own" }),
      try: [show("[$a, $b]"), fail],
      catch: [note(1)],
      finally: [note(2)],
      cleanup: [note(3)],
    },
  ),
  "a template that reads what is passed": use(
    { use: { template: "t.yaml", with: { bindings: bind({ a: "x" }) } } },
    { bindings: bind({ b: "($a)" }), try: [show("$b")] },
  ),
  "a template in another folder": {
    ...steps({ use: { template: "sub/t.yaml" } }),
    "sub/t.yaml": template({ try: [{ apply: { file: "m.yaml" } }, showMaps] }),
    "m.yaml": map("outer"),
    "sub/m.yaml": map("inner"),
  },
  "a template used twice": {
    ...steps(...[1, 2].map((a) => ({ use: { template: "t.yaml", with: { bindings: bind({ a }) } } }))),
    "t.yaml": template({ try: [show("$a")] }),
  },
};
