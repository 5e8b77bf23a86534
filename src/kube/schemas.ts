// The OpenAPI schema of a kind, as the cluster has it now.

import { getList, getPath, getString, isMap, type Json, type JsonMap } from "../data/json.ts";
import { groupOf, type Query } from "../data/objects.ts";
import type { Client } from "./client.ts";
import { apiPath } from "./discovery.ts";
import { hasStatus } from "./errors.ts";

const builtIn = new WeakMap<Client, Map<string, JsonMap>>();

/** Returns undefined if the cluster publishes none, or this user may not read it. */
export async function schemaOf(
  client: Client,
  kind: Pick<Query, "apiVersion" | "kind">,
  signal: AbortSignal,
): Promise<{ root: JsonMap; definitions?: JsonMap } | undefined> {
  const resource = await client.discovery.find(kind, signal);
  const group = groupOf(resource.apiVersion);
  const version = resource.apiVersion.split("/").at(-1);
  // The published schema follows a change to a CRD only after a while.
  const crdQuery = {
    apiVersion: "apiextensions.k8s.io/v1",
    kind: "CustomResourceDefinition",
    name: `${resource.plural}.${group}`,
  };
  const crd = group.includes(".") ? await client.peek(crdQuery, signal) : undefined;
  if (crd) {
    const served = getList(crd, "spec", "versions").find((one) => getString(one, "name") === version);
    const root = getPath(served, "schema", "openAPIV3Schema");
    return isMap(root) && !getPath(crd, "spec", "preserveUnknownFields") ? { root } : undefined;
  }
  const definitions = await definitionsOf(client, resource.apiVersion, signal);
  const isOurs = (one: Json) =>
    getString(one, "kind") === resource.kind &&
    getString(one, "version") === version &&
    getString(one, "group") === group;
  const root = Object.values(definitions).find((one) => getList(one, "x-kubernetes-group-version-kind").some(isOurs));
  return isMap(root) ? { root, definitions } : undefined;
}

async function definitionsOf(client: Client, apiVersion: string, signal: AbortSignal): Promise<JsonMap> {
  const cache = builtIn.get(client) ?? new Map<string, JsonMap>();
  builtIn.set(client, cache);
  const cached = cache.get(apiVersion);
  if (cached) return cached;
  const document = await client
    .send("GET", `/openapi/v3${apiPath(apiVersion)}`, { signal })
    .catch((error) => (hasStatus(error, 403, 404, 406) ? {} : Promise.reject(error)));
  const found = getPath(document, "components", "schemas");
  const definitions = isMap(found) ? found : {};
  if (!groupOf(apiVersion).includes(".")) cache.set(apiVersion, definitions);
  return definitions;
}
