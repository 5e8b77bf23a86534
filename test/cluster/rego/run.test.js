import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished } from "vitest";
import { apiOf, configMapPath, eventually, namespacePath, unique } from "../../support/api.js";
import { configMap } from "../../support/cli.js";
import { crdOf } from "../../support/crds.js";
import { faults } from "../../support/fault-proxy.js";
import { isAlive } from "../../support/processes.js";
import { object, parseXml, test } from "../kuttl/support.js";
import { onBare, reached, rego, run } from "./support.js";

const patiently = "--check-timeout=10m";
const passing = rego("error { false }");
const waitsFor = (name, value) => rego(`error { not data.resources.configmaps["${name}"].data.a == "${value}" }`);
const isChecking = (started) => eventually(() => expect(started.output()).toMatch("running Rego check"));

async function serve(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

const statusOf = (url) => `http.send({"method": "GET", "url": "${url}"}).status_code`;

test("a check on objects is judged when they change, and at no other time", async ({ project }) => {
  const name = unique("rego");
  project.write({ t: [configMap(name), waitsFor(name, "2")] });
  const started = project.start(run("t", patiently, "--trace=rego"), onBare);
  const rounds = () =>
    started
      .output()
      .split("running Rego check")[1]
      ?.match(/query:1 +Enter/g).length;
  await eventually(() => expect(rounds()).toBe(1));
  await apiOf("bare").patch(configMapPath("default", name), { data: { a: "1" } });
  await eventually(() => expect(rounds()).toBeGreaterThan(1));
  await apiOf("bare").patch(configMapPath("default", name), { data: { a: "2" } });
  const { code, stdout } = await started.finished;
  expect(code).toBe(0);
  expect(stdout).toMatch(/^\d\d:\d\d:\d\d\.\d{4}\tRunning: t\n.*├─ Step 0: validating document "t"/);
  expect(stdout).toMatch(/└─ Pass with 5 steps OK\n$/);
});

test("a check on the network runs again until it passes, and never after", async ({ project }) => {
  let requests = 0;
  const url = await serve((request, response) => {
    if (++requests === 1) request.destroy();
    else response.writeHead(requests < 4 ? 503 : 200).end();
  });
  project.write({ t: [rego(`error { ${statusOf(url)} != 200 }`), passing] });
  expect(await project.run(run("t", patiently), onBare)).toMatchObject({ code: 0 });
  expect(requests).toBe(4);
});

test("documents run side by side, unless they share an object", async ({ project }) => {
  const seen = [];
  // `a` and `c` each pass only once the other has asked.
  const url = await serve((request, response) => {
    seen.push(request.url);
    response.writeHead(seen.includes("/a") && seen.includes("/c") ? 200 : 503).end();
  });
  const [shared, own] = [unique("rego"), unique("rego")];
  const asks = (name, path) => [configMap(name), rego(`error { ${statusOf(`${url}/${path}`)} != 200 }`)];
  project.write({ a: asks(shared, "a"), b: asks(shared, "b"), c: asks(own, "c") });
  const { code, stdout } = await project.run(run("a", "b", "c", "--parallel=3", patiently), onBare);
  expect(code).toBe(0);
  expect(seen.indexOf("/b")).toBeGreaterThan(seen.lastIndexOf("/a"));
  expect(stdout.match(/created ConfigMap/g)).toHaveLength(3);
  expect(stdout.match(/Running|Pass with/g)).toEqual(Array(3).fill(["Running", "Pass with"]).flat());
  expect(stdout).toMatch(/\n\na {4}PASSED\nb {4}PASSED\nc {4}PASSED\n$/);
});

test("TAP is one valid stream, and the reports agree with it", async ({ project }) => {
  project.write({ "a #1": rego('error = "100% # TODO\\nok 9"'), b: [rego('skip = "not here"'), reached] });
  const flags = ["--format=tap", "--report=xml", "--report-granularity=test", "--retries=1", "--param=token=hush-hush"];
  const { code, stdout, stderr } = await project.run(run("a #1", "b", "missing", ...flags), onBare);
  expect(code).toBe(1);
  const lines = stdout.trimEnd().split("\n");
  const points = lines.filter((line) => /^(not )?ok /.test(line));
  expect([lines[0], lines.at(-1)]).toEqual(["TAP version 13", `1..${points.length}`]);
  expect(lines.slice(1, -1).filter((line) => !/^(ok |not ok |#| {2})/.test(line))).toEqual([]);
  expect(points.map((line) => Number(/\d+/.exec(line)))).toEqual(points.map((_, i) => i + 1));
  expect(points.filter((line) => /^not|#/.test(line)).map((line) => line.replace(/\d+ - /, ""))).toEqual([
    'ok validating document "a \\#1"',
    "not ok running Rego check lines 1-1 # TODO to be retried",
    'ok validating document "a \\#1"',
    "not ok running Rego check lines 1-1",
    "ok running Rego check lines 1-1 # skip not here",
    'not ok validating document "missing"',
  ]);
  expect(stdout).toContain('message: "raised predicate \\"error\\": 100% # TODO\\nok 9"');
  expect(stderr).toMatch(/rerun: seatrial run 'a #1' .*--param 'token=\*\*\*'/);
  expect(parseXml(project.read("kuttl-report.xml"))).toMatchObject({ tests: "3", failures: "2" });
});

test("--preserve keeps objects for `get`; --dry-run writes nothing; what was only patched stays", async ({
  project,
}) => {
  const api = apiOf("bare");
  const namespace = await api.namespace(configMap("old", { a: "1" }));
  const inside = (name) => configMap(name, { b: "2" }, { namespace });
  const names = async () => (await api.get(configMapPath(namespace))).items.map(({ metadata }) => metadata.name);
  project.write({ t: [inside("old"), inside("new")] });
  expect(await project.run(run("t", "--dry-run"), onBare)).toMatchObject({ code: 0 });
  expect((await api.get(configMapPath(namespace, "old"))).data).toEqual({ a: "1" });
  expect(await project.run(run("t"), onBare)).toMatchObject({ code: 0 });
  expect(await names()).toEqual(["old"]);
  const { stdout } = await project.run(run("t", "--preserve"), onBare);
  expect(await names()).toEqual(["new", "old"]);
  const [, id] = /run ID is (\S+)/.exec(stdout);
  const [objects, tests] = await Promise.all(["objects", "tests"].map((what) => project.run(["get", what], onBare)));
  expect(objects.stdout).toMatch(
    new RegExp(`^NAMESPACE +NAME +RUN ID +AGE\n[^]*${namespace} +configmap/new +${id} +\\d+s\n`),
  );
  expect(tests.stdout).toMatch(new RegExp(`^${id} +1 +\\d+s$`, "m"));
});

test("a user who may not list every namespace can check those that a rule names", async ({ project, proxyTo }) => {
  await proxyTo("bare", [
    ({ path }) => ["/api/v1/configmaps", "/api/v1/namespaces"].includes(path) && faults.refuse(403),
  ]);
  const name = unique("rego");
  project.write({
    own: [configMap(name, { a: "1" }), waitsFor(name, "1")],
    other: rego('error = "seen" { data.resources["kube-system"].configmaps[_] }'),
    all: rego("error { data.resources[_].configmaps.none }"),
  });
  const { stdout } = await project.run(run("own", "other", "all", "--kubeconfig=proxied", "--check-timeout=0"));
  expect(stdout).toMatch(/other:1: raised predicate "error": seen.*all:1: cannot read ConfigMap/s);
  expect(stdout).toMatch(/own +PASSED\nother +FAILED\nall +FAILED/);
});

test("a patch changes only what it says, also of an object that appears after the look", async ({
  project,
  proxyTo,
}) => {
  const api = apiOf("bare");
  const labels = { "app.kubernetes.io/managed-by": "Helm" };
  const names = ["plain", "checked", "unseen"];
  const namespace = await api.namespace(...names.map((name) => configMap(name, {}, { labels })));
  await proxyTo("bare", [({ method, path }) => method === "GET" && path.endsWith("/unseen") && faults.refuse(403)]);
  const [plain, checked, unseen] = names.map((name) => configMap(name, { b: "2" }, { namespace }));
  project.write({ t: [plain, { ...checked, $check: "error { input.error != null }" }, unseen] });
  expect(await project.run(run("t", "--kubeconfig=proxied"))).toMatchObject({ code: 0 });
  const { items } = await api.get(configMapPath(namespace));
  const found = items.map(({ data, metadata }) => [data, metadata.labels, metadata.annotations]);
  expect(found).toEqual(names.map(() => [{ b: "2" }, labels, undefined]));
});

test("a check waits for a resource that somebody else installs", async ({ project }) => {
  const group = `${unique("rego")}.example.com`;
  const crd = crdOf(group, "Latecomer");
  project.write({
    t: rego("error { not data.resources.latecomers.a }"),
    install: [crd, object(`${group}/v1`, "Latecomer", "a")],
  });
  const started = project.start(run("t", patiently), onBare);
  await isChecking(started);
  expect(await project.run(run("install", "--preserve"), onBare)).toMatchObject({ code: 0 });
  expect(await started.finished).toMatchObject({ code: 0 });
  project.write({ remove: { ...crd, $apply: "delete" } });
  await project.run(run("remove"), onBare);
});

test("a watched kind that cannot be read is a failure, not an absence", async ({ project, proxyTo }) => {
  await proxyTo("bare", [({ path }) => path.endsWith("/pods") && faults.refuse(403)]);
  project.write({ t: rego("error { data.resources.pods[_].spec }") });
  const { code, stdout } = await project.run(run("t", "--kubeconfig=proxied", "--watch=pods", "--check-timeout=0"));
  expect(stdout).toMatch("ERROR: t:1: cannot read Pod");
  expect(code).toBe(1);
});

test.for(["SIGINT", "SIGKILL"])("opa does not outlive %s", async (signal, { project }) => {
  const namespace = await apiOf("bare").namespace();
  project.write({ t: [configMap("a", {}, { namespace }), waitsFor("never", "1")] });
  const started = project.start(run("t", patiently, "--format=tree"), onBare);
  await isChecking(started);
  const pid = Number(execFileSync("pgrep", ["-x", "-P", String(started.child.pid), "opa"]));
  expect(isAlive(pid)).toBe(true);
  started.child.kill(signal);
  const { code } = await started.finished;
  await eventually(() => expect(isAlive(pid)).toBe(false));
  if (signal === "SIGKILL") return;
  expect(code).toBe(130);
  expect(await apiOf("bare").get(configMapPath(namespace, "a"))).toBeUndefined();
});

test("exit codes are integration-tester's", async ({ project }) => {
  project.write({ t: passing, "bad.rego": rego("package p", "f(x) = g(x)") });
  const results = await Promise.all(
    [[], ["t", "--format=json"], ["t", "--policies=bad.rego"], ["t", "--fixtures=none"], ["t", "--no-local"]].map(
      (args) => project.run(run(...args)),
    ),
  );
  expect(results.map(({ code }) => code)).toEqual([65, 65, 1, 1, 1]);
  expect(results[2].stderr).toMatch("bad.rego:2: the Rego does not compile");
});

test("lint finds every fragment's mistake without a cluster", async ({ project }) => {
  const stub = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\n$apply: fixture\n";
  project.write({ bad: [stub, rego("error { nope(1) }")], odd: rego("eror { true }"), f: object("v1", "Pod", "a") });
  const [bad, odd] = await Promise.all([project.run("lint bad"), project.run("lint odd --fixtures f")]);
  expect(bad.stdout).toMatch(/bad:1: there is no fixture Pod a.*\n.*bad:6: .*undefined function nope/);
  expect(odd.stdout).toMatch('error: odd:1: the rule "eror" is never run');
  expect([bad.code, odd.code]).toEqual([1, 1]);
});

test("with controllers: the example, a Pod deleted by its labels, and a failure explained", async ({ project }) => {
  const example = (name) => fileURLToPath(new URL(`../../../examples/rego/${name}`, import.meta.url));
  const [name, stuck] = [unique("rego"), unique("rego")];
  const web = (as) => ({ ...object("apps/v1", "Deployment", "web"), $apply: { fixture: { as } } });
  const template = {
    metadata: { labels: { app: stuck } },
    spec: { nodeSelector: { no: "such" }, containers: [{ name: "a", image: "a" }] },
  };
  project.write({
    restart: [
      web(name),
      { apiVersion: "v1", kind: "Pod", metadata: { labels: { app: name } }, $apply: "delete" },
      rego(
        "gone := data.resources.applied.last.metadata.name",
        `pods := {n | data.resources.pods[n].metadata.labels.app == "${name}"}`,
        "error { pods[gone] }",
        "error { count(pods) != 1 }",
      ),
    ],
    stuck: [
      object("apps/v1", "Deployment", stuck, { spec: { selector: { matchLabels: { app: stuck } }, template } }),
      rego(
        `p := [p | p := data.resources.pods[_]; p.metadata.labels.app == "${stuck}"; p.status.conditions]`,
        "error { count(p) == 0 }",
      ),
      rego(`error = "${stuck} is not ready"`),
    ],
  });
  const flags = ["--fixtures", example("fixtures"), "--policies", example("policies"), "--watch=pods", "--parallel=3"];
  const args = ["run", example("scale.yaml"), "restart", "stuck", ...flags, "--check-timeout=90s"];
  const { stdout, stderr } = await project.run(args, { cluster: "local" });
  expect(stdout).toMatch(/scale.yaml +PASSED\nrestart +PASSED\nstuck +FAILED\n$/);
  expect(stderr).toMatch(/cause: Pod rego-.*(Unschedulable|didn't match)/);
  expect(await apiOf("local").get(namespacePath("rego-example"))).toBeUndefined();
});
