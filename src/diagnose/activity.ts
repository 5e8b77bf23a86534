// What one controller has lately done, been told and logged: the evidence that causes are drawn from.

import { absent } from "../data/values.ts";
import { missingPermission } from "../proxy/effects.ts";
import { isRead } from "../proxy/request-info.ts";
import {
  type Delivery,
  injectedMark,
  isHousekeeping,
  isLockRenewal,
  type ObjectName,
  objectKey,
  type RequestSpan,
  type SeenRequest,
  type TrafficListener,
  type Watch,
} from "../proxy/traffic.ts";
import type { Permission } from "../record/events.ts";
import { now } from "../util/clock.ts";
import { BoundedMap } from "../util/collections.ts";
import { HotLoopDetector } from "./hot-loops.ts";
import type { LoggedError } from "./log-reader.ts";
import { LogReader } from "./log-reader.ts";
import { RequestTimes } from "./request-times.ts";

/** Like requests that the server has refused, and that no later one has overcome. */
export interface Refusal {
  /** The latest of them. */
  request: SeenRequest;
  count: number;
  from: number;
}

/** The controller's writes to one object. */
export interface ObjectHistory {
  created?: SeenRequest;
  /** The latest write that added a finalizer. */
  finalized?: SeenRequest;
  /** The latest write that changed a value in the spec of an object that the controller did not create. */
  overwrote?: SeenRequest;
  deleted?: SeenRequest;
  /** The latest few, oldest first. */
  writes: SeenRequest[];
}

/** A write that changed something, or a change that the controller was sent. */
export type Stir = { at: number } & ({ write: SeenRequest } | { delivery: Delivery });

const maxWritesKept = 8;
const maxDeliveriesKept = 2000;

/** Filling in a default overwrites nothing. */
export const overwrittenFields = ({ changes = [] }: SeenRequest) =>
  changes.filter(({ path, before }) => path.startsWith("spec.") && before !== absent);

export class Activity implements TrafficListener {
  readonly log = new LogReader();
  readonly requestTimes = new RequestTimes();
  readonly hotLoops: HotLoopDetector;
  readonly refusals = new BoundedMap<string, Refusal>(500);
  readonly objects = new BoundedMap<string, ObjectHistory>(1000);
  readonly watches = new BoundedMap<string, Watch>(2000);
  /** The latest of each sort in each namespace, and for each object outside any. */
  readonly latest = new BoundedMap<string, Stir>(2000);
  /** The latest requests that a fault struck, oldest first. */
  injected: SeenRequest[] = [];
  /** Whether it has listed at resourceVersion=0, as only a controller that can be rewound does. */
  listsFromCache = false;
  /** Where the rules are that it runs with. Missing if it has the run's own rights. */
  rbacFile?: string;
  #deliveries: Delivery[] = [];
  /** By kind. */
  readonly #versions = new BoundedMap<string, number>(2000);

  /** Of an operator in the cluster, only the log is known. */
  constructor(
    readonly title: string,
    readonly isProxied: boolean,
    maxWrites = Infinity,
  ) {
    this.hotLoops = new HotLoopDetector(maxWrites, this.requestTimes);
  }

  onSent(request: RequestSpan): void {
    if (!isHousekeeping(request)) this.requestTimes.onSent(request);
  }

  onRequest(request: SeenRequest): void {
    const { verb, code, resource } = request;
    const key = objectKey(request);
    if (request.isInjected) this.injected = [...this.injected.slice(-99), request];
    if (request.isInjected && code >= 400) return;
    if (code >= 400) {
      const refusalKey = `${verb} ${resource} ${key}`;
      const earlier = this.refusals.get(refusalKey);
      const { count = 0, from = request.from } = earlier?.request.code === code ? earlier : {};
      this.refusals.set(refusalKey, { request, count: count + 1, from });
    } else if (code !== 0 && !isRead(request)) {
      for (const other of ["create", "update", "patch", "delete"]) {
        const refusal = this.refusals.get(`${other} ${resource} ${key}`);
        // A write by another verb settles a race, but not a missing right or a bad value.
        if (other === verb || [404, 409].includes(refusal?.request.code ?? 0))
          this.refusals.delete(`${other} ${resource} ${key}`);
      }
      if (!isHousekeeping(request)) this.#noteWrite(key, request);
    }
  }

  onAllowed(allowed: Permission & ObjectName): void {
    if (isRead(allowed)) this.refusals.delete(`${allowed.verb} ${allowed.resource} ${objectKey(allowed)}`);
  }

  onListFromCache(): void {
    this.listsFromCache = true;
  }

