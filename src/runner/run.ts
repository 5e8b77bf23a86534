// The order of a run. Each task defers its own teardown, and those run in reverse.

import type { RunConfig } from "../config/run-config.ts";
import { holdReaper } from "../process/reaper.ts";
import { readRecord } from "../record/read.ts";
import { writeReport } from "../report/files.ts";
import type { RunOutcome } from "../report/reporter.ts";
import { startCluster } from "./cluster.ts";
import { connect } from "./connect.ts";
import { rememberRun } from "./history.ts";
import { loadRun } from "./load.ts";
import { createOperators } from "./operators.ts";
import { caseSelector } from "./selection/selection.ts";
import type { TestOrder } from "./selection/test-order.ts";
import type { SessionOptions } from "./session.ts";
import { Session } from "./session.ts";
import { runCases, setUp } from "./suite.ts";
import { verdictOf } from "./verdict.ts";

/** Prints nothing, takes no signals, and leaves nothing running. Rejects only if the run cannot begin. */
export async function run(
  config: RunConfig,
  options: SessionOptions & { order?: TestOrder } = {},
): Promise<RunOutcome> {
  const selector = await caseSelector(config, options.order);
  return runTasks(config, options, async (session) => {
    const { suite, controllers, monitors } = await loadRun(config, session);
    const cases = await selector.prepare(suite);
    const local = await startCluster(session);
    const cluster = await connect(session, local);
    const isMeasured = config.output.reports.formats.includes("coverage");
    const coverage = isMeasured ? (await import("./coverage.ts")).measureCoverage(session, cluster, suite) : undefined;
    const operators = await createOperators(session, cluster, controllers, suite.namespace);
    const engine = await setUp(session, cluster, suite, operators, coverage?.observer);
    await operators?.start();
    await coverage?.start();
    await local?.noticeCustomKinds?.();
    if (monitors) await (await import("./monitors.ts")).startMonitors(session, cluster, monitors, operators);
    await runCases(session, engine, cases.batches(session));
  });
}

/** What surrounds the tasks of any run: its record, teardown, verdict, reports and history. */
export async function runTasks(
  config: RunConfig,
  options: SessionOptions,
  tasks: (session: Session) => Promise<void>,
): Promise<RunOutcome> {
  const releaseReaper = holdReaper();
  try {
    const session = new Session(config, options);
    await tasks(session).catch((error) => session.errors.push(error));
    await session.tearDown();
    const { status, problems } = verdictOf(session);
    session.emit({ type: "run-finished", status, problems });
    const result = { status, state: session.state, exit: session.exit, ...(await writeOutput(session)) };
    for (const reporter of options.reporters ?? []) await reporter.onEnd?.(result);
    await rememberRun(session.state, config.selection, (message) => session.ui.tell(`warning: ${message}`));
    return result;
  } finally {
    releaseReaper();
  }
}

async function writeOutput(session: Session) {
  const { state, recordDirectory, config } = session;
  const record = session.closeRecord() ? recordDirectory : undefined;
  const recorded = { state, events: () => readRecord(recordDirectory) };
  const reports: string[] = [];
  const reportErrors: unknown[] = [];
  for (const format of config.output.reports.formats) {
    await writeReport(recorded, format, config.output.reports).then(
      (path) => reports.push(path),
      (error) => reportErrors.push(error),
    );
  }
  const hasLostOutput = reportErrors.length > 0 || (!record && config.output.record !== undefined);
  return { record, reports, reportErrors, hasLostOutput };
}
