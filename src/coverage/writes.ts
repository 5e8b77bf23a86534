// Which parts of a change to an object are a test's doing, as opposed to a default's or the operator's.

import { isDeepStrictEqual } from "node:util";
import { getKey, getList, getPath, getString, type Json, type JsonMap, parseJson } from "../data/json.ts";
import { managerOf } from "../data/managers.ts";
import type { WriteMethod } from "../data/writes.ts";
import type { Field, Occurrence } from "./fields.ts";

export interface Write {
  before?: JsonMap;
  after: JsonMap;
  /** Whether the test put this value into `after`. */
  wrote(occurrence: Occurrence, field: Field): boolean;
  /** Whether the test took away this value of `before`. */
  dropped(occurrence: Occurrence): boolean;
}

/** A write of our own, where the manifest says just what the test did. */
export function ownWrite(manifest: JsonMap, method: WriteMethod | undefined, after: JsonMap, before?: JsonMap): Write {
  return {
    before,
    after,
    wrote: ({ path }) => (getPath(manifest, ...path) ?? null) !== null,
    // A merge patch drops a field by a null, or by replacing the list that holds it.
    dropped: ({ path }) =>
      method === "replace" ||
      path.some((_key, i) => {
        const part = getPath(manifest, ...path.slice(0, i + 1));
        return part === null || Array.isArray(part);
      }),
  };
}

const isTestTool = (manager = "") => /^(seatrial|kubectl|oc|helm)\b/.test(manager);

/** What Go leaves out when an operator writes an object back. */
const isEmpty = (value: Json) => !value || (typeof value === "object" && Object.keys(value).length === 0);

/** A change that a watch saw, such as a command's. Only managedFields tell who made it. */
export function watchedWrite(after: JsonMap, before?: JsonMap): Write {
  const othersEntries = (object?: JsonMap) =>
    getList(object, "metadata", "managedFields").filter(
      (entry) => !getKey(entry, "subresource") && !isTestTool(getString(entry, "manager")),
    );
  // Dropping a field leaves no trace there, so it is the test's unless another writer's entry changed with it.
  const isOthers = othersEntries(after).some(
    (entry) => !othersEntries(before).some((old) => isDeepStrictEqual(old, entry)),
  );
  return {
    before,
    after,
    wrote({ path, value }, field) {
      const was = getPath(before, ...path);
      if (isDeepStrictEqual(was, value) || !isTestTool(managerOf(after, path))) return false;
      // The server files a default under the name of whoever wrote the object. In a list, `was` may be another item's.
      const isNew = was === undefined || path.some((key) => typeof key === "number");
      return !(isNew && isDeepStrictEqual(value, field.default)) || getPath(lastApplied(after), ...path) !== undefined;
    },
    dropped: ({ path, value }) => !isOthers && !isEmpty(value) && isTestTool(managerOf(before ?? {}, path)),
  };
}

function lastApplied(object: JsonMap): Json | undefined {
  const text = getString(object, "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration");
  try {
    return text === undefined ? undefined : parseJson(text);
  } catch {
    return undefined;
  }
}
