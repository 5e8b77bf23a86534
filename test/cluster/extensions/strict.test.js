import { afterAll, expect } from "vitest";
import { apiOf, unique } from "../../support/api.js";
import { briefly, describeCases, fails, passes } from "../../support/cases.js";
import { configMap, script, test, testAssert, testStep, testSuite, v1 } from "../../support/cli.js";
import { anyConfigMap, clusterRole, clusterRolePath, crdPath, held, object, widgetCrd } from "../kuttl/support.js";
import { deployment, job, kubectl, pod, statusOf } from "./support.js";

const group = `${unique("strict")}.example.com`;
const crd = widgetCrd(group);
crd.spec.versions[0].subresources = { status: {} };
afterAll(() => apiOf("local").delete(crdPath(group)));

const widget = object(`${group}/v1`, "Widget", "w", { spec: { size: 1 } });
const withStatus = (status, limit = testAssert({})) => ({
  "0-a.yaml": [v1.testStep({ waitForReady: false }), widget],
  "1-b.yaml": [
    script(`${kubectl} patch widgets.${group} w --subresource status --type merge -p '${JSON.stringify({ status })}'`),
    widget,
  ],
  "1-assert.yaml": limit,
});
const condition = (type, status, more) => ({ conditions: [{ type, status, reason: "Because", ...more }] });
const broken = deployment("web", { fault: "image-pull" });
const longWait = testAssert({ timeout: 600 });

describeCases(
  "strict rules",
  {
    "what is applied is ready by the next step": passes({
      "0-a.yaml": [deployment("web", { "start-delay": "1s" }), configMap("plain")],
      "1-b.yaml": script(`[ "$(${kubectl} get deploy web -o jsonpath={.status.readyReplicas})" = 2 ]`),
    }),
    "what does not become ready fails": fails(
      { "0-a.yaml": broken, "0-assert.yaml": briefly() },
      "Deployment web is not ready",
    ),
    "an asserted status replaces readiness": passes({
      "0-a.yaml": broken,
      "0-assert.yaml": statusOf(broken, { unavailableReplicas: 2 }),
    }),
    "an asserted spec does not": fails(
      {
        "0-a.yaml": broken,
        "0-assert.yaml": [briefly(), object("apps/v1", "Deployment", "web", { spec: { replicas: 2 } })],
      },
      "is not ready",
    ),
    "a Job that completes": passes({ "0-a.yaml": job("check", { "exit-code": "0" }) }),
    "a Job that fails after a while fails at once": fails(
      { "0-a.yaml": job("check", { "run-time": "1s", "exit-code": "3" }), "0-assert.yaml": longWait },
      "Job check will never be ready",
      "exited with status 3",
    ),
    "a crash-looping Pod fails at once": fails(
      { "0-a.yaml": pod("p", { fault: "crash-loop" }), "0-assert.yaml": longWait },
      "CrashLoopBackOff",
    ),
    "a custom object that is Ready": passes(withStatus({ observedGeneration: 1, ...condition("Ready", "True") })),
    "one that no controller has seen": fails(
      { "0-a.yaml": widget, "0-assert.yaml": briefly() },
      "no controller has written its status",
    ),
    "one that is Ready for an older generation": fails(
      withStatus({ observedGeneration: 0, ...condition("Ready", "True") }, briefly()),
      "has seen generation 0, and not yet 1",
    ),
    "one that is stalled": fails(
      withStatus(condition("Stalled", "True"), longWait),
      "will never be ready: Stalled is True",
    ),
    "a match in an errors file fails at once": fails(
      { "0-a.yaml": configMap("a"), "0-assert.yaml": longWait, "0-errors.yaml": configMap("a") },
      "matches what must not exist",
    ),
    "a nameless assertion must hold for all": fails(
      {
        "0-a.yaml": ["1", "2"].map((n) => configMap(`c${n}`, { n }, { labels: { app: "a" } })),
        "0-assert.yaml": [briefly(), anyConfigMap({ app: "a" }, { n: "1" })],
      },
      "such as ConfigMap c2",
    ),

    "an unknown field is an error": fails({ "0-a.yaml": testStep({ comands: [] }) }, 'did you mean "commands"'),
  },
  { cluster: "local", args: ["--strict", "--crd-dir=crds", "--parallel=8"], files: { "crds/widget.yaml": crd } },
);

const proposal = (fields) => ({ apiVersion: "kudo.k8s.io/v1alpha1", kind: "TestSuite", testDirs: ["t"], ...fields });
const strayField = { "t/c/0-a.yaml": testStep({ timeout: 1 }) };

test.concurrent.for([
  ["the proposal's apiVersion", proposal(), [], 1],
  ["strict: false beside it", proposal({ strict: false }), [], 0],
  ["--strict=false beside it", proposal(), ["--strict=false"], 0],
  ["strict: true", testSuite({ testDirs: ["t"], strict: true }), [], 1],
  ["kuttl's apiVersion", testSuite({ testDirs: ["t"] }), [], 0],
])("what makes a suite strict: %s", async ([, suite, flags, code], { project }) => {
  project.write({ "kuttl-test.yaml": suite, ...strayField });
  expect((await project.run(["lint", ...flags])).code).toBe(code);
});

test.concurrent("an object that does not go fails its case, strict or not", async ({ project }) => {
  const names = [unique("held"), unique("held")];
  const namespace = await apiOf("bare").namespace();
  const results = [];
  for (const [i, flags] of ["--strict", "--strict=false"].entries()) {
    project.write({
      "seatrial.yaml": v1.testSuite({ timeouts: { cleanup: "10s" } }),
      "t/c/0-a.yaml": clusterRole(names[i], held),
    });
    results.push(await project.run(`test t --monitors off --timeout 90 -n ${namespace} ${flags}`, { cluster: "bare" }));
    await apiOf("bare").patch(clusterRolePath(names[i]), { metadata: { finalizers: null } });
  }
  expect(results.map(({ code }) => code)).toEqual([1, 1]);
  expect(results[0].stdout).toContain("FAIL  c  in cleanup");
  for (const [i, { stdout }] of results.entries()) {
    expect(stdout).toContain(`ClusterRole ${names[i]} is still being deleted, held by the finalizer example.com/hold`);
  }
});

test.concurrent("--unit runs only the marked cases, on a bare control plane, after manifestsDir", async ({
  project,
}) => {
  project.write({
    "kuttl-test.yaml": proposal({ manifestsDir: "m" }),
    "m/a.yaml": configMap("given"),
    "t/marked/0-a.yaml": [
      testStep({ unitTest: true, commands: [{ command: "kubectl get cm given" }] }),
      deployment("web"),
    ],
    "t/other/0-a.yaml": script("false"),
  });
  const { code, stdout } = await project.run("test --unit");
  expect(stdout).toMatch(/control plane .*\(etcd, kube-apiserver\)/);
  expect(stdout).toMatch(/^1 passed, 0 failed/m);
  expect(code).toBe(0);
  expect(await project.run("test --unit --test other")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("unitTest"),
  });
});
