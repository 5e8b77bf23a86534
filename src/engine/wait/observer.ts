// Reads the objects that checks ask for, and applies the checks to what was read.

import type { JsonMap } from "../../data/json.ts";
import { type Query, uidOf, versionOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus, isOutage, UnservedKindError } from "../../kube/errors.ts";
import { listAndWatch } from "../../kube/reflector.ts";
import { retry } from "../../kube/retry.ts";
import type { ObjectCheck, Verdict, View } from "../../plan/checks.ts";
import { Semaphore } from "../../util/semaphore.ts";
import { withTimeout } from "../../util/time.ts";
import { changesSince } from "./replay.ts";
import { type Reading, Sources } from "./sources.ts";

/** A reading for each distinct query. Checks that ask the same share one. */
export type Snapshot = ReadonlyMap<Query, Reading>;

export interface ObserverOptions {
  client: Client;
  namespace: string;
  signal: AbortSignal;
  /** Gets every version of every object that is read. */
  onObject?(object: JsonMap): void;
}

// Objects that never stop changing are taken to hold together after this many reads in a row.
export const maxConfirmations = 3;
const maxRequests = 64;

export class Observer {
  readonly #options: ObserverOptions;
  readonly #queries = new Map<ObjectCheck, Query[]>();
  readonly #sources: Sources;
  readonly #readers = new Map<Query, ObjectCheck[]>();
  readonly #judged = new Map<ObjectCheck, { readings: (Reading | undefined)[]; verdict: Verdict }>();

