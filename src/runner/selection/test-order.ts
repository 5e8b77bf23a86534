// What the history decides about a suite's cases, in a form that can go to pods, which have no history.
import { isAbsolute, join, relative } from "node:path";
import type { Item } from "./split.ts";

export interface Place extends Pick<Item, "id" | "durationMs"> {
  /** Why the case is not run. */
  skip?: string;
}

/** In the order in which the cases start. */
export type TestOrder = Place[];

/** The same in any copy of the project, wherever that lies. */
export function portableId({ group, name }: { group: string; name: string }): string {
  return join(isAbsolute(group) ? relative(".", group) : group, name);
}
