// The watches of one kind: one for the whole cluster where that is cheap and allowed, else one for each namespace.

import { getString, type JsonMap } from "../../data/json.ts";
import type { Query, Resource } from "../../data/objects.ts";
import { isCrd, isSecret, nameOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus, UnservedKindError } from "../../kube/errors.ts";
import { Informer } from "../../kube/informer.ts";
import { collectionPath } from "../../kube/paths.ts";
import { now } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { Backoff, formatDuration, sharedController, sleep, unlessAborted, withResolvers } from "../../util/time.ts";
import type { Kind, ObjectUpdate } from "../api.ts";
import { listUnlessCrowded } from "./crowded.ts";
import { EarlierStates } from "./earlier-states.ts";
import type { WatchScope } from "./scope.ts";

export interface FeedOptions {
  client: Client;
  scope: WatchScope;
  /** The namespaces to watch one by one if a cluster-wide watch is not possible. */
  namespaces: ReadonlySet<string>;
  /** Whether the listeners need every object that exists, and not only those that are new or change. */
  needsAll: boolean;
  signal: AbortSignal;
  onUpdate(update: ObjectUpdate): void;
  /** Called with an error when the feed disconnects, and without one when it reconnects. */
  onConnectionChange(error?: unknown): void;
  /** A list has failed twice in a row. */
  onListFailing(error: unknown): void;
}

interface Stream {
  stop: AbortController;
  query: Query;
  informer: Informer;
  /** Resolves when it has listed, or failed to. */
  tried: Promise<void>;
  onUnserved?(): void;
}

const maxInCollection = 2000;
const minGapMs = 1000;

export class Feed {
  /** Why it cannot be watched at all. */
  refusal: string | undefined;
  readonly #opened: Promise<void>;
  readonly #streams = new Map<string, Stream>();
  readonly #failing = new Set<string>();
  readonly #earlier: EarlierStates;
  #isByNamespace = false;
  #isNamespaced = false;
  #hasListed = false;
  #isStopped = false;
  #isBehind = false;
  #disconnectedAt: number | undefined;
  #disconnectedMs = 0;

  constructor(
    private kind: Kind,
    start: Promise<unknown>,
    private readonly options: FeedOptions,
  ) {
    this.#earlier = new EarlierStates(options.client, options.signal, options.onUpdate);
    options.signal.addEventListener("abort", () => this.stop());
    this.#opened = start.then(() => this.#open()).catch(() => {});
  }

  get isDisconnected(): boolean {
    return this.#disconnectedAt !== undefined;
  }

  get isInSync(): boolean {
    return this.#hasListed && !this.isDisconnected && !this.refusal;
  }

