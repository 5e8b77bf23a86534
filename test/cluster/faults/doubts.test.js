// Single faults at the worst moment, each of which could change a verdict or harm an object.
import { describe, expect } from "vitest";
import { apiOf, configMapPath, eventually, unique } from "../../support/api.js";
import { briefly, partOf } from "../../support/cases.js";
import { configMap, script, testStep, v1 } from "../../support/cli.js";
import { answer, faults, when } from "../../support/fault-proxy.js";
import { scheduleOf } from "../../support/faults/schedule.js";
import { patient, trying } from "../chainsaw/support.js";
import { clusterRole, held, test } from "../kuttl/support.js";
import { rego, run as runDocuments } from "../rego/support.js";

const api = () => apiOf("bare");
const flags = ["--kubeconfig=proxied", "--monitors=off", "--no-history"];
const kuttl = (namespace) => ["test", "t", ...flags, "--timeout=90", `--namespace=${namespace}`];
const sends = (verb, name) => (request) =>
  request.method === verb && (request.path.endsWith(`/${name}`) || request.body.includes(`"${name}"`));
const watches = (name) => (request) =>
  request.isWatch && request.query.get("fieldSelector") === `metadata.name=${name}`;
const isStrategic = ({ headers }) => headers["content-type"]?.includes("strategic");
const inFolder = (name, files) => ({ [`t/${name}/chainsaw-test.yaml`]: files["chainsaw-test.yaml"] });
const namesIn = async (namespace) =>
  (await api().get(configMapPath(namespace))).items.map(({ metadata }) => metadata.name);

/** The server carries the request out, and before the client hears that it failed, `meanwhile` happens. */
const loseReplyAfter = (meanwhile) => faults.afterLanding((exchange) => meanwhile().then(() => faults.reset(exchange)));

describe.concurrent("a write whose fate is in doubt", () => {
  test("makes ours what it created, and not what was there", async ({ project, proxyTo }) => {
    const namespace = await api().namespace(configMap("theirs"));
    const lateRefusal = faults.afterLanding(faults.refuse(504, { "retry-after": "0" }));
    await proxyTo("bare", [
      when(sends("POST", "theirs"), faults.refuse(503), 1),
      when(sends("POST", "ours"), lateRefusal, 1),
    ]);
    for (const name of ["theirs", "ours"])
      project.write(inFolder(name, trying({ create: { resource: configMap(name) } })));
    const { stdout } = await project.run(["test", "t", ...flags, ...patient, `--namespace=${namespace}`]);
    expect(partOf(stdout, "theirs")).toMatchObject({
      verdict: "FAIL",
      text: expect.stringContaining("already exists"),
    });
    expect(partOf(stdout, "ours").verdict).toBe("PASS");
    expect(await namesIn(namespace)).toEqual(["theirs"]);
  });

  test("goes on from where it got to, so that many faults do not multiply", async ({ project, proxyTo }) => {
    const namespace = await api().namespace(configMap("a"));
    const proxy = await proxyTo("bare", [
      when(isStrategic, faults.refuse(415)),
      when(sends("PATCH", "a"), faults.loseReply, 3),
    ]);
    // With a $check, a creation is tried first, then a strategic patch, and then a plain one.
    const $check = rego('error { not input.latest.data.size == "2" }');
    project.write({ t: { ...configMap("a", { size: "2" }, { namespace }), $check } });
    const { code, output } = await project.run(runDocuments("t", "--kubeconfig=proxied"));
    expect(code, output).toBe(0);
    expect(proxy.requests.filter(sends("POST", "a"))).toHaveLength(1);
    expect(proxy.requests.filter(isStrategic)).toHaveLength(1);
    expect(proxy.requests.filter(sends("PATCH", "a"))).toHaveLength(5);
    expect(await namesIn(namespace)).toEqual(["a"]);
  });

  test("is not sent again once the object is seen to be ours", async ({ project, proxyTo }) => {
    const namespace = await api().namespace();
    const proxy = await proxyTo("bare", [when(sends("POST", "a"), faults.loseReply)]);
    project.write({ t: configMap("a", {}, { namespace }) });
    const { code, output } = await project.run(runDocuments("t", "--kubeconfig=proxied"));
    expect(code, output).toBe(0);
    expect(proxy.requests.filter(sends("POST", "a"))).toHaveLength(1);
    expect(await namesIn(namespace)).toEqual([]);
  });

  test("is not repeated where the first would have the second refused", async ({ project, proxyTo }) => {
    const namespace = await api().namespace();
    const overQuota = faults.refuse(403, {}, "exceeded quota");
    const proxy = await proxyTo("bare", [
      when(sends("POST", "a"), faults.loseReply, 1),
      when(sends("POST", "a"), overQuota),
      when(sends("POST", "b"), faults.reset, 2),
    ]);
    project.write({ "t/c/0-a.yaml": [configMap("a"), configMap("b")] });
    const { code, output } = await project.run(kuttl(namespace));
    expect(code, output).toBe(0);
    expect(proxy.requests.filter(sends("PATCH", "b"))).toHaveLength(1);
    expect(await namesIn(namespace)).toEqual([]);
  });

  test("deletes no replacement, and brings back nothing that it let go", async ({ project, proxyTo }) => {
    const namespace = await api().namespace(configMap("healed"), configMap("released", {}, held));
    await api().delete(configMapPath(namespace, "released"));
    const heal = () => api().create(configMapPath(namespace), configMap("healed"));
    const proxy = await proxyTo("bare", [
      when(sends("DELETE", "healed"), loseReplyAfter(heal), 1),
      when(sends("PATCH", "released"), faults.loseReply, 1),
    ]);
    project.write({
      "t/c/0-a.yaml": [
        testStep({ delete: [{ apiVersion: "v1", kind: "ConfigMap", name: "healed" }] }),
        configMap("released", {}, { finalizers: null }),
      ],
    });
    const { code, output } = await project.run(kuttl(namespace));
    expect(code, output).toBe(0);
    expect(proxy.requests.filter(sends("POST", "released"))).toEqual([]);
    expect(await namesIn(namespace)).toEqual(["healed"]);
  });
});

