// kuttl's matching: maps may have more keys, lists must have the same length and order, scalars must be equal.
import { getKey, isMap, type Json, type JsonPath } from "../data/json.ts";

/** The parts of one expected value that follow other rules, by identity. */
export interface Exceptions {
  /** Lists whose items need only each match a different item, anywhere. */
  unordered: ReadonlySet<Json>;
  /** Values that match only a missing field. */
  absences: ReadonlySet<Json>;
}

const noExceptions: Exceptions = { unordered: new Set(), absences: new Set() };

export function isSubset(expected: Json, actual: Json | undefined, exceptions = noExceptions): boolean {
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual)) return false;
    if (exceptions.unordered.has(expected)) return unmatchedItems(expected, actual, exceptions).length === 0;
    return actual.length === expected.length && expected.every((item, i) => isSubset(item, actual[i], exceptions));
  }
  if (!isMap(expected)) return expected === actual;
  if (actual === undefined) return wantsOnlyAbsence(expected, exceptions);
  if (!isMap(actual) || exceptions.absences.has(expected)) return false;
  return Object.entries(expected).every(([key, value]) => isSubset(value, getKey(actual, key), exceptions));
}

/** A field is absent too when the map that would hold it is. */
function wantsOnlyAbsence(expected: Json, exceptions: Exceptions): boolean {
  if (exceptions.absences.size === 0 || !isMap(expected)) return false;
  const values = Object.values(expected);
  return (
    exceptions.absences.has(expected) || (values.length > 0 && values.every((v) => wantsOnlyAbsence(v, exceptions)))
  );
}

/** The indexes of the expected items that a maximum matching leaves unmatched. A greedy one could miss a solution. */
function unmatchedItems(expected: Json[], actual: Json[], exceptions: Exceptions): number[] {
  const fits = expected.map((item) => [...actual.keys()].filter((j) => isSubset(item, actual[j], exceptions)));
  const holders = new Map<number, number>();
  const place = (i: number, tried: Set<number>): boolean => {
    const free = fits[i]?.find((j) => !holders.has(j));
    const spot = free ?? fits[i]?.find((j) => !tried.has(j) && place(holders.get(j) ?? i, tried.add(j)));
    if (spot !== undefined) holders.set(spot, i);
    return spot !== undefined;
  };
  return [...expected.keys()].filter((i) => !place(i, new Set()));
}

export interface Mismatch {
  path: JsonPath;
  /** The path in the expected value, which differs inside an unordered list. */
  written: JsonPath;
  /** Missing if the field must be. */
  expected: Json | undefined;
  /** Missing if the field is. */
  actual: Json | undefined;
  /** `expected` is one item that the list `actual` lacks. */
  isItem?: boolean;
}

/** The smallest parts of `expected` that keep it from being a subset. There are none exactly when it is one. */
export function mismatches(expected: Json, actual: Json | undefined, exceptions = noExceptions): Mismatch[] {
  const find = (wanted: Json, found: Json | undefined, path: JsonPath, written: JsonPath): Mismatch[] => {
    if (isSubset(wanted, found, exceptions)) return [];
    if (exceptions.absences.has(wanted)) return [{ path, written, expected: undefined, actual: found }];
    if (isMap(wanted) && (isMap(found) || (found === undefined && Object.keys(wanted).length > 0))) {
      return Object.entries(wanted).flatMap(([key, v]) =>
        find(v, getKey(found, key), [...path, key], [...written, key]),
      );
    }
    if (!Array.isArray(wanted) || !Array.isArray(found)) return [{ path, written, expected: wanted, actual: found }];
    if (exceptions.unordered.has(wanted)) {
      return unmatchedItems(wanted, found, exceptions).flatMap((i) => {
        const item = wanted[i] ?? null;
        const j = found.findIndex((other) => isSameItem(item, other));
        const inner = j < 0 ? [] : find(item, found[j], [...path, j], [...written, i]);
        return inner.length > 0
          ? inner
          : [{ path, written: [...written, i], expected: item, actual: found, isItem: true }];
      });
    }
    if (wanted.length !== found.length) return [{ path, written, expected: wanted, actual: found }];
    return wanted.flatMap((item, i) => find(item, found[i], [...path, i], [...written, i]));
  };
  return find(expected, actual, [], []);
}

function isSameItem(expected: Json, actual: Json): boolean {
  const key = ["name", "type"].find((name) => getKey(expected, name) !== undefined);
  return key !== undefined && getKey(expected, key) === getKey(actual, key);
}
