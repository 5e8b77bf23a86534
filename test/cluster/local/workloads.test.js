import { expect } from "vitest";
import { container, eventually, job, test, workload } from "./support.js";

const claim = (storage, more) => ({ accessModes: ["ReadWriteOnce"], resources: { requests: { storage } }, ...more });

test.concurrent("a StatefulSet gets volumes that can grow, and its namespace takes them with it", async ({ space }) => {
  const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: claim("1Gi") }];
  const containers = [container("db", { volumeMounts: [{ name: "data", mountPath: "/data" }] })];
  await space.create("StatefulSet", workload("db", { replicas: 2, volumeClaimTemplates }, { containers }));
  await space.until("StatefulSet", "db", { status: { readyReplicas: 2 } });

  const grown = await space.patch("PersistentVolumeClaim", "data-db-0", { spec: claim("2Gi") });
  await space.until("PersistentVolumeClaim", "data-db-0", { status: { phase: "Bound", capacity: { storage: "2Gi" } } });
  await space.until("PersistentVolume", grown.spec.volumeName, { spec: { capacity: { storage: "2Gi" } } });

  await space.delete("Namespace", space.namespace);
  await space.untilGone("Namespace", space.namespace);
  await space.untilGone("PersistentVolume", grown.spec.volumeName);
});

test.concurrent("a retained volume stays, and another provisioner's claim is left to it", async ({ space }) => {
  const [ours, theirs] = [`${space.namespace}-ours`, `${space.namespace}-theirs`];
  await space.create("StorageClass", { metadata: { name: theirs }, provisioner: "example.com/disks" });
  await space.create("StorageClass", {
    metadata: { name: ours },
    provisioner: "simulated.seatrial",
    reclaimPolicy: "Retain",
  });
  for (const name of [theirs, ours]) {
    await space.create("PersistentVolumeClaim", { metadata: { name }, spec: claim("1Gi", { storageClassName: name }) });
  }
  const { volumeName } = (await space.until("PersistentVolumeClaim", ours, { status: { phase: "Bound" } })).spec;
  await space.delete("PersistentVolumeClaim", ours);
  await space.until("PersistentVolume", volumeName, { status: { phase: "Released" } });
  expect((await space.get("PersistentVolumeClaim", theirs)).status.phase).toBe("Pending");
  expect((await space.get("PersistentVolume", volumeName)).metadata.deletionTimestamp).toBeUndefined();
  await space.delete("PersistentVolume", volumeName);
  for (const name of [ours, theirs]) await space.delete("StorageClass", name);
});

test.concurrent("a Deployment rolls out, with endpoints and a load balancer's address", async ({ space }) => {
  await space.create("Deployment", workload("web", { replicas: 4 }));
  const spec = { type: "LoadBalancer", selector: { app: "web" }, ports: [{ port: 80 }] };
  await space.create("Service", {
    metadata: { name: "theirs" },
    spec: { ...spec, loadBalancerClass: "example.com/lb" },
  });
  await space.create("Service", { metadata: { name: "web" }, spec });
  await space.until("Service", "web", {
    status: { loadBalancer: { ingress: [{ ip: expect.stringMatching(/^229\.18\./) }] } },
  });
  await eventually(async () => {
    const endpoints = (await space.list("EndpointSlice")).flatMap((slice) => slice.endpoints ?? []);
    expect(new Set(endpoints.filter((one) => one.conditions.ready).flatMap((one) => one.addresses)).size).toBe(4);
  });
  expect((await space.get("Service", "theirs")).status.loadBalancer).toEqual({});

  await space.patch("Deployment", "web", {
    spec: { template: { spec: { containers: [container("app", { image: "app:2" })] } } },
  });
  await eventually(async () => {
    const states = (await space.list("Pod")).map(({ status }) => status.containerStatuses?.[0]);
    expect(states).toMatchObject(Array(4).fill({ image: "docker.io/library/app:2", ready: true }));
  });
});

test.concurrent("a DaemonSet runs on each node", async ({ space }) => {
  await space.create("DaemonSet", workload("agent"));
  await space.until("DaemonSet", "agent", { status: { numberReady: 3, desiredNumberScheduled: 3 } });
});

test.concurrent("a Job completes, with its sidecar stopped, unless an exit code is injected", async ({ space }) => {
  await space.create("Job", job("good", {}, {}, { initContainers: [container("proxy", { restartPolicy: "Always" })] }));
  await space.create("Job", job("bad", { "exit-code": "3", "termination-message": "no database" }));
  await space.untilCondition("Job", "good", { type: "Complete", status: "True" });
  await space.untilCondition("Job", "bad", { type: "Failed", reason: "BackoffLimitExceeded" });
  const terminated = (fields) => [{ ready: false, state: { terminated: fields } }];
  expect((await space.list("Pod")).map(({ status }) => status)).toMatchObject([
    { phase: "Failed", containerStatuses: terminated({ exitCode: 3, reason: "Error", message: "no database" }) },
    { phase: "Succeeded", initContainerStatuses: terminated({ exitCode: 0 }) },
  ]);
});

