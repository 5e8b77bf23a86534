// Why a kubelet refuses a pod, in the order in which it looks. Only a pod that names its node escapes the scheduler's
// own checks, but sysctls and the operating system are the kubelet's alone to judge.
import { matchesExpression } from "../../../data/selector.ts";
import type { Node, NodeSelectorTerm, Pod } from "../objects.ts";
import { type Amounts, amountsOf, requestsOf, sum } from "./resources.ts";

export interface Rejection {
  reason: string;
  message: string;
}

/** A pod that a node has taken, with the resources that it was granted. */
export interface Admitted {
  pod: Pod;
  requests: Amounts;
}

export interface Shortage extends Rejection {
  resource: string;
  missing: number;
}

const safeSysctls = [
  "kernel.shm_rmid_forced",
  ...[
    ...["ip_local_port_range", "ip_local_reserved_ports", "ip_unprivileged_port_start", "ping_group_range"],
    ...["tcp_fin_timeout", "tcp_keepalive_intvl", "tcp_keepalive_probes", "tcp_keepalive_time"],
    ...["tcp_rmem", "tcp_syncookies", "tcp_wmem"],
  ].map((name) => `net.ipv4.${name}`),
];

/** What no Linux node takes with its default settings. */
export function findUnsupported({ metadata, spec }: Pod): Rejection | undefined {
  for (const sysctl of spec.securityContext?.sysctls ?? []) {
    const name = /^[^.]*\//.test(sysctl.name)
      ? sysctl.name.replace(/[./]/g, (mark) => (mark === "." ? "/" : "."))
      : sysctl.name;
    const [namespace, isShared] = name.startsWith("net.") ? ["Net", spec.hostNetwork] : ["IPC", spec.hostIPC];
    const why = safeSysctls.includes(name)
      ? isShared && `not allowed with host ${namespace} enabled`
      : "not allowlisted";
    if (why) return { reason: "SysctlForbidden", message: `forbidden sysctl: "${name}" ${why}` };
  }
  if ((metadata.labels?.["kubernetes.io/os"] ?? "linux") !== "linux") {
    const message = "Failed to admit pod as the `kubernetes.io/os` label doesn't match node label";
    return { reason: "PodOSSelectorNodeLabelDoesNotMatch", message };
  }
  if ((spec.os?.name ?? "linux") !== "linux")
    return { reason: "PodOSNotSupported", message: "Failed to admit pod as the OS field doesn't match node OS" };
  return undefined;
}

export function findShortages(pod: Pod, node: Node, others: Admitted[]): Shortage[] {
  const offered = amountsOf(node.status?.allocatable);
  const requests = requestsOf(pod);
  const taken = sum(others.map((other) => other.requests));
  return [...new Set(["pods", "cpu", "memory", "ephemeral-storage", ...requests.keys()])].flatMap((resource) => {
    // Something other than the node may provide an extended resource.
    if (resource.includes("/") && !offered.has(resource)) return [];
    const [requested = 0, used = 0, capacity = 0] = [requests, taken, offered].map((amounts) => amounts.get(resource));
    const missing = requested + used - capacity;
    if (requested === 0 || missing <= 0) return [];
    const message = `Node didn't have enough resource: ${resource}, requested: ${requested}, used: ${used}, capacity: ${capacity}`;
    return { reason: `OutOf${resource}`, message, resource, missing };
  });
}

/** What no amount of room would mend. */
export function findMismatch(pod: Pod, node: Node, others: Admitted[]): Rejection | undefined {
  const failed = (reason: string, why: string) => ({ reason, message: `Predicate ${reason} failed: node(s) ${why}` });
  if (!selects(pod, node)) return failed("NodeAffinity", "didn't match Pod's node affinity/selector");
  if (others.some((other) => sharePort(pod, other.pod)))
    return failed("NodePorts", "didn't have free ports for the requested pod ports");
  if (!toleratesTaints(pod, node)) return failed("TaintToleration", "had taints that the pod didn't tolerate");
  return undefined;
}

function selects({ spec }: Pod, { metadata: { name, labels = {} } }: Node): boolean {
  const holds = ({ matchExpressions = [], matchFields = [] }: NodeSelectorTerm) =>
    matchExpressions.length + matchFields.length > 0 &&
    matchExpressions.every((one) => matchesExpression(one, labels)) &&
    matchFields.every((one) => matchesExpression(one, { "metadata.name": name }));
  const required = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  return (
    Object.entries(spec.nodeSelector ?? {}).every(([key, value]) => labels[key] === value) &&
    (required?.nodeSelectorTerms.some(holds) ?? true)
  );
}

function hostPortsOf({ spec }: Pod) {
  const sidecars = (spec.initContainers ?? []).filter(({ restartPolicy }) => restartPolicy === "Always");
  return [...sidecars, ...spec.containers].flatMap(({ ports = [] }) => ports.filter(({ hostPort }) => hostPort));
}

function sharePort(pod: Pod, other: Pod): boolean {
  const any = "0.0.0.0";
  return hostPortsOf(pod).some(({ hostPort, protocol, hostIP = any }) =>
    hostPortsOf(other).some(
      (taken) =>
        taken.hostPort === hostPort &&
        taken.protocol === protocol &&
        (hostIP === any || [any, hostIP].includes(taken.hostIP ?? any)),
    ),
  );
}

function toleratesTaints({ spec: { tolerations = [] } }: Pod, node: Node): boolean {
  const evicting = (node.spec?.taints ?? []).filter(({ effect }) => effect === "NoExecute");
  return evicting.every((taint) =>
    tolerations.some(
      ({ key = taint.key, effect = taint.effect, operator, value }) =>
        key === taint.key && effect === taint.effect && (operator === "Exists" || value === taint.value),
    ),
  );
}
