// The conditions that a kubelet keeps in a pod's status.
import { type Condition, isOver, type Pod, type PodStatus, statusOfCondition, withConditions } from "../objects.ts";
import { containersOf, hasRun, isMain, letsNextStart, type PodContainer } from "./containers.ts";

const resizeTypes = ["PodResizePending", "PodResizeInProgress"];
const ownTypes = ["PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"];

export const othersConditions = ({ status }: Pod): Condition[] =>
  (status.conditions ?? []).filter(({ type }) => !ownTypes.includes(type) && !resizeTypes.includes(type));

/** A kubelet puts others' conditions first, and its own in this order. Checks that compare lists depend on that. */
export function nextConditions(pod: Pod, wanted: Condition[], now: number): Condition[] {
  const observedGeneration = pod.metadata.generation;
  const merged = withConditions(
    pod.status.conditions,
    wanted.map((one) => ({ ...one, observedGeneration })),
    now,
  );
  const isWanted = (type: string) => wanted.some((one) => one.type === type);
  return [
    ...othersConditions(pod).filter(({ type }) => !isWanted(type)),
    ...wanted
      .flatMap(({ type }) => merged.filter((one) => one.type === type))
      .map((one) => (resizeTypes.includes(one.type) ? { ...one, lastProbeTime: one.lastTransitionTime } : one)),
  ];
}

export function lifecycleConditions(
  pod: Pod,
  status: PodStatus,
  members: PodContainer[],
  isSandboxReady: boolean,
): Condition[] {
  const condition = (type: string, missing?: Partial<Condition>) => ({
    type,
    status: missing ? "False" : "True",
    ...missing,
  });
  const naming = (reason: string, what: string, some: PodContainer[]) =>
    some.length > 0
      ? { reason, message: `containers with ${what} status: [${some.map(({ spec }) => spec.name).join(" ")}]` }
      : undefined;

  const hasBegun = members.some((one) => isMain(one) && hasRun(one));
  const incomplete = hasBegun ? [] : members.filter((one) => !isMain(one) && !letsNextStart(one));
  const notReady = members.filter((one) => one.role !== "init" && !one.status.ready);
  // A kubelet fails a deleted pod whose containers never ran without looking at its conditions again.
  const wasPending = !!pod.metadata.deletionTimestamp && containersOf(pod).some((one) => isMain(one) && !hasRun(one));
  const unready =
    isOver(status) && !wasPending
      ? { reason: status.phase === "Succeeded" ? "PodCompleted" : "PodFailed" }
      : naming("ContainersNotReady", "unready", notReady);
  const shutGates = (pod.spec.readinessGates ?? []).flatMap(({ conditionType: type }) => {
    const gate = statusOfCondition(pod, type);
    if (gate === "True") return [];
    return gate
      ? `the status of pod readiness gate "${type}" is not "True", but ${gate}`
      : `corresponding condition of pod readiness gate "${type}" does not exist.`;
  });
  const gated = shutGates.length > 0 ? { reason: "ReadinessGatesNotReady", message: shutGates.join(", ") } : undefined;
  return [
    condition("PodReadyToStartContainers", isSandboxReady && !isOver(status) ? undefined : {}),
    status.phase === "Succeeded"
      ? { ...condition("Initialized"), reason: "PodCompleted" }
      : condition("Initialized", naming("ContainersNotInitialized", "incomplete", incomplete)),
    condition("Ready", unready ?? gated),
    condition("ContainersReady", unready),
    condition("PodScheduled"),
  ];
}
