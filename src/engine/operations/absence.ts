// A check for absence also passes before the controller has acted, and when the object is misspelt.

import type { Schema } from "../../checks/schema.ts";
import { neverMatches, schemaFaults } from "../../checks/schema.ts";
import type { JsonMap, JsonPath } from "../../data/json.ts";
import { getPath } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import { isSecret, queryFor } from "../../data/objects.ts";
import { unlessUnserved } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import { schemaOf } from "../../kube/schemas.ts";
import type { Check } from "../../plan/checks.ts";
import { getOrInsert } from "../../util/collections.ts";
import { UserError } from "../../util/errors.ts";
import { withTimeout } from "../../util/time.ts";
import type { Beginning, Scope } from "../scope.ts";
import { clusterOf } from "../scope.ts";

/** How long the operator gets to answer a write, before an absence that never stopped holding counts. */
export const quietMs = 1500;
const readTimeoutMs = 5000;
const schemaMs = 30_000;
const maxReads = 16;

const keyOf = ({ apiVersion, kind, name, labels, namespace }: Query) =>
  JSON.stringify([apiVersion, kind, name, labels, namespace]);

export async function readBeginning(queries: readonly Query[], scope: Scope): Promise<Beginning> {
  const found = new Map<string, JsonMap[]>();
  if (queries.length === 0) return found;
  await withTimeout(readTimeoutMs, scope.signal, (signal) =>
    Promise.allSettled(
      queries.slice(0, maxReads).map(async (query) => {
        const placed = { ...query, namespace: query.namespace ?? scope.namespace };
        found.set(keyOf(query), (await clusterOf(scope).client.read(placed, signal)).objects);
      }),
    ),
  );
  return found;
}

/** Whether nothing shows that the absence is the step's doing. */
export function heldFromTheStart(check: Check, { beginning }: Scope): boolean {
  if (check.type === "command" || !check.isAbsence) return false;
  if (check.type === "async") return true;
  const views = check.queries.map((query) => ({ objects: beginning?.get(keyOf(query)) ?? [] }));
  return views.some(({ objects }) => objects.length === 0) || check.judge(views) !== "pending";
}

/** Throws if the kind's schema rules out what a check forbids. */
export async function requireMatchableKinds(checks: readonly Check[], scope: Scope): Promise<void> {
  const schemas = new Map<string, Promise<Schema | undefined>>();
  for (const check of checks) {
    const forbidden = check.type === "objects" ? check.forbids : undefined;
    if (!forbidden) continue;
    const { value, sourceOf, isTree } = forbidden;
    const query = queryFor(value);
    if (Object.keys(value).every((key) => ["apiVersion", "kind", "metadata"].includes(key))) continue;
    if (isSecret(query) && "stringData" in value) {
      throw new UserError(`${neverMatches}: a Secret is read back with data, in base64`, sourceOf(["stringData"]));
    }
    const schema = await getOrInsert(schemas, `${query.apiVersion} ${query.kind}`, () => readSchema(query, scope));
    // A test of pruning writes the field first.
    const written = [...scope.written.values()].filter(({ manifest }) => manifest.kind === value.kind);
    const wasWritten = (path: JsonPath) => written.some(({ manifest }) => getPath(manifest, ...path) !== undefined);
    const fault =
      schema &&
      schemaFaults(value, schema, { isTree }).find(
        ({ path, unknown }) => !(unknown?.what === "field" && wasWritten(path)),
      );
    if (fault) throw new UserError(`${neverMatches}: ${fault.message}`, sourceOf(fault.path));
  }
}

function readSchema(query: Query, scope: Scope): Promise<Schema | undefined> {
  const { client } = clusterOf(scope);
  // The wait reports a kind that is not served, unless it comes in time.
  return retry(schemaMs, scope.signal, (signal) => schemaOf(client, query, signal).catch(unlessUnserved));
}
