import type { Json, JsonPath } from "../../data/json.ts";

/** A change to one property of a sample, as plain data. */
export interface Change {
  /** From the object's root, such as `["spec", "replicas"]`. */
  path: JsonPath;
  /** What the property is at first, and then. Missing means that it is absent. */
  from?: Json;
  to?: Json;
  /** Set in both states so that the property can have an effect: `enabled` flags, and required neighbours. */
  context: { path: JsonPath; value: Json }[];
  /** From 0 to 1: how likely it is to show a bug. */
  priority: number;
  /** The schema's description says that the property cannot change, or counts only at creation. */
  isSaidImmutable?: boolean;
}

export const reversed = (change: Change): Change => ({ ...change, from: change.to, to: change.from });