  constructor(checks: readonly ObjectCheck[], options: ObserverOptions) {
    this.#options = options;
    const distinct = new Map<string, Query>();
    for (const check of checks) {
      const queries = check.queries.map(({ apiVersion, kind, name, labels, namespace = options.namespace }) => {
        const query = { apiVersion, kind, name, labels, namespace };
        const key = JSON.stringify(query);
        if (!distinct.has(key)) distinct.set(key, query);
        return distinct.get(key) ?? query;
      });
      this.#queries.set(check, queries);
      for (const query of queries) if (!this.#readers.get(query)?.push(check)) this.#readers.set(query, [check]);
    }
    this.#sources = new Sources(distinct.values());
  }

  queriesOf(checks: readonly ObjectCheck[]): Query[] {
    return [...new Set(checks.flatMap((check) => this.#queries.get(check) ?? []))];
  }

  /** `base`, with all that these checks need read again from the server. */
  async read(checks: readonly ObjectCheck[], timeoutMs: number, base: Snapshot = new Map()): Promise<Snapshot> {
    const { client, signal, onObject } = this.#options;
    const snapshot = new Map(base);
    const slots = new Semaphore(maxRequests);
    const readOne = async (source: Query, bounded: AbortSignal): Promise<unknown> => {
      const reading: Reading = await slots.hold(() => client.read(source, bounded)).catch((error) => ({ error }));
      const apart = "error" in reading && hasStatus(reading.error, 403, 405) ? this.#sources.split(source) : [];
      if (apart.length > 0) return Promise.all(apart.map((query) => readOne(query, bounded)));
      if ("objects" in reading) for (const object of reading.objects) onObject?.(object);
      return this.#sources.store(snapshot, source, reading);
    };
    await withTimeout(timeoutMs, signal, (bounded) =>
      Promise.all(this.#sources.of(this.queriesOf(checks)).map((source) => readOne(source, bounded))),
    );
    signal.throwIfAborted();
    return snapshot;
  }

  /**
   * Readings taken at different moments may never have been true at once. If reading them all again shows no
   * change, they were. Gives the last snapshot read.
   */
  async confirm(checks: readonly ObjectCheck[], timeoutMs: number, seen: Snapshot): Promise<Snapshot> {
    let current = seen;
    for (let reads = 0; reads < maxConfirmations && this.judge(checks, current) === "holds"; reads++) {
      const previous = current;
      current = await this.read(checks, timeoutMs, previous);
      if (!this.spansSources(checks) || this.isUnchanged(checks, previous, current)) break;
    }
    return current;
  }

  /** Whether the checks rest on more than one request, and so on more than one moment. */
  spansSources(checks: readonly ObjectCheck[]): boolean {
    return this.#sources.of(this.queriesOf(checks)).length > 1;
  }

  /** The checks that ask any of the queries. */
  readersOf(queries: readonly Query[]): ObjectCheck[] {
    return [...new Set(queries.flatMap((query) => this.#readers.get(query) ?? []))];
  }

  /** The same for snapshots that show these checks the same versions of the same objects. */
  fingerprint(checks: readonly ObjectCheck[], snapshot: Snapshot): string {
    return this.queriesOf(checks)
      .map((query) => fingerprint(snapshot.get(query)))
      .join(";");
  }

  isUnchanged(checks: readonly ObjectCheck[], before: Snapshot, after: Snapshot): boolean {
    return this.queriesOf(checks).every((query) => fingerprint(before.get(query)) === fingerprint(after.get(query)));
  }

  /** Keeps a copy of `from` current until the signal aborts, calling back after each change. */
  follow(from: Snapshot, signal: AbortSignal, onChange: (queries: Query[]) => void): Snapshot {
    const { client, onObject } = this.#options;
    const live = new Map(from);
    for (const source of this.#sources.of(this.#readers.keys())) {
      const start = from.get(source);
      void listAndWatch(client, source, {
        from: start && "objects" in start ? start.version : undefined,
        isUrgent: true,
        signal,
        onList: (listing) => {
          for (const object of listing.objects) onObject?.(object);
          onChange(this.#sources.store(live, source, listing));
        },
        onEvent: (event) => {
          onObject?.(event.object);
          onChange(this.#sources.apply(live, source, event));
        },
        onError: (error, listFailures) => listFailures > 0 && onChange(this.#sources.store(live, source, { error })),
      });
    }
    return live;
  }

  /**
   * Notes where the server's history stands. Gives the function that goes through the states from there on. The
   * snapshot that it yields is changed in place.
   */
  async bookmark(base: Snapshot, timeoutMs: number) {
    const { client, signal } = this.#options;
    const sources = this.#sources;
    const starts = await Promise.all(
      sources.of(this.#readers.keys()).map(async (source) => {
        const from = await retry(timeoutMs, signal, (bounded) => client.list(source, bounded)).catch(() => undefined);
        return from ? [{ source, from }] : [];
      }),
    );
    return async function* (stage: AbortSignal): AsyncGenerator<{ state: Snapshot; touched: Query[] }> {
      const histories = await Promise.all(
        starts
          .flat()
          .map(async (start) =>
            (await changesSince(client, start.source, start.from.version, stage)).map((event) => ({ start, event })),
          ),
      );
      const state = new Map(base);
      yield { state, touched: starts.flat().flatMap(({ source, from }) => sources.store(state, source, from)) };
      // Where one etcd stores them all, versions are numbers that put the changes of all kinds in order.
      const changes = histories
        .flat()
        .sort((a, b) => Number(versionOf(a.event.object)) - Number(versionOf(b.event.object)) || 0);
      for (const { start, event } of changes) {
        if (event.type !== "BOOKMARK") yield { state, touched: sources.apply(state, start.source, event) };
      }
    };
  }

  /** Whether a read failed for a reason that says nothing of the objects, and may soon pass. */
  metOutage(snapshot: Snapshot): boolean {
    return [...snapshot.values()].some((reading) => "error" in reading && isPassing(reading.error));
  }

  /** A stale status counts as pending here. */
  judge(checks: readonly ObjectCheck[], snapshot: Snapshot): Verdict {
    const verdicts = checks.map((check) => this.#judgeOne(check, snapshot));
    return verdicts.includes("failed") ? "failed" : verdicts.every((one) => one === "holds") ? "holds" : "pending";
  }

  /** Whether the objects themselves speak against a check, as opposed to a read that failed or a stale status. */
  contradicts(checks: readonly ObjectCheck[], snapshot: Snapshot): boolean {
    return checks.some(
      (check) =>
        !["holds", "stale"].includes(this.#judgeOne(check, snapshot)) && Array.isArray(this.views(check, snapshot)),
    );
  }

  /** The check's views, or the query that could not be answered. An error is never taken for absence. */
  views(check: ObjectCheck, snapshot: Snapshot): { query: Query; view: View }[] | { query: Query; error: unknown } {
    const views = [];
    for (const query of this.#queries.get(check) ?? []) {
      const reading = snapshot.get(query) ?? { error: new Error("it was never read") };
      if ("objects" in reading) {
        const resource = this.#options.client.discovery.findCached(query);
        views.push({ query, view: { objects: reading.objects, hasStatus: resource?.hasStatus } });
      } else if (check.unservedIsEmpty && reading.error instanceof UnservedKindError) {
        views.push({ query, view: { objects: [] } });
      } else return { query, error: reading.error };
    }
    return views;
  }

  #judgeOne(check: ObjectCheck, snapshot: Snapshot): Verdict {
    const readings = (this.#queries.get(check) ?? []).map((query) => snapshot.get(query));
    const last = this.#judged.get(check);
    if (last?.readings.every((reading, i) => reading === readings[i])) return last.verdict;
    const views = this.views(check, snapshot);
    const verdict = Array.isArray(views) ? check.judge(views.map(({ view }) => view)) : "pending";
    this.#judged.set(check, { readings, verdict });
    return verdict;
  }
}

const isPassing = (error: unknown) => isOutage(error) || hasStatus(error, 500);

function fingerprint(reading: Reading | undefined): string {
  if (!reading || "error" in reading) return "no answer";
  return reading.objects
    .map((object) => `${uidOf(object)}@${versionOf(object)}`)
    .sort()
    .join();
}
