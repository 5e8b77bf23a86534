// The kubelet's rules, on a clock that the test moves.
import { isDeepStrictEqual } from "node:util";
import fc from "fast-check";
import { expect, test } from "vitest";
import { isOver, plainJson, timestamp } from "../../../src/local/simulator/objects.ts";
import { noObstacles } from "../../../src/local/simulator/pods/obstacles.ts";
import { SimulatedRuntime } from "../../../src/local/simulator/pods/simulated-runtime.ts";
import { nextStatus } from "../../../src/local/simulator/pods/status.ts";

const ofJob = { ownerReferences: [{ apiVersion: "batch/v1", kind: "Job" }] };
const named = (name, more) => ({ name, image: "app:1", ...more });
const initContainers = [named("first"), named("proxy", { restartPolicy: "Always" }), named("last")];

class Bench {
  now = Date.parse("2030-01-01T00:00:00Z");
  history = [];

  constructor(settings, spec, metadata) {
    this.settings = settings;
    this.runtime = new SimulatedRuntime(
      (_, { name }) => this.settings[name] ?? {},
      () => this.now,
    );
    this.pod = {
      metadata: { name: "p", namespace: "n", uid: "u", ...metadata },
      spec: { restartPolicy: "Always", containers: [named("app")], ...spec },
      status: { phase: "Pending" },
    };
  }

  /** Looks at the pod only when a write or a time that it asked for would wake it. */
  run(seconds) {
    const end = this.now + seconds * 1000;
    for (let looks = 0; looks < 2000; looks++) {
      const obstacles = noObstacles();
      const sync = { now: this.now, runtime: this.runtime, obstacles, events: [], wakeTimes: [] };
      const status = plainJson(nextStatus(this.pod, sync, { hostIP: "229.172.0.2", podIP: () => "229.244.0.2" }));
      if (!isDeepStrictEqual(status, this.pod.status)) {
        this.pod = { ...this.pod, status };
        this.history.push(status);
      } else if (Math.min(...sync.wakeTimes) <= end) this.now = Math.min(...sync.wakeTimes);
      else {
        this.now = end;
        return status;
      }
    }
    throw new Error("the pod never settles");
  }

  delete() {
    this.pod.metadata.deletionTimestamp = timestamp(this.now + 30_000);
  }
}

const holds = ({ conditions }, type) => conditions.find((one) => one.type === type).status === "True";
const states = (status) =>
  [...(status.initContainerStatuses ?? []), ...status.containerStatuses]
    .map(({ state }) => state.waiting?.reason ?? state.terminated?.reason ?? "running")
    .join(" ");

test("init containers run in order, a sidecar stays, and it stops last", () => {
  const bench = new Bench(
    { first: { "run-time": 5000 }, proxy: { "start-delay": 5000 }, app: { "stop-delay": 5000 } },
    { initContainers },
  );
  expect(states(bench.run(1))).toBe("running PodInitializing PodInitializing PodInitializing");
  expect(states(bench.run(5))).toBe("Completed running PodInitializing PodInitializing");
  expect([bench.pod.status.phase, holds(bench.pod.status, "Initialized")]).toEqual(["Pending", false]);
  expect(states(bench.run(5))).toBe("Completed running Completed running");
  expect(holds(bench.pod.status, "Ready")).toBe(true);
  bench.delete();
  expect(states(bench.run(4))).toBe("Completed running Completed running");
  expect(states(bench.run(2))).toBe("Completed Completed Completed Completed");
});

test("a sidecar that crashes later makes the pod unready, and leaves the rest running", () => {
  const bench = new Bench({}, { initContainers });
  bench.run(1);
  bench.settings.proxy = { fault: "crash-loop" };
  const status = bench.run(1);
  expect(states(status)).toBe("Completed CrashLoopBackOff Completed running");
  expect([status.phase, holds(status, "Initialized"), holds(status, "Ready")]).toEqual(["Running", true, false]);
});

test.each([
  ["Never", "Failed", "Error"],
  ["OnFailure", "Pending", "CrashLoopBackOff"],
  ["Always", "Pending", "CrashLoopBackOff"],
])("under %s a failing init container leaves the pod %s", (restartPolicy, phase, state) => {
  const status = new Bench({ first: { "exit-code": 2 } }, { initContainers, restartPolicy }).run(5);
  expect([status.phase, states(status)]).toEqual([phase, `${state} PodInitializing PodInitializing PodInitializing`]);
});

