// The objects in a namespace: which kinds there are, listing them and deleting them. Only metadata is read.
import { getList, isMap, type JsonMap } from "../../data/json.ts";
import { groupOf, isBuiltIn, isTerminating, nameOf, type Resource } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import { collectionPath, objectPath } from "../../kube/paths.ts";

export interface Kinds {
  namespaced: Resource[];
  /** Cluster-scoped custom resources. */
  custom: Resource[];
  /** The aggregated APIs that did not say which kinds they have. */
  broken: readonly string[];
}

export interface Content {
  resource: Resource;
  objects: JsonMap[];
}

const accept = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
// The default of some kinds is to orphan, which adds a finalizer.
const body = { propagationPolicy: "Background" };

export const fullName = ({ plural, apiVersion }: Resource): string => `${plural}.${groupOf(apiVersion)}`;

export async function discoverKinds({ discovery }: Client, signal: AbortSignal): Promise<Kinds> {
  const all = (await discovery.allResources(signal)).filter(
    // The Events of that group are those of the core group.
    (one) => one.verbs.includes("list") && one.verbs.includes("delete") && fullName(one) !== "events.events.k8s.io",
  );
  return {
    namespaced: all.filter((one) => one.namespaced),
    custom: all.filter((one) => !one.namespaced && !isBuiltIn(one.apiVersion)),
    broken: discovery.broken,
  };
}

/** The kind or the object has gone since it was seen. */
function unlessGone(error: unknown): undefined {
  if (!hasStatus(error, 404, 405)) throw error;
}

/** A consistent read, of one namespace or of all. */
export async function listContent(
  client: Client,
  resource: Resource,
  namespace: string | undefined,
  signal: AbortSignal,
): Promise<Content> {
  const list = await client.send("GET", collectionPath(resource, namespace), { accept, signal }).catch(unlessGone);
  return { resource, objects: getList(list, "items").filter(isMap) };
}

export async function deleteContent(
  client: Client,
  { resource, objects }: Content,
  namespace: string,
  signal: AbortSignal,
): Promise<void> {
  const live = objects.filter((object) => !isTerminating(object));
  const paths =
    live.length > 0 && resource.verbs.includes("deletecollection")
      ? [collectionPath(resource, namespace)]
      : live.map((object) => objectPath(resource, { ...resource, namespace, name: nameOf(object) }));
  for (const path of paths) await client.send("DELETE", path, { body, accept, signal }).catch(unlessGone);
}
