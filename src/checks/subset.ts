// kuttl's matching: maps may have more keys, lists must have the same length and order, scalars must be equal.
import { getKey, isMap, type Json, type JsonPath } from "../data/json.ts";

export function isSubset(expected: Json, actual: Json | undefined): boolean {
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual) || actual.length !== expected.length) return false;
    return expected.every((item, i) => isSubset(item, actual[i]));
  }
  if (!isMap(expected)) return expected === actual;
  return isMap(actual) && Object.entries(expected).every(([key, value]) => isSubset(value, getKey(actual, key)));
}

export interface Mismatch {
  path: JsonPath;
  expected: Json;
  /** Missing if the field is. */
  actual: Json | undefined;
}

/** The smallest parts of `expected` that keep it from being a subset. There are none exactly when it is one. */
export function mismatches(expected: Json, actual: Json | undefined, path: JsonPath = []): Mismatch[] {
  if (isMap(expected) && (isMap(actual) || (actual === undefined && Object.keys(expected).length > 0))) {
    return Object.entries(expected).flatMap(([key, value]) => mismatches(value, getKey(actual, key), [...path, key]));
  }
  if (Array.isArray(expected) && Array.isArray(actual) && expected.length === actual.length) {
    return expected.flatMap((item, i) => mismatches(item, actual[i], [...path, i]));
  }
  return isSubset(expected, actual) ? [] : [{ path, expected, actual }];
}
