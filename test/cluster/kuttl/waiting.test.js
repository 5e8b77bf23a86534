// The waiter, with the test playing the operator and a proxy spoiling the way to the server.
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { apiOf, configMapPath, eventually } from "../../support/api.js";
import { briefly, partOf } from "../../support/cases.js";
import { configMap, testAssert, testStep } from "../../support/cli.js";
import { answer, faults, when } from "../../support/fault-proxy.js";
import { anyConfigMap, keep, test } from "./support.js";

const api = () => apiOf("bare");
const off = (name) => configMap(name, { state: "off" });
const on = (name) => configMap(name, { state: "on" });
const turn = (namespace, name, state) => api().patch(configMapPath(namespace, name), { data: { state } });
const nameIn = ({ path, query }) => /configmaps\/(.+)/.exec(path)?.[1] ?? query.get("fieldSelector")?.split("=")[1];
const about = (name) => (request) => nameIn(request) === name;
const watchOf = (name) => (request) => request.isWatch && nameIn(request) === name;
const getOf = (name) => (request) => request.method === "GET" && request.path.endsWith(`/configmaps/${name}`);
const seen = (proxy, matches, times = 1) =>
  eventually(() => expect(proxy.requests.filter(matches).length).toBeGreaterThanOrEqual(times));
// Without monitors, each request that the proxy sees is the waiter's.
const start = (project, namespace) =>
  project.start(`test t --kubeconfig proxied ${keep} --parallel 20 -n ${namespace}`);
const verdicts = (stdout, names) => Object.fromEntries(names.map((name) => [name, partOf(stdout, name).verdict]));
const all = (names, verdict) => Object.fromEntries(names.map((name) => [name, verdict]));

