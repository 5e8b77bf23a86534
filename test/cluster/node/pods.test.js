// What suites expect of kind.
import { spawn } from "node:child_process";
import { join } from "node:path";
import { expect, inject } from "vitest";
import { eventually } from "../local/support.js";
import { fetching, pod, service, shell, test, webPod } from "./support.js";

test.concurrent("a Service is reached by name, and a name that nothing has is unknown", async ({ space }) => {
  await space.create("Service", service("web", { type: "LoadBalancer" }));
  await space.create("Service", { ...service("web", { clusterIP: "None" }), metadata: { name: "peers" } });
  await Promise.all([
    space.start(webPod("web", { hostname: "one", subdomain: "peers" })),
    space.start(webPod("client")),
  ]);
  const { status } = await space.until("Service", "web", { status: { loadBalancer: { ingress: [{}] } } });
  for (const host of ["web", `one.peers.${space.namespace}.svc.cluster.local`, status.loadBalancer.ingress[0].ip])
    await eventually(async () => expect((await space.exec("client", fetching(host))).output).toMatch(/^web$/m));
  // A pod also reaches itself through its Service.
  await eventually(async () => expect((await space.exec("web", fetching("web"))).output).toMatch(/^web$/m));
  expect((await space.exec("client", fetching("absent"))).output).toContain("bad address");
  expect((await space.exec("client", "nc -w 20 kubernetes.default 443 < /dev/null")).code).toBe(0);
});

test.concurrent("logs, exec, attach and port-forward reach the container", async ({ space }) => {
  const talker = shell("echo first; read line; echo got $line; sleep 1000", { stdin: true });
  await Promise.all([space.start(webPod("web")), space.start(pod("talker", talker))]);
  expect(await space.exec("talker", "echo out; exit 3")).toMatchObject({
    code: 3,
    output: expect.stringMatching(/^out/),
  });
  const kubectl = (...args) => {
    const all = ["--kubeconfig", space.kubeconfig, "--cache-dir=", "-n", space.namespace, ...args];
    const child = spawn(join(inject("binDirectory"), "kubectl"), all);
    children.push(child);
    child.stdout.on("data", (text) => (child.output = (child.output ?? "") + text));
    return child;
  };
  const children = [];
  try {
    const [attach, forward] = [kubectl("attach", "-i", "talker"), kubectl("port-forward", "web", ":80")];
    attach.stdin.write("typed\n");
    await eventually(async () => expect(await space.logs("talker")).toBe("first\ngot typed\n"));
    await eventually(() => expect(forward.output).toMatch(/127\.0\.0\.1:\d+/));
    const reply = await fetch(`http://${/127\.0\.0\.1:\d+/.exec(forward.output)}`);
    expect(await reply.text()).toBe("web\n");
  } finally {
    for (const child of children) child.kill("SIGKILL");
  }
});

test.concurrent("a volume keeps a user's data for the next pod, and goes with its claim", async ({ space }) => {
  const spec = { accessModes: ["ReadWriteOnce"], resources: { requests: { storage: "1Gi" } } };
  const { metadata } = await space.create("PersistentVolumeClaim", { metadata: { name: "data" }, spec });
  const appender = pod(
    "writer",
    shell("echo x >> /data/file; sleep 1000", { volumeMounts: [{ name: "data", mountPath: "/data" }] }),
    {
      securityContext: { runAsUser: 999 },
      volumes: [{ name: "data", persistentVolumeClaim: { claimName: "data" } }],
    },
  );
  for (const content of ["x\n", "x\nx\n"]) {
    await space.start(appender);
    await eventually(async () => expect((await space.exec("writer", "cat /data/file")).output).toBe(content));
    await space.delete("Pod", "writer");
    await space.untilGone("Pod", "writer");
  }
  await space.start(
    pod("viewer", shell("sleep 1000", { volumeMounts: [{ name: "all", mountPath: "/all" }] }), {
      volumes: [{ name: "all", hostPath: { path: "/var/local-path-provisioner" } }],
    }),
  );
  expect((await space.exec("viewer", "ls /all")).output).toContain(metadata.uid);
  await space.delete("PersistentVolumeClaim", "data");
  await space.untilGone("PersistentVolume", `pvc-${metadata.uid}`);
  expect((await space.exec("viewer", "ls /all")).output).not.toContain(metadata.uid);
});

test.concurrent("a resize is refused, and the kubelet attempts none", async ({ space }) => {
  const sized = (cpu) => ({ name: "main", resources: { requests: { cpu } } });
  const { status } = await space.start(pod("p", shell("sleep 1000", sized("1m"))));
  expect(status.containerStatuses[0]).not.toHaveProperty("allocatedResources");
  const resize = (name) => space.patch("Pod", name, { spec: { containers: [sized("2m")] } }, { subresource: "resize" });
  await expect(resize("p")).rejects.toThrow("without support for resize");
  // The API server tells that by a running container's status.
  await space.create("Pod", pod("waiting", { ...sized("1m"), image: "absent.test/a" }, { nodeName: "local-node" }));
  await expect(resize("waiting")).rejects.toThrow("cannot resize a pod in place");
});
