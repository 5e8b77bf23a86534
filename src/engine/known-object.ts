// A test's object, named as the proxy names it.
import { groupOf, type Query } from "../data/objects.ts";
import type { KnownObject } from "../diagnose/evidence.ts";
import type { Client } from "../kube/client.ts";

/** Empty if the cluster is not known to serve the kind. */
export function knownObject(query: Query, { discovery }: Client, caseNamespace: string): KnownObject[] {
  const resource = discovery.findCached(query);
  if (!resource) return [];
  const namespace = resource.namespaced ? (query.namespace ?? caseNamespace) : undefined;
  const { kind, plural, apiVersion } = resource;
  return [{ group: groupOf(apiVersion), resource: plural, kind, namespace, name: query.name }];
}
