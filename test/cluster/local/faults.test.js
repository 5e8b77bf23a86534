import { expect } from "vitest";
import { container, eventually, job, test, workload } from "./support.js";

const rule = (name, data) => ({ metadata: { name, labels: { "seatrial/fault-rule": "true" } }, data });
const crashed = (terminated) => ({
  ready: false,
  state: { waiting: { reason: "CrashLoopBackOff" } },
  lastState: { terminated },
});

test.concurrent.for([
  ["image-pull", "Pending", { state: { waiting: { reason: "ImagePullBackOff" } } }, "Failed"],
  [
    "crash-loop",
    "Running",
    { ...crashed({ exitCode: 1, reason: "Error" }), restartCount: expect.toSatisfy((count) => count >= 2) },
    "BackOff",
  ],
  ["oom", "Running", crashed({ exitCode: 137, reason: "OOMKilled" }), "BackOff"],
  ["never-ready", "Running", { started: true, ready: false, state: { running: {} } }, "Unhealthy"],
])("%s shows as on a real node, and heals when it is removed", async ([fault, phase, status, reason], { space }) => {
  await space.pod("p", { fault });
  expect((await space.untilContainer("p", status)).status.phase).toBe(phase);
  await space.untilCondition("Pod", "p", { type: "Ready", status: "False" });
  await space.untilEvent("p", { type: "Warning", reason });
  await space.annotate("Pod", "p", { fault: null });
  await space.untilReady("p");
});

test.concurrent("a namespace's fault hits running pods, except one that opts out", async ({ space }) => {
  await Promise.all([space.pod("hit"), space.pod("spared", { fault: "none" })]);
  await space.untilReady("hit");
  await space.annotate("Namespace", space.namespace, { fault: "oom" });
  await space.untilContainer("hit", crashed({ reason: "OOMKilled" }));
  await space.untilContainer("spared", { ready: true, restartCount: 0 });
  await space.annotate("Namespace", space.namespace, { fault: null });
  await space.untilReady("hit");
});

test.concurrent("a rule stalls a rollout to one image, until it is deleted", async ({ space }) => {
  await space.create("ConfigMap", rule("bad-release", { selector: "app=web", image: "*:2", fault: "image-pull" }));
  await space.create("Deployment", workload("web"));
  await space.until("Deployment", "web", { status: { readyReplicas: 1 } });
  const containers = [container("app", { image: "app:2" })];
  await space.pod("unselected", {}, { containers });
  await space.patch("Deployment", "web", { spec: { template: { spec: { containers } } } });
  await eventually(async () => {
    const reasons = (await space.list("Pod")).map(({ status }) => status.containerStatuses[0].state.waiting?.reason);
    expect(reasons.sort()).toEqual(["ImagePullBackOff", undefined, undefined]);
  });
  await space.untilReady("unselected");
  await space.delete("ConfigMap", "bad-release");
  await space.until("Deployment", "web", { status: { replicas: 1, updatedReplicas: 1, readyReplicas: 1 } });
});

test.concurrent("an image's tag injects a fault, and a new image heals it", async ({ space }) => {
  await space.create("Job", job("j", {}, {}, { containers: [container("app", { image: "app:seatrial-exit-7" })] }));
  await space.pod("p", {}, { containers: [container("app", { image: "app:seatrial-crash-loop" })] });
  await space.untilWaiting("p", "CrashLoopBackOff");
  await space.patch("Pod", "p", { spec: { containers: [container("app")] } });
  await space.untilReady("p");
  await space.until("Job", "j", { status: { failed: 1 } });
});

test.concurrent("a slow start and a slow stop take their time, and the grace period cuts the stop short", async ({
  space,
}) => {
  const createdAt = Date.now();
  await space.pod("slow", { "start-delay": "1500ms", "stop-delay": "1s" });
  await space.pod("stuck", { "stop-delay": "forever" }, { terminationGracePeriodSeconds: 1 });
  await space.patch("Pod", "stuck", { metadata: { finalizers: ["example.com/hold"] } });
  await Promise.all([space.untilReady("slow"), space.untilReady("stuck")]);
  expect(Date.now() - createdAt).toBeGreaterThanOrEqual(1500);
  const deletedAt = Date.now();
  await Promise.all([space.delete("Pod", "slow"), space.delete("Pod", "stuck")]);
  await space.untilGone("Pod", "slow");
  expect(Date.now() - deletedAt).toBeGreaterThanOrEqual(1000);
  await space.untilContainer("stuck", { state: { terminated: { exitCode: 137 } } });
  await space.patch("Pod", "stuck", { metadata: { finalizers: null } });
});

test.concurrent("a malformed annotation or rule earns the pod a warning", async ({ space }) => {
  await space.create("ConfigMap", rule("typo", { selecter: "app=web", fault: "oom" }));
  await space.pod("p", { fault: "crashloop", "logs.ap": "x" });
  for (const text of ['did you mean "crash-loop"?', 'did you mean "selector"?', "the container ap, which it lacks"]) {
    await space.untilEvent("p", { type: "Warning", reason: "InvalidFault", message: expect.stringContaining(text) });
  }
  await space.untilContainer("p", { ready: true, restartCount: 0 });
});
