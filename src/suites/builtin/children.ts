// What an operator made for a resource, found by owner references.

import { getList, getString, type JsonMap } from "../../data/json.ts";
import { everyNamespace, groupOf, isTerminating, type Kind, type Query, queryFor, uidOf } from "../../data/objects.ts";
import type { Runtime } from "../../plan/runtime.ts";

// Rewritten all the time by design, or only another view of some other kind.
const ignoredKinds = ["Event", "Lease", "Endpoints", "ComponentStatus"];

export function isOwnedBy(owner: JsonMap): (object: JsonMap) => boolean {
  return (object) =>
    getList(object, "metadata", "ownerReferences").some((one) => getString(one, "uid") === uidOf(owner));
}

export function kindQuery({ apiVersion, kind }: Kind, owner: JsonMap): Query {
  return { apiVersion, kind, namespace: queryFor(owner).namespace ?? everyNamespace };
}

/** Kinds that this user may not list are left out. */
export async function childrenOf(owner: JsonMap, runtime: Runtime): Promise<JsonMap[]> {
  const isNamespaced = queryFor(owner).namespace !== undefined;
  const served = (await runtime.allServed()).filter(
    ({ kind, namespaced, verbs }) =>
      (namespaced || !isNamespaced) && verbs.includes("watch") && !ignoredKinds.includes(kind),
  );
  const oneVersion = new Map(served.toReversed().map((one) => [`${groupOf(one.apiVersion)}/${one.kind}`, one]));
  const kinds = await runtime.undeprecated([...oneVersion.values()]);
  const lists = await Promise.allSettled(kinds.map((kind) => runtime.read(kindQuery(kind, owner))));
  return lists
    .flatMap((list) => (list.status === "fulfilled" ? list.value : []))
    .filter((object) => isOwnedBy(owner)(object) && !isTerminating(object));
}
