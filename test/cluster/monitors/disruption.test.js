import { once } from "node:events";
import { createServer } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { loadAccess } from "../../../src/kube/connection/kubeconfig.ts";
import { answer, faults, startFaultProxy, when } from "../../support/fault-proxy.js";
import { eventually, messagesOf, test } from "./support.js";
import { startTcpProxy } from "./tcp-proxy.js";

const onNew = "the API server stays up on new connections";
const onReused = "the API server stays up on reused connections";
const quickly = { sampleInterval: "100ms" };
const untilFinding = (lab, text) => lab.untilInterval({ lane: "findings", message: expect.stringContaining(text) });

async function behindProxy(lab, onTestFinished) {
  const access = loadAccess({ kubeconfig: lab.kubeconfig });
  const proxy = await startTcpProxy(access.cluster.server);
  onTestFinished(proxy.close);
  return { proxy, access: { ...access, server: proxy.url, cluster: { ...access.cluster, server: proxy.url } } };
}

test.concurrent("a listener that refuses new connections is down on those alone", async ({ lab, onTestFinished }) => {
  const { proxy, access } = await behindProxy(lab, onTestFinished);
  await lab.start(["api-disruption"], { ...quickly, thresholds: { disruption: "12s" } }, access);
  await eventually(() => expect(proxy.accepted()).toBeGreaterThan(6));
  proxy.refuse();
  await untilFinding(lab, "on new connections");
  proxy.restore();
  await lab.untilInterval({ lane: "disruption", subject: "kube-api-new-connections" });
  const results = await lab.finish();
  expect([results[onNew].status, results[onReused].status]).toEqual(["failed", "passed"]);
});

test.concurrent("an outage fails both, and what went unseen meanwhile is not called healthy", async ({
  lab,
  onTestFinished,
}) => {
  const { proxy, access } = await behindProxy(lab, onTestFinished);
  await lab.start(["api-disruption", "restarts"], quickly, access);
  proxy.refuse();
  proxy.cut();
  await untilFinding(lab, "on reused connections for at least");
  await sleep(2000);
  proxy.restore();
  await lab.untilInterval({ lane: "gaps", reason: "NotObserved" });
  expect(await lab.finish()).toMatchObject({
    [onNew]: { status: "failed" },
    [onReused]: { status: "failed" },
    "no container runs out of memory": { status: "skipped", reason: expect.stringMatching(/^no Pod was observed for/) },
  });
});

