// What earlier runs of --watch have applied, so that what is taken out of the manifests leaves the cluster too.
import { getKey, isMap, type Json, type JsonMap } from "../../data/json.ts";
import { formatQuery, groupOf, type Query, queryFor, uidOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { UnservedKindError } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import type { Operation, Suite } from "../../plan/plan.ts";
import { UserError } from "../../util/errors.ts";
import { Backoff, formatDuration, sleep } from "../../util/time.ts";
import type { Session } from "../session.ts";

interface Entry {
  query: Query;
  /** Every field that it has had, since a run may have ended before it applied its own. */
  fields: JsonMap;
  wasAbsent: boolean;
  uid?: string;
}

const requestMs = 30_000;

export class AppliedObjects {
  #server = "";
  readonly #entries = new Map<string, Entry>();

  /** Deletes what --watch created and the suite no longer has, and gives a set-up that removes dropped fields. */
  async update({ setup, namespace = "default" }: Suite, client: Client, session: Session): Promise<Operation[]> {
    const { server } = client.connection.access;
    if (server !== this.#server) this.#entries.clear();
    this.#server = server;
    const dropped = new Map(this.#entries);
    const operations: Operation[] = [];
    const patched = new Set<string>();
    for (const operation of setup) {
      if (operation.type !== "apply") {
        operations.push(operation);
        continue;
      }
      const named = queryFor(operation.object);
      const query = { ...named, namespace: named.namespace ?? namespace };
      const key = JSON.stringify([groupOf(query.apiVersion), query.kind, query.namespace, query.name]);
      dropped.delete(key);
      const live = await peek(client, query, session.signal);
      const entry = this.#entries.get(key) ?? { query, fields: {}, wasAbsent: !live };
      if (!live) [entry.wasAbsent, entry.uid] = [true, undefined];
      entry.uid ??= live && uidOf(live);
      this.#entries.set(key, entry);
      // A second manifest for one object is a patch on the first.
      const isWhole = live && !patched.has(key);
      patched.add(key);
      const object = isWhole ? withRemovals(operation.object, entry.fields, live) : operation.object;
      entry.fields = merged(entry.fields, operation.object);
      operations.push({ ...operation, object });
    }
    for (const [key, entry] of [...dropped].reverse()) {
      await this.#remove(entry, client, session);
      this.#entries.delete(key);
    }
    return operations;
  }

  async #remove({ query, wasAbsent, uid }: Entry, client: Client, { signal, log, warn }: Session): Promise<void> {
    const live = await peek(client, query, signal);
    if (!live) return;
    const name = formatQuery(queryFor(live));
    if (!wasAbsent || (uid && uid !== uidOf(live)))
      return warn(`${name} is no longer in the manifests, but stays, since this run did not create it`);
    await retry(requestMs, signal, (bounded) =>
      client.delete(query, { preconditions: { uid: uidOf(live) ?? "" } }, bounded),
    );
    const deadline = performance.now() + requestMs;
    for (const backoff = new Backoff(10, 500); await peek(client, query, signal); await sleep(backoff.next(), signal)) {
      if (performance.now() > deadline)
        throw new UserError(`${name} still exists ${formatDuration(requestMs)} after its deletion`);
    }
    log(`deleted ${name}, which is no longer in the manifests`);
  }
}

/** A kind may be unknown until the set-up has installed it. */
function peek(client: Client, query: Query, signal: AbortSignal): Promise<JsonMap | undefined> {
  return retry(requestMs, signal, (bounded) =>
    client
      .peek(query, bounded)
      .catch((error) => (error instanceof UnservedKindError ? undefined : Promise.reject(error))),
  );
}

function merged(earlier: JsonMap, later: JsonMap): JsonMap {
  const changed = Object.entries(later).map(([key, value]) => {
    const old = getKey(earlier, key);
    return [key, isMap(old) && isMap(value) ? merged(old, value) : value];
  });
  return { ...earlier, ...Object.fromEntries(changed) };
}

/** A merge patch removes a field with null. Of labels and annotations, others may have added some. */
function withRemovals(object: JsonMap, earlier: JsonMap, live: JsonMap): JsonMap {
  const changed = Object.entries(earlier).flatMap(([key, old]): [string, Json][] => {
    const [value, current] = [getKey(object, key), getKey(live, key)];
    if (current === undefined) return [];
    const isShared = key === "labels" || key === "annotations";
    if (value === undefined && !isShared) return key === "status" ? [] : [[key, null]];
    const kept = value ?? {};
    return isMap(old) && isMap(kept) && isMap(current) ? [[key, withRemovals(kept, old, current)]] : [];
  });
  return { ...object, ...Object.fromEntries(changed) };
}
