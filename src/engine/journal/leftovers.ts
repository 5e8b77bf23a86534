// Finds in a cluster what a journal lists, and removes it. An object counts only if it is the very one that the run made.

import { allGone } from "../../checks/gone.ts";
import { getList, getString, type JsonMap } from "../../data/json.ts";
import { labelsOf, nameOf, namespaceQuery, type Query, queryFor, runLabel, uidOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { isPreconditionFailure, unlessUnserved } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import { formatDuration } from "../../util/time.ts";
import { describeBlockers } from "../cleanup/blockers.ts";
import { deleteUnlessUsed, otherUsers } from "../namespace-users.ts";
import { waitFor } from "../wait/waiter.ts";
import { isNamespace, type Leftover } from "./read.ts";

export interface CleanupOutcome {
  query: Query;
  /** `found` is for a dry run, `going` for a deletion that nobody waited for, `deferred` for what a live run uses, and `left` for a failure. */
  outcome: "found" | "deleted" | "going" | "spared" | "deferred" | "left";
  reason?: string;
}

export interface SweepOptions {
  runId: string;
  /** The UIDs that other runs are known to have made. */
  othersUids: ReadonlySet<string | undefined>;
  dryRun: boolean;
  /** For the deleted objects to go. */
  timeoutMs: number;
  onOutcome(outcome: CleanupOutcome): void;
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

/** Deletes the newest first, as the run would have. No outcome is reported for an object that is already gone. */
export async function sweep(client: Client, leftovers: Leftover[], options: SweepOptions): Promise<void> {
  const { dryRun, timeoutMs, onOutcome } = options;
  const lingering: { query: Query; object: JsonMap }[] = [];
  let graceMs = Math.min(finalizerMs, timeoutMs);
  const usersOf = async (name: string | undefined) => {
    const namespace = name && (await unlessGone((signal) => client.peek(namespaceQuery(name), signal)));
    return namespace ? otherUsers(namespace, options.runId, client) : [];
  };
  for (const leftover of leftovers.toReversed()) {
    const query = queryOf(leftover);
    try {
      const found = await unlessGone((signal) =>
        client.inServedVersion(query, signal, (served) => client.get(served, signal)),
      );
      if (!found) continue;
      query.apiVersion = queryFor(found).apiVersion;
      const reason = reasonToSpare(leftover, found, options);
      const [user] = reason ? [] : await usersOf(isNamespace(leftover) ? leftover.name : leftover.namespace);
      if (user) {
        onOutcome({ query, outcome: "deferred", reason: `the run ${user} is using the namespace` });
        continue;
      }
      if (reason || dryRun) {
        onOutcome({ query, outcome: reason ? "spared" : "found", reason });
        continue;
      }
      const propagationPolicy = leftover.drains ? "Foreground" : "Background";
      const body = { preconditions: { uid: uidOf(found) ?? null }, propagationPolicy };
      const object = await unlessGone(async (signal) => {
        if (!isNamespace(leftover)) return client.delete(query, body, signal);
        const { users, lingering } = await deleteUnlessUsed(client, query, options.runId, body, signal);
        if (users.length > 0) throw new UserError(`the run ${users[0]} is using it`);
        return lingering;
      });
      if (!object) onOutcome({ query, outcome: "deleted" });
      else lingering.push({ query, object });
      const pauseMs = leftover.drains ? timeoutMs : graceMs;
      if (!object || pauseMs === 0 || getList(object, "metadata", "finalizers").length === 0) continue;
      if (await whyNotGone(client, query, object, pauseMs)) graceMs = 0;
    } catch (error) {
      onOutcome({ query, outcome: "left", reason: messageOf(error) });
    }
  }
  await Promise.all(
    lingering.map(async ({ query, object }) => {
      if (timeoutMs === 0) return onOutcome({ query, outcome: "going" });
      const obstacle = await whyNotGone(client, query, object, timeoutMs);
      onOutcome(obstacle ? { query, outcome: "left", reason: obstacle } : { query, outcome: "deleted" });
    }),
  );
}

function unlessGone(request: (signal: AbortSignal) => Promise<JsonMap | undefined>) {
  return retry(requestMs, undefined, (signal) =>
    request(signal).catch((error) => (isPreconditionFailure(error) ? undefined : unlessUnserved(error))),
  );
}

/** Returns undefined if the object goes in time. */
async function whyNotGone(client: Client, query: Query, deleted: JsonMap, timeoutMs: number) {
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
