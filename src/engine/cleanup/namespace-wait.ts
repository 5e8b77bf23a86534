// Waits for a deleted namespace to go. Deletions queue up in a cluster, which is no fault of a case.

import { allGone } from "../../checks/gone.ts";
import type { JsonMap } from "../../data/json.ts";
import { getList, getString } from "../../data/json.ts";
import { isTerminating, nameOf, namespaceQuery, versionOf } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import type { Client } from "../../kube/client.ts";
import { formatDuration, withTimeout } from "../../util/time.ts";
import { waitFor } from "../wait/waiter.ts";
import { describeBlockers, isOnlyQueued } from "./blockers.ts";

// The namespace controller starts after 5 s, and a pod may take 30 s to stop.
const minStallMs = 40_000;
const pollMs = 5000;

/** Returns a problem if something holds the namespace after the timeout, or if the cluster has stopped deleting. */
export async function awaitNamespace(
  client: Client,
  deleted: JsonMap,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Problem | undefined> {
  const name = nameOf(deleted);
  const check = allGone(namespaceQuery(name), [deleted]);
  const startedAt = performance.now();
  let latest = deleted;
  const onObject = (object: JsonMap) => {
    latest = object;
  };
  let progress = { state: "", at: startedAt };
  for (let waitMs = timeoutMs; ; waitMs = pollMs) {
    const [problem] = await waitFor([check], { client, namespace: name, timeoutMs: waitMs, signal, onObject });
    if (!problem) return undefined;
    if (problem.object && (await isOnlyQueued(client, latest, signal))) {
      const state = await deletionState(client, latest, signal);
      const elapsedMs = progress.state === "" ? Math.min(timeoutMs, minStallMs / 2) : 0;
      if (state !== progress.state) progress = { state, at: performance.now() - elapsedMs };
      if (performance.now() - progress.at < minStallMs) continue;
    }
    return {
      message: `the namespace ${name} is still there after ${formatDuration(performance.now() - startedAt)}`,
      notes: problem.object ? await describeBlockers(client, latest, signal) : [problem.message],
    };
  }
}

/** Changes whenever the controller gets on with this namespace, or with one that was deleted before it. */
async function deletionState(client: Client, own: JsonMap, parent: AbortSignal): Promise<string> {
  const deletedAt = (one: JsonMap) => getString(one, "metadata", "deletionTimestamp") ?? "";
  const listing = await withTimeout(pollMs, parent, (signal) => client.list(namespaceQuery(), signal)).catch(() => {});
  const hasBegun = getList(own, "status", "conditions").length > 0;
  // Once begun, a namespace goes back to the end of the queue after each round.
  const ahead = listing?.objects.filter((one) => isTerminating(one) && (hasBegun || deletedAt(one) <= deletedAt(own)));
  return [own, ...(ahead ?? [])].map(versionOf).join();
}
