// Keeps every object that matches a query in memory, and reports each change.
import { getString, type JsonMap } from "../data/json.ts";
import { nameOf, type Query, uidOf, versionOf } from "../data/objects.ts";
import { getOrInsert } from "../util/collections.ts";
import { sharedController } from "../util/time.ts";
import type { Client } from "./client.ts";
import { listAndWatch, type ReflectorOptions } from "./reflector.ts";
import type { WatchEvent } from "./watch.ts";

export interface InformerOptions<T> extends Omit<ReflectorOptions, "from" | "onList" | "onEvent"> {
  /** What to store for each object. Default: all of it. */
  keep?(object: JsonMap): T;
  /** An object is new or changed. Changes made while no watch was open arrive as one. */
  onChange?(object: T, before: T | undefined): void;
  /** Gets the last state seen. An object that was recreated is reported as deleted, and then as new. */
  onDelete?(object: T): void;
  /** An object that `list` left out is changed or deleted. That is reported next, with no earlier state to compare. */
  onUnlisted?(object: T): void;
}

interface Entry<T> {
  uid: string | undefined;
  version: string | undefined;
  kept: T;
}

const namespaceOf = (object: JsonMap) => getString(object, "metadata", "namespace") ?? "";

/** Starts at once, and runs until its signal aborts. An error in a callback goes to `onError`. */
export class Informer<T = JsonMap> {
  /** Resolves once the first list has been stored, or the signal has aborted. */
  readonly synced: Promise<void>;
  readonly #options: InformerOptions<T>;
  readonly #keep: (object: JsonMap) => T;
  readonly #namespaces = new Map<string, Map<string, Entry<T>>>();
  #loop: AbortController | undefined;

  constructor(
    private readonly client: Client,
    private readonly query: Query,
    options: InformerOptions<T>,
  ) {
    this.#options = options;
    this.#keep = options.keep ?? ((object) => object as T);
    options.signal.addEventListener("abort", () => this.#loop?.abort(options.signal.reason), { once: true });
    this.synced = this.relist();
  }

  /** Replaces the watch, which may be behind. Resolves once a new list has been stored, or the signal has aborted. */
  relist(): Promise<void> {
    this.#loop?.abort();
    if (this.#options.signal.aborted) return Promise.resolve();
    this.#loop = sharedController();
    const { signal } = this.#loop;
    return new Promise((resolve) => {
      void listAndWatch(this.client, this.query, {
        ...this.#options,
        signal,
        onList: ({ objects }) => resolve(this.#replaceAll(objects)),
        onEvent: (event) => this.#apply(event),
      }).finally(resolve);
    });
  }

  get(name: string, namespace = ""): T | undefined {
    return this.#namespaces.get(namespace)?.get(name)?.kept;
  }

  /** The objects of one namespace, or of all. */
  list(namespace?: string): T[] {
    const maps = namespace === undefined ? [...this.#namespaces.values()] : [this.#namespaces.get(namespace)];
    return maps.flatMap((entries) => [...(entries?.values() ?? [])].map(({ kept }) => kept));
  }

  #apply({ type, object }: WatchEvent): void {
    const [namespace, name, { onUnlisted }] = [namespaceOf(object), nameOf(object), this.#options];
    if (onUnlisted && type !== "ADDED" && !this.#namespaces.get(namespace)?.has(name)) {
      const kept = this.#keep(object);
      getOrInsert(this.#namespaces, namespace, () => new Map()).set(name, {
        uid: uidOf(object),
        version: undefined,
        kept,
      });
      this.#notify(() => onUnlisted(kept));
    }
    if (type === "DELETED") this.#remove(namespace, name, object);
    else this.#put(object);
  }

  #replaceAll(objects: JsonMap[]): void {
    const present = new Set(objects.map((object) => `${namespaceOf(object)}/${nameOf(object)}`));
    for (const [namespace, entries] of this.#namespaces) {
      for (const name of entries.keys()) if (!present.has(`${namespace}/${name}`)) this.#remove(namespace, name);
    }
    for (const object of objects) this.#put(object);
  }

  #put(object: JsonMap): void {
    const [namespace, name, uid, version] = [namespaceOf(object), nameOf(object), uidOf(object), versionOf(object)];
    if (this.#namespaces.get(namespace)?.get(name)?.uid !== uid) this.#remove(namespace, name);
    const entries = this.#namespaces.get(namespace) ?? new Map<string, Entry<T>>();
    const before = entries.get(name);
    if (before && version !== undefined && before.version === version) return;
    const kept = this.#keep(object);
    this.#namespaces.set(namespace, entries.set(name, { uid, version, kept }));
    this.#notify(() => this.#options.onChange?.(kept, before?.kept));
  }

  #remove(namespace: string, name: string, last?: JsonMap): void {
    const entries = this.#namespaces.get(namespace);
    const entry = entries?.get(name);
    if (!entries || !entry) return;
    entries.delete(name);
    if (entries.size === 0) this.#namespaces.delete(namespace);
    this.#notify(() => this.#options.onDelete?.(last ? this.#keep(last) : entry.kept));
  }

  #notify(callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.#options.onError?.(error, 0);
    }
  }
}