describe.concurrent("waiting", () => {
  test("a wait wakes on its watch, and does not poll", async ({ project, proxyTo }) => {
    const namespace = await api().namespace(off("a"), off("gone"));
    const proxy = await proxyTo("bare");
    project.write({
      "t/changes/0-assert.yaml": on("a"),
      "t/appears/0-assert.yaml": on("new"),
      "t/goes/0-errors.yaml": configMap("gone"),
      "t/labelled/0-assert.yaml": anyConfigMap({ app: "web" }),
      // Its wait is the time in which the others must keep quiet.
      "t/clock/0-assert.yaml": [briefly({ timeout: 2 }), on("never")],
    });
    const run = start(project, namespace);
    await eventually(() => expect(run.output()).toContain("FAIL  clock"));
    for (const name of ["a", "new", "gone"]) await seen(proxy, watchOf(name));
    expect(run.output()).not.toContain("PASS");
    await turn(namespace, "a", "on");
    await api().create(configMapPath(namespace), configMap("new", { state: "on" }, { labels: { app: "web" } }));
    await api().delete(configMapPath(namespace, "gone"));
    expect((await run.finished).stdout).toContain("4 passed, 1 failed");
    // A read and a watch, and two more for each 10 s of silence on a slow machine.
    const requests = proxy.requests.filter(about("a"));
    expect(requests.length).toBeLessThanOrEqual(2 + 2 * Math.floor((performance.now() - requests[0].at) / 10_000));
  });

  test("checks that hold only at different times never pass", async ({ project, proxyTo }) => {
    const namespace = await api().namespace(on("a"), off("b"));
    // The watch of `a` stalls, so the harness still takes it for on when `b` comes on.
    const proxy = await proxyTo("bare", [when(watchOf("a"), faults.stallWatch)]);
    const wait = briefly({ timeout: 4 });
    // The round that first sees the flag may have read `a` before it changed.
    const roundAfterFlag = "test -f seen || { test -f ../../flag && touch seen; false; }";
    const resourceRefs = ["a", "b"].map((name) => ({ apiVersion: "v1", kind: "ConfigMap", name, ref: name }));
    project.write({
      "t/asserts/0-assert.yaml": [wait, on("a"), on("b")],
      "t/errors/0-assert.yaml": [wait, on("a")],
      "t/errors/0-errors.yaml": off("b"),
      "t/cel/0-assert.yaml": {
        ...wait,
        resourceRefs,
        assertAll: [{ celExpr: "a.data.state == 'on' && a.data == b.data" }],
      },
      "t/command/0-assert.yaml": [{ ...wait, commands: [{ script: roundAfterFlag }] }, on("a")],
    });
    const run = start(project, namespace);
    await seen(proxy, watchOf("a"), 4);
    await turn(namespace, "a", "off");
    await turn(namespace, "b", "on");
    project.write({ flag: "" });
    expect((await run.finished).stdout).toContain("0 passed, 4 failed");
  });

  test("first reads that were never true together do not pass", async ({ project, proxyTo }) => {
    const namespace = await api().namespace(on("a"), off("b"));
    const firstRead = new EventTarget();
    const swapped = once(firstRead, "done").then(async () => {
      await turn(namespace, "a", "off");
      await turn(namespace, "b", "on");
    });
    const tell = ({ forward }) => forward().then(() => firstRead.dispatchEvent(new Event("done")));
    await proxyTo("bare", [
      when(getOf("a"), tell, 1),
      when(
        getOf("b"),
        faults.holdUntil(() => swapped),
        1,
      ),
    ]);
    project.write({ "t/c/0-assert.yaml": [briefly(), on("a"), on("b")] });
    const { code, stdout } = await start(project, namespace).finished;
    expect(stdout).toContain("ConfigMap a does not match");
    expect(code).toBe(1);
  });

  test.for([0, 2000])(
    "an absence is checked again after the step's writes, even if its first answer took %i ms",
    async (delayMs, { project, proxyTo }) => {
      const namespace = await api().namespace();
      const createBehindIt = async (exchange) => {
        const reply = await exchange.send();
        const body = await text(reply);
        await api().create(configMapPath(namespace), configMap("forbidden"));
        await sleep(delayMs);
        answer(reply.statusCode, body)(exchange);
      };
      const hasWritten = () => proxy.requests.some(({ body }) => body.includes('"request"'));
      const proxy = await proxyTo("bare", [when((one) => getOf("forbidden")(one) && hasWritten(), createBehindIt, 1)]);
      project.write({ "t/c/0-a.yaml": configMap("request"), "t/c/0-errors.yaml": [briefly(), configMap("forbidden")] });
      expect((await start(project, namespace).finished).stdout).toContain("forbidden matches what must not exist");
    },
  );

  test("a broken watch is replaced, and gives no verdict", async ({ project, proxyTo }) => {
    const spoilt = {
      dropped: [faults.dropWatch, 1],
      reset: [faults.reset, 3],
      expired: [faults.expireWatch, 3],
      gone: [faults.refuse(410), 3],
      stalled: [faults.stallWatch, 1],
      ended: [faults.endWatch, Infinity],
      garbled: [answer(200, "<html>\n"), Infinity],
      forbidden: [faults.refuse(403), Infinity],
    };
    const names = Object.keys(spoilt);
    const namespace = await api().namespace(...names.flatMap((name) => [off(name), off(`${name}-stays`)]));
    const rules = names.flatMap((name) => [name, `${name}-stays`].map((one) => when(watchOf(one), ...spoilt[name])));
    const proxy = await proxyTo("bare", rules);
    for (const name of names) {
      project.write({
        [`t/${name}/0-assert.yaml`]: on(name),
        [`t/${name}-stays/0-assert.yaml`]: briefly({ timeout: 3 }),
        [`t/${name}-stays/0-errors.yaml`]: configMap(`${name}-stays`),
      });
    }
    const run = start(project, namespace);
    for (const name of names) {
      await seen(proxy, watchOf(name));
      await turn(namespace, name, "on");
    }
    const { stdout } = await run.finished;
    expect(verdicts(stdout, names)).toEqual(all(names, "PASS"));
    for (const name of names) expect(partOf(stdout, `${name}-stays`).text).toContain("matches what must not exist");
  });

  test("a stalled watch cannot fail a step: the last look asks the server", async ({ project, proxyTo }) => {
    const namespace = await api().namespace(off("a"));
    const turnedOn = () => turn(namespace, "a", "on");
    let reads = 0;
    await proxyTo("bare", [
      when(watchOf("a"), faults.stallWatch),
      when((request) => getOf("a")(request) && reads++ > 0, faults.holdUntil(turnedOn)),
    ]);
    project.write({ "t/c/0-assert.yaml": [briefly({ timeout: 2 }), on("a")] });
    expect(await start(project, namespace).finished).toMatchObject({ code: 0 });
  });

  test("no failure to read satisfies an errors file", async ({ project, proxyTo }) => {
    const spoilt = {
      unauthorized: faults.refuse(401),
      forbidden: faults.refuse(403),
      broken: faults.refuse(500),
      unavailable: faults.refuse(503),
      reset: faults.reset,
      "login-page": answer(200, "<html>Sign in</html>", { "content-type": "text/html" }),
      "json-notice": answer(200, { message: "sign in" }),
      "empty-reply": answer(200, ""),
      "gateway-404": answer(404, "default backend - 404", { "content-type": "text/plain" }),
    };
    const names = Object.keys(spoilt);
    const namespace = await api().namespace(...names.map(off));
    await proxyTo(
      "bare",
      names.map((name) => when(about(name), spoilt[name])),
    );
    for (const name of names) {
      project.write({ [`t/${name}/0-assert.yaml`]: briefly(), [`t/${name}/0-errors.yaml`]: configMap(name) });
    }
    project.write({ "t/absent/0-errors.yaml": configMap("absent") });
    const { stdout } = await start(project, namespace).finished;
    expect(verdicts(stdout, [...names, "absent"])).toEqual({ ...all(names, "FAIL"), absent: "PASS" });
    expect(partOf(stdout, "forbidden").text).toContain(
      "0-errors.yaml:1: cannot read ConfigMap forbidden: injected 403",
    );
  });

  test("passing faults change no verdict, and what was created is still cleaned up", async ({ project, proxyTo }) => {
    const namespace = await api().namespace(off("theirs"), off("deleted"));
    const creates = (name) => (request) => request.method === "POST" && request.body.includes(`"${name}"`);
    const proxy = await proxyTo("bare", [
      when(creates("throttled"), faults.refuse(429, { "retry-after": "2" }), 1),
      when(creates("lost"), faults.loseReply, 1),
      when(creates("reset"), faults.reset, 2),
      when(creates("busy"), faults.refuse(503), 2),
      when(getOf("lost"), faults.refuse(500), 1),
      when(about("theirs"), faults.loseReply, 1),
      when(about("deleted"), faults.loseReply, 1),
    ]);
    const objects = ["throttled", "lost", "reset", "busy", "theirs"].map(on);
    project.write({
      "t/c/0-a.yaml": [testStep({ delete: [{ apiVersion: "v1", kind: "ConfigMap", name: "deleted" }] }), ...objects],
      "t/c/0-assert.yaml": [testAssert(), ...objects],
    });
    const { code, output } = await project.run(`test t --kubeconfig proxied --timeout 90 -n ${namespace}`);
    expect(code, output).toBe(0);
    expect(proxy.requests.filter(({ fault }) => fault)).toHaveLength(9);
    const [refused, repeated] = proxy.requests.filter(creates("throttled"));
    expect(repeated.at - refused.at).toBeGreaterThan(1900);
    expect((await api().get(configMapPath(namespace))).items.map(({ metadata }) => metadata.name)).toEqual(["theirs"]);
  });

  test("a write that never gets through fails at the timeout", async ({ project, proxyTo }) => {
    await proxyTo("bare", [when(about("a"), faults.refuse(503))]);
    project.write({ "t/c/0-a.yaml": on("a") });
    const { code, stdout } = await project.run("test t --kubeconfig proxied --skip-delete --timeout 4");
    expect(stdout).toContain("0-a.yaml:1: cannot apply ConfigMap a: injected 503 (tried for 4 s)");
    expect(code).toBe(1);
  });
});
