// JSON values as Kubernetes holds them. Each number has one form: a bigint for a 64-bit integer that a
// double cannot hold exactly, and a number for everything else. So `===` compares scalars.
import { randomUUID } from "node:crypto";

export type Json = null | boolean | number | bigint | string | Json[] | JsonMap;
export interface JsonMap {
  [key: string]: Json;
}
export type JsonPath = readonly (string | number)[];

export function isMap(value: unknown): value is JsonMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Reads an own key, so that names such as `constructor` are ordinary. */
export function getKey(value: Json | undefined, key: string): Json | undefined {
  return isMap(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

/** Writes an own key, so that `__proto__` is ordinary. */
export function setKey(map: JsonMap, key: string, value: Json): void {
  if (key === "__proto__") {
    Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
  } else {
    map[key] = value;
  }
}

export function getPath(value: Json | undefined, ...path: JsonPath): Json | undefined {
  return path.reduce<Json | undefined>(
    (inner, key) => (Array.isArray(inner) && typeof key === "number" ? inner[key] : getKey(inner, String(key))),
    value,
  );
}

export function getString(value: Json | undefined, ...path: JsonPath): string | undefined {
  const found = getPath(value, ...path);
  return typeof found === "string" ? found : undefined;
}

export function getList(value: Json | undefined, ...path: JsonPath): Json[] {
  const found = getPath(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function getMap(value: Json | undefined, ...path: JsonPath): JsonMap {
  const found = getPath(value, ...path);
  return isMap(found) ? found : {};
}

/** The path of the first value, at any depth, that passes the test. */
export function findInJson(
  value: Json,
  test: (part: Json, path: JsonPath) => boolean,
  path: JsonPath = [],
): JsonPath | undefined {
  if (test(value, path)) return path;
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, part] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const found = findInJson(part, test, [...path, key]);
    if (found) return found;
  }
  return undefined;
}

/** A number if that is exact, and otherwise a bigint. Past 64 bits Kubernetes uses a double, and so do we. */
export function fromInteger(value: bigint): number | bigint {
  const approximate = Number(value);
  return Number.isSafeInteger(approximate) || BigInt.asIntN(64, value) !== value ? approximate : value;
}

// Node 20 gives JSON's reviver no source text, so long integers cross as strings with this prefix.
const integerMark = randomUUID();
const mayHoldLongInteger = /(?:^|[:,[])\s*-?\d{16}/;
const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const longInteger = /^-?[1-9]\d{15,18}$/;
const markedInteger = new RegExp(`"${integerMark}(-?\\d+)"`, "g");

export function parseJson(text: string): Json {
  if (!mayHoldLongInteger.test(text)) return JSON.parse(text);
  const marked = text.replace(stringOrNumber, (token) =>
    longInteger.test(token) ? `"${integerMark}${token}"` : token,
  );
  return JSON.parse(marked, (_key, value) =>
    typeof value === "string" && value.startsWith(integerMark)
      ? fromInteger(BigInt(value.slice(integerMark.length)))
      : value,
  );
}

export function stringifyJson(value: Json): string {
  const marked = JSON.stringify(value, (_key, inner) => (typeof inner === "bigint" ? `${integerMark}${inner}` : inner));
  return marked.replace(markedInteger, "$1");
}

/** A path as people write it: `spec.containers[0].image`, `metadata.labels["app.kubernetes.io/name"]`. */
export function formatPath(path: JsonPath): string {
  return path
    .map((key, i) => {
      if (typeof key === "number") return `[${key}]`;
      if (!/^[A-Za-z_][\w-]*$/.test(key)) return `[${JSON.stringify(key)}]`;
      return i === 0 ? key : `.${key}`;
    })
    .join("");
}
