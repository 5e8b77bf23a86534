// Whole runs: flags, both versions of the configuration, and reports.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { apply, assert, bind, document, map, sh, test } from "./words.js";

const note = (words, more) => sh(`echo ${words} >> ../trail`, { timeout: "60s", ...more });
const show = (expression) => note('"$V"', { env: bind({ V: `(jp;to_string(${expression}))` }) });
const named = (name, operations, spec, labels) =>
  test({ concurrent: false, steps: [{ name: "s", try: operations }], ...spec }, name, labels);
const only = (...operations) => ({ "a/chainsaw-test.yaml": named("a", operations) });
const v1 = (spec) => ({ ".chainsaw.yaml": document("Configuration", spec, { name: "c" }) });
const v2 = (spec) => ({ ".chainsaw.yaml": document("Configuration", spec, { name: "c" }, "v1alpha2") });

const words = (flags) => flags.split(" ").filter(Boolean);
const offline = (flags, contents, more) => ({ contents, args: ["--no-cluster", ...words(flags)], ...more });
const online = (flags, contents, more) => ({ contents, args: ["--fast-namespace-deletion", ...words(flags)], ...more });

const five = Object.fromEntries(
  ["a", "ab", "b", "c-d", "e"].map((name, i) => [
    `${name}/chainsaw-test.yaml`,
    named(
      name,
      [show("[$test.metadata.name, $test.id]")],
      {},
      i < 4 ? { n: String(i), even: String(i % 2 === 0) } : {},
    ),
  ]),
);
const values = {
  ...only(show("$values")),
  "v.yaml": "a: {b: 1, c: [1]}\nd: yes\n",
  "w.yaml": "a: {c: [2], e: null}\n",
  "empty.yaml": "",
};
const failing = { "a/chainsaw-test.yaml": named("a", [sh("false")]), "b/chainsaw-test.yaml": named("b", [note("b")]) };
const timeouts = only(show("$timeouts"));
const annotations = only(show("x_k8s_get($client, 'v1', 'Namespace', '', $namespace).metadata.annotations"));
const kept = {
  "a/chainsaw-test.yaml": named("a", [], {
    steps: [{ try: [apply(map("a"))], cleanup: [show("x_k8s_exists($client, 'v1', 'ConfigMap', $namespace, 'a')")] }],
  }),
};
const elsewhere = only(apply(map("a"), { cluster: "other" }));

const reported = {
  ...failing,
  "out/x": "",
  "c/chainsaw-test.yaml": named("c", [sh("true")], { skip: true }),
  "d/chainsaw-test.yaml": named("d", [
    assert({ "(`1`)": 1 }),
    { sleep: { duration: "1ms" } },
    { command: { entrypoint: "true" } },
  ]),
};
const reportsIn = (root) =>
  readdirSync(root, { recursive: true })
    .filter((name) => /report|named/.test(name))
    .sort();
const listed = { after: reportsIn };
const byName = (a, b) => a.name.localeCompare(b.name);
const jsonShape = (root) =>
  JSON.parse(readFileSync(join(root, "chainsaw-report.json"), "utf8"))
    .tests.sort(byName)
    .map(({ basePath, name, status, concurrent, steps = [] }) => [
      basePath,
      name,
      status,
      concurrent,
      steps.map((step) => [
        step.name,
        step.status,
        step.operations.map(({ type, status, failure }) => [type, status, !!failure]),
      ]),
    ]);
/** Chainsaw gives operations no names, and its suites no order. */
const xmlShape = (root) =>
  readFileSync(join(root, "chainsaw-report.xml"), "utf8")
    .split("<testsuite ")
    .slice(1)
    .map((suite) =>
      suite
        .match(/<(testcase|failure|skipped)|\b(name="[^"/]*|(package|classname|tests|failures)="[^"]*)/g)
        .sort()
        .join(" "),
    )
    .sort();

const byFlags = (all, make) => Object.fromEntries(all.map((flags) => [flags, make(flags)]));

