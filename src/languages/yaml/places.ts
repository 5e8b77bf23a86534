import type { JsonPath } from "../../data/json.ts";

/** Where a key or list item is written, and the same for what its value holds. */
export interface Place {
  offset: number;
  inner: Places;
}

export type Places = Map<string, Place> | Place[] | undefined;

/** The offset of the path, or of its nearest ancestor that exists. */
export function offsetOf(root: Place, path: JsonPath): number {
  let place = root;
  for (const step of path) {
    const next = Array.isArray(place.inner) ? place.inner[Number(step)] : place.inner?.get(String(step));
    if (!next) break;
    place = next;
  }
  return place.offset;
}
