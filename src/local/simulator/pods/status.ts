// A kubelet's rules for a whole pod: computes its next status. It takes one step at a time, and writing that step
// triggers the next sync.

import {
  type Condition,
  hasSandbox,
  isOver,
  type Pod,
  type PodStatus,
  statusOfCondition,
  timestamp,
  withConditions,
} from "../objects.ts";
import type { Rejection } from "./admission.ts";
import { lifecycleConditions, nextConditions, othersConditions } from "./conditions.ts";
import {
  advanceContainer,
  containersOf,
  hasRun,
  hasSucceeded,
  isFinished,
  isMain,
  letsNextStart,
  type PodContainer,
  type PodSync,
  resizedResources,
  stopContainer,
} from "./containers.ts";

/** What the node gives a pod. */
export interface Placement {
  hostIP: string;
  /** Asked for only once the pod's volumes are mounted. */
  podIP(): string;
  pendingResize?: Rejection;
  isPreempted?: boolean;
}

const expiry = { reason: "DeadlineExceeded", message: "Pod was active on the node longer than the specified deadline" };
const preemption = { reason: "Preempting", message: "Preempted in order to admit critical pod" };
const disruption = {
  type: "DisruptionTarget",
  status: "True",
  reason: "TerminationByKubelet",
  message: "Pod was preempted by Kubelet to accommodate a critical pod.",
};

const isEphemeral = ({ role }: PodContainer) => role === "ephemeral";
const isRunning = ({ status }: PodContainer) => !!status.state.running;

/** Sidecars end last. */
function stopAll(members: PodContainer[], deadline: number, sync: PodSync): void {
  const inits = members.filter(({ role }) => role === "init" || role === "sidecar");
  const isInitialized = inits.every(letsNextStart) || members.some((one) => isMain(one) && hasRun(one));
  // A container whose turn never came goes on waiting.
  const wasDue = (one: PodContainer) => hasRun(one) || one === inits[0] || (isMain(one) && isInitialized);
  const isSidecar = ({ role }: PodContainer) => role === "sidecar";
  for (const group of [members.filter((one) => !isSidecar(one)), members.filter(isSidecar)]) {
    for (const member of group.filter(wasDue)) member.status = stopContainer(member, member.status, deadline, sync);
    if (group.some(isRunning)) return;
  }
}

function advanceAll(members: PodContainer[], sync: PodSync): void {
  let isOpen = true;
  for (const member of members) {
    // A sidecar that restarts holds up nothing that has already begun.
    if (isOpen || hasRun(member) || isEphemeral(member)) member.status = advanceContainer(member, member.status, sync);
    if (!isMain(member)) isOpen &&= letsNextStart(member);
  }
}

