import { expect } from "vitest";
import { eventually, messagesOf, test } from "./support.js";

const pod = (name, injected = {}, spec = {}) => ({
  metadata: {
    name,
    annotations: Object.fromEntries(Object.entries(injected).map(([key, value]) => [`seatrial/${key}`, value])),
  },
  spec: { containers: [{ name: "app", image: "app:1" }], ...spec },
});
const start = (lab, ...parts) => eventually(() => lab.create(lab.path("pods"), pod(...parts)));
const crashes = "containers do not crash repeatedly";
const memory = "no container runs out of memory";
const logs = "no log has an alarming line";

function setRestarts(lab, name, restartCount, exitCode = 1, reason = "Error") {
  const status = { name: "app", image: "app:1", imageID: "", ready: true, restartCount, state: { running: {} } };
  const containerStatuses = [{ ...status, lastState: { terminated: { exitCode, reason } } }];
  return lab.patch(`${lab.path("pods", name)}/status`, { status: { containerStatuses } });
}

test.concurrent("a healthy pod's life is on the timeline, and is no finding", async ({ lab }) => {
  await lab.start(["pod-lifecycle", "restarts", "log-patterns", "repeated-events", "hot-loops"]);
  await start(lab, "p", { logs: "no need to panic: all is well" });
  await eventually(async () => {
    const { status } = await lab.client.send("GET", lab.path("pods", "p"));
    expect(status.conditions).toContainEqual(expect.objectContaining({ type: "Ready", status: "True" }));
  });
  await lab.delete(lab.path("pods", "p"));
  await lab.untilInterval({ lane: "pods", reason: "Terminating" });
  expect(Object.values(await lab.finish()).map(({ status }) => status)).toEqual(Array(6).fill("passed"));
  const spans = lab.intervals("pods");
  expect(spans.map(({ reason }) => reason)).toEqual(expect.arrayContaining(["Pending", "Ready", "Terminating"]));
  expect(spans.slice(1).map(({ from }) => from)).toEqual(spans.slice(0, -1).map(({ to }) => to));
  expect(lab.intervals("events").map(({ reason }) => reason)).toContain("Scheduled");
});

test.concurrent.for([
  ["1m", "flaky"],
  ["500ms", "failed"],
])("a pull that fails, with podWait %s, is %s", async ([podWait, status], { lab }) => {
  await lab.start(["pod-lifecycle"], { thresholds: { podWait } });
  await start(lab, "p", { fault: "image-pull" });
  await lab.untilInterval({ lane: "findings", level: status === "failed" ? "error" : "warning" });
  const result = (await lab.finish())["pods start"];
  expect(result.status).toBe(status);
  expect(messagesOf(result)).toEqual([expect.stringMatching(/^Pod \S+\/p was (ErrImagePull|ImagePullBackOff)/)]);
});

test.concurrent("a pod that no node takes fails once it has waited too long", async ({ lab }) => {
  await lab.start(["pod-lifecycle"], { thresholds: { podWait: "500ms" } });
  await start(lab, "p", {}, { nodeSelector: { planet: "mars" } });
  await lab.untilInterval({ lane: "findings", level: "error" });
  expect(messagesOf((await lab.finish())["pods start"])).toEqual([
    expect.stringMatching(/Unschedulable for .*selector/),
  ]);
});

test.concurrent("an injected crash loop and an injected OOM kill are found, with the crash's last words", async ({
  lab,
}) => {
  await lab.start(["restarts", "log-patterns"], { thresholds: { restarts: 0 } });
  await start(lab, "crasher", { fault: "crash-loop", logs: "starting\npanic: nil map" });
  await start(lab, "hog", { fault: "oom" });
  for (const text of ["crasher crashed", "hog was OOMKilled", "panic"]) {
    await lab.untilInterval({ lane: "findings", message: expect.stringContaining(text) });
  }
  const results = await lab.finish();
  expect([crashes, memory, logs].map((check) => results[check].status)).toEqual(["failed", "failed", "failed"]);
  expect(results[memory].findings.map(({ locator }) => locator.pod)).toEqual(["hog"]);
  expect(messagesOf(results[logs])).toEqual([expect.stringContaining('crasher logged "panic: nil map"')]);
});

test.concurrent.for([
  [1, 1, "passed"],
  [2, 1, "flaky"],
  [3, 1, "flaky"],
  [4, 1, "failed"],
  [9, 0, "passed"],
])("%i restarts after exit code %i are %s", async ([restarts, exitCode, status], { bare }) => {
  await start(bare, "p");
  await setRestarts(bare, "p", 100, 137, "OOMKilled");
  await bare.start(["restarts"]);
  await setRestarts(bare, "p", 100 + restarts, exitCode);
  await bare.untilInterval({ reason: "ContainerExit" });
  const results = await bare.finish();
  expect(results[crashes].status).toBe(status);
  expect(results[memory].status, "a kill from before the run").toBe("passed");
});

test.concurrent("a user's pattern finds a line of a pod that is gone by the end", async ({ lab }) => {
  await lab.start(["log-patterns"], { logPatterns: ["(?i)reconciler error"] });
  await start(lab, "p", { logs: "fine\nReconciler error: one\nReconciler error: two" });
  await lab.untilInterval({ reason: "PodLog", message: '"Reconciler error: two"' });
  await lab.delete(lab.path("pods", "p"));
  expect(messagesOf((await lab.finish())[logs])).toEqual([
    `the container app of Pod ${lab.namespace}/p logged "Reconciler error: one", and 1 more like it`,
  ]);
});
