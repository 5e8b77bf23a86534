// A kubelet's rules for one container: computes its next status from its current one.
import { createHash } from "node:crypto";
import type { KubeletEvent } from "../events.ts";
import { type ContainerStatus, type Terminated, timestamp } from "../objects.ts";
import { isImageName, type Obstacles } from "./obstacles.ts";
import type { Container, ContainerRun, ContainerRunState, ContainerRuntime } from "./simulated-runtime.ts";

/** One sync of a pod: its inputs, and the Events and wake-up times that it produces. */
export interface PodSync {
  now: number;
  runtime: ContainerRuntime;
  obstacles: Obstacles;
  events: KubeletEvent[];
  /** When something is due to change by itself. */
  wakeTimes: number[];
}

// A kubelet waits 10 s and goes up to 5 min, which would outlast most tests.
const firstBackOffMs = 2000;
const maxBackOffMs = 30_000;
const pullErrorShownMs = 2000;

const sha256 = (text: string) => createHash("sha256").update(text).digest("hex");

export function newStatus({ spec: { name, image } }: Container, reason: string): ContainerStatus {
  const state = { waiting: { reason } };
  return { name, image, imageID: "", ready: false, started: false, restartCount: 0, state, lastState: {} };
}

export function runOf(container: Container, attempt: number, startedAt = ""): ContainerRun {
  return { ...container, attempt, startedAt: Date.parse(startedAt) || 0 };
}

/** Whether it has ended, and will not be started again. */
export function isFinished({ pod, spec, role }: Container, { state }: ContainerStatus): boolean {
  if (!state.terminated) return false;
  const policy = spec.restartPolicy ?? pod.spec.restartPolicy;
  return policy === "Never" || (state.terminated.exitCode === 0 && (policy === "OnFailure" || role === "init"));
}

function recordEvent(sync: PodSync, { role, spec }: Container, rest: KubeletEvent): void {
  sync.events.push({ ...rest, fieldPath: `spec.${role === "main" ? "containers" : "initContainers"}{${spec.name}}` });
}

function ended(
  container: Container,
  status: ContainerStatus,
  exit: ContainerRunState["exit"] & {},
  sync: PodSync,
): ContainerStatus {
  const { containerID, state } = status;
  const terminated = { ...exit, startedAt: state.running?.startedAt, finishedAt: timestamp(sync.now), containerID };
  return { ...status, state: { terminated }, started: false, ready: container.role === "init" && exit.exitCode === 0 };
}

function waiting(status: ContainerStatus, reason: string, message: string): ContainerStatus {
  return { ...status, state: { waiting: { reason, message } } };
}

function afterExit(status: ContainerStatus): ContainerStatus {
  return status.state.terminated ? { ...status, ready: false, lastState: status.state, state: {} } : status;
}

/** Ends a container for good, as its pod is deleted or done. */
export function stopContainer(
  container: Container,
  status: ContainerStatus,
  deadline: number,
  sync: PodSync,
): ContainerStatus {
  const { running, terminated } = status.state;
  if (terminated) return status;
  if (!running) {
    const unknown: Terminated = {
      exitCode: 137,
      reason: "ContainerStatusUnknown",
      message: "The container could not be located when the pod was terminated",
    };
    return { ...status, state: { terminated: status.lastState.terminated ?? unknown } };
  }
  const message = `Stopping container ${status.name}`;
  recordEvent(sync, container, { type: "Normal", reason: "Killing", message, once: true });
  const { exit, changesAt } = sync.runtime.stop(runOf(container, status.restartCount, running.startedAt), deadline);
  if (changesAt) sync.wakeTimes.push(changesAt);
  return exit ? ended(container, status, exit, sync) : status;
}

export function advanceContainer(container: Container, status: ContainerStatus, sync: PodSync): ContainerStatus {
  const { running } = status.state;
  if (!running) return isFinished(container, status) ? status : backOffOrStart(container, afterExit(status), sync);
  const run = runOf(container, status.restartCount, running.startedAt);
  if (status.image !== container.spec.image) return replace(run, status, sync);
  const { exit, started = false, ready = false, probeFailure, changesAt } = sync.runtime.inspect(run);
  if (exit) return ended(container, status, exit, sync);
  if (changesAt) sync.wakeTimes.push(changesAt);
  if (probeFailure && container.role !== "init") {
    const message = `Readiness probe failed: ${probeFailure}`;
    recordEvent(sync, container, { type: "Warning", reason: "Unhealthy", message, once: true });
  }
  return { ...status, started, ready: ready && container.role !== "init", resources: container.spec.resources };
}

