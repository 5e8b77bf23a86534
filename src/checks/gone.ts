import { getList, type JsonMap } from "../data/json.ts";
import { formatObject, nameOf, type Query, queryFor, uidOf } from "../data/objects.ts";
import type { ObjectCheck, View } from "../plan/checks.ts";
import type { Source } from "../util/errors.ts";

/** Holds when the deleted objects are gone. Another object under the same name is not one of them. */
export function allGone(query: Query, deleted: readonly JsonMap[], source?: Source): ObjectCheck {
  const identity = (object: JsonMap) => uidOf(object) ?? nameOf(object);
  const awaited = new Set(deleted.map(identity));
  const lingering = ([view]: View[]) => view?.objects.filter((object) => awaited.has(identity(object))) ?? [];
  return {
    type: "objects",
    source,
    queries: [query],
    unservedIsEmpty: true,
    judge: (views) => (lingering(views).length === 0 ? "holds" : "pending"),
    explain: (views) =>
      lingering(views)
        .slice(0, 5)
        .map((object) => ({ message: describeFinalizers(object), object: queryFor(object) })),
  };
}

export function describeFinalizers(object: JsonMap): string {
  const finalizers = getList(object, "metadata", "finalizers");
  if (finalizers.length === 0) return `${formatObject(object)} is still being deleted`;
  const noun = finalizers.length === 1 ? "finalizer" : "finalizers";
  return `${formatObject(object)} is still being deleted, held by the ${noun} ${finalizers.join(", ")}`;
}
