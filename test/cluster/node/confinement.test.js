// The most privileged pod that Kubernetes allows gets nothing of the host.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { dirname, join } from "node:path";
import { expect, inject } from "vitest";
import { giveToOrdinaryUser } from "../../support/ordinary-user.js";
import { privilegedPod, test } from "./support.js";

test.concurrent("a privileged pod reaches neither the user's files nor the host's loopback", async ({ space }) => {
  const { home } = inject("ordinaryUser");
  const secret = join(home, `${space.namespace}.txt`);
  writeFileSync(secret, "private");
  giveToOrdinaryUser(secret);
  const server = createServer((socket) => socket.end("host")).listen(0, "127.0.0.1");
  await once(server.unref(), "listening");
  await space.start(privilegedPod("root"));
  const sh = async (script) => (await space.exec("root", script)).output;

  expect(await sh("cat /host/etc/os-release")).toContain("seatrial");
  for (const root of ["/host", "/proc/1/root", "/proc/1/cwd", "/host/.host", "/host/../.."])
    expect(await sh(`cat ${root}${secret}`)).toContain("No such file");
  // The cluster's folder, which holds its authority's key, is the parent of the node's root.
  expect(await sh("find /host/ -xdev -name ca.key; echo searched")).toBe("searched\n");
  expect(await sh("cat /proc/*/environ | tr '\\0' '\\n'")).not.toContain(home);
  expect(await sh("ps")).toMatch(/kubelet/);
  expect(await sh("ps")).not.toMatch(/kube-apiserver|etcd/);
  // These are the user's own files, or the host's.
  for (const file of ["/host/opt/node/bin/ptp", "/host/usr/bin/new", "/proc/sys/kernel/printk_delay"])
    expect(await sh(`true >> ${file}`)).toMatch(/Permission denied|Read-only/);

  expect((await space.exec("root", `nc -w 2 127.0.0.1 ${server.address().port} < /dev/null`)).code).toBe(1);
  expect((await space.exec("root", "nc -w 20 127.0.0.1 10250 < /dev/null")).code).toBe(0);
  server.close();
});

test.concurrent("the host has one more port, on its loopback, and its cgroups hold the same processes", async ({
  space,
}) => {
  const { programs } = JSON.parse(readFileSync(join(dirname(space.kubeconfig), "cluster.json"), "utf8"));
  await space.start(privilegedPod("root"));
  const ownCgroups = readFileSync("/proc/self/cgroup", "utf8");
  expect((await space.exec("root", "cat /proc/self/cgroup")).output).toBe(ownCgroups);

  const pids = new RegExp(`pid=(${programs.map(({ pid }) => pid).join("|")}),`);
  const listening = execFileSync("ss", ["-Hltunp"], { encoding: "utf8" })
    .split("\n")
    .filter((line) => pids.test(line));
  const { host } = new URL(/server: (\S+)/.exec(readFileSync(space.kubeconfig, "utf8"))[1]);
  expect(listening.map((line) => line.split(/\s+/)[4])).toEqual([host]);
  expect(host).toMatch(/^127\.0\.0\.1:/);
});

test.concurrent("the kubelet lets in the API server, and nobody without its certificate", async ({ space }) => {
  const { status } = await space.client.send("GET", "/api/v1/nodes/local-node");
  expect(await space.client.send("GET", "/api/v1/nodes/local-node/proxy/configz")).toMatchObject({
    kubeletconfig: { authentication: { anonymous: { enabled: false } }, authorization: { mode: "Webhook" } },
  });
  await space.start(privilegedPod("root"));
  const listening = (await space.exec("root", "netstat -ltn")).output;
  expect(listening).toContain(`:${status.daemonEndpoints.kubeletEndpoint.Port}`);
  expect(listening).not.toContain(":10255");
});
