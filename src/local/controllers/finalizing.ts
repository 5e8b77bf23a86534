// Finds the objects that were on their way out before their namespace was, and still wait for an operator.
import { getList, getString, type Json, type JsonMap } from "../../data/json.ts";
import { groupOf, hasOthersFinalizer, isTerminating, type Resource, uidOf } from "../../data/objects.ts";
import type { Content } from "./content.ts";

// One that has been stuck for longer would hold up every namespace.
const recentMs = 10_000;

const kindName = (one: Json) => `${groupOf(getString(one, "apiVersion") ?? "")}/${getString(one, "kind")}`;

/** `content` is all that there is of `kinds`, so an owner of such a kind that it lacks is gone. */
export function isFinalizing(content: Content[], kinds: Resource[]): boolean {
  const listed = new Set(kinds.map(({ apiVersion, kind }) => kindName({ apiVersion, kind })));
  const byUid = new Map(content.flatMap(({ objects }) => objects.map((object) => [uidOf(object), object] as const)));
  const verdicts = new Map<JsonMap, boolean>();

  /** Deleted, or about to be by the garbage collector. */
  function isLeaving(object: JsonMap): boolean {
    if (!verdicts.has(object)) {
      // Owners can form a cycle.
      verdicts.set(object, false);
      const owners = getList(object, "metadata", "ownerReferences");
      verdicts.set(object, isTerminating(object) || (owners.length > 0 && owners.every(hasLeft)));
    }
    return verdicts.get(object) === true;
  }
  function hasLeft(reference: Json): boolean {
    const owner = byUid.get(getString(reference, "uid"));
    return owner ? isLeaving(owner) : listed.has(kindName(reference));
  }
  const isRecent = (object: JsonMap) =>
    Date.now() - Date.parse(getString(object, "metadata", "deletionTimestamp") ?? "") < recentMs;

  return content.some(({ resource, objects }) =>
    objects.filter(hasOthersFinalizer).some(resource.namespaced ? isLeaving : isRecent),
  );
}
