// Keeps every object of a kind in memory, and tells of each change to one. Its cost for an event does not grow with
// the number of objects, as that of `follow` does.
import { getString, type JsonMap } from "../data/json.ts";
import { nameOf, type Query, uidOf, versionOf } from "../data/objects.ts";
import { Backoff, sleep, TimeoutError, withTimeout } from "../util/time.ts";
import { type Client, selects } from "./client.ts";
import { isOutage } from "./errors.ts";
import { watch } from "./watch.ts";

export interface InformerOptions<T> {
  /** What to hold of each object. Default: all of it. */
  keep?(object: JsonMap): T;
  /** An object is new or changed. Changes made while no watch was open arrive as one. */
  onChange?(object: T, before: T | undefined): void;
  /** Gets the last state seen. An object that another of its name has replaced is deleted first. */
  onDelete?(object: T): void;
  /** A list or watch failed, and will be tried again. */
  onError?(error: unknown): void;
  /** After this long without a word the watch is taken for stalled. Servers send a bookmark each minute. */
  silenceMs?: number;
  signal: AbortSignal;
}

interface Entry<T> {
  uid: string | undefined;
  version: string | undefined;
  kept: T;
}

const listMs = 60_000;
const minHealthyWatchMs = 1000;

const namespaceOf = (object: JsonMap) => getString(object, "metadata", "namespace") ?? "";

/** Starts at once, and runs until its signal aborts. An error in a callback goes to `onError`. */
export class Informer<T = JsonMap> {
  /** Resolves once the first list has been taken in, or the signal has aborted. */
  readonly synced: Promise<void>;
  readonly #client: Client;
  readonly #query: Query;
  readonly #options: InformerOptions<T>;
  readonly #namespaces = new Map<string, Map<string, Entry<T>>>();
  #version: string | undefined;

  constructor(client: Client, query: Query, options: InformerOptions<T>) {
    this.#client = client;
    this.#query = query;
    this.#options = options;
    this.synced = new Promise((resolve) => void this.#run(resolve).finally(resolve));
  }

  get(name: string, namespace = ""): T | undefined {
    return this.#namespaces.get(namespace)?.get(name)?.kept;
  }

  /** Those of one namespace, or all. */
  list(namespace?: string): T[] {
    const maps = namespace === undefined ? [...this.#namespaces.values()] : [this.#namespaces.get(namespace)];
    return maps.flatMap((entries) => [...(entries?.values() ?? [])].map(({ kept }) => kept));
  }

  async #run(onListed: () => void): Promise<void> {
    const { signal, onError } = this.#options;
    const backoff = new Backoff(25, 1000);
    while (!signal.aborted) {
      const started = performance.now();
      try {
        this.#version ??= await this.#relist();
        onListed();
        await this.#watch(this.#version);
      } catch (error) {
        if (!signal.aborted) onError?.(error);
      }
      if (performance.now() - started >= minHealthyWatchMs) backoff.reset();
      else await sleep(backoff.next(), signal).catch(() => {});
    }
  }

  async #relist(): Promise<string> {
    const { signal } = this.#options;
    const { objects, version } = await withTimeout(listMs, signal, (limit) => this.#client.list(this.#query, limit));
    signal.throwIfAborted();
    const present = new Set(objects.map((object) => `${namespaceOf(object)}/${nameOf(object)}`));
    for (const [namespace, entries] of this.#namespaces) {
      for (const name of entries.keys()) if (!present.has(`${namespace}/${name}`)) this.#remove(namespace, name);
    }
    for (const object of objects) this.#put(object);
    return version ?? "";
  }

  async #watch(from: string): Promise<void> {
    const { signal, silenceMs = 150_000 } = this.#options;
    const over = new AbortController();
    const stop = () => over.abort(new TimeoutError("the watch has stalled"));
    const silence = setTimeout(stop, silenceMs);
    signal.addEventListener("abort", stop);
    try {
      signal.throwIfAborted();
      for await (const { type, object } of watch(this.#client, this.#query, from, over.signal)) {
        signal.throwIfAborted();
        silence.refresh();
        this.#version = versionOf(object);
        if (type === "BOOKMARK") continue;
        if (type !== "DELETED" && selects(this.#query, object)) this.#put(object);
        else this.#remove(namespaceOf(object), nameOf(object), object);
      }
    } catch (error) {
      if (over.signal.aborted || !isOutage(error)) this.#version = undefined;
      throw error;
    } finally {
      // Some proxies end every watch at once, so one that brought nothing is no proof that nothing changed.
      if (this.#version === from) this.#version = undefined;
      clearTimeout(silence);
      signal.removeEventListener("abort", stop);
    }
  }

  #put(object: JsonMap): void {
    const [namespace, name, uid, version] = [namespaceOf(object), nameOf(object), uidOf(object), versionOf(object)];
    if (this.#namespaces.get(namespace)?.get(name)?.uid !== uid) this.#remove(namespace, name);
    const entries = this.#namespaces.get(namespace) ?? new Map<string, Entry<T>>();
    const before = entries.get(name);
    if (before && version !== undefined && before.version === version) return;
    const kept = this.#keep(object);
    this.#namespaces.set(namespace, entries.set(name, { uid, version, kept }));
    this.#tell(() => this.#options.onChange?.(kept, before?.kept));
  }

  #remove(namespace: string, name: string, last?: JsonMap): void {
    const entries = this.#namespaces.get(namespace);
    const entry = entries?.get(name);
    if (!entries || !entry) return;
    entries.delete(name);
    if (entries.size === 0) this.#namespaces.delete(namespace);
    this.#tell(() => this.#options.onDelete?.(last ? this.#keep(last) : entry.kept));
  }

  #keep(object: JsonMap): T {
    return this.#options.keep ? this.#options.keep(object) : (object as T);
  }

  #tell(callback: () => void): void {
    try {
      callback();
    } catch (error) {
      this.#options.onError?.(error);
    }
  }
}
