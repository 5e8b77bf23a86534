import type { JsonPath } from "../../data/json.ts";

/** Where a key or list item is written, and the same for what its value holds. */
export interface YamlPosition {
  offset: number;
  inner: YamlPositions;
}

export type YamlPositions = Map<string, YamlPosition> | YamlPosition[] | undefined;

/** The offset of the path, or of its nearest ancestor that exists. */
export function offsetOf(root: YamlPosition, path: JsonPath): number {
  let place = root;
  for (const step of path) {
    const next = Array.isArray(place.inner) ? place.inner[Number(step)] : place.inner?.get(String(step));
    if (!next) break;
    place = next;
  }
  return place.offset;
}
