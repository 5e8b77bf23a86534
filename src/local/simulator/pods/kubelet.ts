// Looks after the pods of the simulated nodes, and no others.

import { isDeepStrictEqual } from "node:util";
import type { Informer } from "../../../kube/informer.ts";
import { podPrefix } from "../../ranges.ts";
import { AddressPool } from "../addresses.ts";
import { type Api, core } from "../api.ts";
import type { Events } from "../events.ts";
import type { Faults } from "../faults/faults.ts";
import { isDown } from "../nodes.ts";
import { type Node, type Pod, type PodStatus, plainJson, type VolumeClaim } from "../objects.ts";
import type { WorkQueue } from "../queue.ts";
import type { Refusals } from "../refusals.ts";
import type { PodSync } from "./containers.ts";
import { findObstacles, type Obstacles, watchKeys } from "./obstacles.ts";
import type { ContainerRuntime } from "./simulated-runtime.ts";
import { containersOf, isOver, nextStatus, statusOnLostNode } from "./status.ts";

export interface KubeletParts {
  api: Api;
  events: Events;
  faults: Faults;
  refusals: Refusals;
  runtime: ContainerRuntime;
  nodes: Informer<Node>;
  claims: Informer<VolumeClaim>;
}

const hasContainerToStart = (pod: Pod) =>
  !isOver(pod.status) &&
  containersOf(pod).some(({ spec, status }) => !status.state.running || status.image !== spec.image);

export class Kubelet {
  readonly #addresses = new AddressPool(podPrefix);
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
      onChange: ({ metadata, status }) => {
        if (status.podIP) this.#addresses.hold(metadata.uid, status.podIP);
        this.#queue.add(metadata);
      },
      onDelete: (pod) => {
        this.#addresses.release(pod.metadata.uid);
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

    if (!pod.status.startTime) await faults.catchUp(namespace, signal);
    const obstacles = await this.#findObstacles(pod, signal);
    // If the pod changed or was deleted meanwhile, that has queued another sync.
    if (this.#pods?.get(name, namespace) !== pod) return undefined;
    const sync: PodSync = { now: Date.now(), runtime, obstacles, events: [], wakeTimes: [] };
    for (const message of faults.problems(pod)) {
      sync.events.push({ type: "Warning", reason: "InvalidFault", message, once: true });
      await this.parts.refusals.add({ namespace, pod: name, what: "fault", message }, pod.metadata.uid);
    }
    const status = nextStatus(pod, sync, () => this.#addresses.addressOf(pod.metadata.uid));
    if (!(await this.#write(pod, status, signal))) return undefined;
    for (const note of sync.events) events.record(pod, node.metadata.name, note);
    if (this.#pods?.get(name, namespace)?.metadata.uid !== pod.metadata.uid) events.forget(pod);
    return Math.min(...sync.wakeTimes);
  }

  async #findObstacles(pod: Pod, signal: AbortSignal): Promise<Obstacles> {
    const { namespace = "", deletionTimestamp } = pod.metadata;
    if (deletionTimestamp || !hasContainerToStart(pod)) return { mounts: [], configs: new Map() };
    const { api, claims } = this.parts;
    return findObstacles(pod, {
      keysOf: (kind, name, wanted) => this.#keysOf(kind, name, namespace, wanted, signal),
      async isClaimBound(name) {
        const isBound = (claim?: VolumeClaim) => claim?.status?.phase === "Bound";
        if (isBound(claims.get(name, namespace))) return true;
        const { objects } = await api.client.list(core("PersistentVolumeClaim", name, namespace), signal);
        return isBound(objects[0] as VolumeClaim | undefined);
      },
    });
  }

  /** Says whether the pod now has this status. */
  async #write(pod: Pod, status: PodStatus, signal: AbortSignal): Promise<boolean> {
    return isDeepStrictEqual(plainJson(status), pod.status) || this.parts.api.writeStatus(pod, status, signal);
  }
}
