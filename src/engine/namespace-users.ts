// A run marks a namespace that it uses and another run made, so that neither that run nor `clean` deletes it meanwhile.

import type { Json, JsonMap } from "../data/json.ts";
import { getList, getMap, getPath, getString } from "../data/json.ts";
import type { Query } from "../data/objects.ts";
import { isTerminating, namespaceQuery, uidOf, versionOf } from "../data/objects.ts";
import type { Client } from "../kube/client.ts";
import { hasStatus } from "../kube/errors.ts";
import { retry } from "../kube/retry.ts";

const prefix = "used-by.seatrial/";
// A killed run's mark must not keep the namespace for ever.
const lifeMs = 60_000;
const requestMs = 10_000;

/** The ids of the live runs, besides this one, that use the namespace. */
export function otherUsers(namespace: JsonMap, runId: string, client: Client): string[] {
  return Object.entries(getMap(namespace, "metadata", "annotations"))
    .filter(([key, until]) => key.startsWith(prefix) && Date.parse(String(until)) > client.connection.serverTime())
    .map(([key]) => key.slice(prefix.length))
    .filter((id) => id !== runId);
}

/** Only such a namespace would ever be deleted by a run. */
export function wasMadeByARun(namespace: JsonMap): boolean {
  const isOurs = (entry: Json) =>
    getString(entry, "manager") === "seatrial" &&
    getPath(entry, "fieldsV1", "f:metadata", "f:labels", "f:kubernetes.io/metadata.name");
  return getList(namespace, "metadata", "managedFields").some(isOurs);
}

/** Returns the marked namespace, and the function that removes the mark. A user who may not patch it goes unmarked. */
export async function markInUse(client: Client, name: string, runId: string, signal: AbortSignal) {
  const write = (until: string | null, parent?: AbortSignal) => {
    const body = { metadata: { annotations: { [prefix + runId]: until } } };
    const patch = (signal: AbortSignal) => client.patch(namespaceQuery(name), body, { signal });
    return retry(requestMs, parent, patch).catch(() => undefined);
  };
  const renew = (parent?: AbortSignal) =>
    write(new Date(client.connection.serverTime() + lifeMs).toISOString(), parent);
  const namespace = await renew(signal);
  const timer = setInterval(renew, lifeMs / 4).unref();
  const unmark = async () => {
    clearInterval(timer);
    await write(null);
  };
  return { namespace, unmark };
}

/** Deletes the namespace unless other runs use it, whose ids it then gives. */
export async function deleteUnlessUsed(
  client: Client,
  query: Query,
  runId: string,
  options: JsonMap,
  signal: AbortSignal,
): Promise<{ users: string[]; lingering?: JsonMap }> {
  for (;;) {
    const found = await client.peek(query, signal);
    const users = found ? otherUsers(found, runId, client) : [];
    if (users.length > 0) return { users };
    const uid = getString(options, "preconditions", "uid");
    // With the version, a mark that is made between the two requests stops the deletion.
    const resourceVersion =
      found && (!uid || uid === uidOf(found)) && !isTerminating(found) ? versionOf(found) : undefined;
    const preconditions = { ...(uid && { uid }), ...(resourceVersion && { resourceVersion }) };
    try {
      return { users, lingering: await client.delete(query, { ...options, preconditions }, signal) };
    } catch (error) {
      if (!resourceVersion || !hasStatus(error, 409)) throw error;
    }
  }
}
