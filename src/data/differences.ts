// The fields in which two versions of an object differ.
import { isDeepStrictEqual } from "node:util";
import { getKey, isMap, type Json, type JsonMap, type JsonPath } from "./json.ts";
import { lastApplied } from "./values.ts";

export type FieldDifference = [path: JsonPath, before: Json | undefined, after: Json | undefined];

const bookkeeping = new Set(["resourceVersion", "generation", "managedFields", lastApplied]);

/** The first `max`, without those that change with every write. A list whose length changed is one field. */
export function differencesBetween(older: JsonMap, newer: JsonMap, max = 25): FieldDifference[] {
  const found: FieldDifference[] = [];
  const compare = (path: JsonPath, before: Json | undefined, after: Json | undefined): void => {
    if (before === after || found.length >= max) return;
    const [was, is] = [before ?? {}, after ?? {}];
    const keys = isMap(was) && isMap(is) ? new Set([...Object.keys(was), ...Object.keys(is)]) : undefined;
    if (keys?.size) {
      for (const key of keys) {
        if (path[0] === "metadata" && bookkeeping.has(key)) continue;
        const [inBefore, inAfter] = [getKey(was, key), getKey(is, key)];
        if (inBefore !== inAfter) compare([...path, key], inBefore, inAfter);
      }
    } else if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
      for (const [i, item] of before.entries()) compare([...path, i], item, after[i]);
    } else if (!isDeepStrictEqual(before, after)) found.push([path, before, after]);
  };
  compare([], older, newer);
  return found;
}
