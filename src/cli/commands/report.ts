// Draws a run again from its record, even one that was killed, or from the records of its shards.

import { existsSync } from "node:fs";
import type { ReportOverrides } from "../../config/overrides.ts";
import { reportOptions } from "../../config/reports.ts";
import { mergeRecords } from "../../record/merge.ts";
import type { Recorded } from "../../record/read.ts";
import { RunState } from "../../record/run-state.ts";
import { keptRuns, runsDirectory } from "../../record/write.ts";
import { ExploreReporter } from "../../report/explore.ts";
import { formatsFor, writeReport } from "../../report/files.ts";
import { formatProblem, inFull } from "../../report/problems.ts";
import { Screen } from "../../report/screen.ts";
import { TerminalReporter } from "../../report/terminal.ts";
import { oneLine } from "../../report/text.ts";
import { UserError } from "../../util/errors.ts";
import { exitCodes } from "../exit.ts";

/** One record is only drawn, whatever its verdict. Several are a run whose verdict nobody has given yet. */
export async function report(records: string[], flags: ReportOverrides): Promise<number> {
  const paths = records.length > 0 ? records : existsSync(runsDirectory) ? keptRuns().slice(-1) : [];
  if (paths.length === 0) throw new UserError(`there is no record in ${runsDirectory}; name one`);
  const screen = new Screen(process.stdout);
  const options = reportOptions(flags, (message) => screen.print([`warning: ${oneLine(message)}`]));
  const run = await mergeRecords(paths);
  await print(run, screen, flags);
  for (const format of formatsFor(run.state, options))
    screen.print([`report: ${oneLine(await writeReport(run, format, options))}`]);
  const failed = run.faults.length > 0 || (run.records > 1 && run.state.status !== "passed");
  return failed ? exitCodes.failed : exitCodes.passed;
}

async function print(run: Recorded, screen: Screen, flags: ReportOverrides): Promise<void> {
  const state = new RunState();
  const search = run.state.isSearch ? new ExploreReporter(screen, flags) : undefined;
  const terminal = new TerminalReporter(state, screen, { ...flags, showsOnlySetUp: run.state.isSearch });
  for await (const event of run.events()) {
    state.apply(event);
    terminal.onEvent(event);
    search?.onEvent(event);
  }
  if (!state.status) terminal.finishIncomplete();
  if (state.status === "error") screen.print(state.problems.flatMap((problem) => formatProblem(problem, inFull)));
}
