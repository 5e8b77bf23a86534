// Keeps our own reads off deprecated versions. The server counts each such request, and a monitor reports the count.
// Discovery prefers a group's highest version even if it is deprecated, and only the CRD says that it is.

import { getKey, getList, getString, type JsonMap } from "../data/json.ts";
import { groupOf, isBuiltIn, type Resource } from "../data/objects.ts";
import type { Client } from "./client.ts";

const crdKind = { apiVersion: "apiextensions.k8s.io/v1", kind: "CustomResourceDefinition" };

/** The stored version if possible, since it needs no conversion webhook. Undefined if all are deprecated. */
export function undeprecatedVersionOf(crd: JsonMap | undefined): string | undefined {
  const usable = getList(crd, "spec", "versions").filter((one) => getKey(one, "served") && !getKey(one, "deprecated"));
  const version = getString(usable.find((one) => getKey(one, "storage")) ?? usable[0], "name");
  return version && `${getString(crd, "spec", "group")}/${version}`;
}

/**
 * Each resource in a version that is not deprecated, or with `isDeprecated` if it has none. One whose CRD cannot be read
 * stays as it is.
 */
export function inUndeprecatedVersions(
  client: Client,
  resources: Resource[],
  signal: AbortSignal,
): Promise<(Resource & { isDeprecated?: boolean })[]> {
  return Promise.all(
    resources.map(async (resource) => {
      if (isBuiltIn(resource.apiVersion)) return resource;
      const name = `${resource.plural}.${groupOf(resource.apiVersion)}`;
      const crd = await client.get({ ...crdKind, name }, signal).catch(() => undefined);
      if (!crd) return resource;
      const apiVersion = undeprecatedVersionOf(crd);
      return apiVersion ? { ...resource, apiVersion } : { ...resource, isDeprecated: true };
    }),
  );
}
