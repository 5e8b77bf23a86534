// A kubelet's rules for a whole pod: computes its next status. It takes one step at a time, and writing that step
// triggers the next sync.

import { loopback } from "../../ports.ts";
import {
  type Condition,
  type ContainerStatus,
  type Pod,
  type PodStatus,
  specsOf,
  timestamp,
  withConditions,
} from "../objects.ts";
import { advanceContainer, isFinished, newStatus, type PodSync, stopContainer } from "./containers.ts";
import type { Container } from "./runtime.ts";

interface PodContainer extends Container {
  status: ContainerStatus;
}

export const isOver = ({ phase }: PodStatus): boolean => phase === "Succeeded" || phase === "Failed";

/** Its containers in the order in which they start. */
export function containersOf(pod: Pod): PodContainer[] {
  const { initContainers = [] } = pod.spec;
  const statuses = [...(pod.status.initContainerStatuses ?? []), ...(pod.status.containerStatuses ?? [])];
  const reason = initContainers.length > 0 ? "PodInitializing" : "ContainerCreating";
  return specsOf(pod).map((spec, i) => {
    const role = i >= initContainers.length ? "main" : spec.restartPolicy === "Always" ? "sidecar" : "init";
    const container: Container = { pod, spec, role };
    return { ...container, status: statuses.find(({ name }) => name === spec.name) ?? newStatus(container, reason) };
  });
}

const isMain = ({ role }: PodContainer) => role === "main";
const hasSucceeded = ({ status }: PodContainer) => status.state.terminated?.exitCode === 0;
const hasRun = ({ status }: PodContainer) => !status.state.waiting || !!status.lastState.terminated;
const letsNextStart = (member: PodContainer) => (member.role === "init" ? hasSucceeded(member) : member.status.started);

/** Sidecars end last. */
function stopAll(members: PodContainer[], deadline: number, sync: PodSync, sparesUnstarted: boolean): void {
  const isSidecar = ({ role }: PodContainer) => role === "sidecar";
  for (const group of [members.filter((one) => !isSidecar(one)), members.filter(isSidecar)]) {
    for (const member of group) {
      if (hasRun(member) || !sparesUnstarted) member.status = stopContainer(member, member.status, deadline, sync);
    }
    if (group.some(({ status }) => status.state.running)) return;
  }
}

function advanceAll(members: PodContainer[], sync: PodSync): void {
  let isOpen = true;
  for (const member of members) {
    // A sidecar that restarts holds up nothing that has already begun.
    if (isOpen || hasRun(member)) member.status = advanceContainer(member, member.status, sync);
    if (!isMain(member)) isOpen &&= letsNextStart(member);
  }
}

/** `address` is asked for only once the pod's volumes are mounted. */
export function nextStatus(pod: Pod, sync: PodSync, address: () => string): PodStatus {
  if (isOver(pod.status)) return pod.status;
  const { deletionTimestamp, generation } = pod.metadata;
  const { activeDeadlineSeconds = Infinity, terminationGracePeriodSeconds = 30 } = pod.spec;
  const members = containersOf(pod);
  const mains = members.filter(isMain);
  const startTime = pod.status.startTime ?? timestamp(sync.now);
  const status: PodStatus = {
    ...pod.status,
    observedGeneration: generation,
    startTime,
    hostIP: loopback,
    hostIPs: [{ ip: loopback }],
  };

  const expiresAt = Date.parse(startTime) + activeDeadlineSeconds * 1000;
  const hasFailedToInit = members.some(
    (one) => one.role === "init" && isFinished(one, one.status) && !hasSucceeded(one),
  );
  const isDone = hasFailedToInit || mains.every((main) => isFinished(main, main.status));
  const hasExpired = !isDone && !deletionTimestamp && sync.now >= expiresAt;
  const isEnding = isDone || hasExpired || !!deletionTimestamp;
  if (isEnding) {
    const exits = members.map((one) => Date.parse(one.status.state.terminated?.finishedAt ?? "") || 0);
    const graceEndsAt = (hasExpired ? expiresAt : Math.max(...exits)) + terminationGracePeriodSeconds * 1000;
    stopAll(members, deletionTimestamp ? Date.parse(deletionTimestamp) : graceEndsAt, sync, hasFailedToInit);
  } else if (sync.obstacles.mounts.length > 0) {
    for (const message of sync.obstacles.mounts)
      sync.events.push({ type: "Warning", reason: "FailedMount", message, once: true });
  } else {
    status.podIP ??= address();
    status.podIPs ??= [{ ip: status.podIP }];
    advanceAll(members, sync);
  }

  if (!isEnding) sync.wakeTimes.push(expiresAt);
  if (!isEnding) status.phase = mains.every(hasRun) ? "Running" : "Pending";
  else if (!members.some((one) => one.status.state.running)) {
    status.phase = !hasExpired && mains.every(hasSucceeded) ? "Succeeded" : "Failed";
    if (hasExpired) {
      status.reason = "DeadlineExceeded";
      status.message = "Pod was active on the node longer than the specified deadline";
      sync.events.push({ type: "Normal", reason: status.reason, message: status.message });
    }
  }
  const inits = members.filter((member) => !isMain(member));
  return {
    ...status,
    conditions: withConditions(pod.status.conditions, conditionsOf(pod, status, members), sync.now),
    initContainerStatuses: inits.length > 0 ? inits.map((one) => one.status) : undefined,
    containerStatuses: mains.map((one) => one.status),
  };
}

function conditionsOf(pod: Pod, status: PodStatus, members: PodContainer[]): Condition[] {
  const condition = (type: string, missing?: Partial<Condition>) => ({
    type,
    status: missing ? "False" : "True",
    ...missing,
  });
  const naming = (reason: string, what: string, some: PodContainer[]) =>
    some.length > 0
      ? { reason, message: `containers with ${what} status: [${some.map(({ spec }) => spec.name).join(" ")}]` }
      : undefined;
  const old = (type: string) => pod.status.conditions?.find((one) => one.type === type)?.status;

  const incomplete = old("Initialized") === "True" ? [] : members.filter((one) => !isMain(one) && !letsNextStart(one));
  const notReady = members.filter((one) => one.role !== "init" && !one.status.ready);
  const unready = isOver(status)
    ? { reason: status.phase === "Succeeded" ? "PodCompleted" : "PodFailed" }
    : naming("ContainersNotReady", "unready", notReady);
  const shutGates = (pod.spec.readinessGates ?? []).flatMap(({ conditionType: type }) => {
    if (old(type) === "True") return [];
    return old(type)
      ? `the status of pod readiness gate "${type}" is not "True", but ${old(type)}`
      : `corresponding condition of pod readiness gate "${type}" does not exist.`;
  });
  const gated = shutGates.length > 0 ? { reason: "ReadinessGatesNotReady", message: shutGates.join(", ") } : undefined;
  return [
    condition("PodReadyToStartContainers", status.podIP && !isOver(status) ? undefined : {}),
    condition("Initialized", naming("ContainersNotInitialized", "incomplete", incomplete)),
    condition("Ready", unready ?? gated),
    condition("ContainersReady", unready),
    condition("PodScheduled"),
  ];
}

/** All that the controller manager changes in the pod of a lost node. */
export function statusOnLostNode({ status }: Pod, now: number): PodStatus {
  if (!status.conditions?.some((one) => one.type === "Ready" && one.status === "True")) return status;
  return { ...status, conditions: withConditions(status.conditions, [{ type: "Ready", status: "False" }], now) };
}
