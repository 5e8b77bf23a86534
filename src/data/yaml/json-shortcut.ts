// Generated suites are JSON in .yaml files, and the engine's own parser reads that several times faster.
import type { Json } from "../json.ts";
import { maxDepth } from "./limits.ts";

/** The value of a JSON object, unless reading it as YAML might give another value, a warning or a refusal. */
export function tryJson(text: string): Json | undefined {
  if (!/^\s*\{\s*"/.test(text)) return undefined;
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch {
    return undefined;
  }
  // Every key ends in `":`, so equal counts prove that no key was lost as a duplicate.
  return countKeys(value, 0) === text.match(/"\s*:/g)?.length ? value : undefined;
}

/** NaN if the value is too deep, or holds a number that `JSON.parse` reads differently from Kubernetes. */
function countKeys(value: Json, depth: number): number {
  if (typeof value === "number") {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER || Object.is(value, -0) ? Number.NaN : 0;
  }
  if (typeof value !== "object" || value === null) return 0;
  if (depth >= maxDepth) return Number.NaN;
  const items = Array.isArray(value) ? value : Object.values(value);
  let count = items === value ? 0 : items.length;
  for (const item of items) count += countKeys(item, depth + 1);
  return count;
}
