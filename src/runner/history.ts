import { resolve } from "node:path";
import type { Selection } from "../config/overrides.ts";
import type { RunState } from "../record/run-state.ts";
import type { Warn } from "../util/errors.ts";
import { messageOf } from "../util/errors.ts";
import { withTimeout } from "../util/time.ts";
import { historyFileOf } from "./selection/order.ts";

const patienceMs = 10_000;

/** Adds the run to the history. A failure to do so is only a warning. */
export async function rememberRun(run: RunState, selection: Selection, warn: Warn): Promise<void> {
  const file = historyFileOf(selection);
  // A shard that wrote to the history would change the split for those that start after it.
  if (file === undefined || (run.shard?.of ?? 1) > 1) return;
  try {
    const [{ batchOfRun }, { originOfRun }, { addToHistory }] = await Promise.all([
      import("../history/import/record.ts"),
      import("../history/origin.ts"),
      import("../history/write.ts"),
    ]);
    if (!batchOfRun(run, {}, ".").runs) return;
    const folders = [...run.cases.values()].map(({ directory }) => resolve(directory));
    const { root, ...origin } = await withTimeout(patienceMs, undefined, (signal) =>
      originOfRun(selection, folders, signal),
    ).catch((error) => {
      warn(`this run is added to the history without its changed files: ${messageOf(error)}`);
      return { root: process.cwd() };
    });
    addToHistory(file, [batchOfRun(run, origin, root)], { patienceMs });
  } catch (error) {
    warn(`this run is not added to the history: ${messageOf(error)}`);
  }
}
