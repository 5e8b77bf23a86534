// A kubelet's rules for one container: from its status as it stands, the next.
import { createHash } from "node:crypto";
import type { Note } from "../events.ts";
import { type ContainerStatus, type Terminated, timestamp } from "../objects.ts";
import { isImageName, type Obstacles } from "./obstacles.ts";
import type { Container, ContainerRun, ContainerRunState, ContainerRuntime } from "./runtime.ts";

/** One look at a pod: what it goes by, and what it gathers. */
export interface Turn {
  now: number;
  runtime: ContainerRuntime;
  obstacles: Obstacles;
  notes: Note[];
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

function note(turn: Turn, { role, spec }: Container, rest: Note): void {
  turn.notes.push({ ...rest, fieldPath: `spec.${role === "main" ? "containers" : "initContainers"}{${spec.name}}` });
}

function ended(
  container: Container,
  status: ContainerStatus,
  exit: ContainerRunState["exit"] & {},
  turn: Turn,
): ContainerStatus {
  const { containerID, state } = status;
  const terminated = { ...exit, startedAt: state.running?.startedAt, finishedAt: timestamp(turn.now), containerID };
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
  turn: Turn,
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
  note(turn, container, {
    type: "Normal",
    reason: "Killing",
    message: `Stopping container ${status.name}`,
    once: true,
  });
  const { exit, changesAt } = turn.runtime.stop(runOf(container, status.restartCount, running.startedAt), deadline);
  if (changesAt) turn.wakeTimes.push(changesAt);
  return exit ? ended(container, status, exit, turn) : status;
}

export function advanceContainer(container: Container, status: ContainerStatus, turn: Turn): ContainerStatus {
  const { running } = status.state;
  if (!running) return isFinished(container, status) ? status : backOffOrStart(container, afterExit(status), turn);
  const run = runOf(container, status.restartCount, running.startedAt);
  if (status.image !== container.spec.image) return replace(run, status, turn);
  const { exit, started = false, ready = false, complaint, changesAt } = turn.runtime.inspect(run);
  if (exit) return ended(container, status, exit, turn);
  if (changesAt) turn.wakeTimes.push(changesAt);
  if (complaint && container.role !== "init") {
    const message = `Readiness probe failed: ${complaint}`;
    note(turn, container, { type: "Warning", reason: "Unhealthy", message, once: true });
  }
  return { ...status, started, ready: ready && container.role !== "init", resources: container.spec.resources };
}

/** A new image restarts the container whatever the restart policy. */
function replace(run: ContainerRun, status: ContainerStatus, turn: Turn): ContainerStatus {
  const { exit } = turn.runtime.stop(run, turn.now);
  if (!exit) return status;
  const message = `Container ${status.name} definition changed, will be restarted`;
  note(turn, run, { type: "Normal", reason: "Killing", message });
  return start(run, afterExit(ended(run, status, exit, turn)), turn);
}

function backOffOrStart(container: Container, status: ContainerStatus, turn: Turn): ContainerStatus {
  const { name, namespace, uid } = container.pod.metadata;
  // The first restart is at once.
  const waitMs = Math.min(firstBackOffMs * 2 ** (status.restartCount - 1), maxBackOffMs);
  const dueAt = Date.parse(status.lastState.terminated?.finishedAt ?? "") + waitMs;
  const isHeld = status.restartCount > 0 && turn.now < dueAt && status.image === container.spec.image;
  if (!isHeld || turn.runtime.isRepaired(container)) return start(container, status, turn);
  turn.wakeTimes.push(dueAt);
  const where = `${name}_${namespace}(${uid})`;
  if (!status.state.waiting) {
    const message = `Back-off restarting failed container ${status.name} in pod ${where}`;
    note(turn, container, { type: "Warning", reason: "BackOff", message });
  }
  const message = `back-off ${waitMs / 1000}s restarting failed container=${status.name} pod=${where}`;
  return waiting(status, "CrashLoopBackOff", message);
}

function start(container: Container, old: ContainerStatus, turn: Turn): ContainerStatus {
  const { pod, spec } = container;
  const { name, image, resources } = spec;
  const status = old.lastState.terminated ? old : { ...old, image };
  const warn = (reason: string, message: string) =>
    note(turn, container, { type: "Warning", reason, message, once: true });
  if (!isImageName(image)) {
    const message = `Failed to apply default image tag "${image}": couldn't parse image name "${image}": invalid reference format`;
    warn("InspectFailed", message);
    warn("Failed", "Error: InvalidImageName");
    return waiting(status, "InvalidImageName", message);
  }
  const pullError = turn.runtime.pull(container);
  if (pullError) {
    warn("Failed", `Failed to pull image "${image}": ${pullError}`);
    warn("Failed", "Error: ErrImagePull");
    return failToPull(container, status, pullError, turn);
  }
  const lack = turn.obstacles.configs.get(name);
  if (lack) {
    warn("Failed", `Error: ${lack}`);
    return waiting(status, "CreateContainerConfigError", lack);
  }
  const tell = (reason: string, message: string) => note(turn, container, { type: "Normal", reason, message });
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
    state: { running: { startedAt: timestamp(turn.now) } },
  };
}

/** ErrImagePull for a moment, then ImagePullBackOff for good. */
function failToPull(container: Container, status: ContainerStatus, error: string, turn: Turn): ContainerStatus {
  const reason = status.state.waiting?.reason;
  const since = status.lastState.terminated?.finishedAt ?? container.pod.status.startTime;
  const backOffAt = Date.parse(since ?? "") + pullErrorShownMs;
  if (reason !== "ImagePullBackOff" && (reason !== "ErrImagePull" || turn.now < backOffAt)) {
    turn.wakeTimes.push(backOffAt || turn.now);
    return waiting(status, "ErrImagePull", error);
  }
  const message = `Back-off pulling image "${container.spec.image}"`;
  note(turn, container, { type: "Normal", reason: "BackOff", message, once: true });
  note(turn, container, { type: "Warning", reason: "Failed", message: "Error: ImagePullBackOff", once: true });
  return waiting(status, "ImagePullBackOff", message);
}
