// A case's namespace: creating it, and knowing who may delete it.

import { getMap, getString, type JsonMap } from "../data/json.ts";
import { isTerminating, nameOf, namespaceQuery, runLabel, uidOf } from "../data/objects.ts";
import type { Client } from "../kube/client.ts";
import { hasStatus, mayHaveTakenEffect } from "../kube/errors.ts";
import { retry } from "../kube/retry.ts";
import { UserError } from "../util/errors.ts";
import { markInUse, wasMadeByARun } from "./namespace-users.ts";
import type { NamespaceUse } from "./namespace-uses.ts";
import { clusterOf, log, type Scope, warn } from "./scope.ts";

export async function ensureNamespace(outer: Scope, timeoutMs: number, manifest: JsonMap = {}): Promise<void> {
  const name = nameOf(manifest) || outer.namespace;
  const scope = { ...outer, namespace: name };
  const cluster = clusterOf(scope);
  const used = scope.created.filter((entry) => entry.type === "namespace");
  if (used.some((entry) => entry.name === name && entry.cluster.server === cluster.server)) return;
  const use = await scope.run.namespaceUses.join(`${cluster.server} ${scope.namespace}`, scope.signal);
  scope.created.push({ type: "namespace", name, cluster, use });
  try {
    await create(scope, use, timeoutMs, manifest);
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`cannot create the namespace ${scope.namespace}: ${error.message}`, scope.cluster?.source);
  }
}

async function create(scope: Scope, use: NamespaceUse, timeoutMs: number, manifest: JsonMap): Promise<void> {
  const { namespace, namespaceIsShared, cleanup, run } = scope;
  const cluster = clusterOf(scope);
  const { client } = cluster;
  const query = namespaceQuery(namespace);
  const labels = { ...getMap(manifest, "metadata", "labels"), [runLabel]: run.id };
  const metadata = { ...getMap(manifest, "metadata"), name: namespace, labels };
  const body = { ...manifest, apiVersion: "v1", kind: "Namespace", metadata };
  const isKept = !cleanup || cleanup.when === "none" || cleanup.namespace === "kept";
  const entry = run.journal.creating(cluster, query, { kept: isKept });
  const own = (object?: JsonMap) => {
    use.ours = true;
    use.entry ??= entry;
    if (object) use.entry.created(uidOf(object));
  };
  let replyWasLost = false;
  const adopt = (found: JsonMap | undefined) => {
    // Nobody else knows a name that we made up, so if we did not create it, one of the case's commands did.
    if (!namespaceIsShared || getString(found, "metadata", "labels", runLabel) === run.id) own(found);
  };
  const attempt = async (signal: AbortSignal) => {
    const found = replyWasLost ? await client.peek(query, signal) : undefined;
    if (found && !isTerminating(found)) return adopt(found);
    try {
      own(await client.create(query, body, signal, { strictFields: true }));
      log(scope, `created Namespace ${namespace}`);
    } catch (error) {
      if (hasStatus(error, 403)) return assumeItExists(scope, client, error, signal);
      if (hasStatus(error, 409) && !error.message.includes("is being deleted")) {
        // Another case of this run has already checked whose namespace it is.
        if (namespaceIsShared && !replyWasLost && use.users > 1 && use.isKnown) return;
        const existing = await client.peek(query, signal);
        adopt(existing);
        // Its maker may have deleted it just now. The retry then waits for it to go, and makes a new one.
        if (existing && !use.ours && !(await useNamespace(existing, scope))) throw error;
        use.isKnown = true;
        return;
      }
      replyWasLost ||= signal.aborted || mayHaveTakenEffect(error);
      if (replyWasLost && !namespaceIsShared) own();
      throw error;
    }
  };
  try {
    await retry(timeoutMs, scope.signal, attempt);
    replyWasLost = false;
  } finally {
    // One that may have been created, and that we may not simply delete, is left to `seatrial clean`.
    if (use.entry !== entry && !replyWasLost) entry.gone();
    if (isKept && use.entry !== entry) use.entry?.keep();
  }
}

/** Keeps the run that made the namespace from deleting it under this one. Says whether that came in time. */
export async function useNamespace(found: JsonMap, scope: Scope): Promise<boolean> {
  const { client, server } = clusterOf(scope);
  const { marks, id } = scope.run;
  const key = `${server} ${uidOf(found)}`;
  if (marks.has(key) || !wasMadeByARun(found)) return true;
  marks.set(key, async () => {});
  const { namespace, unmark } = await markInUse(client, nameOf(found), id, scope.signal);
  marks.set(key, unmark);
  return !namespace || !isTerminating(namespace);
}

/** Someone confined to a namespace may neither create it nor look at it. */
async function assumeItExists(scope: Scope, client: Client, refusal: Error, signal: AbortSignal): Promise<void> {
  const advice = "to use a namespace that exists, pass --namespace";
  const found = await client.get(namespaceQuery(scope.namespace), signal).catch((error) => {
    if (!hasStatus(error, 403)) throw error;
    if (!scope.namespaceIsShared) warn(scope, `this user may not create namespaces; ${advice}`, scope.cluster?.source);
    return true;
  });
  if (!found) throw new UserError(`${refusal.message}; ${advice}`);
}
