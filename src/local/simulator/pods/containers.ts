// A kubelet's rules for one container: computes its next status from its current one.
import { createHash } from "node:crypto";
import { formatReference, parseReference } from "../../node/images/reference.ts";
import type { KubeletEvent } from "../events.ts";
import {
  type ContainerSpec,
  type ContainerStatus,
  type Pod,
  type Probe,
  type Terminated,
  timestamp,
} from "../objects.ts";
import type { Obstacles } from "./obstacles.ts";
import type { Container, ContainerRun, ContainerRunState, SimulatedRuntime } from "./simulated-runtime.ts";

/** One sync of a pod: its inputs, and the Events and wake-up times that it produces. */
export interface PodSync {
  now: number;
  runtime: SimulatedRuntime;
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

export interface PodContainer extends Container {
  status: ContainerStatus;
}

/** Its containers in the order in which they start. */
export function containersOf(pod: Pod): PodContainer[] {
  const { initContainers = [], containers, ephemeralContainers = [] } = pod.spec;
  const { initContainerStatuses = [], containerStatuses = [], ephemeralContainerStatuses = [] } = pod.status;
  const statuses = [...initContainerStatuses, ...containerStatuses, ...ephemeralContainerStatuses];
  const reason = initContainers.length > 0 ? "PodInitializing" : "ContainerCreating";
  const member = (spec: ContainerSpec, role: Container["role"]): PodContainer => {
    const status = statuses.find(({ name }) => name === spec.name) ?? newStatus({ pod, spec, role }, reason);
    return { pod, spec, role, status };
  };
  return [
    ...initContainers.map((spec) => member(spec, spec.restartPolicy === "Always" ? "sidecar" : "init")),
    ...containers.map((spec) => member(spec, "main")),
    ...ephemeralContainers.map((spec) => member(spec, "ephemeral")),
  ];
}

export const isMain = ({ role }: PodContainer): boolean => role === "main";
export const hasSucceeded = ({ status }: PodContainer): boolean => status.state.terminated?.exitCode === 0;
export const hasRun = ({ status }: PodContainer): boolean => !status.state.waiting || !!status.lastState.terminated;
export const letsNextStart = (member: PodContainer): boolean =>
  member.role === "init" ? hasSucceeded(member) : !!member.status.started;

/** As containerd reports it. Nothing if it is no image name. */
function fullImageName(image: string): string | undefined {
  const reference = parseReference(image);
  return reference && formatReference(reference);
}

export const hasNewImage = ({ spec }: Container, status: ContainerStatus): boolean =>
  fullImageName(status.image) !== fullImageName(spec.image);

/** The resources whose granted amounts the container does not have yet. */
export function resizedResources({ spec }: Container, { resources }: ContainerStatus): string[] {
  const differs = (name: string, part: "requests" | "limits") =>
    spec.resources?.[part]?.[name] !== resources?.[part]?.[name];
  // An API server from before 1.33 drops the field.
  return resources ? ["cpu", "memory"].filter((name) => differs(name, "requests") || differs(name, "limits")) : [];
}

function newStatus({ spec, role }: Container, reason: string): ContainerStatus {
  const volumeMounts = spec.volumeMounts?.map(({ name, mountPath, readOnly, recursiveReadOnly }) => ({
    name,
    mountPath,
    ...(readOnly && { readOnly, recursiveReadOnly: recursiveReadOnly === "Enabled" ? "Enabled" : "Disabled" }),
  }));
  const { name, image } = spec;
  const started = role === "ephemeral" ? undefined : false;
  const state = { waiting: { reason } };
  return { name, image, imageID: "", ready: false, started, restartCount: 0, state, lastState: {}, volumeMounts };
}

const resourcesOf = ({ spec: { resources } }: Container) => ({ resources, allocatedResources: resources?.requests });

export function runOf(container: Container, attempt: number, startedAt = ""): ContainerRun {
  return { ...container, attempt, startedAt: Date.parse(startedAt) || 0 };
}

/** Whether it has ended, and will not be started again. */
export function isFinished({ pod, spec, role }: Container, { state }: ContainerStatus): boolean {
  if (!state.terminated) return false;
  const policy = role === "ephemeral" ? "Never" : (spec.restartPolicy ?? pod.spec.restartPolicy);
  return policy === "Never" || (state.terminated.exitCode === 0 && (policy === "OnFailure" || role === "init"));
}

function recordEvent(sync: PodSync, { role, spec }: Container, rest: KubeletEvent): void {
  const list = {
    init: "initContainers",
    sidecar: "initContainers",
    main: "containers",
    ephemeral: "ephemeralContainers",
  };
  sync.events.push({ ...rest, fieldPath: `spec.${list[role]}{${spec.name}}` });
}

function ended(
  container: Container,
  status: ContainerStatus,
  exit: ContainerRunState["exit"] & {},
  sync: PodSync,
): ContainerStatus {
  const { containerID, state } = status;
  const terminated = { ...exit, startedAt: state.running?.startedAt, finishedAt: timestamp(sync.now), containerID };
  return {
    ...status,
    state: { terminated },
    started: status.started && false,
    ready: container.role === "init" && exit.exitCode === 0,
  };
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
  if (hasNewImage(container, status)) return replace(run, status, "definition changed, will be restarted", sync);
  const needsRestart = container.spec.resizePolicy?.some(
    ({ resourceName, restartPolicy }) =>
      restartPolicy === "RestartContainer" && resizedResources(container, status).includes(resourceName),
  );
  if (needsRestart) return replace(run, status, "resize requires restart", sync);
  const state = sync.runtime.inspect(run);
  if (state.exit) return ended(container, status, state.exit, sync);
  if (state.changesAt) sync.wakeTimes.push(state.changesAt);
  if (container.role === "ephemeral") return status;
  return { ...status, ...probe(container, state, sync), ...resourcesOf(container) };
}

/** A probe cannot pass if it names a port that its container lacks. A liveness probe then restarts nothing. */
function probe(container: Container, state: ContainerRunState, sync: PodSync): { started: boolean; ready: boolean } {
  const { ports = [], startupProbe, readinessProbe, livenessProbe } = container.spec;
  if (container.role === "init") return { started: true, ready: false };
  const warn = (message: string) =>
    recordEvent(sync, container, { type: "Warning", reason: "Unhealthy", message, once: true });
  const canRun = (kind: string, { httpGet, tcpSocket }: Probe = {}) => {
    const port = (httpGet ?? tcpSocket)?.port;
    if (typeof port !== "string" || ports.some(({ name }) => name === port)) return true;
    warn(`${kind} probe errored and resulted in unknown state: strconv.Atoi: parsing "${port}": invalid syntax`);
    return false;
  };
  if (state.probeFailure) warn(`${state.started ? "Readiness" : "Startup"} probe failed: ${state.probeFailure}`);
  if (!canRun("Startup", startupProbe) || !state.started) return { started: false, ready: false };
  canRun("Liveness", livenessProbe);
  return { started: true, ready: canRun("Readiness", readinessProbe) && !!state.ready };
}

/** Restarts the container whatever the restart policy. */
function replace(run: ContainerRun, status: ContainerStatus, why: string, sync: PodSync): ContainerStatus {
  const { exit } = sync.runtime.stop(run, sync.now);
  if (!exit) return status;
  recordEvent(sync, run, { type: "Normal", reason: "Killing", message: `Container ${status.name} ${why}` });
  return start(run, afterExit(ended(run, status, exit, sync)), sync);
}

function backOffOrStart(container: Container, status: ContainerStatus, sync: PodSync): ContainerStatus {
  const { name, namespace, uid } = container.pod.metadata;
  // The first restart is at once.
  const waitMs = Math.min(firstBackOffMs * 2 ** (status.restartCount - 1), maxBackOffMs);
  const dueAt = Date.parse(status.lastState.terminated?.finishedAt ?? "") + waitMs;
  const isHeld = status.restartCount > 0 && sync.now < dueAt && !hasNewImage(container, status);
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
  const { name, image, imagePullPolicy } = spec;
  const status = old.lastState.terminated ? old : { ...old, image };
  const warn = (reason: string, message: string) =>
    recordEvent(sync, container, { type: "Warning", reason, message, once: true });
  const fullName = fullImageName(image);
  if (!fullName) {
    const message = `Failed to apply default image tag "${image}": couldn't parse image name "${image}": invalid reference format`;
    warn("InspectFailed", message);
    warn("Failed", "Error: InvalidImageName");
    return waiting(status, "InvalidImageName", message);
  }
  const pullError = sync.runtime.pull(container);
  const missing = sync.obstacles.configs.get(name);
  const tell = (reason: string, message: string) =>
    recordEvent(sync, container, { type: "Normal", reason, message, once: !!(pullError ?? missing) });
  if (pullError && imagePullPolicy === "Never") {
    const message = `Container image "${image}" is not present with pull policy of Never`;
    warn("ErrImageNeverPull", message);
    warn("Failed", "Error: ErrImageNeverPull");
    return waiting(status, "ErrImageNeverPull", message);
  }
  if (pullError || imagePullPolicy === "Always") tell("Pulling", `Pulling image "${image}"`);
  if (pullError) {
    warn("Failed", `Failed to pull image "${image}": ${pullError}`);
    warn("Failed", "Error: ErrImagePull");
    return failToPull(container, status, pullError, sync);
  }
  tell(
    "Pulled",
    imagePullPolicy === "Always"
      ? `Successfully pulled image "${image}" in 0s (0s including waiting). Image size: 0 bytes.`
      : `Container image "${image}" already present on machine`,
  );
  if (missing) {
    warn("Failed", `Error: ${missing}`);
    return waiting(status, "CreateContainerConfigError", missing);
  }
  tell("Created", `Created container: ${name}`);
  tell("Started", `Started container ${name}`);
  const restartCount = status.restartCount + (status.lastState.terminated ? 1 : 0);
  return {
    ...status,
    image: fullName,
    imageID: image.includes("@") ? fullName : `${fullName.replace(/:[\w.-]+$/, "")}@sha256:${sha256(fullName)}`,
    containerID: `simulated://${sha256(`${pod.metadata.uid}/${name}/${restartCount}`)}`,
    restartCount,
    ...resourcesOf(container),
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
  return waiting(status, "ImagePullBackOff", `${message}: ErrImagePull: ${error}`);
}
