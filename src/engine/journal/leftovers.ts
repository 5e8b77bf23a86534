// Finds in a cluster what a journal lists, and removes it. An object counts only if it is the very one that the run made.
import { allGone } from "../../checks/gone.ts";
import { messageOf } from "../../data/errors.ts";
import { getList, getString, type JsonMap } from "../../data/json.ts";
import { labelsOf, nameOf, type Query, uidOf } from "../../data/objects.ts";
import { formatDuration } from "../../data/time.ts";
import type { Client } from "../../kube/client.ts";
import { isPreconditionFailure, UnservedKindError } from "../../kube/errors.ts";
import { persist } from "../../kube/retry.ts";
import { describeBlockers } from "../cleanup/blockers.ts";
import { runLabel } from "../namespaces.ts";
import { waitFor } from "../wait/waiter.ts";
import { isNamespace, type Leftover } from "./read.ts";

export interface Fate {
  query: Query;
  /** `found` is for a dry run, `going` for a deletion that nobody waited for, and `left` for a failure. */
  outcome: "found" | "deleted" | "going" | "spared" | "left";
  reason?: string;
}

export interface SweepOptions {
  runId: string;
  /** The UIDs that other runs are known to have made. */
  othersUids: ReadonlySet<string | undefined>;
  dryRun: boolean;
  /** For the deleted objects to go. */
  timeoutMs: number;
  onFate(fate: Fate): void;
}

const requestMs = 15_000;
// The server gives a write 34 s, and its clock is known to us and to objects only by the second.
const [earliestMs, latestMs] = [-2000, 36_000];
// The operator that must remove a finalizer may be the next to be deleted.
const finalizerMs = 5000;

const queryOf = ({ apiVersion, kind, namespace, name }: Leftover): Query => ({ apiVersion, kind, namespace, name });

/** Why the object that has a leftover's name is not to be touched, if there is a reason. */
export function reasonToSpare(
  leftover: Leftover,
  object: JsonMap,
  options: Pick<SweepOptions, "runId" | "othersUids">,
) {
  const another = "it is another object of the same name";
  if (leftover.uid) return uidOf(object) === leftover.uid ? undefined : another;
  const label = isNamespace(leftover) ? labelsOf(object)?.[runLabel] : undefined;
  if (label) return label === options.runId ? undefined : another;
  const laterMs = Date.parse(getString(object, "metadata", "creationTimestamp") ?? "") - leftover.at;
  if (options.othersUids.has(uidOf(object)) || laterMs < earliestMs || laterMs > latestMs) return another;
  const managers = getList(object, "metadata", "managedFields").map((entry) => getString(entry, "manager"));
  if (managers.includes("seatrial") && !Number.isNaN(laterMs)) return undefined;
  return managers.length > 0 ? another : "the run got no answer when it asked for it, and nothing shows who made it";
}

/** Deletes the newest first, as the run would have. What is already gone gets no fate. */
export async function sweep(client: Client, leftovers: Leftover[], options: SweepOptions): Promise<void> {
  const { dryRun, timeoutMs, onFate } = options;
  const lingering: { query: Query; object: JsonMap }[] = [];
  let graceMs = Math.min(finalizerMs, timeoutMs);
  for (const leftover of leftovers.toReversed()) {
    const query = queryOf(leftover);
    try {
      const found = await unlessGone((signal) => client.get(query, signal));
      if (!found) continue;
      const reason = reasonToSpare(leftover, found, options);
      if (reason || dryRun) {
        onFate({ query, outcome: reason ? "spared" : "found", reason });
        continue;
      }
      const propagationPolicy = leftover.drains ? "Foreground" : "Background";
      const body = { preconditions: { uid: uidOf(found) ?? null }, propagationPolicy };
      const object = await unlessGone((signal) => client.delete(query, body, signal));
      if (!object) onFate({ query, outcome: "deleted" });
      else lingering.push({ query, object });
      const pauseMs = leftover.drains ? timeoutMs : graceMs;
      if (!object || pauseMs === 0 || getList(object, "metadata", "finalizers").length === 0) continue;
      if (await obstacleTo(client, query, object, pauseMs)) graceMs = 0;
    } catch (error) {
      onFate({ query, outcome: "left", reason: messageOf(error) });
    }
  }
  await Promise.all(
    lingering.map(async ({ query, object }) => {
      if (timeoutMs === 0) return onFate({ query, outcome: "going" });
      const obstacle = await obstacleTo(client, query, object, timeoutMs);
      onFate(obstacle ? { query, outcome: "left", reason: obstacle } : { query, outcome: "deleted" });
    }),
  );
}

function unlessGone(request: (signal: AbortSignal) => Promise<JsonMap | undefined>) {
  return persist(requestMs, undefined, (signal) =>
    request(signal).catch((error) => {
      if (error instanceof UnservedKindError || isPreconditionFailure(error)) return undefined;
      throw error;
    }),
  );
}

/** Gives nothing if the object goes in time. */
async function obstacleTo(client: Client, query: Query, deleted: JsonMap, timeoutMs: number) {
  const { signal } = new AbortController();
  let latest = deleted;
  const onObject = (object: JsonMap) => {
    latest = object;
  };
  const waiting = { client, namespace: query.namespace ?? nameOf(deleted), timeoutMs, signal, onObject };
  const [problem] = await waitFor([allGone(query, [deleted])], waiting);
  if (!problem) return undefined;
  const isHeldNamespace = deleted.kind === "Namespace" && problem.object;
  const notes = isHeldNamespace ? await describeBlockers(client, latest, signal) : [problem.message];
  return `after ${formatDuration(timeoutMs)}, ${notes.join("; ")}`;
}