/** `pod` has the resources that the node has granted it, which may not be those that it asks for. */
export function nextStatus(pod: Pod, sync: PodSync, placement: Placement): PodStatus {
  if (isOver(pod.status)) return pod.status;
  const { deletionTimestamp, generation } = pod.metadata;
  const { activeDeadlineSeconds = Infinity, terminationGracePeriodSeconds = 30 } = pod.spec;
  const { hostIP, isPreempted } = placement;
  const all = containersOf(pod);
  const members = all.filter((one) => !isEphemeral(one));
  const mains = members.filter(isMain);
  const startTime = pod.status.startTime ?? timestamp(sync.now);
  const status: PodStatus = {
    ...pod.status,
    observedGeneration: generation,
    startTime,
    hostIP,
    hostIPs: [{ ip: hostIP }],
  };
  if (pod.spec.hostNetwork) status.podIP ??= hostIP;

  const expiresAt = Date.parse(startTime) + activeDeadlineSeconds * 1000;
  const hasFailedToInit = members.some(
    (one) => one.role === "init" && isFinished(one, one.status) && !hasSucceeded(one),
  );
  const isDone = hasFailedToInit || mains.every((main) => isFinished(main, main.status));
  const hasExpired = !isDone && !deletionTimestamp && sync.now >= expiresAt;
  const isEnding = isDone || hasExpired || isPreempted || !!deletionTimestamp;
  const eviction = isPreempted ? preemption : hasExpired ? expiry : undefined;
  if (eviction) sync.events.push({ type: isPreempted ? "Warning" : "Normal", ...eviction, once: true });
  // So that a resize is seen to be in progress before it is done.
  const isResizing = !isEnding && members.some((one) => isRunning(one) && resizedResources(one, one.status).length > 0);
  const wasResizing = statusOfCondition(pod, "PodResizeInProgress") !== undefined;

  let isSandboxReady = hasSandbox(pod);
  if (isEnding) {
    const exits = members.map((one) => Date.parse(one.status.state.terminated?.finishedAt ?? "") || 0);
    const graceEndsAt = (hasExpired ? expiresAt : Math.max(...exits)) + terminationGracePeriodSeconds * 1000;
    stopAll(all, deletionTimestamp ? Date.parse(deletionTimestamp) : graceEndsAt, sync);
  } else if (sync.obstacles.sandbox.length > 0) {
    for (const obstacle of sync.obstacles.sandbox) sync.events.push({ type: "Warning", ...obstacle, once: true });
  } else if (!isResizing || wasResizing) {
    isSandboxReady = true;
    status.podIP ??= placement.podIP();
    for (const warning of sync.obstacles.warnings) sync.events.push({ type: "Warning", ...warning, once: true });
    advanceAll(all, sync);
  }
  if (status.podIP) status.podIPs ??= [{ ip: status.podIP }];

  if (!isEnding) {
    sync.wakeTimes.push(expiresAt);
    status.phase = mains.every(hasRun) ? "Running" : "Pending";
  } else if (!all.some(isRunning)) {
    // A preempted pod whose containers all end well has succeeded.
    status.phase = !hasExpired && mains.every(hasSucceeded) ? "Succeeded" : "Failed";
    if (status.phase === "Failed") Object.assign(status, eviction);
  }

  const conditions: Condition[] = isPreempted && isOver(status) ? [disruption] : [];
  if (placement.pendingResize && !isEnding)
    conditions.push({ type: "PodResizePending", status: "True", ...placement.pendingResize });
  if (isResizing) conditions.push({ type: "PodResizeInProgress", status: "True" });
  else if (wasResizing && !isEnding) sync.events.push({ type: "Normal", ...resizeCompleted(pod) });
  conditions.push(...lifecycleConditions(pod, status, members, isSandboxReady));

  const statusesOf = (some: PodContainer[]) => (some.length > 0 ? some.map((one) => one.status) : undefined);
  const byName = (some: PodContainer[]) => some.toSorted((a, b) => (a.spec.name < b.spec.name ? -1 : 1));
  return {
    ...status,
    conditions: nextConditions(pod, conditions, sync.now),
    initContainerStatuses: statusesOf(members.filter((member) => !isMain(member))),
    containerStatuses: statusesOf(byName(mains)),
    ephemeralContainerStatuses: statusesOf(byName(all.filter(isEphemeral))),
  };
}

function resizeCompleted({ spec }: Pod) {
  const [initContainers, containers] = [spec.initContainers, spec.containers].map((some) =>
    some?.map(({ name, resources }) => ({ name, resources })),
  );
  return {
    reason: "ResizeCompleted",
    message: `Pod resize completed: ${JSON.stringify({ initContainers, containers })}`,
  };
}

export function rejectedStatus(pod: Pod, { reason, message }: Rejection, now: number): PodStatus {
  return {
    phase: "Failed",
    reason,
    message: `Pod was rejected: ${message}`,
    observedGeneration: pod.metadata.generation,
    startTime: timestamp(now),
    conditions: othersConditions(pod),
  };
}

/** All that the controller manager changes in the pod of a lost node. */
export function statusOnLostNode({ status }: Pod, now: number): PodStatus {
  if (!status.conditions?.some((one) => one.type === "Ready" && one.status === "True")) return status;
  return { ...status, conditions: withConditions(status.conditions, [{ type: "Ready", status: "False" }], now) };
}