/** A new image restarts the container whatever the restart policy. */
function replace(run: ContainerRun, status: ContainerStatus, sync: PodSync): ContainerStatus {
  const { exit } = sync.runtime.stop(run, sync.now);
  if (!exit) return status;
  const message = `Container ${status.name} definition changed, will be restarted`;
  recordEvent(sync, run, { type: "Normal", reason: "Killing", message });
  return start(run, afterExit(ended(run, status, exit, sync)), sync);
}

function backOffOrStart(container: Container, status: ContainerStatus, sync: PodSync): ContainerStatus {
  const { name, namespace, uid } = container.pod.metadata;
  // The first restart is at once.
  const waitMs = Math.min(firstBackOffMs * 2 ** (status.restartCount - 1), maxBackOffMs);
  const dueAt = Date.parse(status.lastState.terminated?.finishedAt ?? "") + waitMs;
  const isHeld = status.restartCount > 0 && sync.now < dueAt && status.image === container.spec.image;
  if (!isHeld || sync.runtime.isRepaired(container)) return start(container, status, sync);
  sync.wakeTimes.push(dueAt);
  const where = `${name}_${namespace}(${uid})`;
  if (!status.state.waiting) {
    const message = `Back-off restarting failed container ${status.name} in pod ${where}`;
    recordEvent(sync, container, { type: "Warning", reason: "BackOff", message });
  }
  const message = `back-off ${waitMs / 1000}s restarting failed container=${status.name} pod=${where}`;
  return waiting(status, "CrashLoopBackOff", message);
}

function start(container: Container, old: ContainerStatus, sync: PodSync): ContainerStatus {
  const { pod, spec } = container;
  const { name, image, resources } = spec;
  const status = old.lastState.terminated ? old : { ...old, image };
  const warn = (reason: string, message: string) =>
    recordEvent(sync, container, { type: "Warning", reason, message, once: true });
  if (!isImageName(image)) {
    const message = `Failed to apply default image tag "${image}": couldn't parse image name "${image}": invalid reference format`;
    warn("InspectFailed", message);
    warn("Failed", "Error: InvalidImageName");
    return waiting(status, "InvalidImageName", message);
  }
  const pullError = sync.runtime.pull(container);
  if (pullError) {
    warn("Failed", `Failed to pull image "${image}": ${pullError}`);
    warn("Failed", "Error: ErrImagePull");
    return failToPull(container, status, pullError, sync);
  }
  const missing = sync.obstacles.configs.get(name);
  if (missing) {
    warn("Failed", `Error: ${missing}`);
    return waiting(status, "CreateContainerConfigError", missing);
  }
  const tell = (reason: string, message: string) => recordEvent(sync, container, { type: "Normal", reason, message });
  tell("Pulled", `Container image "${image}" already present on machine`);
  tell("Created", `Created container: ${name}`);
  tell("Started", `Started container ${name}`);
  const restartCount = status.restartCount + (status.lastState.terminated ? 1 : 0);
  return {
    ...status,
    image,
    imageID: image.includes("@") ? image : `${image.replace(/:[\w.-]+$/, "")}@sha256:${sha256(image)}`,
    containerID: `simulated://${sha256(`${pod.metadata.uid}/${name}/${restartCount}`)}`,
    restartCount,
    resources,
    state: { running: { startedAt: timestamp(sync.now) } },
  };
}

/** ErrImagePull for a moment, then ImagePullBackOff for good. */
function failToPull(container: Container, status: ContainerStatus, error: string, sync: PodSync): ContainerStatus {
  const reason = status.state.waiting?.reason;
  const since = status.lastState.terminated?.finishedAt ?? container.pod.status.startTime;
  const backOffAt = Date.parse(since ?? "") + pullErrorShownMs;
  if (reason !== "ImagePullBackOff" && (reason !== "ErrImagePull" || sync.now < backOffAt)) {
    sync.wakeTimes.push(backOffAt || sync.now);
    return waiting(status, "ErrImagePull", error);
  }
  const message = `Back-off pulling image "${container.spec.image}"`;
  recordEvent(sync, container, { type: "Normal", reason: "BackOff", message, once: true });
  recordEvent(sync, container, { type: "Warning", reason: "Failed", message: "Error: ImagePullBackOff", once: true });
  return waiting(status, "ImagePullBackOff", message);
}
