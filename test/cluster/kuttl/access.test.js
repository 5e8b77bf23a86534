// Which cluster a run and its steps use, and as whom.
import { readFileSync } from "node:fs";
import { describe, expect, inject } from "vitest";
import { parseYaml } from "../../../src/languages/yaml/read.ts";
import { apiOf, configMapPath, eventually, namespacePath, unique } from "../../support/api.js";
import { briefly, describeCases, fails, partOf, passes } from "../../support/cases.js";
import { configMap, script, testStep } from "../../support/cli.js";
import { faults } from "../../support/fault-proxy.js";
import { keep, object, onBare, test } from "./support.js";

/** One kubeconfig whose contexts are the two shared clusters. */
function bothClusters() {
  const config = { apiVersion: "v1", kind: "Config", "current-context": "bare", contexts: [], clusters: [], users: [] };
  for (const name of ["bare", "full"]) {
    const [{ value }] = parseYaml(readFileSync(inject(`${name}Kubeconfig`), "utf8"), name);
    config.contexts.push({ name, context: { cluster: name, user: name } });
    config.clusters.push({ ...value.clusters[0], name });
    config.users.push({ ...value.users[0], name });
  }
  return config;
}

// Only the cluster with controllers has this.
const onlyInFull = configMap("kube-root-ca.crt", undefined, { namespace: "default" });
const second = (fields) => testStep({ kubeconfig: "$SECOND", ...fields });

describeCases(
  "a step's own cluster",
  {
    "covers that step alone, and its commands": passes({
      "0-a.yaml": [second({ commands: [{ command: "kubectl -n default get cm kube-root-ca.crt" }] }), configMap("a")],
      "0-assert.yaml": [configMap("a"), onlyInFull],
      "1-errors.yaml": [configMap("a"), onlyInFull],
    }),
    "does not hold what another step made": fails(
      { "0-a.yaml": configMap("a"), "1-b.yaml": second(), "1-assert.yaml": [briefly(), configMap("a")] },
      "ConfigMap a does not exist",
    ),
    "has the namespace before the first step": passes({
      "0-a.yaml": script("kubectl --kubeconfig $SECOND get ns $NAMESPACE"),
      "1-b.yaml": second(),
    }),
    "may be a context, in a file named from the case's folder": passes({
      "0-a.yaml": testStep({ kubeconfig: "../../both", context: "full" }),
      "0-assert.yaml": onlyInFull,
    }),
    "needs a context that exists": fails(
      { "0-a.yaml": [testStep({ kubeconfig: "../../both", context: "ful" }), configMap("a")] },
      "ful",
    ),
    "may be written by an earlier step if it is Lazy": passes({
      "0-a.yaml": script("cp $SECOND later"),
      "1-b.yaml": [testStep({ kubeconfig: "later", kubeconfigLoading: "Lazy" }), configMap("a")],
      "1-assert.yaml": onlyInFull,
    }),
    "must otherwise be there at the start": fails(
      { "0-a.yaml": script("cp $SECOND later"), "1-b.yaml": testStep({ kubeconfig: "later" }) },
      "in setup",
      "1-b.yaml:4: cannot use the kubeconfig",
    ),
    "has no third way to load": fails({ "0-a.yaml": second({ kubeconfigLoading: "lazy" }) }, "one of Eager, Lazy"),
  },
  {
    prepare(project) {
      project.write({ both: bothClusters() });
      return { env: { SECOND: inject("fullKubeconfig") } };
    },
  },
);

/** Makes a namespace, and a user of the same name who may use these verbs on its ConfigMaps and nothing else. */
async function confine(verbs) {
  const api = apiOf("full");
  const name = await api.namespace(configMap("late", { state: "off" }));
  const apiGroup = "rbac.authorization.k8s.io";
  const rbac = `/apis/${apiGroup}/v1/namespaces/${name}`;
  await api.create(`${rbac}/roles`, {
    metadata: { name },
    rules: [{ apiGroups: [""], resources: ["configmaps"], verbs }],
  });
  const binding = { roleRef: { apiGroup, kind: "Role", name }, subjects: [{ apiGroup, kind: "User", name }] };
  await api.create(`${rbac}/rolebindings`, { metadata: { name }, ...binding });
  const spec = { user: name, resourceAttributes: { namespace: name, verb: "get", resource: "configmaps" } };
  const review = () => api.create("/apis/authorization.k8s.io/v1/subjectaccessreviews", { spec });
  await eventually(async () => expect((await review()).status.allowed).toBe(true));
  return name;
}

