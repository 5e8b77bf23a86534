import { describe, expect } from "vitest";
import { apiOf, configMapPath, eventually, namespacePath, unique } from "../../support/api.js";
import { configMap, script, testStep, v1 } from "../../support/cli.js";
import { faults, when } from "../../support/fault-proxy.js";
import { clusterRole, clusterRolePath, held, onBare, test } from "./support.js";

const onFull = { cluster: "full" };
const noteNamespace = (file) => script(`printf $NAMESPACE > ../../${file}`);
const released = { metadata: { finalizers: null } };
const namesIn = async (api, namespace) =>
  (await api.get(configMapPath(namespace))).items.map(({ metadata }) => metadata.name);

describe.concurrent("cleanup", () => {
  test("pass or fail, a case's namespace and cluster-scoped objects go", async ({ project }) => {
    const [ours, theirs] = [unique("ours"), unique("theirs")];
    const api = apiOf("full");
    await api.create(clusterRolePath(""), clusterRole(theirs));
    project.write({
      "t/good/0-a.yaml": [noteNamespace("good"), clusterRole(theirs, { labels: { patched: "yes" } })],
      "t/bad/0-a.yaml": [noteNamespace("bad"), clusterRole(ours)],
      "t/bad/1-b.yaml": script("false"),
    });
    expect((await project.run("test t --monitors off --timeout 90", onFull)).stdout).toContain("1 passed, 1 failed");
    for (const file of ["good", "bad"]) expect(await api.get(namespacePath(project.read(file)))).toBeUndefined();
    expect(await api.get(clusterRolePath(ours))).toBeUndefined();
    expect((await api.delete(clusterRolePath(theirs))).status).toBe("Success");
  });

  test("the next case starts while a namespace is going, and the verdict waits for it", async ({ project }) => {
    project.write({
      "t/a/0-a.yaml": [noteNamespace("a"), configMap("slow", {}, held)],
      "t/b/0-a.yaml": script("touch ../../b"),
    });
    const run = project.start("test t --monitors off --timeout 90 --parallel 1", onFull);
    await eventually(() => expect(project.has("b")).toBe(true));
    expect(run.output()).not.toContain("PASS  a");
    await apiOf("full").patch(configMapPath(project.read("a"), "slow"), released);
    expect(await run.finished).toMatchObject({ code: 0, stdout: expect.stringContaining("PASS  a") });
  });

  test("--wait-for-teardown holds the next case back", async ({ project }) => {
    project.write({
      "t/a/0-a.yaml": [noteNamespace("a"), configMap("slow", {}, held)],
      // Late, so that a next case which did not wait would be found out.
      "t/a/1-b.yaml": script(
        `sleep 2; kubectl -n $NAMESPACE patch cm slow --type merge -p '${JSON.stringify(released)}'`,
        { background: true },
      ),
      "t/b/0-a.yaml": script('test -z "$(kubectl get ns $(cat ../../a) --ignore-not-found)"'),
    });
    expect(
      await project.run("test t --monitors off --timeout 90 --parallel 1 --wait-for-teardown", onFull),
    ).toMatchObject({
      code: 0,
    });
  });

  test("a cluster-scoped object that is still going holds the next case back", async ({ project, proxyTo }) => {
    const name = unique("slow");
    const proxy = await proxyTo("bare");
    project.write({ "t/a/0-a.yaml": clusterRole(name, held), "t/b/0-a.yaml": script("touch ../../b") });
    const run = project.start(
      `test t --kubeconfig proxied --monitors off --timeout 90 --parallel 1 -n ${await apiOf("bare").namespace()}`,
    );
    await eventually(() =>
      expect(proxy.requests.some(({ isWatch, path }) => isWatch && path.includes("clusterroles"))).toBe(true),
    );
    expect(proxy.requests.filter(({ method, path }) => method === "POST" && path.endsWith("/namespaces"))).toHaveLength(
      1,
    );
    await apiOf("bare").patch(clusterRolePath(name), released);
    expect(await run.finished).toMatchObject({ code: 0 });
    expect(project.has("b")).toBe(true);
  });

  test("a new shared namespace outlives its creator, and goes with its last user", async ({ project }) => {
    const namespace = unique("shared");
    project.write({
      "t/a/0-a.yaml": configMap("a"),
      "t/a/1-b.yaml": script("until [ -f ../../b-started ]; do sleep 0.05; done"),
      "t/b/0-a.yaml": script("touch ../../b-started; until [ -f ../../go ]; do sleep 0.05; done"),
      "t/b/1-b.yaml": configMap("b"),
    });
    const run = project.start(`test t --monitors off --timeout 90 -n ${namespace}`, onFull);
    await eventually(() => expect(run.output()).toContain("PASS  a"));
    project.write({ go: "" });
    expect(await run.finished).toMatchObject({ code: 0 });
    expect(await apiOf("full").get(namespacePath(namespace))).toBeUndefined();
  });

  test("in an existing namespace only what apply created goes, newest first", async ({ project, proxyTo }) => {
    const api = apiOf("bare");
    const namespace = await api.namespace(configMap("patched"));
    const proxy = await proxyTo("bare");
    project.write({
      "t/c/0-a.yaml": [configMap("first"), configMap("patched"), configMap("second"), configMap("replaced")],
      "t/c/1-b.yaml": testStep({
        delete: [{ apiVersion: "v1", kind: "ConfigMap", name: "replaced" }],
        commands: [{ command: "kubectl create cm replaced", namespaced: true }],
      }),
    });
    const { code, stdout } = await project.run(
      `test t --kubeconfig proxied --monitors off --timeout 90 -n ${namespace}`,
    );
    expect(code).toBe(0);
    expect(stdout).toContain("replaced stays: it is no longer the object that we created");
    expect(await namesIn(api, namespace)).toEqual(["patched", "replaced"]);
    expect((await api.get(namespacePath(namespace))).status.phase).toBe("Active");
    const deleted = proxy.requests
      .filter(({ method }) => method === "DELETE")
      .map(({ path }) => path.split("/").at(-1));
    expect(deleted.slice(-2)).toEqual(["second", "first"]);
  });

  test("--skip-delete keeps everything", async ({ project }) => {
    project.write({ "t/c/0-a.yaml": [noteNamespace("c"), configMap("a")] });
    expect(await project.run("test t --monitors off --skip-delete", onBare)).toMatchObject({ code: 0 });
    expect((await apiOf("bare").get(namespacePath(project.read("c")))).status.phase).toBe("Active");
    expect(await namesIn(apiOf("bare"), project.read("c"))).toEqual(["a"]);
  });

  const briefCleanup = { "seatrial.yaml": v1.testSuite({ timeouts: { cleanup: "4s" } }) };

  test("on a bare API server the cleanup fails, and says what to pass", async ({ project }) => {
    project.write({ ...briefCleanup, "t/c/0-a.yaml": configMap("a") });
    const { code, stdout } = await project.run("test t --monitors off", onBare);
    expect(stdout).toMatch(/FAIL {2}c {2}in cleanup[\s\S]*pass --skip-delete/);
    expect(code).toBe(1);
  });

  test("where there are signs of a controller manager, it does not blame a bare API server", async ({ project }) => {
    const sign = script("kubectl create configmap kube-root-ca.crt --namespace $NAMESPACE");
    project.write({ ...briefCleanup, "t/c/0-a.yaml": sign });
    const { stdout } = await project.run("test t --monitors off", onBare);
    expect(stdout).toMatch(/FAIL {2}c {2}in cleanup[\s\S]*no controller has begun/);
    expect(stdout).not.toContain("bare API server");
  });

  test("a refused deletion fails the case, and the rest still goes", async ({ project, proxyTo }) => {
    const namespace = await apiOf("bare").namespace();
    await proxyTo("bare", [when(({ method, path }) => method === "DELETE" && path.endsWith("/b"), faults.refuse(403))]);
    project.write({ "t/c/0-a.yaml": [configMap("a"), configMap("b")] });
    const { code, stdout } = await project.run(`test t --kubeconfig proxied --monitors off -n ${namespace}`);
    expect(stdout).toMatch(/in cleanup[\s\S]*cannot delete ConfigMap \S*b: injected 403/);
    expect(code).toBe(1);
    expect(await namesIn(apiOf("bare"), namespace)).toEqual(["b"]);
  });

  test("a namespace whose creation went unanswered is still ours to delete", async ({ project, proxyTo }) => {
    const namespace = unique("lost");
    await proxyTo("full", [when(({ method }) => method === "POST", faults.loseReply, 1)]);
    project.write({ "t/c/0-a.yaml": configMap("a") });
    expect(await project.run(`test t --kubeconfig proxied --monitors off --timeout 90 -n ${namespace}`)).toMatchObject({
      code: 0,
    });
    expect(await apiOf("full").get(namespacePath(namespace))).toBeUndefined();
  });
});
