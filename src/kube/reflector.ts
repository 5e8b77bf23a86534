// The one list-and-watch loop, after client-go's reflector. It stores no objects: its callers keep what they need.
import { type Query, versionOf } from "../data/objects.ts";
import { Backoff, sleep, TimeoutError, withTimeout } from "../util/time.ts";
import type { Client, Listing } from "./client.ts";
import { TransportError } from "./connection/transport-error.ts";
import { hasStatus, isOutage } from "./errors.ts";
import { type WatchEvent, watch } from "./watch.ts";

export interface ReflectorOptions {
  /** The resourceVersion of a list that the caller already has. */
  from?: string;
  /** A step is waiting. Failures are retried within 500 ms, and what cannot be watched is polled. */
  isUrgent?: boolean;
  /** A watch that is silent for this long is replaced after a new list. Servers send a bookmark each minute. */
  silenceMs?: number;
  isMetadataOnly?: boolean;
  /** Replaces the paged list. */
  list?(): Promise<Listing>;
  onList?(listing: Listing): void;
  onWatchOpen?(): void;
  /** Gets no bookmarks. */
  onEvent(event: WatchEvent): void;
  /** A request or a callback failed. `listFailures` counts the failed lists in a row, and is 0 during a watch. */
  onError?(error: unknown, listFailures: number): void;
  signal: AbortSignal;
}

const urgent = { pageMs: 30_000, silenceMs: 10_000, maxDelayMs: 500 };
const background = { pageMs: 60_000, silenceMs: 150_000, maxDelayMs: 1000 };
const minHealthyWatchMs = 1000;

/** Runs until the signal aborts. */
export async function listAndWatch(client: Client, query: Query, options: ReflectorOptions): Promise<void> {
  const { signal, isUrgent, onList, onEvent, onError } = options;
  const limits = isUrgent ? urgent : background;
  const backoff = new Backoff(25, limits.maxDelayMs);
  const listBackoff = new Backoff(800, 30_000);
  let version = options.from || undefined;
  let listFailures = 0;
  let isPolling = false;
  const accept = (kind: string) =>
    options.isMetadataOnly ? `application/json;as=${kind};g=meta.k8s.io;v=v1,application/json` : undefined;
  const mustPoll = (error: unknown) => isUrgent && !isPolling && hasStatus(error, 400, 403, 405);

  /** Returns the delay before the next try, if the list failed. */
  async function relist(): Promise<number | undefined> {
    try {
      // A user may be allowed to get an object and not to list it. Only a list says where to watch from.
      const listing = await (isPolling && query.name !== undefined
        ? withTimeout(limits.pageMs, signal, (bounded) => client.read(query, bounded))
        : (options.list?.() ??
          client.listAll(query, signal, { pageMs: limits.pageMs, accept: accept("PartialObjectMetadataList") })));
      signal.throwIfAborted();
      onList?.(listing);
      version = listing.version ?? "";
      isPolling ||= isUrgent === true && !version;
      listFailures = 0;
      listBackoff.reset();
      return undefined;
    } catch (error) {
      if (query.name !== undefined && mustPoll(error)) isPolling = true;
      else if (!signal.aborted) onError?.(error, ++listFailures);
      // A request that never reached the server put no load on it.
      const isCheap = isUrgent || (error instanceof TransportError && !error.sent && !error.permanent);
      return isCheap ? backoff.next() : listBackoff.next() * (1 + Math.random());
    }
  }

  /** Returns the delay before the next try, if the watch ended early. */
  async function watchFrom(start: string): Promise<number | undefined> {
    const startedAt = performance.now();
    const watching = new AbortController();
    const stop = () => watching.abort(new TimeoutError("the watch has stalled"));
    const silence = setTimeout(stop, options.silenceMs ?? limits.silenceMs);
    signal.addEventListener("abort", stop);
    try {
      signal.throwIfAborted();
      const request = { accept: accept("PartialObjectMetadata"), onOpen: options.onWatchOpen };
      for await (const event of watch(client, query, start, watching.signal, request)) {
        signal.throwIfAborted();
        silence.refresh();
        version = versionOf(event.object);
        if (event.type !== "BOOKMARK") onEvent(event);
      }
    } catch (error) {
      if (mustPoll(error)) isPolling = true;
      if (watching.signal.aborted || !isOutage(error)) version = undefined;
      if (!signal.aborted) onError?.(error, 0);
    } finally {
      clearTimeout(silence);
      signal.removeEventListener("abort", stop);
    }
    // Some proxies end every watch at once, so a watch without events does not prove that nothing changed.
    if (version === start) version = undefined;
    if (performance.now() - startedAt < minHealthyWatchMs) return backoff.next();
    backoff.reset();
    return undefined;
  }

  while (!signal.aborted) {
    let delayMs = version === undefined || isPolling ? await relist() : undefined;
    delayMs ??= version === undefined || isPolling ? backoff.next() : await watchFrom(version);
    if (delayMs) await sleep(delayMs, signal).catch(() => {});
  }
}
