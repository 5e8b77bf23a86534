// --last-failed: the cases whose latest recorded verdict is not a pass.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { CaseEntry } from "../../plan/plan.ts";
import { readRecord } from "../../record/read.ts";
import { RunState, statusOf } from "../../record/run-state.ts";
import { keptRuns, runsDirectory } from "../../record/write.ts";
import { UserError } from "../../util/errors.ts";

const keyOf = ({ group, name }: { group: string; name: string }) => resolve(group, name);

/** Call it before this run's own record is begun, which may replace the one in `record`. */
export async function readLastFailed(record: string | undefined): Promise<(entry: CaseEntry) => boolean> {
  const records = [...(existsSync(runsDirectory) ? keptRuns() : []), ...(record && existsSync(record) ? [record] : [])];
  const hasFailed = new Map<string, boolean>();
  for (const path of records) {
    const state = await replay(path);
    const judged = [...state.cases.values()].filter((one) => statusOf(one) !== "skipped");
    for (const one of judged) hasFailed.set(keyOf(one), false);
    for (const one of judged) if (["failed", "interrupted"].includes(statusOf(one))) hasFailed.set(keyOf(one), true);
  }
  return (entry) => hasFailed.get(keyOf(entry)) ?? false;
}

async function replay(path: string): Promise<RunState> {
  const state = new RunState();
  try {
    for await (const event of readRecord(path)) if (event.type !== "log") state.apply(event);
  } catch (error) {
    // One damaged record among the old ones is no reason to refuse.
    if (!(error instanceof UserError)) throw error;
  }
  return state;
}
