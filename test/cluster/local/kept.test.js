import { existsSync, readdirSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { findKeptCluster } from "../../../src/local/kept.ts";
import { test } from "../../support/cli.js";
import { isAlive, processesWith } from "../../support/processes.js";
import { eventually, Space } from "./support.js";

test("a cluster is started once, kept, found, replaced when broken, and removed", async ({ project }) => {
  const env = { XDG_STATE_HOME: project.path("state") };
  const cluster = (words) => project.run(`cluster ${words}`, { env });
  const status = async () => JSON.parse((await cluster("status --json")).stdout);
  vi.stubEnv("XDG_STATE_HOME", env.XDG_STATE_HOME);
  onTestFinished(() => vi.unstubAllEnvs());
  const kubeconfig = project.path("state/seatrial/clusters/default/kubeconfig");
  const started = () => processesWith("XDG_STATE_HOME", env.XDG_STATE_HOME);
  try {
    expect(await cluster("status")).toMatchObject({ code: 1, stdout: "The cluster default is down\n" });
    const both = await Promise.all([cluster("up --nodes 1"), cluster("up --nodes 1")]);
    expect(both).toMatchObject(
      Array(2).fill({ code: 0, stdout: `${kubeconfig}\n`, stderr: expect.stringContaining("no container runs") }),
    );
    // etcd, three programs of Kubernetes, the garbage collector and its reaper, the controllers and the simulator.
    await eventually(() => expect(started()).toHaveLength(8));
    expect([kubeconfig, dirname(kubeconfig)].map((path) => statSync(path).mode & 0o777)).toEqual([0o600, 0o700]);

    const space = await new Space(kubeconfig).open();
    await space.pod("p", { logs: "hello" });
    await space.untilReady("p");
    expect(await space.logs("p")).toBe("hello\n");
    await space.delete("Namespace", space.namespace);
    await space.untilGone("Namespace", space.namespace).finally(space.close);

    const first = await status();
    expect(first).toMatchObject({ state: "up", nodes: [{ name: "simulated-1", ready: true }] });
    const found = await findKeptCluster();
    await found.stop();
    expect(found).toMatchObject({ kubeconfig, simulated: true });
    expect(await findKeptCluster("other")).toBeUndefined();
    expect(await findKeptCluster(undefined, { kubernetesVersion: "1.2" })).toBeUndefined();
    expect(await cluster("up --nodes 2")).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining("1 node, not 2"),
    });
    expect((await cluster("up --service-cidr 10.96.0.0/16")).stderr).toContain("229.96.0.0/16, not 10.96.0.0/16");
    expect((await cluster("status")).code).toBe(0);

    process.kill(first.programs.find(({ name }) => name === "simulator").pid, "SIGKILL");
    await eventually(async () => expect(await findKeptCluster()).toBeUndefined());
    expect(await cluster("status")).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("unhealthy: simulator has ended"),
    });

    // The replacement is interrupted, which spares this test a second start.
    const again = project.start("cluster up", { env });
    await eventually(() => expect(first.programs.filter(({ pid }) => isAlive(pid))).toEqual([]));
    await eventually(() => expect(started().map(({ name }) => name)).toContain("kube-apiserver"));
    again.child.kill("SIGINT");
    expect(await again.finished).toMatchObject({ code: 130, stdout: "", stderr: expect.stringContaining("Replacing") });
    await eventually(() => expect(started()).toEqual([]));
    expect(existsSync(kubeconfig)).toBe(false);
  } finally {
    expect((await cluster("down")).code).toBe(0);
  }
  expect(readdirSync(dirname(kubeconfig))).toEqual([]);
});

test.for([
  ["up --nodes 101", "1 to 100 nodes, not 101"],
  ["up --service-cidr 10.96.0.0", "a range of IPv4 addresses"],
  ["up --name ../x", "cannot name a cluster"],
  ["up --kubernetes-version latest", "is not a Kubernetes version"],
  ["up --kubernetes-version 1.2 --offline", /Kubernetes 1\.2\b/],
])("cluster %s is refused", async ([words, message], { project }) => {
  const result = await project.run(`cluster ${words}`, { env: { XDG_STATE_HOME: project.path("state") } });
  expect(result).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
});