test.concurrent("a Job's pod that is deleted while it runs counts as failed, and goes", async ({ space }) => {
  await space.create("Job", job("long", { "run-time": "forever" }, { podReplacementPolicy: "Failed" }));
  await space.until("Job", "long", { status: { ready: 1 } });
  const [{ metadata }] = await space.list("Pod");
  await space.delete("Pod", metadata.name);
  await space.untilGone("Pod", metadata.name);
  await space.until("Job", "long", { status: { failed: 1 } });
});

test.concurrent("a readiness gate holds a pod until someone else opens it", async ({ space }) => {
  await space.pod("gated", {}, { readinessGates: [{ conditionType: "example.com/open" }] });
  await space.untilCondition("Pod", "gated", { type: "Ready", status: "False", reason: "ReadinessGatesNotReady" });
  const conditions = [{ type: "example.com/open", status: "True" }];
  await space.patch("Pod", "gated", { status: { conditions } }, { subresource: "status" });
  const { status } = await space.untilReady("gated");
  expect(status.conditions.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["PodScheduled", "example.com/open"]),
  );
});

test.concurrent("a new image restarts the container in place, with a kubelet's events", async ({ space }) => {
  await space.pod("p", {}, { restartPolicy: "Never" });
  await space.untilReady("p");
  await space.patch("Pod", "p", { spec: { containers: [container("app", { image: "app:2" })] } });
  await space.untilContainer("p", {
    image: "docker.io/library/app:2",
    ready: true,
    restartCount: 1,
    lastState: { terminated: {} },
  });
  await space.untilEvent("p", { reason: "Started", message: "Started container app", count: 2 });
  await space.untilEvent("p", { reason: "Pulled", message: expect.stringContaining('"app:2"'), count: 1 });
});

test.concurrent("a resize is granted if it fits, and is pending if not", async ({ space }) => {
  const sized = (cpu) => ({ containers: [container("app", { resources: { requests: { cpu } } })] });
  const resize = (cpu) => space.patch("Pod", "p", { spec: sized(cpu) }, { subresource: "resize" });
  await space.pod("p", {}, sized("1"));
  await space.untilReady("p");
  await resize("4000");
  const pending = await space.untilCondition("Pod", "p", { type: "PodResizePending", reason: "Infeasible" });
  expect(pending.status.containerStatuses).toMatchObject([{ allocatedResources: { cpu: "1" } }]);
  await resize("2");
  await space.untilEvent("p", { reason: "ResizeCompleted" });
  const { status } = await space.untilContainer("p", { resources: { requests: { cpu: "2" } }, restartCount: 0 });
  expect(status.conditions.filter(({ type }) => type.includes("Resize"))).toEqual([]);
});

test.concurrent("a pod waits for the ConfigMaps, Secrets and keys that it needs", async ({ space }) => {
  const env = [{ name: "A", valueFrom: { secretKeyRef: { name: "login", key: "password" } } }];
  const envFrom = [{ configMapRef: { name: "extras", optional: true } }];
  const volumeMounts = [{ name: "conf", mountPath: "/conf" }];
  const volumes = [{ name: "conf", configMap: { name: "conf" } }];
  await space.pod("p", {}, { containers: [container("app", { env, envFrom, volumeMounts })], volumes });
  const message = 'MountVolume.SetUp failed for volume "conf" : configmap "conf" not found';
  await space.untilEvent("p", { type: "Warning", reason: "FailedMount", message });
  await space.untilWaiting("p", "ContainerCreating");
  await space.create("ConfigMap", { metadata: { name: "conf" } });
  await space.untilWaiting("p", "CreateContainerConfigError", { message: 'secret "login" not found' });
  await space.create("Secret", { metadata: { name: "login" }, stringData: { user: "me" } });
  await space.untilWaiting("p", "CreateContainerConfigError", {
    message: expect.stringContaining("key password in Secret"),
  });
  await space.patch("Secret", "login", { stringData: { password: "open-sesame" } });
  await space.untilReady("p");
});

test.concurrent("a finalizer is left to its owner, and a pod of another node is left alone", async ({ space }) => {
  const theirs = await space.pod("theirs", {}, { nodeName: "elsewhere" });
  await space.pod("held");
  await space.patch("Pod", "held", { metadata: { finalizers: ["example.com/hold"] } });
  await space.untilReady("held");
  await space.delete("Pod", "held");
  await space.until("Pod", "held", { metadata: { deletionGracePeriodSeconds: 0 }, status: { phase: "Succeeded" } });
  expect((await space.get("Pod", "theirs")).status).toEqual(theirs.status);
  await space.patch("Pod", "held", { metadata: { finalizers: null } });
  await space.untilGone("Pod", "held");
  await space.delete("Pod", "theirs", { gracePeriodSeconds: 0 });
});
