// What would disturb other tests, in a cluster of its own.
import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { Informer } from "../../../src/kube/informer.ts";
import { startLocalCluster } from "../../../src/local/local-cluster.ts";
import { startDaemon } from "../../../src/process/daemon.ts";
import { processesWith } from "../../support/processes.js";
import { eventually, Space } from "./support.js";

const mark = `outages-${process.pid}`;
const onDeath = vi.fn();
let cluster;
let space;

beforeAll(async () => {
  vi.stubEnv("STARTED_BY", mark);
  cluster = await startLocalCluster({ nodes: 2, onDeath });
  vi.unstubAllEnvs();
  space = await new Space(cluster.kubeconfig).open();
});

afterAll(async () => {
  space?.close();
  await cluster?.stop();
  expect(processesWith("STARTED_BY", mark).filter(({ name }) => name !== "sh")).toEqual([]);
});

test("the cluster says that it is simulated, and its nodes are ready and hold leases", async () => {
  expect(cluster).toMatchObject({
    simulated: true,
    description: expect.stringMatching(/2 simulated nodes: no container runs$/),
  });
  const nodes = await space.list("Node");
  expect(nodes.map(({ metadata, spec }) => [metadata.labels["seatrial/simulated"], spec.taints])).toEqual(
    Array(2).fill(["true", undefined]),
  );
  const lease = { ...space.query("Lease", "simulated-2"), namespace: "kube-node-lease" };
  await eventually(async () => expect((await space.client.get(lease)).spec.holderIdentity).toBe("simulated-2"));
});

test("a node goes down and comes back by its annotation", async () => {
  const nodeName = "simulated-1";
  const hasty = [
    { key: "node.kubernetes.io/unreachable", operator: "Exists", effect: "NoExecute", tolerationSeconds: 0 },
  ];
  await Promise.all([space.pod("patient", {}, { nodeName }), space.pod("hasty", {}, { nodeName, tolerations: hasty })]);
  await Promise.all([space.untilReady("patient"), space.untilReady("hasty")]);

  await space.annotate("Node", nodeName, { fault: "down" });
  await space.untilCondition("Node", nodeName, { type: "Ready", status: "Unknown" });
  await space.untilCondition("Pod", "patient", { type: "Ready", status: "False" });
  await space.until("Pod", "hasty", { metadata: { deletionTimestamp: expect.any(String) } });
  await space.pod("new");
  expect((await space.untilReady("new")).spec.nodeName).toBe("simulated-2");
  expect((await space.get("Pod", "hasty")).status.phase).toBe("Running");
  expect(await space.logs("patient")).toContain("the node simulated-1 is down");

  await space.annotate("Node", nodeName, { fault: null });
  await Promise.all([space.untilReady(nodeName, "Node"), space.untilReady("patient"), space.untilGone("Pod", "hasty")]);
  await eventually(async () => expect((await space.get("Node", nodeName)).spec.taints).toBeUndefined());
});

test("a Node that a test adds with the label is simulated too, and warned of a bad annotation", async () => {
  const metadata = {
    name: "extra",
    labels: { "seatrial/simulated": "true" },
    annotations: { "seatrial/fault": "dwon" },
  };
  await space.create("Node", {
    metadata,
    spec: { unschedulable: true },
    status: { capacity: { "example.com/gpu": "2" } },
  });
  expect((await space.untilReady("extra", "Node")).status.allocatable).toMatchObject({
    "example.com/gpu": "2",
    cpu: "64",
  });
  await eventually(async () => {
    const { objects } = await space.client.list({ ...space.query("Event"), namespace: "default" });
    expect(objects.find(({ reason }) => reason === "InvalidFault")?.message).toContain('did you mean "down"?');
  });
});

test("the simulator and an informer carry on after the API server restarts", async () => {
  const controller = new AbortController();
  onTestFinished(() => controller.abort());
  const seen = [];
  await space.create("Secret", { metadata: { name: "before" } });
  const onChange = ({ metadata }) => seen.push(metadata.name);
  await new Informer(space.client, space.query("Secret"), { onChange, signal: controller.signal }).synced;

  const { pid } = processesWith("STARTED_BY", mark).find(({ name }) => name === "kube-apiserver");
  const [program, ...args] = readFileSync(`/proc/${pid}/cmdline`, "utf8").split("\0").slice(0, -1);
  process.kill(pid, "SIGKILL");
  await eventually(() => expect(onDeath).toHaveBeenCalledWith(expect.stringContaining("kube-apiserver was killed")));
  const cwd = dirname(cluster.kubeconfig);
  const again = await startDaemon(program, args, { cwd, env: process.env, logFile: join(cwd, "again.log") });
  onTestFinished(() => again.kill());

  await eventually(() => space.pod("after", {}, { nodeName: "simulated-2" }));
  await space.create("Secret", { metadata: { name: "after" } });
  await space.untilReady("after");
  await eventually(() => expect(seen).toEqual(["before", "after"]));
});
