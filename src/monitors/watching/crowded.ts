// Lists for the monitors, which judge changes and so have no need of the thousands of objects that nobody touches.

import type { JsonMap } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import type { Client, Listing } from "../../kube/client.ts";
import { withTimeout } from "../../util/time.ts";

const maxReadWhole = 100;
// The first page tells how many there are, and unless it is the last it is read for nothing else.
const firstPageSize = 10;

const pageMs = 60_000;

export interface CrowdedOptions {
  /** The resourceVersion at the run's start, if a watch from there can stand in for the list. */
  startVersion: number | undefined;
  /** Whether it has been listed before. What was left out then must not appear now, as if it were new. */
  isRepeat: boolean;
  isWanted(object: JsonMap): boolean;
  signal: AbortSignal;
}

/** All of a small collection. Of a crowded one, only the wanted objects, or none if a watch will bring those. */
export async function listUnlessCrowded(client: Client, query: Query, options: CrowdedOptions): Promise<Listing> {
  const { startVersion, isRepeat, isWanted, signal } = options;
  const first = await withTimeout(pageMs, signal, (bounded) => client.list(query, bounded, firstPageSize));
  const isCrowded = !!first.next && first.objects.length + (first.remaining ?? 0) > maxReadWhole;
  // Events may have an etcd of their own, whose versions are behind.
  const from = Math.min(startVersion ?? Number.NaN, Number(first.version));
  if (isCrowded && from > 0 && !isRepeat) return { objects: [], version: String(from) };
  const keeps = (object: JsonMap) => !(isCrowded || isRepeat) || isWanted(object);
  return first.next
    ? client.listAll(query, signal, { pageMs, keeps })
    : { ...first, objects: first.objects.filter(keeps) };
}
