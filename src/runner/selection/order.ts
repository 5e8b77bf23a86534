// What a run asks of the history: an order and durations. The history's code is loaded only if needed.

import { existsSync } from "node:fs";
import type { Selection } from "../../config/overrides.ts";
import { caseId } from "../../history/cases.ts";
import { defaultHistoryFile } from "../../history/database.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { messageOf, UserError } from "../../util/errors.ts";
import type { ArrangeContext, Arrangement } from "./by-risk.ts";

const runsTimed = 200;

export const historyFileOf = ({ history = defaultHistoryFile }: Selection): string | undefined => history || undefined;

export async function arrangeCases(
  entries: CaseEntry[],
  selection: Selection,
  context: ArrangeContext,
): Promise<Arrangement> {
  const { select, affected, excludeFlaky, order = select ? "risk" : "longest" } = selection;
  let arranged: Arrangement = { run: entries, notRun: [] };
  if (select || affected || excludeFlaky || order === "risk") {
    if (entries.length > 0)
      arranged = await (await import("./by-risk.ts")).chooseCases(
        entries,
        selection,
        historyFileOf(selection),
        context,
      );
  } else if (selection.explain)
    context.warn("--explain has nothing to say without --select, --affected or --order risk");
  if (order === "risk") return arranged;

  const chosen = new Set(arranged.run);
  const run = entries.filter((entry) => chosen.has(entry));
  if (order === "given") return { ...arranged, run };
  const durations = await recordedDurations(run, selection).catch((error) => {
    context.warn(
      `the cases are not ordered by their durations: ${messageOf(error)}`,
      error instanceof UserError ? error.source : undefined,
    );
    return new Map<CaseEntry, number>();
  });
  // A case never timed may be the longest of all.
  const lengthOf = (entry: CaseEntry) => durations.get(entry) ?? Number.MAX_VALUE;
  return { ...arranged, run: run.sort((a, b) => lengthOf(b) - lengthOf(a)) };
}

/** Whole milliseconds, for the cases that have any. A history that cannot be read is an error, since shards must agree. */
export async function recordedDurations(entries: CaseEntry[], selection: Selection): Promise<Map<CaseEntry, number>> {
  const file = historyFileOf(selection);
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
