// Generated suites are JSON in .yaml files, and the engine's own parser reads that several times faster.

import type { Json } from "../../data/json.ts";
import { attempt } from "../../util/errors.ts";
import { maxDepth, type Usage } from "./limits.ts";

/** The value of a JSON object, unless reading it as YAML might give another value, a warning or a refusal. */
export function tryJson(text: string, usage: Usage): Json | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined;
  const value = attempt((): Json => JSON.parse(text));
  if (value === undefined) return undefined;
  // Every key ends in `":`, so equal counts prove that no key was lost as a duplicate.
  const counted = { values: 0 };
  if (countKeys(value, 0, counted) !== text.match(/"\s*:/g)?.length) return undefined;
  usage.values += counted.values;
  return value;
}

/** NaN if the value is too deep, or holds a number that `JSON.parse` reads differently from Kubernetes. */
function countKeys(value: Json, depth: number, counted: { values: number }): number {
  counted.values++;
  if (typeof value === "number") {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER || Object.is(value, -0) ? Number.NaN : 0;
  }
  if (typeof value !== "object" || value === null) return 0;
  if (depth >= maxDepth) return Number.NaN;
  const items = Array.isArray(value) ? value : Object.values(value);
  let count = items === value ? 0 : items.length;
  for (const item of items) count += countKeys(item, depth + 1, counted);
  return count;
}