export const runs = {
  ...byFlags(
    [
      "--include-test-regex chainsaw/^a",
      "--include-test-regex /b",
      "--include-test-regex b",
      "--include-test-regex chainsaw/(a|e)\\[",
      "--include-test-regex x|chainsaw/e",
      "--include-test-regex chainsaw/a/x",
      "--exclude-test-regex chainsaw/b",
      "--exclude-test-regex b",
      "--exclude-test-regex saw",
      "--include-test-regex (",
      "--selector even=true",
      "--selector even!=true",
      "--selector !even",
      "--selector n>1",
      "--selector even --selector n!=0",
      "--selector n=9",
      "--selector =",
      "--shard-count 2",
      "--shard-count 3 --shard-index 1",
      "--shard-count 9 --shard-index 0",
      "--shard-count 2 --shard-index 2",
      "--shard-count 2 --shard-index 1 --selector even",
      "e a",
      "a a",
      "./a/ --test-dir b,e",
      "absent",
      "a/chainsaw-test.yaml",
      "--repeat-count 2 a b",
      "--repeat-count 0 a",
      "--parallel 0 a",
      "--test-file chainsaw-test.yaml a",
      "--test-file other",
      "--quiet a",
      "--assert-timeout 5 a",
      "--report-format json a",
      "--deletion-propagation-policy orphan a",
      "--default-compiler other a",
      "--no-such-flag",
    ],
    (flags) => offline(flags, five),
  ),
  ...byFlags(
    [
      "--values v.yaml --values w.yaml",
      "--values w.yaml,v.yaml",
      "--values empty.yaml",
      "--values absent.yaml",
      "--values v.yaml --set a.b=null,d.x=1",
      "--set a=1,b=01,c=1.5,d=TRUE,e=,f=-0,g=1e3",
      "--set a={1,b},c[1].d=x,e={}",
      "--set a\\.b=c\\,d,e=f=g",
      "--set a",
      "--set a=1 --set a.b=2",
      "--set-string a=1 --set a=2",
      "--set-string a=null,b={1}",
      "--set a[0][1]=x",
      "--set a.=1",
      "--set =1",
      "--set a=1,",
    ],
    (flags) => offline(flags, values),
  ),
  "values from standard input": offline("--values -", values, { input: "a: 1\n" }),
  "the numbers in values": offline("--values v.yaml --set n=1", {
    ...values,
    ...only(show("[$values.a.b == `1`, $values.n == `1`, keys($values.a) | length(@)]")),
  }),
  "--fail-fast": offline("--fail-fast", failing),
  "--fail-fast with repeats": offline("--fail-fast --repeat-count 2", failing),
  "the namespace without a cluster": offline("", only(note('"[$NAMESPACE]"'))),
  "$namespace without a cluster": offline("", only(show("starts_with($namespace, 'chainsaw-')"))),
  "$client without a cluster": offline("", only(show("$client"))),
  "a named namespace without a cluster": offline("--namespace x", only(note('"[$NAMESPACE]"'))),
  "an error without a cluster": offline("", only({ error: { resource: map("a") } })),
  "a cluster of a test without the run's": offline("--cluster other=cluster.yaml --fast-namespace-deletion", {
    "a/chainsaw-test.yaml": named("a", [apply(map("a"))], { cluster: "other" }),
  }),
  "the default timeouts": offline("", timeouts),
  "timeouts in the first version": offline("--error-timeout 1m", {
    ...timeouts,
    ...v1({ timeouts: { apply: "1s", error: "2s" } }),
  }),
  "timeouts in the second version": offline("--exec-timeout 90s", {
    ...timeouts,
    ...v2({ timeouts: { assert: "1h" } }),
  }),
  "failFast in the first version": offline("", { ...failing, ...v1({ failFast: true }) }),
  "failFast undone by its flag": offline("--fail-fast=false", { ...failing, ...v2({ execution: { failFast: true } }) }),
  "discovery in the second version": offline("", {
    ...five,
    "a/other.yml": named("o", [note("o")]),
    ...v2({ discovery: { testFile: "other" } }),
  }),
  "a compiler in the first version": offline("", {
    ...only(note("$A", { env: bind({ A: "(string(1))" }) })),
    ...v1({ compiler: "cel" }),
  }),
  "a compiler in the second version": offline("", {
    ...only(note("$A", { env: bind({ A: "(string(1))" }) })),
    ...v2({ templating: { compiler: "cel" } }),
  }),
  "a catch in the first version": offline("", { ...failing, ...v1({ catch: [show("$test.metadata.name")] }) }),
  "a catch in the second version": offline("", { ...failing, ...v2({ error: { catch: [show("$step.id")] } }) }),
  "a field of the other version": offline("", { ...timeouts, ...v2({ failFast: true }) }),
  "a config without a spec": offline("", { ...timeouts, ...v2() }),
  "a config that is empty": offline("", { ...timeouts, ".chainsaw.yaml": "" }),
  "a config that is absent": offline("--config absent.yaml", timeouts),
  "a config in another folder": online("--config sub/c.yaml", {
    ...elsewhere,
    "sub/c.yaml": v2({ clusters: { other: { kubeconfig: "cluster.yaml" } } })[".chainsaw.yaml"],
  }),
  "--cluster": online("--cluster other=cluster.yaml", elsewhere),
  "--cluster with an empty context": online("--cluster other=cluster.yaml:", elsewhere),
  "--template=false": online("--template=false", only(apply(map("a", { k: "(.*)" })))),
  "template: false in the first version": online("", {
    ...only(apply(map("a", { k: "(.*)" }))),
    ...v1({ template: false }),
  }),
  "templating off in the second version": online("", {
    ...only(apply(map("a", { k: "(.*)" }))),
    ...v2({ templating: { enabled: false } }),
  }),
  "--skip-delete": online("--skip-delete", kept),
  "skipDelete in the second version": online("", { ...kept, ...v2({ cleanup: { skipDelete: true } }) }),
  "--namespace default": online("--namespace default", kept),
  "a namespace template in the first version": online("", {
    ...annotations,
    ...v1({ namespaceTemplate: { metadata: { annotations: { a: "(string(1))" } } }, namespaceTemplateCompiler: "cel" }),
  }),
  "--kube-namespace": online(
    "--kube-namespace kube-system",
    only(note("$(kubectl config view -o 'jsonpath=[{..namespace}]')")),
  ),
  "--kube-as": online("--kube-as nobody", only(note("ran"))),
  "--kube-context that is absent": online("--kube-context absent", only(note("ran"))),
  "a namespace that does not go": {
    args: ["--cleanup-timeout=8s"],
    contents: only(
      sh(
        `echo '${JSON.stringify(map("a", {}, { finalizers: ["example.com/held"] }))}' | kubectl -n $NAMESPACE create -f -`,
        { timeout: "60s" },
      ),
    ),
  },
  "a JSON report": offline("--report-format JSON", reported, { after: jsonShape }),
  ...byFlags(
    ["XML", "JUNIT-STEP", "JUNIT-OPERATION"].map((format) => `--report-format ${format}`),
    (flags) => offline(flags, reported, { after: xmlShape }),
  ),
  ...byFlags(
    [
      "--report-name named",
      "--report-path out",
      "--report-format XML --report-name named.txt --report-path out",
      "--report-format=",
    ],
    (flags) => offline(flags, reported, listed),
  ),
  "a report's name in the first version": offline("--report-name named", { ...reported, ...v1({}) }, listed),
  "a report in the first version": offline(
    "",
    { ...reported, ...v1({ reportFormat: "XML", reportPath: "out" }) },
    listed,
  ),
  "an empty report in the second version": offline("", { ...reported, ...v2({ report: {} }) }, listed),
};