  /** Why this kind was not fully observed, if it was not. */
  get gapReason(): string | undefined {
    if (this.refusal) return this.refusal;
    if (!this.#hasListed) return `the run ended before any ${this.kind.kind} could be observed`;
    if (this.#disconnectedMs < minGapMs)
      return this.#isBehind
        ? `the run ended before its last writes to a ${this.kind.kind} could be observed`
        : undefined;
    return `no ${this.kind.kind} was observed for ${formatDuration(this.#disconnectedMs)} of the run`;
  }

  async synced(): Promise<void> {
    await this.#opened;
    // Twice, because a forbidden cluster-wide watch is replaced by one for each namespace.
    for (let round = 0; round < 2; round++) await Promise.all([...this.#streams.values()].map(({ tried }) => tried));
  }

  /** Has a new list tell what the watches have not. Until it has, the kind is not fully observed. */
  async relist(limit: AbortSignal): Promise<void> {
    this.#isBehind = true;
    const relisted = (stream: Stream) =>
      new Promise<void>((resolve) => {
        stream.onUnserved = resolve;
        void stream.informer.relist().then(resolve);
      });
    await unlessAborted(Promise.all([...this.#streams.values()].map(relisted)), limit);
    this.#isBehind = false;
  }

  /** Resolves once no update that has arrived is held back. */
  delivered(): Promise<void> {
    return this.#earlier.settled();
  }

  /** Sends the current objects to a listener that subscribed late. */
  replay(onUpdate: FeedOptions["onUpdate"]): void {
    for (const { informer } of this.#streams.values()) {
      for (const object of informer.list()) this.#deliver(this.#initialUpdate(object), onUpdate);
    }
  }

  /** Each watch goes on in that version of the kind when it is next opened. The server ends them when a CRD changes. */
  moveTo(kind: Kind): void {
    this.kind = kind;
    for (const { query } of this.#streams.values()) query.apiVersion = kind.apiVersion;
  }

  /** Follows a change in the set of namespaces. */
  adjust(): void {
    if (!this.#isByNamespace || this.#isStopped) return;
    const { namespaces } = this.options;
    for (const namespace of namespaces) if (!this.#streams.has(namespace)) this.#watch(namespace);
    for (const namespace of this.#streams.keys()) if (!namespaces.has(namespace)) this.#close(namespace);
  }

  stop(): void {
    this.#isStopped = true;
    for (const namespace of this.#streams.keys()) this.#close(namespace);
    this.#setFailing("", undefined);
  }

  async #open(): Promise<void> {
    const { scope, needsAll } = this.options;
    const [resource] = await Promise.all([this.#find(), scope.surveyed]);
    if (!resource || this.#isStopped) return;
    this.#isNamespaced = resource.namespaced;
    this.#isByNamespace = resource.namespaced && scope.clusterSize !== "small";
    if (this.#isByNamespace) return this.adjust();
    const size = needsAll && scope.clusterSize === "large" ? await scope.sizeOf(collectionPath(resource)) : 0;
    if ((size ?? 0) > maxInCollection) this.refusal = `the cluster has too many of ${resource.kind} to watch: ${size}`;
    else if (!this.#isStopped) this.#watch("");
  }

  async #find(): Promise<Resource | undefined> {
    const { client, signal } = this.options;
    if (isSecret(this.kind)) this.refusal = "Secrets are never watched";
    const backoff = new Backoff(100, 2000);
    while (!this.refusal && !this.#isStopped) {
      try {
        return await client.discovery.find(this.kind, signal);
      } catch (error) {
        if (error instanceof UnservedKindError || hasStatus(error, 401, 403)) this.refusal = messageOf(error);
        else this.#setFailing("", error);
        if (!this.refusal) await sleep(backoff.next(), signal);
      } finally {
        if (this.refusal || client.discovery.findCached(this.kind)) this.#setFailing("", undefined);
      }
    }
    return undefined;
  }

  #watch(namespace: string): void {
    const stop = sharedController();
    const { promise: tried, resolve: onTried } = withResolvers();
    let hasListed = false;
    const query = { ...this.kind, namespace: namespace || undefined };
    const { client, scope, needsAll } = this.options;
    const list = () =>
      listUnlessCrowded(client, query, {
        startVersion: scope.recentStartVersion,
        isRepeat: hasListed,
        isWanted: (object) =>
          scope.isNew(object) || !!informer.get(nameOf(object), getString(object, "metadata", "namespace")),
        signal: stop.signal,
      });
    const onUnlisted = (object: JsonMap) =>
      this.#deliver({ type: "existing", object, at: now() }, (update) => this.#earlier.read(update));
    const informer: Informer = new Informer(client, query, {
      ...(!needsAll && { list, onUnlisted }),
      signal: stop.signal,
      // A CRD's schema may be a megabyte.
      isMetadataOnly: isCrd(this.kind),
      keep: (object) => Object.assign(object, this.kind),
      onWatchOpen: () => this.#setFailing(namespace, undefined),
      onChange: (object, before) => {
        if (before) this.#deliver({ type: "changed", object, before, at: now() });
        else this.#deliver(hasListed ? { type: "created", object, at: now() } : this.#initialUpdate(object));
      },
      onDelete: (object) => this.#deliver({ type: "deleted", object, at: now() }),
      onError: (error, listFailures) => {
        this.#onError(namespace, error);
        if (listFailures === 2 && this.#failing.has(namespace)) this.options.onListFailing(error);
        onTried();
      },
    });
    void informer.synced.then(() => {
      hasListed = true;
      this.#hasListed ||= !stop.signal.aborted;
      onTried();
    });
    this.#streams.set(namespace, { stop, query, informer, tried });
  }

  #onError(namespace: string, error: unknown): void {
    // A kind that is no longer served has no objects, so this is not a gap.
    if (error instanceof UnservedKindError || hasStatus(error, 404))
      return void this.#streams.get(namespace)?.onUnserved?.();
    if (!hasStatus(error, 403, 405)) return void this.#setFailing(namespace, error);
    this.#streams.get(namespace)?.stop.abort();
    this.#setFailing(namespace, undefined);
    if (namespace === "" && this.#isNamespaced && hasStatus(error, 403)) {
      this.#isByNamespace = true;
      this.adjust();
    } else {
      const who = hasStatus(error, 403) ? "this user may not" : "the server cannot";
      this.refusal ??= `${who} watch ${this.kind.kind}${namespace && ` in ${namespace}`}`;
    }
  }

  #close(namespace: string): void {
    this.#streams.get(namespace)?.stop.abort();
    this.#streams.delete(namespace);
    this.#setFailing(namespace, undefined);
  }

  #setFailing(namespace: string, error: unknown): void {
    if (error === undefined) this.#failing.delete(namespace);
    else if (!this.#isStopped) this.#failing.add(namespace);
    if (this.#failing.size > 0 === this.isDisconnected) return;
    this.#disconnectedMs += now() - (this.#disconnectedAt ?? now());
    this.#disconnectedAt = this.isDisconnected ? undefined : now();
    this.options.onConnectionChange(error);
  }

  #initialUpdate(object: JsonMap): ObjectUpdate {
    return { type: this.options.scope.isNew(object) ? "created" : "existing", object, at: now() };
  }

  #deliver(update: ObjectUpdate, onUpdate = (one: ObjectUpdate) => this.#earlier.pass(one)): void {
    const { scope } = this.options;
    const { type, object } = update;
    const isNamespace = this.kind.kind === "Namespace" && this.kind.apiVersion === "v1";
    if (isNamespace) scope.noteNamespace(object, type !== "existing");
    const namespace = isNamespace ? nameOf(object) : getString(object, "metadata", "namespace");
    if (namespace) scope.ifWatched(namespace, () => onUpdate(update));
    // Another run's cluster-scoped objects often bear the name of its namespace.
    else if (type === "existing" || !scope.namespaceIn(nameOf(object), "another run")) onUpdate(update);
  }
}
