// The pods that each node has admitted, and the resources that it has granted them.
import { isDeepStrictEqual } from "node:util";
import { getOrInsert } from "../../../util/collections.ts";
import type { ContainerSpec, Node, Pod, Resources } from "../objects.ts";
import { type Admitted, findMismatch, findShortages, findUnsupported, type Rejection } from "./admission.ts";
import { chooseVictims, isCritical, remainingWithout } from "./preemption.ts";
import { amountsOf, requestsOf } from "./resources.ts";

export interface Allocation extends Admitted {
  /** Why the resources that the pod now asks for are not granted. */
  pendingResize?: Rejection;
  isPreempted?: boolean;
}

const resizable = ({ spec }: Pod) => [...(spec.initContainers ?? []), ...spec.containers];

function withResources(pod: Pod, holders: { name: string; resources?: Resources }[]): Pod {
  const granted = (container: ContainerSpec) => ({
    ...container,
    resources: holders.find(({ name }) => name === container.name)?.resources ?? container.resources,
  });
  const { initContainers, containers } = pod.spec;
  const spec = { ...pod.spec, initContainers: initContainers?.map(granted), containers: containers.map(granted) };
  return { ...pod, spec };
}

function findInfeasible(pod: Pod, node: Node): Rejection | undefined {
  for (const resource of ["memory", "cpu"]) {
    const [requested = 0, capacity = 0] = [requestsOf(pod), amountsOf(node.status?.allocatable)].map((amounts) =>
      amounts.get(resource),
    );
    const message = `Node didn't have enough capacity: ${resource}, requested: ${requested}, capacity: ${capacity}`;
    if (requested > capacity) return { reason: "Infeasible", message };
  }
  return undefined;
}

export class Allocations {
  /** By the node's name and the pod's UID. */
  readonly #nodes = new Map<string, Map<string, Allocation>>();

  /** `wake` is called for a pod that is preempted, or whose resize may now fit. */
  constructor(private readonly wake: (pod: Pod) => void) {}

  has(pod: Pod): boolean {
    return this.#beside(pod).has(pod.metadata.uid);
  }

  /** Notes a pod that was admitted before the simulator started. */
  restore(pod: Pod): void {
    const { initContainerStatuses = [], containerStatuses = [] } = pod.status;
    if (!this.has(pod)) this.#grant(withResources(pod, [...initContainerStatuses, ...containerStatuses]));
  }

  release(pod: Pod): void {
    if (this.#beside(pod).delete(pod.metadata.uid)) this.#wakePending(pod);
  }

  /** Gives the reason if it is not admitted. */
  admit(pod: Pod, node: Node): Rejection | undefined {
    const rejection = findUnsupported(pod) ?? this.#makeRoom(pod, node);
    if (!rejection) this.#grant(pod);
    return rejection;
  }

  /** Grants an admitted pod's resize if it fits. The result's `pod` is this one, with the resources that it is granted. */
  update(pod: Pod, node: Node): Allocation {
    const allocation = this.#beside(pod).get(pod.metadata.uid) ?? this.#grant(pod);
    const resourcesOf = (one: Pod) => resizable(one).map(({ resources }) => resources);
    allocation.pendingResize = undefined;
    if (!isDeepStrictEqual(resourcesOf(pod), resourcesOf(allocation.pod))) {
      const infeasible = findInfeasible(pod, node);
      const misfit = infeasible ? undefined : this.#makeRoom(pod, node);
      allocation.pendingResize = infeasible ?? (misfit && { reason: "Deferred", message: misfit.message });
      if (!allocation.pendingResize) {
        Object.assign(allocation, { pod, requests: requestsOf(pod) });
        this.#wakePending(pod);
      }
    }
    allocation.pod = withResources(pod, resizable(allocation.pod));
    return allocation;
  }

  #makeRoom(pod: Pod, node: Node): Rejection | undefined {
    const others = [...this.#beside(pod).values()].filter(
      (other) => other.pod.metadata.uid !== pod.metadata.uid && !other.isPreempted,
    );
    const shortages = findShortages(pod, node, others);
    const mismatch = findMismatch(pod, node, others);
    if (!isCritical(pod)) return shortages[0] ?? mismatch;
    if (mismatch) return mismatch;
    const victims: Allocation[] = chooseVictims(pod, shortages, others);
    const unmet = remainingWithout(shortages, victims).map(
      ({ resource, missing }) => `(res: ${resource}, q: ${missing}), `,
    );
    if (unmet.length > 0) {
      const message =
        "Unexpected error while attempting to recover from admission failure: preemption: error finding a set of pods " +
        `to preempt: no set of running pods found to reclaim resources: [${unmet.join("")}]`;
      return { reason: "UnexpectedAdmissionError", message };
    }
    for (const victim of victims) {
      victim.isPreempted = true;
      this.wake(victim.pod);
    }
    return undefined;
  }

  #grant(pod: Pod): Allocation {
    const allocation = { pod, requests: requestsOf(pod) };
    this.#beside(pod).set(pod.metadata.uid, allocation);
    return allocation;
  }

  #wakePending(pod: Pod): void {
    for (const other of this.#beside(pod).values()) if (other.pendingResize) this.wake(other.pod);
  }

  #beside({ spec }: Pod): Map<string, Allocation> {
    return getOrInsert(this.#nodes, spec.nodeName ?? "", () => new Map());
  }
}
