// Finds the records to merge, and reads each once to learn what it holds.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { codeOf, reasonOf, UserError } from "../../util/errors.ts";
import type { FoundCase } from "../events.ts";
import { EmptyRecord, type Recorded, readRecord } from "../read.ts";
import { RunState } from "../run-state.ts";
import { eventsFile } from "../write.ts";

export type ShardInfo = NonNullable<RunState["shard"]>;

export interface RecordPart extends Recorded {
  path: string;
  shard?: ShardInfo;
  found: FoundCase[];
  /** How many cases it ran at a time. */
  parallel: number;
  /** It is of `seatrial explore`, so its cases are trials. */
  isSearch: boolean;
}

/** An interrupted run has a final event, but is not complete. */
export const isComplete = ({ state }: RecordPart): boolean => state.status === "passed" || state.status === "failed";

export const labelOf = ({ shard, path }: RecordPart): string => (shard ? `shard ${shard.index} of ${shard.of}` : path);

export function findRecords(paths: readonly string[]): string[] {
  const files = paths.flatMap((path) => {
    try {
      const found = statSync(path).isDirectory() ? recordsIn(path) : [path];
      if (found.length === 0) throw new UserError(`there is no record (${eventsFile}) in this folder`, { file: path });
      return found;
    } catch (error) {
      throw codeOf(error) ? new UserError(`cannot read this record: ${reasonOf(error)}`, { file: path }) : error;
    }
  });
  if (files.length === 0) throw new UserError("there is no record to merge");
  return [...new Map(files.map((file) => [resolve(file), file])).values()];
}

// At any depth, since CI services unpack each job's artifacts into a folder of its own.
function recordsIn(folder: string): string[] {
  if (existsSync(join(folder, eventsFile))) return [join(folder, eventsFile)];
  return readdirSync(folder, { withFileTypes: true })
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return recordsIn(path);
      // A link is followed only to a record, so it cannot lead in a circle.
      return entry.isSymbolicLink() && existsSync(join(path, eventsFile)) ? [join(path, eventsFile)] : [];
    })
    .sort();
}

/** Oldest first. Of copies of one record, keeps the longest. */
export async function readRecordParts(files: readonly string[]): Promise<{ parts: RecordPart[]; empty: string[] }> {
  const runs = new Map<string, RecordPart & { length: number }>();
  const empty: string[] = [];
  for (const file of files) {
    try {
      const part = await readPart(file);
      const { id, startedAt } = part.state;
      const key = id ? `${id} ${startedAt} ${part.shard?.index}` : file;
      if (part.length > (runs.get(key)?.length ?? 0)) runs.set(key, part);
    } catch (error) {
      if (!(error instanceof EmptyRecord) || empty.push(file) === files.length) throw error;
    }
  }
  return { parts: [...runs.values()].sort((a, b) => a.state.startedAt - b.state.startedAt), empty };
}

async function readPart(path: string): Promise<RecordPart & { length: number }> {
  const state = new RunState();
  let found: FoundCase[] = [];
  let [length, parallel, isSearch] = [0, 0, false];
  for await (const event of readRecord(path)) {
    state.apply(event);
    length++;
    isSearch ||= event.type === "explore-summary";
    if (event.type !== "cases-found") continue;
    found = found.concat(event.cases);
    parallel = event.parallel;
  }
  // The run may still be writing, and every reading must end where this one did.
  async function* events() {
    let left = length;
    for await (const event of readRecord(path)) {
      yield event;
      if (--left === 0) return;
    }
  }
  return { path, state, events, shard: state.shard, found, parallel, isSearch, length };
}