async function site(onTestFinished) {
  const state = { status: 200, body: "ok", requests: 0, sockets: new Set() };
  const server = createServer(({ socket }, response) => {
    state.requests++;
    state.sockets.add(socket);
    response.writeHead(state.status).end(state.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const untilAsked = (more = 4) => {
    const wanted = state.requests + more;
    return eventually(() => expect(state.requests).toBeGreaterThan(wanted));
  };
  return { state, untilAsked, url: `http://user:hush-hush@127.0.0.1:${server.address().port}/` };
}

test.concurrent.for([
  [{ status: 503 }, "100ms", "failed"],
  [{ body: "sign in" }, "100ms", "failed"],
  [{ status: 503 }, "1m", "passed"],
  [{ status: 302 }, "100ms", "passed"],
])(
  "a URL that gives %j for a while, on a budget of %s, is %s",
  async ([fault, budget, status], { lab, onTestFinished }) => {
    const { state, untilAsked, url } = await site(onTestFinished);
    await lab.start(["endpoint-disruption"], { ...quickly, endpoints: [{ name: "web", url, contains: "ok", budget }] });
    await untilAsked();
    Object.assign(state, fault);
    await untilAsked(8);
    Object.assign(state, { status: 200, body: "ok" });
    await untilAsked();
    expect(Object.values(await lab.finish()).map((result) => result.status)).toEqual([status, status]);
    expect(lab.intervals("disruption")).toHaveLength(fault.status === 302 ? 0 : 2);
    expect(state.sockets.size, "one sampler keeps its connection").toBeLessThan(state.requests * 0.8);
    expect(JSON.stringify(lab.events)).not.toContain("hush");
  },
);

test.concurrent.for([
  [true, "passed"],
  [false, "failed"],
])("an endpoint that starts down, and comes up (%s), is %s", async ([comesUp, status], { lab, onTestFinished }) => {
  const { state, untilAsked, url } = await site(onTestFinished);
  state.status = 503;
  await lab.start(["endpoint-disruption"], {
    ...quickly,
    endpoints: [{ name: "web", url, startsDown: true, budget: 0 }],
  });
  await untilAsked();
  if (comesUp) state.status = 200;
  await untilAsked();
  expect((await lab.finish())["web stays up on new connections"].status).toBe(status);
});

test.concurrent.for([
  [false, []],
  [true, [expect.stringContaining("/web has no ready address")]],
])("a Service that loses its last ready address (%s)", async ([loses, expected], { bare }) => {
  const path = (name) => bare.path("endpointslices", name, "/apis/discovery.k8s.io/v1");
  const endpoints = (ready) => [{ addresses: ["10.0.0.1"], conditions: { ready } }];
  const labels = { "kubernetes.io/service-name": "web" };
  for (const name of ["a", "b"]) {
    await bare.create(path(), { metadata: { name, labels }, addressType: "IPv4", endpoints: endpoints(true) });
  }
  await bare.start(["endpoint-disruption"], {
    endpoints: [{ name: "web", service: `${bare.namespace}/web`, budget: "50ms" }],
  });
  for (const name of loses ? ["a", "b"] : ["a"]) await bare.patch(path(name), { endpoints: endpoints(false) });
  await (loses ? untilFinding(bare, "web") : sleep(200));
  const result = (await bare.finish())["web keeps a ready address"];
  expect([result.status, messagesOf(result)]).toEqual([loses ? "failed" : "passed", expected]);
});

test.concurrent("on a large cluster only the named namespaces are listed and watched", async ({
  bare,
  onTestFinished,
}) => {
  const crowd = { metadata: { resourceVersion: "1", remainingItemCount: 50_000 }, items: [{}] };
  const proxy = await startFaultProxy("bare", [when(({ path }) => path === "/api/v1/pods", answer(200, crowd))]);
  onTestFinished(proxy.close);
  const { cluster } = proxy.kubeconfig.clusters[0];
  await bare.start(["object-changes", "restarts", "hot-loops"], {}, { context: "p", server: "p", cluster, user: {} });
  await bare.create(bare.path("configmaps"), { metadata: { name: "c" } });
  await bare.untilInterval({ subject: `ConfigMap ${bare.namespace}/c` });
  const ofPods = proxy.requests.filter(({ path, query }) => path.endsWith("/pods") && query.get("limit") !== "1");
  await bare.finish();
  expect(
    ofPods.map(({ path, isWatch }) => [path, isWatch]),
    "one watch serves three monitors",
  ).toEqual([
    [`/api/v1/namespaces/${bare.namespace}/pods`, false],
    [`/api/v1/namespaces/${bare.namespace}/pods`, true],
  ]);
});

test.concurrent.for([
  ["is made up for by a last list", undefined, { status: "failed" }],
  ["is no pass if that list fails", faults.refuse(503), { status: "skipped" }],
])("a watch that is behind at the end %s", async ([, fault, result], { bare, onTestFinished }) => {
  const isOfEvents = ({ path }) => path.endsWith("/events");
  const proxy = await startFaultProxy("bare", [when((one) => isOfEvents(one) && one.isWatch, faults.stallWatch)]);
  onTestFinished(proxy.close);
  const { cluster } = proxy.kubeconfig.clusters[0];
  await bare.start(["repeated-events"], {}, { context: "p", server: "p", cluster, user: {} });
  const involvedObject = { kind: "Pod", name: "p", namespace: bare.namespace };
  await bare.create(bare.path("events"), { metadata: { name: "e" }, involvedObject, reason: "Nagging", count: 21 });
  proxy.rules.push(when(isOfEvents, fault));
  expect((await bare.finish())["no Event repeats pathologically"]).toMatchObject(result);
});

test.concurrent("a list that keeps failing is reported once, and repeated after a pause", async ({
  bare,
  onTestFinished,
}) => {
  const isOfPods = ({ path }) => path === `/api/v1/namespaces/${bare.namespace}/pods`;
  const crowd = { metadata: { resourceVersion: "1", remainingItemCount: 50_000 }, items: [{}] };
  const proxy = await startFaultProxy("bare", [
    when(({ path }) => path === "/api/v1/pods", answer(200, crowd)),
    when(isOfPods, faults.refuse(504), 3),
  ]);
  onTestFinished(proxy.close);
  const { cluster } = proxy.kubeconfig.clusters[0];
  await bare.start(["restarts"], {}, { context: "p", server: "p", cluster, user: {} });
  await bare.untilInterval({ lane: "gaps", reason: "NotObserved" });
  const warnings = bare.events.filter(({ type }) => type === "warning").map(({ message }) => message);
  expect(warnings).toEqual(["the monitors cannot list Pod: injected 504"]);
  const [first, second] = proxy.requests.filter(isOfPods);
  expect(second.at - first.at).toBeGreaterThan(790);
});
