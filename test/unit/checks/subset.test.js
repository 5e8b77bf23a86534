import fc from "fast-check";
import { expect, test } from "vitest";
import { isSubset, mismatches } from "../../../src/checks/subset.ts";
import { getPath, isMap } from "../../../src/data/json.ts";
import { forAll, smallJson } from "../../support/property.js";

test.for([
  [{}, { a: 1 }, true],
  [{ a: { b: 1 } }, { a: { b: 1, c: 2 }, d: 3 }, true],
  [[{ a: 1 }], [{ a: 1, b: 2 }], true],
  [{ a: null }, { a: null }, true],
  [{ a: null }, {}, false],
  [{ a: {} }, {}, false],
  [{ a: {} }, { a: null }, false],
  [{ a: [] }, {}, false],
  [{ a: 0 }, {}, false],
  [{}, [], false],
  [[], {}, false],
  [[], "", false],
  [[1], [1, 2], false],
  [[1, 2], [2, 1], false],
  [1, "1", false],
  [0, false, false],
  [{ length: 0 }, [], false],
  [{ constructor: {} }, {}, false],
])("%j within %j: %j", ([expected, actual, result]) => {
  expect(isSubset(expected, actual)).toBe(result);
});

function withoutKeys(value, drops) {
  if (Array.isArray(value)) return value.map((item) => withoutKeys(item, drops));
  if (!isMap(value)) return value;
  const kept = Object.entries(value).filter(() => !drops.next().value);
  return Object.fromEntries(kept.map(([key, inner]) => [key, withoutKeys(inner, drops)]));
}

function leafPaths(value, path = []) {
  const entries = Array.isArray(value) ? [...value.entries()] : isMap(value) ? Object.entries(value) : [];
  return entries.length === 0 ? [path] : entries.flatMap(([key, inner]) => leafPaths(inner, [...path, key]));
}

function replaced(value, [key, ...rest], leaf) {
  if (key === undefined) return leaf;
  const inner = replaced(getPath(value, key), rest, leaf);
  return Array.isArray(value) ? value.with(key, inner) : { ...value, [key]: inner };
}

test("leaving out keys keeps a match, and changing any leaf is found exactly there", () => {
  forAll(smallJson, fc.infiniteStream(fc.boolean()), (actual, drops) => {
    const expected = withoutKeys(actual, drops);
    expect(isSubset(expected, actual)).toBe(true);
    for (const path of leafPaths(expected)) {
      const changed = replaced(expected, path, "changed");
      expect(isSubset(changed, actual)).toBe(false);
      expect(mismatches(changed, actual)).toMatchObject([
        { path, expected: "changed", actual: getPath(actual, ...path) },
      ]);
    }
  });
});

test("there are mismatches exactly when there is no match", () => {
  forAll(smallJson, smallJson, (expected, actual) => {
    expect(mismatches(expected, actual).length === 0).toBe(isSubset(expected, actual));
  });
});
