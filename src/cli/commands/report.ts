// Draws a run again from its record, even one that was killed.
import { existsSync } from "node:fs";
import { UserError } from "../../data/errors.ts";
import { readRecord } from "../../record/read.ts";
import { RunState } from "../../record/run-state.ts";
import { keptRuns, runsDirectory } from "../../record/write.ts";
import { writeReport } from "../../report/files.ts";
import { formatProblem, inFull } from "../../report/problems.ts";
import { Screen } from "../../report/screen.ts";
import { TerminalReporter } from "../../report/terminal.ts";
import { oneLine } from "../../report/text.ts";
import { exitCodes } from "../exit.ts";
import type { ReportFlags } from "../flags.ts";
import { reportOptions } from "../report-options.ts";

/** Succeeds if it could draw the run, whatever the run's verdict. */
export async function report(record: string | undefined, flags: ReportFlags): Promise<number> {
  const path = record ?? (existsSync(runsDirectory) ? keptRuns().at(-1) : undefined);
  if (path === undefined) throw new UserError(`there is no record in ${runsDirectory}; name one`);
  process.stdout.on("error", () => {});
  const screen = new Screen(process.stdout);
  const options = reportOptions(flags, (message) => screen.print([`warning: ${oneLine(message)}`]));
  const state = new RunState();
  const terminal = new TerminalReporter(state, screen, flags);
  for await (const event of readRecord(path)) {
    state.apply(event);
    terminal.onEvent(event);
  }
  if (!state.status) terminal.finishIncomplete();
  if (state.status === "error") screen.print(state.problems.flatMap((problem) => formatProblem(problem, inFull)));
  for (const format of options.formats)
    screen.print([`report: ${oneLine(await writeReport({ state, events: () => readRecord(path) }, format, options))}`]);
  return exitCodes.passed;
}
