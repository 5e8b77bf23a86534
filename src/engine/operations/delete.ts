import { allGone } from "../../checks/gone.ts";
import { type Source, UserError } from "../../data/errors.ts";
import type { JsonMap } from "../../data/json.ts";
import { formatQuery, nameOf, type Query } from "../../data/objects.ts";
import { Failure } from "../../data/problem.ts";
import type { Client } from "../../kube/client.ts";
import { persist } from "../../kube/retry.ts";
import type { ObjectCheck } from "../../plan/checks.ts";
import type { Delete } from "../../plan/plan.ts";
import { clusterOf, log, type Scope } from "../scope.ts";
import { waitFor } from "../wait/waiter.ts";

// A short limit on the wait must not keep the requests themselves from being sent.
const shortestRequestMs = 5000;

export async function deleteObjects({ targets, timeoutMs }: Delete, scope: Scope): Promise<void> {
  const { client } = clusterOf(scope);
  const { namespace, signal } = scope;
  const request = <T>(what: Query, source: Source, attempt: (signal: AbortSignal) => Promise<T>) =>
    persist(Math.max(timeoutMs, shortestRequestMs), signal, attempt).catch((error) => {
      throw error instanceof UserError
        ? new UserError(`cannot delete ${formatQuery(what)}: ${error.message}`, source)
        : error;
    });

  // All are found before any is deleted, so that a bad entry deletes nothing and a replacement is spared.
  const found = [];
  for (const { query: written, source } of targets) {
    const query = { ...written, namespace: written.namespace ?? namespace };
    found.push({ written, query, source, names: await request(written, source, (s) => namesOf(client, query, s)) });
  }
  const checks: ObjectCheck[] = [];
  for (const { written, query, source, names } of found) {
    const lingering: JsonMap[] = [];
    for (const name of names) {
      const object = await request({ ...written, name }, source, (s) => client.delete({ ...query, name }, {}, s));
      if (object) lingering.push(object);
      log(scope, `deleted ${formatQuery({ ...written, name })}`);
    }
    // Without its labels, which an object may lose on its way out.
    if (lingering.length > 0) checks.push(allGone({ ...query, labels: undefined }, lingering, source));
  }
  const problems = await waitFor(checks, { client, namespace, timeoutMs, signal });
  if (problems.length > 0) throw new Failure(...problems);
}

async function namesOf(client: Client, query: Query, signal: AbortSignal): Promise<string[]> {
  await client.discovery.find(query, signal);
  return query.name === undefined ? (await client.list(query, signal)).objects.map(nameOf) : [query.name];
}
