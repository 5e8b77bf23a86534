import { allGone } from "../../checks/gone.ts";
import type { JsonMap } from "../../data/json.ts";
import { formatQuery, type Query, queryFor, uidOf, versionOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { ApiError, isPreconditionFailure, notFound } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import type { ObjectCheck } from "../../plan/checks.ts";
import type { Delete, DeleteTarget } from "../../plan/plan.ts";
import { now } from "../../util/clock.ts";
import { UserError } from "../../util/errors.ts";
import { despiteRestarts } from "../faults/outage.ts";
import { runtimeFor } from "../runtime.ts";
import { clusterOf, log, type Scope } from "../scope.ts";
import { waitFor } from "../wait/waiter.ts";
import { isServersAnswer, refusalOf, requireNone } from "./judging.ts";

// A short limit on the wait must not keep the requests themselves from being sent.
const minRequestMs = 5000;

export async function deleteObjects({ targets, timeoutMs }: Delete, scope: Scope): Promise<void> {
  const { client } = clusterOf(scope);
  const { namespace, signal } = scope;
  const requestMs = Math.max(timeoutMs, minRequestMs);
  // All are found before any is deleted, so that a bad entry deletes nothing and a replacement is spared.
  const found = [];
  for (const target of targets) {
    const query = { ...target.query, namespace: target.query.namespace ?? namespace };
    const finding = retry(requestMs, signal, (bounded) => objectsOf(client, query, bounded));
    found.push({ target, query, objects: await finding.catch((error) => refuse(target.query, target, error)) });
  }
  const checks: ObjectCheck[] = [];
  for (const { target, query, objects } of found) {
    const lingering: JsonMap[] = [];
    for (const object of objects) {
      const reply = await deleteOne(object, target, requestMs, scope);
      if (reply && target.wait !== false) lingering.push(reply);
    }
    // Without its labels, which an object may lose on its way out.
    if (lingering.length > 0) checks.push(allGone({ ...query, labels: undefined }, lingering, target.source));
  }
  await requireNone(waitFor(checks, { client, namespace, timeoutMs, signal }));
}

interface FoundObject {
  query: Query;
  uid?: string;
}

async function objectsOf(client: Client, query: Query, signal: AbortSignal): Promise<FoundObject[]> {
  if (query.name !== undefined) return [{ query, uid: uidOf((await client.peek(query, signal)) ?? {}) }];
  return (await client.list(query, signal)).objects.map((object) => ({ query: queryFor(object), uid: uidOf(object) }));
}

/** Returns the object if it may linger. */
async function deleteOne(
  { query, uid }: FoundObject,
  target: DeleteTarget,
  timeoutMs: number,
  scope: Scope,
): Promise<JsonMap | undefined> {
  const { client } = clusterOf(scope);
  const { propagation, gracePeriodSeconds, judge } = target;
  const shown = { ...query, namespace: query.namespace === scope.namespace ? undefined : query.namespace };
  // A request that is sent again must not take what an operator has put in the object's place.
  const options: JsonMap = uid ? { preconditions: { uid } } : {};
  if (propagation) options.propagationPolicy = propagation;
  if (gracePeriodSeconds !== undefined) options.gracePeriodSeconds = gracePeriodSeconds;
  // Deleting what is not there succeeds, so a judge needs a look beforehand.
  const before = judge && (await retry(timeoutMs, scope.signal, (signal) => client.get(query, signal)));
  let lingering: JsonMap | undefined;
  try {
    if (judge && !before) throw new ApiError(404, notFound(query));
    const send = (signal: AbortSignal) =>
      client
        .delete(query, options, signal)
        .catch((error) => (isPreconditionFailure(error) ? undefined : Promise.reject(error)));
    lingering = await despiteRestarts(scope, () => retry(timeoutMs, scope.signal, send));
  } catch (error) {
    if (!judge || !isServersAnswer(error)) return refuse(shown, target, error);
    return void (await requireNone(judge({ object: before, error: refusalOf(error) }, runtimeFor(scope))));
  }
  log(scope, `deleted ${formatQuery(shown)}`);
  if (uid) scope.writes.objects.push({ query, isDeletion: true, at: now(), cluster: scope.cluster });
  if (uid && !scope.cluster) await scope.moments?.wrote(lingering && versionOf(lingering), scope.signal);
  await requireNone(judge?.({ object: before }, runtimeFor(scope)));
  return lingering;
}

function refuse(query: Query, { source }: DeleteTarget, error: unknown): never {
  throw error instanceof UserError
    ? new UserError(`cannot delete ${formatQuery(query)}: ${error.message}`, source)
    : error;
}
