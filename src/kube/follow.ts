// Keeps the answer to a query current: by a watch where there can be one, and by polling where not.
import { getString, type JsonMap } from "../data/json.ts";
import { nameOf, type Query, versionOf } from "../data/objects.ts";
import { Backoff, sleep, TimeoutError, withTimeout } from "../util/time.ts";
import { type Client, type Listing, selects } from "./client.ts";
import { hasStatus, isOutage } from "./errors.ts";
import { type WatchEvent, watch } from "./watch.ts";

/** What a query gave: objects, or the reason that there is no answer. */
export type Reading = Listing | { error: unknown };

export interface FollowOptions {
  /** An answer that the caller already has. */
  from?: Reading;
  /** Gets each new answer, and the event that led to it if there was one. */
  onReading(reading: Reading, event?: WatchEvent): void;
  /** After this long without a word the watch is taken for stalled, and replaced after a new read. */
  silenceMs?: number;
  signal: AbortSignal;
}

const readMs = 30_000;
const minHealthyWatchMs = 1000;

export const keyOf = (object: JsonMap) => `${getString(object, "metadata", "namespace")}/${nameOf(object)}`;

/** Brings the objects, by `keyOf`, up to date. Says whether the event was about one. */
export function applyEvent(objects: Map<string, JsonMap>, query: Query, { type, object }: WatchEvent): boolean {
  if (type === "BOOKMARK") return false;
  if (type !== "DELETED" && selects(query, object)) objects.set(keyOf(object), object);
  else objects.delete(keyOf(object));
  return true;
}

/** Runs until the signal aborts, and never rejects. */
export async function follow(client: Client, query: Query, options: FollowOptions): Promise<void> {
  await new Follower(client, query, options).run();
}

class Follower {
  readonly #client: Client;
  readonly #query: Query;
  readonly #options: FollowOptions;
  readonly #backoff = new Backoff(25, 500);
  #objects = new Map<string, JsonMap>();
  #version: string | undefined;
  #polling = false;

  constructor(client: Client, query: Query, options: FollowOptions) {
    this.#client = client;
    this.#query = query;
    this.#options = options;
    if (options.from && "objects" in options.from) this.#take(options.from);
  }

  async run(): Promise<void> {
    const { signal } = this.#options;
    while (!signal.aborted) {
      if (this.#version === undefined || this.#polling) await this.#read();
      const started = performance.now();
      if (this.#version !== undefined && !this.#polling) await this.#watch(this.#version);
      if (performance.now() - started >= minHealthyWatchMs) this.#backoff.reset();
      else await sleep(this.#backoff.next(), signal).catch(() => {});
    }
  }

  #take({ objects, version }: Listing): void {
    this.#objects = new Map(objects.map((object) => [keyOf(object), object]));
    this.#version = version || undefined;
  }

  async #read(): Promise<void> {
    const { signal, onReading } = this.#options;
    // Only a list says where to watch from when the object is missing or has not changed for long.
    const reading = await withTimeout(readMs, signal, (bounded) =>
      this.#polling ? this.#client.read(this.#query, bounded) : this.#client.list(this.#query, bounded),
    ).catch((error) => ({ error }));
    if (signal.aborted) return;
    if ("objects" in reading) {
      this.#take(reading);
    } else if (!this.#polling && this.#query.name !== undefined && hasStatus(reading.error, 400, 403, 405)) {
      this.#polling = true;
      return;
    }
    onReading(reading);
  }

  async #watch(version: string): Promise<void> {
    const { signal, onReading, silenceMs = 10_000 } = this.#options;
    const stalled = new AbortController();
    const stop = () => stalled.abort(new TimeoutError());
    const silence = setTimeout(stop, silenceMs);
    signal.addEventListener("abort", stop);
    try {
      if (signal.aborted) return;
      for await (const event of watch(this.#client, this.#query, version, stalled.signal)) {
        if (signal.aborted) return;
        silence.refresh();
        this.#version = versionOf(event.object);
        if (!applyEvent(this.#objects, this.#query, event)) continue;
        onReading({ objects: [...this.#objects.values()], version: this.#version }, event);
      }
      // Some proxies end every watch at once, so a clean end is no proof that nothing changed.
      if (this.#version === version) this.#version = undefined;
    } catch (error) {
      if (hasStatus(error, 400, 403, 405)) this.#polling = true;
      if (stalled.signal.aborted || !isOutage(error) || this.#version === version) this.#version = undefined;
    } finally {
      clearTimeout(silence);
      signal.removeEventListener("abort", stop);
    }
  }
}
