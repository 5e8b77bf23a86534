// Decides which namespaces are watched, and which objects were created during the run.

import { getList, getPath, getString, type JsonMap } from "../../data/json.ts";
import { nameOf, runLabel, versionOf } from "../../data/objects.ts";
import { parseOrNull } from "../../kube/errors.ts";
import { now } from "../../util/clock.ts";
import { BoundedMap } from "../../util/collections.ts";
import { sleep, withTimeout } from "../../util/time.ts";
import type { MonitorHost } from "../framework/host.ts";
import { type MonitorSettings, namedNamespaces } from "../framework/settings.ts";

type Owner = "this run" | "another run" | "nobody";

const surveyMs = 10_000;
const maxReplayMs = 3000;
const maxInSmallCluster = { namespaces: 200, pods: 1000 };
// Watches are independent, so an object can arrive before its namespace, whose label names the owner.
const namespaceLagMs = 5000;
// A shorter name could occur inside another by chance.
const minUniqueLength = 8;

export class WatchScope {
  /** Resolves once `clusterSize` is known. Never rejects. */
  readonly surveyed: Promise<void>;
  /** `small`: a kind has one watch for all namespaces. Otherwise each namespace of ours has its own. */
  clusterSize: "small" | "large" | "confined" = "confined";
  /** By the server's clock, which is the one in objects. */
  startedAt = Date.now();
  /** Whether another run of seatrial has made or removed a namespace during this one. */
  isClusterShared = false;
  /** Watched besides the cases' own, however large the cluster. */
  readonly named: string[];
  readonly #isRestricted: boolean;
  readonly #ofCases = new BoundedMap<string, true>(20_000);
  readonly #owners = new BoundedMap<string, Owner>(20_000);
  readonly #waiting = new Map<string, (() => void)[]>();
  #startVersion: number | undefined;
  #surveyedAt = 0;

  constructor(
    private readonly host: MonitorHost,
    settings: MonitorSettings,
    private readonly signal: AbortSignal,
  ) {
    this.#isRestricted = settings.namespaces !== undefined;
    this.named = [
      ...namedNamespaces(settings),
      ...(host.homeNamespace && !this.#isRestricted ? [host.homeNamespace] : []),
    ];
    this.surveyed = this.#survey();
  }

  /** Undefined once a watch from there would bring so many past writes at once that they could pass for a loop. */
  get recentStartVersion(): number | undefined {
    return now() - this.#surveyedAt < maxReplayMs ? this.#startVersion : undefined;
  }

  addCase(namespace: string): void {
    this.#ofCases.set(namespace, true);
  }

  isOfCase(namespace: string): boolean {
    return this.#ofCases.has(namespace);
  }

  ownerOf(namespace: string): Owner | undefined {
    return this.#owners.get(namespace);
  }

  noteNamespace(object: JsonMap, hasChanged: boolean): void {
    const name = nameOf(object);
    const run = getString(object, "metadata", "labels", runLabel);
    const owner = run === undefined ? "nobody" : run === this.host.runId ? "this run" : "another run";
    this.isClusterShared ||= owner === "another run" && hasChanged;
    this.#owners.set(name, owner);
    const held = this.#waiting.get(name) ?? [];
    this.#waiting.delete(name);
    for (const deliver of held) this.ifWatched(name, deliver);
  }

  /** Calls `deliver` if the namespace is watched: at once, or as soon as that is known. */
  ifWatched(namespace: string, deliver: () => void): void {
    if (this.#ofCases.has(namespace) || this.named.includes(namespace)) deliver();
    else if (this.#isRestricted || this.clusterSize !== "small" || namespace === "kube-node-lease") return;
    else if (!this.#owners.has(namespace)) this.#hold(namespace, deliver);
    else if (this.#owners.get(namespace) !== "another run") deliver();
  }

  /** Uses the creation time and resourceVersion, so that it is right however late the watch began. */
  isNew(object: JsonMap): boolean {
    const createdAt = Date.parse(getString(object, "metadata", "creationTimestamp") ?? "");
    // Both times are in whole seconds, so close ones are compared by resourceVersion, which etcd makes a number.
    if (Math.abs(createdAt - this.startedAt) > 1000) return createdAt > this.startedAt;
    return !(Number(versionOf(object)) <= (this.#startVersion ?? Number.NaN));
  }

  /** A namespace of that owner whose name is in the text. */
  namespaceIn(text: string, owner: Owner): string | undefined {
    for (const [name, own] of this.#owners) {
      if (own !== owner || !text.includes(name)) continue;
      const form = name.length < minUniqueLength ? `"namespace":"${name}"` : `(?<![a-z0-9])${name}(?![a-z0-9])`;
      if (new RegExp(form).test(text)) return name;
    }
    return undefined;
  }

  /** The size of a collection, from a list with limit=1. Undefined if the server does not say. */
  async sizeOf(path: string): Promise<number | undefined> {
    return (await this.#listOne(path))?.size;
  }

  #hold(namespace: string, deliver: () => void): void {
    if (this.#waiting.get(namespace)?.push(deliver)) return;
    this.#waiting.set(namespace, [deliver]);
    const forget = () => this.#waiting.delete(namespace);
    sleep(namespaceLagMs, this.signal).then(forget, forget);
  }

  async #survey(): Promise<void> {
    const [namespaces, pods] = await Promise.all([this.#listOne("/api/v1/namespaces"), this.#listOne("/api/v1/pods")]);
    this.startedAt = namespaces?.date || this.startedAt;
    // A user who is confined to a namespace learns the version from a list there.
    const [own] = this.named;
    const dated =
      namespaces?.version || !own
        ? namespaces
        : await this.#listOne(`/api/v1/namespaces/${encodeURIComponent(own)}/pods`);
    this.#startVersion = dated?.version;
    this.#surveyedAt = now();
    if (namespaces?.size === undefined) return;
    const isSmall = namespaces.size <= maxInSmallCluster.namespaces && (pods?.size ?? 0) <= maxInSmallCluster.pods;
    this.clusterSize = isSmall ? "small" : "large";
  }

  async #listOne(path: string): Promise<{ size?: number; version?: number; date: number } | undefined> {
    const reply = await withTimeout(surveyMs, this.signal, (signal) =>
      this.host.client.connection.request({ method: "GET", path: `${path}?limit=1`, signal, onWarning: () => {} }),
    ).catch(() => undefined);
    if (!reply) return undefined;
    const date = Date.parse(reply.headers.date ?? "");
    if (reply.status !== 200) return { date };
    const list = parseOrNull(reply.body);
    const size = getList(list, "items").length + Number(getPath(list, "metadata", "remainingItemCount") ?? 0);
    return { size, version: Number(versionOf(list)), date };
  }
}
