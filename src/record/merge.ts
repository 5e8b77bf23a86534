// Several records as one run, which every report can then draw.

import { mergedEvents } from "./merge/events.ts";
import { findRecords, readRecordParts } from "./merge/parts.ts";
import { chooseParts } from "./merge/shards.ts";
import type { Recorded } from "./read.ts";
import { RunState } from "./run-state.ts";

export interface Merged extends Recorded {
  /** Why the records do not add up to a whole run. Each is also a problem of that run, which has then failed. */
  faults: string[];
  /** How many records the paths led to, with those that a retry replaced. */
  records: number;
}

/**
 * Each path is a record's folder, its file, or a folder of records. One record comes back as it is, even if its
 * run did not finish, unless it is one shard of several.
 */
export async function mergeRecords(paths: readonly string[]): Promise<Merged> {
  const files = findRecords(paths);
  const { parts, empty } = await readRecordParts(files);
  const [only] = parts;
  if (only && parts.length + empty.length === 1 && (only.shard?.of ?? 1) === 1)
    return { state: only.state, events: only.events, faults: [], records: 1 };
  const choice = chooseParts(parts, empty);
  const events = () => mergedEvents(choice);
  const state = new RunState();
  for await (const event of events()) state.apply(event);
  return { state, events, faults: choice.faults, records: parts.length + empty.length };
}
