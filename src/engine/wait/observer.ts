// Reads the objects that checks ask for, and applies the checks to what was read.
import type { JsonMap } from "../../data/json.ts";
import { type Query, uidOf, versionOf } from "../../data/objects.ts";
import { withTimeout } from "../../data/time.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus, isOutage, UnservedKindError } from "../../kube/errors.ts";
import { follow, type Reading } from "../../kube/follow.ts";
import { persist } from "../../kube/retry.ts";
import type { ObjectCheck, Verdict, View } from "../../plan/checks.ts";
import { findLapse } from "./replay.ts";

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
export const mostConfirmations = 3;

export class Observer {
  readonly #options: ObserverOptions;
  readonly #queries = new Map<ObjectCheck, Query[]>();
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
    }
  }

  queriesOf(checks: readonly ObjectCheck[]): Query[] {
    return [...new Set(checks.flatMap((check) => this.#queries.get(check) ?? []))];
  }

  /** `base`, with all that these checks need read again from the server. */
  async read(checks: readonly ObjectCheck[], timeoutMs: number, base: Snapshot = new Map()): Promise<Snapshot> {
    const { client, signal, onObject } = this.#options;
    const snapshot = new Map(base);
    await withTimeout(timeoutMs, signal, (bounded) =>
      Promise.all(
        this.queriesOf(checks).map(async (query) => {
          const reading: Reading = await client.read(query, bounded).catch((error) => ({ error }));
          if ("objects" in reading) for (const object of reading.objects) onObject?.(object);
          snapshot.set(query, reading);
        }),
      ),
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
    for (let reads = 0; reads < mostConfirmations && this.judge(checks, current) === "holds"; reads++) {
      const previous = current;
      current = await this.read(checks, timeoutMs, previous);
      if (this.queriesOf(checks).length === 1 || this.isUnchanged(checks, previous, current)) break;
    }
    return current;
  }

  isUnchanged(checks: readonly ObjectCheck[], before: Snapshot, after: Snapshot): boolean {
    return this.queriesOf(checks).every((query) => fingerprint(before.get(query)) === fingerprint(after.get(query)));
  }

  /** Keeps a copy of `from` current until the signal aborts, calling back after each change. */
  follow(from: Snapshot, signal: AbortSignal, onChange: (query: Query) => void): Snapshot {
    const { client, onObject } = this.#options;
    const live = new Map(from);
    for (const [query, first] of from) {
      const onReading = (reading: Reading, changed?: JsonMap) => {
        if ("objects" in reading) for (const object of changed ? [changed] : reading.objects) onObject?.(object);
        live.set(query, reading);
        onChange(query);
      };
      void follow(client, query, { from: first, onReading, signal });
    }
    return live;
  }

  /**
   * Notes where the server's history stands. Gives the function that goes through it from there, and finds a state that
   * contradicts a check. Histories cannot be lined up, so it leaves out checks that have several queries.
   */
  async bookmark(checks: readonly ObjectCheck[], base: Snapshot, timeoutMs: number) {
    const { client, signal } = this.#options;
    const simple = checks.filter((check) => this.#queries.get(check)?.length === 1);
    const replays = await Promise.all(
      this.queriesOf(simple).map(async (query) => {
        const from = await persist(timeoutMs, signal, (bounded) => client.list(query, bounded)).catch(() => undefined);
        const including = (state: Reading) => new Map(base).set(query, state);
        return async (stage: AbortSignal) => {
          const isLapse = (state: Reading) => this.contradicts(simple, including(state));
          const lapse = from && (isLapse(from) ? from : await findLapse(client, query, from, isLapse, stage));
          return lapse && including(lapse);
        };
      }),
    );
    return async (stage: AbortSignal) => (await Promise.all(replays.map((replay) => replay(stage)))).find(Boolean);
  }

  /** Whether a read failed for a reason that says nothing of the objects, and may soon pass. */
  metOutage(snapshot: Snapshot): boolean {
    return [...snapshot.values()].some((reading) => "error" in reading && isPassing(reading.error));
  }

  judge(checks: readonly ObjectCheck[], snapshot: Snapshot): Verdict {
    const verdicts = checks.map((check) => this.#judgeOne(check, snapshot));
    return verdicts.includes("failed") ? "failed" : verdicts.includes("pending") ? "pending" : "holds";
  }

  /** Whether the objects themselves speak against a check, as opposed to a read that failed. */
  contradicts(checks: readonly ObjectCheck[], snapshot: Snapshot): boolean {
    return checks.some(
      (check) => this.#judgeOne(check, snapshot) !== "holds" && Array.isArray(this.views(check, snapshot)),
    );
  }

  /** The check's views, or the query that could not be answered. An error is never taken for absence. */
  views(check: ObjectCheck, snapshot: Snapshot): { query: Query; view: View }[] | { query: Query; error: unknown } {
    const views = [];
    for (const query of this.#queries.get(check) ?? []) {
      const reading = snapshot.get(query) ?? { error: new Error("it was never read") };
      if ("objects" in reading) {
        const resource = this.#options.client.discovery.recall(query);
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
