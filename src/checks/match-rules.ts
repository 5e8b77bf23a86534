// Options that change kuttl's matching.

import { getKey, getList, isMap, type Json, type JsonMap, type JsonPath } from "../data/json.ts";
import { UserError } from "../util/errors.ts";
import type { Manifest } from "./differences.ts";
import type { Exceptions } from "./subset.ts";

export interface MatchRules {
  /** Of a nameless assertion: every candidate must match, and there must be one. */
  all?: boolean;
  /** Of a nameless assertion: exactly this many must match. */
  count?: number;
  /** All lists, or those at these paths, written without indexes: `spec.containers.env`. */
  unordered?: boolean | string[];
  /** Reads `{$absent: true}` as a matcher. */
  matchers?: boolean;
  /** Of an object that must not exist: a match ends the wait. */
  failsAtOnce?: boolean;
  /** Of an object that must not exist: whether the step expects a status of its kind to be out of date. */
  allowsStale?(written: JsonMap): boolean;
}

export function exceptionsIn(
  { value, sourceOf }: Manifest,
  { unordered = false, matchers }: MatchRules,
  isForbidden = false,
): Exceptions {
  const found = { unordered: new Set<Json>(), absences: new Set<Json>() };
  const isUnordered = (path: JsonPath) =>
    Array.isArray(unordered) ? unordered.includes(path.filter((key) => typeof key === "string").join(".")) : unordered;
  const visit = (part: Json, path: JsonPath): void => {
    if (Array.isArray(part)) {
      // An empty list still means empty, or it could not fail.
      if (part.length > 0 && isUnordered(path)) found.unordered.add(part);
      for (const [i, item] of part.entries()) visit(item, [...path, i]);
    } else if (matchers && getKey(part, "$absent") !== undefined) {
      const isValid = getKey(part, "$absent") === true && Object.keys(part ?? {}).length === 1;
      if (!isValid || typeof path.at(-1) !== "string") {
        throw new UserError("a field that must be absent is written as `field: {$absent: true}`", sourceOf(path));
      }
      found.absences.add(part);
    } else if (isMap(part)) {
      for (const [key, inner] of Object.entries(part)) visit(inner, [...path, key]);
    }
  };
  if (unordered || matchers) visit(value, []);
  // A forbidden condition matches anywhere in the list of conditions.
  const conditions = getList(value, "status", "conditions");
  if (isForbidden && conditions.length > 0) found.unordered.add(conditions);
  return found;
}
