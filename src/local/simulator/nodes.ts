// Keeps every Node that is labelled as simulated alive, or down if its annotation says so.

import { isDeepStrictEqual } from "node:util";
import { simulatedLabel, simulatedNodes } from "../../data/simulated.ts";
import type { Informer } from "../../kube/informer.ts";
import { loopback } from "../ports.ts";
import { nodePrefix } from "../ranges.ts";
import { AddressPool } from "./addresses.ts";
import { type Api, core } from "./api.ts";
import type { Events } from "./events.ts";
import { readNodeFault } from "./faults/settings.ts";
import { type Condition, type Node, plainJson, timestamp, withConditions } from "./objects.ts";

export interface NodeFacts {
  kubeletPort: number;
  kubeletVersion: string;
}

const capacity = { cpu: "64", memory: "256Gi", "ephemeral-storage": "1Ti", pods: "250" };
const architecture = process.arch === "x64" ? "amd64" : process.arch;
const leaseSeconds = 40;

const healthy: Condition[] = [
  { type: "MemoryPressure", status: "False", reason: "KubeletHasSufficientMemory" },
  { type: "DiskPressure", status: "False", reason: "KubeletHasNoDiskPressure" },
  { type: "PIDPressure", status: "False", reason: "KubeletHasSufficientPID" },
  { type: "Ready", status: "True", reason: "KubeletReady", message: "the node is simulated: no container runs" },
];

// What the controller manager writes after a minute without a heartbeat. Shortening that minute instead would take
// nodes down whenever the machine is busy.
const lost = healthy.map(({ type }) => ({
  type,
  status: "Unknown",
  reason: "NodeStatusUnknown",
  message: "Kubelet stopped posting node status.",
}));

export const isDown = (node: Node): boolean => readNodeFault(node.metadata.annotations).isDown;

/** Nothing until the simulator has given the node its status. */
export function addressOf(node: Node): string | undefined {
  return node.status?.addresses?.find(({ address }) => address.startsWith(`${nodePrefix}.`))?.address;
}

export async function registerNodes(api: Api, count: number, signal: AbortSignal): Promise<void> {
  const register = (_: unknown, index: number) => {
    const name = `simulated-${index + 1}`;
    const labels = {
      [simulatedLabel]: "true",
      "kubernetes.io/hostname": name,
      "kubernetes.io/os": "linux",
      "kubernetes.io/arch": architecture,
      "topology.kubernetes.io/region": "simulated",
      "topology.kubernetes.io/zone": `simulated-${"abc"[index % 3]}`,
    };
    return api.createIfAbsent(core("Node"), { metadata: { name, labels } }, signal);
  };
  await Promise.all(Array.from({ length: count }, register));
}

/** `onAvailability` is called when a node gets its address, goes down or comes back. */
export function runNodes(
  api: Api,
  events: Events,
  facts: NodeFacts,
  onAvailability: (node: Node) => void,
): Informer<Node> {
  const addresses = new AddressPool(nodePrefix);
  const statuses = api.queue("Node", async (name, _, signal) => {
    const node = nodes.get(name);
    if (!node) return undefined;
    for (const message of readNodeFault(node.metadata.annotations).problems) {
      events.record(node, name, { type: "Warning", reason: "InvalidFault", message, once: true });
    }
    const status = plainJson(statusOf(node, addresses.addressOf(node.metadata.uid), facts));
    const isCurrent = Object.entries(status).every(([key, value]) => holds(plainJson(node.status ?? {})[key], value));
    if (!isCurrent) await api.writeStatus(node, status, signal);
    return undefined;
  });
  const leases = api.queue("Lease", async (name, _, signal) => {
    const node = nodes.get(name);
    if (!node || isDown(node)) return undefined;
    await renewLease(api, node, signal);
    return Date.now() + (leaseSeconds * 1000) / 4;
  });
  const nodes: Informer<Node> = api.inform<Node>(simulatedNodes, {
    onChange(node, before) {
      const address = addressOf(node);
      if (address) addresses.hold(node.metadata.uid, address);
      statuses.add(node.metadata);
      if (before && isDown(before) === isDown(node) && addressOf(before) === address) return;
      leases.add(node.metadata);
      onAvailability(node);
    },
    onDelete(node) {
      addresses.release(node.metadata.uid);
      events.forget(node);
    },
  });
  return nodes;
}

/** The server fills in the fields of a map that we leave out. */
function holds(actual: unknown, wanted: unknown): boolean {
  return isDeepStrictEqual(actual, Array.isArray(wanted) ? wanted : { ...(actual as object), ...(wanted as object) });
}

function statusOf(node: Node, address: string, { kubeletPort, kubeletVersion }: NodeFacts): object {
  const now = Date.now();
  const conditions = withConditions(node.status?.conditions, isDown(node) ? lost : healthy, now);
  // A test may have set resources of its own.
  const offered = { ...capacity, ...node.status?.capacity };
  return {
    conditions: conditions.map((one) => ({ ...one, lastHeartbeatTime: one.lastHeartbeatTime ?? timestamp(now) })),
    capacity: offered,
    allocatable: { ...node.status?.allocatable, ...offered },
    // Pods and operators take the first, which leads nowhere. The API server prefers the second, and would prefer a
    // Hostname to both.
    addresses: [
      { type: "InternalIP", address },
      { type: "InternalDNS", address: loopback },
    ],
    daemonEndpoints: { kubeletEndpoint: { Port: kubeletPort } },
    nodeInfo: {
      kubeletVersion,
      architecture,
      operatingSystem: "linux",
      osImage: "Simulated by seatrial",
      containerRuntimeVersion: "simulated://none",
    },
  };
}

async function renewLease(api: Api, { metadata: { name, uid } }: Node, signal: AbortSignal): Promise<void> {
  const query = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", name, namespace: "kube-node-lease" };
  const lease = {
    metadata: { name, ownerReferences: [{ apiVersion: "v1", kind: "Node", name, uid }] },
    // The server wants six fractional digits.
    spec: {
      holderIdentity: name,
      leaseDurationSeconds: leaseSeconds,
      renewTime: new Date().toISOString().replace("Z", "000Z"),
    },
  };
  if (!(await api.client.patch(query, lease, { signal }))) await api.createIfAbsent(query, lease, signal);
}
