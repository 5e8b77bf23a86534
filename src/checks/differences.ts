// Turns mismatches into differences and hints for the user.

import { getKey, getMap, getPath, isMap, type Json, type JsonMap, type JsonPath } from "../data/json.ts";
import { queryFor } from "../data/objects.ts";
import type { Difference } from "../data/problem.ts";
import { formatField, formatValue, isSecretField } from "../data/values.ts";
import type { Source } from "../util/errors.ts";
import { likelySpelling } from "../util/spelling.ts";
import { count } from "../util/words.ts";
import { isSubset, type Mismatch } from "./subset.ts";

/** An object, or part of one, as a file gives it. */
export interface Manifest {
  value: JsonMap;
  sourceOf(path: JsonPath): Source;
}

const longText = 200;

export function describeMismatch(mismatch: Mismatch, manifest: Manifest, object: JsonMap): Difference {
  const { path, expected, actual } = mismatch;
  const kind = queryFor(object);
  const difference = {
    path,
    line: manifest.sourceOf(mismatch.written).line,
    expected: formatField(kind, path, expected),
    actual: formatField(kind, path, actual),
  };
  if (actual === undefined) return { ...difference, hint: whyAbsent(mismatch, manifest.value, object) };
  if (isSecretField(kind, path)) return difference;
  if (mismatch.isItem && Array.isArray(actual)) {
    const { actual: items } = describeLists([expected ?? null], actual);
    return { ...difference, expected: `an item ${formatValue(expected)}`, actual: items ?? "" };
  }
  if (Array.isArray(expected) && Array.isArray(actual)) return { ...difference, ...describeLists(expected, actual) };
  if (typeof expected === "string" && typeof actual === "string") {
    return { ...difference, ...describeTexts(expected, actual) };
  }
  const lookAlike = typeof expected !== "object" && typeof actual !== "object" && String(expected) === String(actual);
  return lookAlike ? { ...difference, hint: "one is text and the other is not; check the quotes" } : difference;
}

function whyAbsent({ path, expected }: Mismatch, manifest: JsonMap, object: JsonMap): string | undefined {
  if (object.kind === "Secret" && path[0] === "stringData") return "a Secret is read back with data, in base64";
  const depth = path.findIndex((_key, i) => getPath(object, ...path.slice(0, i + 1)) === undefined);
  const parentPath = path.slice(0, depth);
  const parent = getPath(object, ...parentPath);
  const asserted = getPath(manifest, ...parentPath);
  const others = Object.keys(getMap(parent)).filter((key) => getKey(asserted, key) === undefined);
  const spelling = likelySpelling(String(path[depth]), others);
  if (spelling !== undefined) return `the object has "${spelling}" there`;
  const isEmpty = !expected || (typeof expected === "object" && Object.keys(expected).length === 0);
  return isEmpty ? "Kubernetes leaves out most empty values, and an absent field matches nothing" : undefined;
}

function describeLists(expected: Json[], actual: Json[]): Partial<Difference> {
  const keys = new Set(expected.flatMap((item) => (isMap(item) ? Object.keys(item) : [])));
  const relevant = actual.map((item) =>
    isMap(item) && keys.size > 0 ? Object.fromEntries(Object.entries(item).filter(([key]) => keys.has(key))) : item,
  );
  const allPresent = expected.length > 0 && expected.every((item) => actual.some((other) => isSubset(item, other)));
  return {
    expected: `${count(expected.length, "item")}: ${formatValue(expected)}`,
    actual: `${count(actual.length, "item")}: ${formatValue(relevant)}`,
    hint: allPresent
      ? "each expected item is there, but a list must match in length and order, unless it is `unordered`"
      : undefined,
  };
}

/** Of two long texts, shows the first line that differs. */
function describeTexts(expected: string, actual: string): Partial<Difference> {
  if (Math.max(expected.length, actual.length) < longText) return {};
  const [expectedLines, actualLines] = [expected.split("\n"), actual.split("\n")];
  if (Math.max(expectedLines.length, actualLines.length) === 1) {
    const at = [...expected].findIndex((character, i) => character !== actual[i]);
    return { hint: `the first difference is at character ${(at < 0 ? expected.length : at) + 1}` };
  }
  const differing = expectedLines.findIndex((line, i) => line !== actualLines[i]);
  const line = differing < 0 ? expectedLines.length : differing;
  return {
    expected: formatValue(expectedLines[line]),
    actual: formatValue(actualLines[line]),
    hint: `this is line ${line + 1} of the text, the first that differs`,
  };
}
