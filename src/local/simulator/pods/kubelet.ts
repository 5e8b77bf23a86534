// Looks after the pods of the simulated nodes, and no others.

import { isDeepStrictEqual } from "node:util";
import type { Informer } from "../../../kube/informer.ts";
import { podPrefix } from "../../ranges.ts";
import { AddressPool } from "../addresses.ts";
import { type Api, core } from "../api.ts";
import type { Events } from "../events.ts";
import type { Faults } from "../faults/faults.ts";
import { addressOf, isDown } from "../nodes.ts";
import { isOver, type Node, type Pod, type PodStatus, plainJson, typed, type VolumeClaim } from "../objects.ts";
import type { WorkQueue } from "../queue.ts";
import type { Refusals } from "../refusals.ts";
import type { Rejection } from "./admission.ts";
import { Allocations } from "./allocations.ts";
import { containersOf, hasNewImage, type PodSync } from "./containers.ts";
import { findObstacles, noObstacles, type Obstacles, watchKeys } from "./obstacles.ts";
import type { SimulatedRuntime } from "./simulated-runtime.ts";
import { nextStatus, rejectedStatus, statusOnLostNode } from "./status.ts";

export interface KubeletParts {
  api: Api;
  events: Events;
  faults: Faults;
  refusals: Refusals;
  runtime: SimulatedRuntime;
  nodes: Informer<Node>;
  claims: Informer<VolumeClaim>;
}

const hasContainerToStart = (pod: Pod) =>
  !isOver(pod.status) && containersOf(pod).some((one) => !one.status.state.running || hasNewImage(one, one.status));

export class Kubelet {
  readonly #addresses = new AddressPool(podPrefix);
  readonly #allocations = new Allocations((pod) => this.wake([pod]));
  readonly #queue: WorkQueue;
  readonly #keysOf: ReturnType<typeof watchKeys>;
  #pods?: Informer<Pod>;

  constructor(private readonly parts: KubeletParts) {
    this.#queue = parts.api.queue("Pod", (name, namespace, signal) => this.#reconcile(name, namespace, signal));
    this.#keysOf = watchKeys(parts.api, (namespace) => this.wakeWaiting(namespace));
  }

  /** Call this once the other informers have synced. */
  async start(): Promise<void> {
    const { api, events, runtime } = this.parts;
    this.#pods = api.inform<Pod>(core("Pod"), {
      onChange: (pod) => {
        const { metadata, status } = pod;
        // In the order of the watch, so that the room is free before a pod that the scheduler has given it to arrives.
        if (isOver(status)) this.#allocations.release(pod);
        else if (status.startTime) this.#allocations.restore(pod);
        if (status.podIP) this.#addresses.hold(metadata.uid, status.podIP);
        this.#queue.add(metadata);
      },
      onDelete: (pod) => {
        this.#addresses.release(pod.metadata.uid);
        this.#allocations.release(pod);
        runtime.remove(pod);
        events.forget(pod);
      },
    });
    await this.#pods.synced;
  }

  /** The pods on our nodes, in one namespace or all. */
  pods(namespace?: string): Pod[] {
    return (this.#pods?.list(namespace) ?? []).filter(({ spec }) => this.parts.nodes.get(spec.nodeName ?? ""));
  }

  wake(pods: Pod[]): void {
    for (const { metadata } of pods) this.#queue.add(metadata);
  }

  /** Something that a pod of this namespace may be waiting for has changed. */
  wakeWaiting(namespace: string | undefined): void {
    this.wake(this.pods(namespace).filter(hasContainerToStart));
  }

  async #reconcile(name: string, namespace: string, signal: AbortSignal): Promise<number | undefined> {
    const { api, events, faults, nodes, runtime } = this.parts;
    const pod = this.#pods?.get(name, namespace);
    const node = nodes.get(pod?.spec.nodeName ?? "");
    if (!pod || !node) return undefined;
    if (isDown(node)) {
      await this.#write(pod, statusOnLostNode(pod, Date.now()), signal);
      return undefined;
    }
    if (isOver(pod.status)) {
      // Finalizers are their owners' to remove.
      const { deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
      if (deletionTimestamp && deletionGracePeriodSeconds !== 0)
        await api.delete(pod, { gracePeriodSeconds: 0 }, signal);
      return undefined;
    }

    const hostIP = addressOf(node);
    if (!hostIP) return undefined;
    if (!this.#allocations.has(pod)) {
      const rejection = await this.#admit(pod, node, signal);
      if (rejection && (await this.#write(pod, rejectedStatus(pod, rejection, Date.now()), signal)))
        events.record(pod, node.metadata.name, {
          type: "Warning",
          reason: rejection.reason,
          message: rejection.message,
        });
      if (!this.#allocations.has(pod)) return undefined;
    }

    if (!pod.status.startTime) await faults.catchUp(namespace, signal);
    const obstacles = await this.#findObstacles(pod, signal);
    // If the pod changed or was deleted meanwhile, that has queued another sync.
    if (this.#pods?.get(name, namespace) !== pod) return undefined;
    const { pod: granted, pendingResize, isPreempted } = this.#allocations.update(pod, node);
    const sync: PodSync = { now: Date.now(), runtime, obstacles, events: [], wakeTimes: [] };
    for (const message of faults.problems(pod)) {
      sync.events.push({ type: "Warning", reason: "InvalidFault", message, once: true });
      await this.parts.refusals.add({ namespace, pod: name, what: "fault", message }, pod.metadata.uid);
    }
    const podIP = () => this.#addresses.addressOf(pod.metadata.uid);
    const status = nextStatus(granted, sync, { hostIP, podIP, pendingResize, isPreempted });
    if (!(await this.#write(pod, status, signal))) return undefined;
    for (const note of sync.events) events.record(pod, node.metadata.name, note);
    if (this.#pods?.get(name, namespace)?.metadata.uid !== pod.metadata.uid) events.forget(pod);
    return Math.min(...sync.wakeTimes);
  }

  /** A rejection is final, and the watch of nodes may be behind the scheduler's, so the server is asked first. */
  async #admit(pod: Pod, node: Node, signal: AbortSignal): Promise<Rejection | undefined> {
    if (!this.#allocations.admit(pod, node)) return undefined;
    const current = await this.parts.api.client.get(core("Node", node.metadata.name), signal);
    if (!current || this.#pods?.get(pod.metadata.name, pod.metadata.namespace) !== pod) return undefined;
    return this.#allocations.admit(pod, typed<Node>(current));
  }

  async #findObstacles(pod: Pod, signal: AbortSignal): Promise<Obstacles> {
    const { namespace = "", deletionTimestamp } = pod.metadata;
    if (deletionTimestamp || !hasContainerToStart(pod)) return noObstacles();
    const { api, claims } = this.parts;
    return findObstacles(pod, {
      keysOf: (kind, name, wanted) => this.#keysOf(kind, name, namespace, wanted, signal),
      async isClaimBound(name) {
        const isBound = (claim?: VolumeClaim) => claim?.status?.phase === "Bound";
        if (isBound(claims.get(name, namespace))) return true;
        const { objects } = await api.client.list(core("PersistentVolumeClaim", name, namespace), signal);
        return objects[0] && isBound(typed<VolumeClaim>(objects[0]));
      },
    });
  }

  /** Says whether the pod now has this status. */
  async #write(pod: Pod, status: PodStatus, signal: AbortSignal): Promise<boolean> {
    return isDeepStrictEqual(plainJson(status), pod.status) || this.parts.api.writeStatus(pod, status, signal);
  }
}
