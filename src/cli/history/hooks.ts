// What `test` asks of the history: an order, durations, and to remember the run. It loads the rest only if needed.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { caseId } from "../../history/cases.ts";
import { defaultHistoryFile } from "../../history/database.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import type { RunState } from "../../record/run-state.ts";
import { messageOf, UserError, type Warn } from "../../util/errors.ts";
import { withTimeout } from "../../util/time.ts";
import type { SelectionFlags } from "./register.ts";

export interface Arrangement {
  run: CaseEntry[];
  notRun: { entry: CaseEntry; reason: string }[];
}

export interface ArrangeContext {
  warn: Warn;
  say(text: string): void;
}

const runsTimed = 200;
const patienceMs = 10_000;

const historyFileOf = ({ history = defaultHistoryFile }: SelectionFlags): string | undefined => history || undefined;

export async function arrangeCases(
  entries: CaseEntry[],
  flags: SelectionFlags,
  context: ArrangeContext,
): Promise<Arrangement> {
  const { select, affected, excludeFlaky, order = select ? "risk" : "longest" } = flags;
  let arranged: Arrangement = { run: entries, notRun: [] };
  if (select || affected || excludeFlaky || order === "risk") {
    if (entries.length > 0)
      arranged = await (await import("./choose.ts")).chooseCases(entries, flags, historyFileOf(flags), context);
  } else if (flags.explain) context.warn("--explain has nothing to say without --select, --affected or --order risk");
  if (order === "risk") return arranged;

  const chosen = new Set(arranged.run);
  const run = entries.filter((entry) => chosen.has(entry));
  if (order === "given") return { ...arranged, run };
  const durations = await recordedDurations(run, flags).catch((error) => {
    context.warn(`the cases are not ordered by their durations: ${messageOf(error)}`, sourceOf(error));
    return new Map<CaseEntry, number>();
  });
  // A case never timed may be the longest of all.
  const lengthOf = (entry: CaseEntry) => durations.get(entry) ?? Number.MAX_VALUE;
  return { ...arranged, run: run.sort((a, b) => lengthOf(b) - lengthOf(a)) };
}

/** Whole milliseconds, for the cases that have any. A history that cannot be read is an error, since shards must agree. */
export async function recordedDurations(entries: CaseEntry[], flags: SelectionFlags): Promise<Map<CaseEntry, number>> {
  const file = historyFileOf(flags);
  if (file === undefined || entries.length === 0 || !existsSync(file)) return new Map();
  const [{ readRecent }, { typicalDurations }] = await Promise.all([
    import("../../history/read.ts"),
    import("../../history/stats.ts"),
  ]);
  const history = readRecent(file, runsTimed);
  const durations = typicalDurations(history);
  const byId = new Map(history.tests.map(({ id }, i) => [id, durations[i]]));
  return new Map(
    entries.flatMap((entry) => {
      const ms = byId.get(caseId(entry));
      return ms === undefined ? [] : [[entry, Math.round(ms)] as const];
    }),
  );
}

export async function rememberRun(run: RunState, flags: SelectionFlags, warn: Warn): Promise<void> {
  const file = historyFileOf(flags);
  // A shard that wrote to the history would change the split for those that start after it.
  if (file === undefined || (run.shard?.of ?? 1) > 1) return;
  try {
    const [{ batchOfRun }, { originOfRun }, { addToHistory }] = await Promise.all([
      import("../../history/import/record.ts"),
      import("../../history/origin.ts"),
      import("../../history/write.ts"),
    ]);
    if (!batchOfRun(run, {}, ".").runs) return;
    const folders = [...run.cases.values()].map(({ directory }) => resolve(directory));
    const { root, ...origin } = await withTimeout(patienceMs, undefined, (signal) =>
      originOfRun(flags, folders, signal),
    ).catch((error) => {
      warn(`this run is added to the history without its changed files: ${messageOf(error)}`, sourceOf(error));
      return { root: process.cwd() };
    });
    addToHistory(file, [batchOfRun(run, origin, root)], { patienceMs });
  } catch (error) {
    warn(`this run is not added to the history: ${messageOf(error)}`, sourceOf(error));
  }
}

const sourceOf = (error: unknown) => (error instanceof UserError ? error.source : undefined);