describe.concurrent("a read that fails", () => {
  test("at the start, or at the last look, is tried again", async ({ project, proxyTo }) => {
    const namespace = await api().namespace(configMap("a"));
    await proxyTo("bare", [
      when(({ path }) => path === "/api/v1", faults.refuse(502), 1),
      when(({ path }) => path === "/api/v1", faults.dropWatch, 2),
      when(({ path, query }) => path.endsWith("/configmaps/a") || query.has("fieldSelector"), faults.refuse(503), 8),
    ]);
    project.write({ "t/c/0-assert.yaml": [briefly(), configMap("a")] });
    const { code, output } = await project.run(kuttl(namespace));
    expect(code, output).toBe(0);
  });

  test("in discovery does not let two cases share a cluster-scoped object", async ({ project, proxyTo }) => {
    const role = clusterRole(unique("shared"));
    await proxyTo("bare", [when(({ path }) => path === "/apis/rbac.authorization.k8s.io/v1", faults.refuse(503), 2)]);
    const alone = script("mkdir ../../busy && sleep 0.3 && rmdir ../../busy");
    for (const name of ["a", "b"]) project.write({ [`t/${name}/0-a.yaml`]: role, [`t/${name}/1-b.yaml`]: alone });
    const { code, output } = await project.run(kuttl(await api().namespace()));
    expect(code, output).toBe(0);
  });

  test.for([
    ["at once", () => undefined],
    ["group by group", ({ headers }) => void Object.assign(headers, { accept: "application/json" })],
  ])("in discovery %s hides no kind from Rego", async ([, tamper], { project, proxyTo }) => {
    const isDiscovery =
      (wanted) =>
      ({ path }) =>
        path === wanted;
    await proxyTo("bare", [
      tamper,
      when(isDiscovery("/apis"), faults.refuse(502), 1),
      when(isDiscovery("/apis/rbac.authorization.k8s.io/v1"), answer(200, { message: "sign in" }), 1),
      when(isDiscovery("/apis/rbac.authorization.k8s.io/v1"), faults.refuse(500), 1),
      when(isDiscovery("/apis/batch/v1"), faults.refuse(503)),
    ]);
    project.write({ t: rego('error contains "present" if data.resources.clusterroles["cluster-admin"]') });
    const { code, output } = await project.run(
      runDocuments("t", "--kubeconfig=proxied", "--watch=clusterroles", "--check-timeout=0"),
    );
    expect(output).toContain('raised predicate "error": present');
    expect(code).toBe(1);
  });

  test("in an aggregated API fails Rego that may be about it", async ({ project, proxyTo }) => {
    await proxyTo("bare", scheduleOf(1, String, ["broken aggregated API"]).rules);
    project.write({ t: rego('error contains "present" if data.resources.gauges.one') });
    const { code, output } = await project.run(runDocuments("t", "--kubeconfig=proxied", "--watch=gauges"));
    expect(output).toMatch(/cannot tell whether the cluster has gauges, since .*broken.metrics.example.com\/v1/);
    expect(code).toBe(1);
  });
});

test.concurrent("a lapse that a stalled watch hides still fails `consistently`", async ({ project, proxyTo }) => {
  const on = (name) => configMap(name, { state: "on" });
  const namespace = await api().namespace(on("lapses"), on("steady"));
  let hasLapsed;
  const lapsed = new Promise((resolve) => {
    hasLapsed = resolve;
  });
  const isReplay = ({ query }) => query.has("timeoutSeconds");
  const proxy = await proxyTo("bare", [
    when(
      isReplay,
      faults.holdUntil(() => lapsed),
    ),
    when(({ isWatch }) => isWatch, faults.stallWatch),
  ]);
  for (const name of ["lapses", "steady"])
    project.write({ [`t/${name}/0-assert.yaml`]: [v1.testAssert({ consistently: "1s" }), on(name)] });
  const run = project.start(kuttl(namespace));
  await eventually(() => expect(proxy.requests.filter(watches("lapses")).some(isReplay), run.output()).toBe(true));
  for (const state of ["off", "on"]) await api().patch(configMapPath(namespace, "lapses"), { data: { state } });
  hasLapsed();
  const { stdout } = await run.finished;
  expect(partOf(stdout, "lapses")).toMatchObject({ verdict: "FAIL", text: expect.stringContaining("off") });
  expect(partOf(stdout, "steady").verdict).toBe("PASS");
});