test("restarts back off from 2 s to 30 s, and a repair need not wait", () => {
  const bench = new Bench({ app: { fault: "crash-loop" } });
  const counts = [0, 2, 4, 8, 16, 29, 1].map((seconds) => bench.run(seconds).containerStatuses[0].restartCount);
  expect(counts).toEqual([1, 2, 3, 4, 5, 5, 6]);
  expect(bench.history.some((status) => holds(status, "Ready"))).toBe(false);
  bench.settings.app = {};
  expect(holds(bench.run(0), "Ready")).toBe(true);
});

test("only a Job's pod completes unasked", () => {
  const phase = (settings, metadata) =>
    new Bench({ app: settings }, { restartPolicy: "Never" }, metadata).run(60).phase;
  expect([phase({}, ofJob), phase({}), phase({ "exit-code": 0 })]).toEqual(["Succeeded", "Running", "Succeeded"]);
});

test("a pod fails at its active deadline", () => {
  const bench = new Bench({}, { activeDeadlineSeconds: 10 });
  expect(bench.run(9).phase).toBe("Running");
  expect(bench.run(2)).toMatchObject({ phase: "Failed", reason: "DeadlineExceeded" });
});

test.each([
  ["NotRequired", 0],
  ["RestartContainer", 1],
])("a resize under %s is in progress, and then done", (restartPolicy, restartCount) => {
  const sized = (cpu) =>
    named("app", { resources: { requests: { cpu } }, resizePolicy: [{ resourceName: "cpu", restartPolicy }] });
  const bench = new Bench({}, { containers: [sized("1")] });
  bench.run(1);
  bench.history = [];
  bench.pod.spec.containers = [sized("2")];
  expect(bench.run(1).containerStatuses).toMatchObject([
    { ready: true, restartCount, allocatedResources: { cpu: "2" } },
  ]);
  const steps = bench.history.map(({ conditions, containerStatuses: [{ resources }] }) => [
    conditions.some(({ type }) => type === "PodResizeInProgress"),
    resources.requests.cpu,
  ]);
  expect([steps[0], steps.at(-1)]).toEqual([
    [true, "1"],
    [false, "2"],
  ]);
});

test("an image that cannot be parsed, or pulled, keeps the pod pending", () => {
  const bench = new Bench({ b: { fault: "image-pull" } }, { containers: [named("a", { image: "app:" }), named("b")] });
  expect(states(bench.run(1))).toBe("InvalidImageName ErrImagePull");
  expect([states(bench.run(2)), bench.pod.status.phase]).toEqual(["InvalidImageName ImagePullBackOff", "Pending"]);
});

test("whatever is injected, a pod settles, keeps the API server's rules, and ends when it is deleted", () => {
  const time = fc.constantFrom(0, 700, 5000, Infinity);
  const fault = fc.constantFrom("image-pull", "crash-loop", "oom", "never-ready", "none");
  const one = fc.record(
    { fault, "exit-code": fc.nat(1), "start-delay": time, "run-time": time, "stop-delay": time },
    { requiredKeys: [] },
  );
  const settings = fc.dictionary(fc.constantFrom("first", "proxy", "last", "app", "other"), one, { maxKeys: 2 });
  const policies = fc.constantFrom("Always", "OnFailure", "Never");
  const check = (before, after, restartPolicy, isJob) => {
    const spec = { initContainers, containers: [named("app"), named("other")], restartPolicy };
    const bench = new Bench(before, spec, isJob && restartPolicy !== "Always" ? ofJob : {});
    bench.run(20);
    bench.settings = after;
    bench.run(20);
    if (restartPolicy === "Always") expect(isOver(bench.pod.status)).toBe(false);
    bench.delete();
    expect(isOver(bench.run(30))).toBe(true);
    for (const [i, status] of bench.history.entries()) {
      if (holds(status, "Ready")) expect(states(status)).toBe("Completed running Completed running running");
      if (status.phase === "Succeeded") expect(states(status)).toMatch(/Completed Completed$/);
      if (isOver(status)) expect([states(status).includes("running"), i]).toEqual([false, bench.history.length - 1]);
      for (const [j, old] of bench.history[i - 1]?.containerStatuses.entries() ?? []) {
        expect(status.containerStatuses[j].restartCount).toBeGreaterThanOrEqual(old.restartCount);
        if (restartPolicy === "Never" && old.state.terminated) expect(status.containerStatuses[j]).toEqual(old);
      }
    }
  };
  fc.assert(fc.property(settings, settings, policies, fc.boolean(), check), { seed: 1, numRuns: 200 });
});
