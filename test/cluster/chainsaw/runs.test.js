import { symlinkSync } from "node:fs";
import { expect } from "vitest";
import { describeCases, fails, passes } from "../../support/cases.js";
import { bin, configMap, script, test, v1 } from "../../support/cli.js";
import { apply, assert, bind, document, patient, sh, soon } from "./support.js";

const named = (name, operations, spec) =>
  document("Test", { steps: [{ name: "only", try: operations }], ...spec }, { name });

test("solitary tests run first and alone, and scenarios count apart", async ({ project }) => {
  const note = (word) => sh(`echo ${word} >> ../trail`, { env: bind({ N: "($n)" }) });
  project.write({
    "a/chainsaw-test.yaml": named("a", [note("$N")], {
      scenarios: [{ bindings: bind({ n: "s" }) }, { name: "two", bindings: bind({ n: "s" }) }],
    }),
    "b/chainsaw-test.yaml": named("b", [sh("sleep 0.5"), note("$N")], {
      concurrent: false,
      bindings: bind({ n: "b" }),
    }),
  });
  const result = await project.run(["test", "--no-cluster", "--repeat-count=2", ...patient]);
  expect(result.stdout).toMatch(/^6 passed/m);
  expect(result.stdout).toContain("a[two]");
  expect(project.read("trail")).toBe("b\ns\ns\nb\ns\ns\n");
});

test("linked as chainsaw, it reads the config, reports a failed finally, and exits with 1", async ({ project }) => {
  const failing = document("Test", { steps: [{ try: [sh("true")], finally: [sh("exit 4")] }] }, { name: "a" });
  project.write({
    ".chainsaw.yaml": document(
      "Configuration",
      { report: { path: "out" }, error: { catch: [sh("touch caught")] } },
      {},
      "v1alpha2",
    ),
    "a/chainsaw-test.yaml": [
      failing,
      named("skipped", [sh("false")], { skip: true }),
      named("needy", [apply(configMap("a"), soon)]),
    ],
  });
  const program = project.path("chainsaw");
  symlinkSync(bin, program);
  const result = await project.run(["test", "--no-cluster", "--exec-timeout=90s", "--report=junit-operation"], {
    program,
  });
  expect(result.code, result.output).toBe(1);
  expect(result.stdout).toContain("this run has no cluster");
  expect(project.has("a/caught")).toBe(true);
  const { tests } = JSON.parse(project.read("out/chainsaw-report.json"));
  expect(tests.map(({ name, status }) => `${name} ${status}`)).toEqual(["a failed", "needy failed", "skipped skipped"]);
  expect(tests[0].steps[0].operations[1]).toMatchObject({
    type: "script",
    failure: { error: "the command exited with status 4" },
  });
  expect(project.read("kuttl-report.operations.xml")).toMatch(
    /classname="script"[^>]*>\s*<failure message="the command exited with status 4"/,
  );
  const unmatched = await project.run("test --include-test-regex needy", { program });
  expect(unmatched).toMatchObject({ code: 1, stderr: expect.stringContaining("as in chainsaw/needy") });
});

test("one run holds both formats, and a shared namespace outlasts each test", async ({ project }) => {
  const namespace = `shared-${process.pid}-${Date.now()}`;
  const config = {
    namespace,
    fastNamespaceDeletion: true,
    parallel: 1,
    namespaceTemplate: { metadata: { labels: { a: "($values.a)" } } },
  };
  const isAlive = assert({
    apiVersion: "v1",
    kind: "Namespace",
    metadata: { name: namespace, labels: { a: "b" }, "(deletionTimestamp)": null },
  });
  project.write({
    ".chainsaw.yaml": document("Configuration", config),
    "t/new/chainsaw-test.yaml": [
      named("first", [isAlive]),
      named("second", [isAlive, assert({ "($namespace)": namespace })]),
    ],
    "t/old/00-run.yaml": script("touch ran"),
  });
  const result = await project.run(["test", "t", "--skip-delete", "--set=a=b", ...patient], { cluster: "bare" });
  expect(result.stdout).toMatch(/^3 passed, 0 failed/m);
  expect(project.has("t/old/ran")).toBe(true);
});

const map = { "00-map.yaml": configMap("a", { k: "v" }) };
const trees = (fields) => v1.testAssert({ trees: true, ...fields });
const hasLength = (length) => configMap("a", { "(length(k))": length });

describeCases("trees in seatrial/v1", {
  "a tree that holds passes": passes({
    ...map,
    "00-assert.yaml": [trees(), hasLength(1), { ...configMap("a"), "(metadata.namespace == $namespace)": true }],
  }),
  "one that does not fails": fails(
    { ...map, "00-assert.yaml": [trees({ timeout: 1 }), hasLength(2)] },
    "gave 1; expected 2",
  ),
  "without trees, a key is only a key": fails(
    { ...map, "00-assert.yaml": [v1.testAssert({ timeout: 1 }), hasLength(1)] },
    { not: "gave" },
  ),
  "failOn takes trees": fails({ ...map, "00-assert.yaml": trees({ failOn: [hasLength(1)] }) }, "must not exist"),
  "an unknown variable is found on loading": fails(
    { "00-assert.yaml": [trees(), configMap("a", { k: "($nmespace)" })] },
    'did you mean "namespace"',
  ),
});

test("lint and list read the format, as files are really saved", async ({ project }) => {
  const lines = [
    "apiVersion: chainsaw.kyverno.io/v1alpha1",
    "kind: Test",
    "spec:",
    "  steps:",
    "  - try:",
    "    - assert: {resource: {(a ==): 1}}",
  ];
  project.write({
    "good/chainsaw-test.yml": named("good", [sh("true")]),
    "bad/chainsaw-test.yaml": `\uFEFF${["# a comment", "---", ...lines, "---", ""].join("\r\n")}`,
  });
  const [linted, listed] = await Promise.all([
    project.run("lint"),
    project.run("list --shard-index 1 --shard-count 2"),
  ]);
  expect(linted).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/bad\/chainsaw-test.yaml:8:.*2 cases: 1 error/s),
  });
  expect(listed).toMatchObject({ code: 0, stdout: "good\n" });
});

test("the --kube flags override the kubeconfig", async ({ project }) => {
  project.write({ "a/chainsaw-test.yaml": named("a", [sh("true")]) });
  const result = await project.run(
    "test --kube-as nobody --kube-as-group system:masters --skip-delete --verbose --exec-timeout 90s",
    { cluster: "bare" },
  );
  expect(result.stdout).toMatch(/as nobody.*created Namespace chainsaw-a-/s);
  expect(result.code).toBe(0);
});
