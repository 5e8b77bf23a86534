// What a cluster enforces with cgroups and a network plugin must hold here too, or a test would pass falsely.
import { expect } from "vitest";
import { eventually } from "../local/support.js";
import { fetching, pod, service, shell, test, webPod } from "./support.js";

/** Holds that many MiB. */
const holding = (size, seconds = 1000) => `dd if=/dev/zero bs=${size}M count=1 | sleep ${seconds}`;
const limited = (memory) => ({ resources: { limits: { memory } } });
const ended = (terminated) => ({ state: { terminated } });
const once = { restartPolicy: "Never" };

test.concurrent("a container over its memory limit is OOM-killed, and one under it is not", async ({ space }) => {
  await space.create("Pod", pod("over", shell(holding(100), limited("32Mi")), once));
  await space.create("Pod", pod("together", shell(`${holding(24)} & ${holding(24)}; wait`, limited("32Mi")), once));
  await space.create("Pod", pod("whole", shell(holding(100)), { ...once, ...limited("32Mi") }));
  await space.create("Pod", pod("under", shell(holding(20, 5), limited("32Mi")), once));
  // Each subshell shares the 12 MiB of its parent.
  const forks = "x=$(head -c 12000000 /dev/zero | tr '\\0' x); for i in 1 2 3 4 5 6 7 8; do (sleep 3; :) & done; wait";
  await space.create("Pod", pod("forks", shell(forks, limited("64Mi")), once));
  for (const name of ["over", "together", "whole"])
    await space.untilContainer(name, ended({ reason: "OOMKilled", exitCode: 137 }));
  await space.untilEvent("over", { reason: "OOMKilling", message: expect.stringContaining("limit of 32Mi") });
  for (const name of ["under", "forks"]) await space.untilContainer(name, ended({ reason: "Completed" }));
});

test.concurrent("a pod that fills a volume past its size limit is evicted", async ({ space }) => {
  const filling = shell("head -c 3000000 /dev/zero > /data/file; sleep 1000", {
    volumeMounts: [{ name: "data", mountPath: "/data" }],
  });
  await space.create("Pod", pod("filler", filling, { volumes: [{ name: "data", emptyDir: { sizeLimit: "1Mi" } }] }));
  await space.until("Pod", "filler", { status: { reason: "Evicted" } });
});

const policy = (space, name, spec) =>
  space.client.create(
    { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", namespace: space.namespace },
    { apiVersion: "networking.k8s.io/v1", kind: "NetworkPolicy", metadata: { name }, spec },
  );
const app = (name) => ({ matchLabels: { app: name } });

test.concurrent("a NetworkPolicy holds from a pod's first moment, and lets the kubelet's probes in", async ({
  space,
}) => {
  const from = [{ podSelector: { matchExpressions: [{ key: "app", operator: "NotIn", values: ["stranger"] }] } }];
  await policy(space, "in", { podSelector: app("web"), ingress: [{ from, ports: [{ port: "http" }] }] });
  await policy(space, "out", { podSelector: app("jailed"), policyTypes: ["Egress"] });
  await space.create("Service", service("web"));
  const { status } = await space.start(webPod("web"));
  for (const name of ["friend", "stranger", "jailed"])
    await space.create("Pod", pod(name, shell(`${fetching(status.podIP)} | grep web`), once));
  await space.untilContainer("friend", ended({ exitCode: 0 }));
  for (const name of ["stranger", "jailed"]) await space.untilContainer(name, ended({ exitCode: 1 }));

  await space.start(pod("late", shell("sleep 1000")));
  const reaches = (expected) =>
    eventually(async () => expect((await space.exec("late", fetching("web"))).code).toBe(expected));
  await reaches(0);
  await space.patch("Pod", "late", { metadata: { labels: { app: "stranger" } } });
  await reaches(1);
});