  onWatch(watch: Watch, version?: string): void {
    this.#noteVersion(watch, version);
    this.watches.set(JSON.stringify(watch), watch);
  }

  onDelivery(delivery: Delivery): void {
    this.#noteVersion(delivery, delivery.version);
    if (isHousekeeping(delivery)) return;
    this.hotLoops.onDelivery(delivery);
    // Nodes report in all the time.
    if (delivery.resource !== "nodes" && !isLockRenewal(delivery))
      this.latest.set(`sent ${delivery.namespace ?? objectKey(delivery)}`, { at: delivery.at, delivery });
    if (this.#deliveries.push(delivery) > 2 * maxDeliveriesKept)
      this.#deliveries = this.#deliveries.slice(-maxDeliveriesKept);
  }

  /** Before a restart: the next process may have other code, and other rights. */
  forgetProcess(): void {
    this.refusals.clear();
    this.watches.clear();
  }

  /** Whether an attach or port-forward that the pod's node refused then was the controller's. No exec of its gets there. */
  connectedToPod(namespace: string, pod: string, at: number): boolean {
    return [...this.refusals.values()].some(
      ({ request, from }) =>
        /^pods\/(attach|portforward)$/.test(request.resource) &&
        objectKey(request) === objectKey({ group: "", resource: "pods", namespace, name: pod }) &&
        from - 100 <= at &&
        at <= request.from + 2000,
    );
  }

  /** By its name, or along with others of its kind. */
  hasDeleted(object: ObjectName, since: number): boolean {
    const keys = [objectKey(object), objectKey({ ...object, name: undefined })];
    return keys.some((key) => (this.objects.get(key)?.deleted?.from ?? 0) >= since);
  }

  /** Whether a logged error only repeats what a fault did. */
  isInjectedError({ line, to }: LoggedError): boolean {
    if (line.includes(injectedMark)) return true;
    const isBroken = /\bEOF\b|ECONNRESET|hang up|connection (was )?(reset|aborted|closed)|disconnected/i.test(line);
    return isBroken && this.injected.some(({ code, from }) => code < 400 && from <= to && to < from + 5000);
  }

  deliveriesSince(at: number): Delivery[] {
    return this.#deliveries.filter((delivery) => delivery.at >= at);
  }

  /** Oldest first. Of an object that is written often, only the latest are known. */
  writesSince(at: number): SeenRequest[] {
    const all = [...this.objects.values()].flatMap(({ created, writes }) => [...new Set([created ?? [], ...writes])]);
    return all
      .flat()
      .filter(({ from }) => from >= at)
      .sort((a, b) => a.from - b.from);
  }

  /** The resourceVersion that its watches of the kind have reached. */
  latestVersionOf({ group, resource }: ObjectName): number {
    return this.#versions.get(objectKey({ group, resource })) ?? 0;
  }

  watchesOf({ group, resource, namespace }: ObjectName): Watch[] {
    return [...this.watches.values()].filter(
      (watch) => watch.group === group && watch.resource === resource && (watch.namespace ?? namespace) === namespace,
    );
  }

  /** The lists and watches that RBAC refuses, without which a cache never fills or never follows. */
  refusedInformers(): Refusal[] {
    return [...this.refusals.values()].filter(
      ({ request }) => request.isInformer && missingPermission(request.message ?? ""),
    );
  }

  #noteVersion({ group, resource }: ObjectName, version: string | undefined): void {
    const kind = { group, resource };
    this.#versions.set(objectKey(kind), Math.max(this.latestVersionOf(kind), Number(version) || 0));
  }

  #noteWrite(key: string, write: SeenRequest): void {
    const { created, finalized, overwrote, deleted, writes = [] } = this.objects.get(key) ?? {};
    const adds = write.changes?.some(
      ({ path, before, after }) =>
        path === "metadata.finalizers" && after !== absent && (before === absent || after.length > before.length),
    );
    const last = writes.at(-1);
    // Writes that change nothing must not crowd out the one that did.
    const earlier = last && !last.isEffective && last.resource === write.resource ? writes.slice(0, -1) : writes;
    const isNew = write.code === 201 && !write.resource.includes("/");
    this.objects.set(key, {
      created: isNew ? write : created,
      finalized: adds ? write : finalized,
      overwrote: !created && overwrittenFields(write).length > 0 ? write : overwrote,
      deleted: write.verb.startsWith("delete") ? write : deleted,
      writes: [...earlier, write].slice(-maxWritesKept),
    });
    if (!write.isEffective) return;
    this.hotLoops.onWrite(write);
    if (!isLockRenewal(write)) this.latest.set(`wrote ${write.namespace ?? key}`, { at: now(), write });
  }
}