describe.concurrent("whole runs", () => {
  test.for([
    ["with watch", ["get", "list", "watch"]],
    ["without watch", ["get", "list"]],
    ["with only get", ["get"]],
  ])("a user confined to a namespace, %s", async ([, reads], { project, proxyTo }) => {
    const api = apiOf("full");
    const name = await confine([...reads, "create", "patch", "delete"]);
    const proxy = await proxyTo("full");
    project.write({
      "t/allowed/0-a.yaml": configMap("a"),
      "t/allowed/0-assert.yaml": [configMap("a"), configMap("late", { state: "on" })],
      "t/forbidden/0-assert.yaml": briefly(),
      "t/forbidden/0-errors.yaml": object("v1", "Secret", "absent"),
    });
    const run = project.start(`test t --kubeconfig proxied --as ${name} -n ${name} --timeout 90`);
    await eventually(() =>
      expect(proxy.requests.some(({ query }) => /late/.test(query.get("fieldSelector")))).toBe(true),
    );
    await api.patch(configMapPath(name, "late"), { data: { state: "on" } });
    const { stdout } = await run.finished;
    expect(stdout.split("\n")[0]).toContain(`as ${name}`);
    expect(partOf(stdout, "allowed").verdict, stdout).toBe("PASS");
    expect(partOf(stdout, "forbidden")).toEqual({ verdict: "FAIL", text: expect.stringContaining("is forbidden") });
    expect(proxy.requests.filter(({ path }) => path.includes("/namespaces/default/"))).toEqual([]);
    expect(await api.get(configMapPath(name, "a"))).toBeUndefined();
    expect((await api.get(namespacePath(name))).status.phase).toBe("Active");
  });

  test("a user who may not create namespaces is told of --namespace", async ({ project }) => {
    project.write({ "t/c/0-a.yaml": configMap("a") });
    const { code, stdout } = await project.run(`--as ${unique("nobody")} test t`, onBare);
    expect(stdout).toContain("pass --namespace");
    expect(code).toBe(1);
  });

  test("--kubeconfig and --context choose the cluster, which the first line names", async ({ project }) => {
    project.write({ both: bothClusters(), "t/c/0-assert.yaml": onlyInFull });
    const { code, stdout } = await project.run(`test t ${keep} --kubeconfig both --context full`, onBare);
    expect(stdout).toMatch(/^seatrial \S+ on context full at https:\/\/127\.0\.0\.1:\d+\n/);
    expect(code).toBe(0);
  });

  test("a second cluster is cleaned up too", async ({ project }) => {
    const namespace = await apiOf("bare").namespace();
    project.write({ "t/c/0-a.yaml": [testStep({ kubeconfig: inject("fullKubeconfig") }), configMap("a")] });
    expect(await project.run(`test t --timeout 90 -n ${namespace}`, onBare)).toMatchObject({ code: 0 });
    expect(await apiOf("full").get(namespacePath(namespace))).toBeUndefined();
    expect((await apiOf("bare").get(namespacePath(namespace))).status.phase).toBe("Active");
  });

  test("refused credentials give one message, and a report that does not pass", async ({ project, proxyTo }) => {
    await proxyTo("bare", [() => faults.refuse(401)]);
    project.write({ "t/c/0-a.yaml": configMap("a") });
    const { code, stderr } = await project.run("test t --kubeconfig proxied --report json");
    expect(stderr).toMatch(/^error: cannot use http:\S+ it does not accept the credentials\n$/);
    expect(code).toBe(2);
    expect(JSON.parse(project.read("kuttl-report.json"))).toMatchObject({ tests: 1, failures: 1 });
  });

  test("a server that is down gives one message", async ({ project, proxyTo }) => {
    (await proxyTo("bare")).close();
    project.write({ "t/c/0-a.yaml": configMap("a") });
    const { code, stderr } = await project.run("test t --kubeconfig proxied");
    expect(stderr).toMatch(/^error: .*127\.0\.0\.1.*\n$/);
    expect(code).toBe(2);
  });
});
