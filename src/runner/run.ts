// The order of a run. Each task defers its own teardown, and those run in reverse.

import type { RunConfig } from "../config/run-config.ts";
import type { Operators } from "../engine/operators.ts";
import type { SuiteRun } from "../engine/suite.ts";
import type { Client } from "../kube/client.ts";
import type { LocalCluster } from "../local/cluster.ts";
import type { Controller } from "../plan/controllers.ts";
import type { CaseEntry, Operation, Suite } from "../plan/plan.ts";
import { holdReaper } from "../process/reaper.ts";
import type { RunEvent } from "../record/events.ts";
import { readRecord } from "../record/read.ts";
import { formatsFor, writeReport } from "../report/files.ts";
import type { RunOutcome } from "../report/reporter.ts";
import { buildAfterSetUp, buildWhile } from "./build.ts";
import { startCluster } from "./cluster.ts";
import { type Connected, connect } from "./connect.ts";
import { rememberRun } from "./history.ts";
import { hasSetUpCommands, loadControllers, loadRun } from "./load.ts";
import { createOperators } from "./operators.ts";
import { inPhase } from "./phase.ts";
import { type CaseSelector, type ChosenCases, caseSelector } from "./selection/selection.ts";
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
    const prepared = await prepareRun(session, selector);
    await prepared.start();
    await prepared.runCases();
  });
}

/** Where a run of --watch differs from one on its own. */
interface Stages {
  /** Gives `connect` the cluster that was started, if any. */
  connect(connect: (local?: LocalCluster) => Promise<Connected>): Promise<Connected>;
  setUpOf(suite: Suite, client: Client): Promise<Operation[]>;
}

export interface PreparedRun {
  cases: ChosenCases;
  cluster: Connected;
  controllers: Controller[];
  operators?: Operators;
  engine: SuiteRun;
  /** Starts the controllers. */
  start(): Promise<void>;
  /** By default, those that the selection takes. */
  runCases(entries?: CaseEntry[]): Promise<void>;
}

/** Builds, loads, connects and sets up. */
export async function prepareRun(
  session: Session,
  selector: Pick<CaseSelector, "prepare">,
  stages?: Stages,
): Promise<PreparedRun> {
  const { config } = session;
  let connecting: Promise<Connected> | undefined;
  const reach = (local?: LocalCluster) => connect(session, local);
  const connected = () => (connecting ??= stages ? stages.connect(reach) : startCluster(session).then(reach));
  const toBuild = (await loadControllers(config)).filter(({ build }) => build);
  const buildsLate = toBuild.length > 0 && hasSetUpCommands(config);
  // The suite is read after the build, which may generate its CRDs.
  if (toBuild.length > 0 && !buildsLate) await buildWhile(session, toBuild, connected());
  const { suite, controllers, monitors } = await loadRun(config, session);
  const cases = await selector.prepare(suite);
  const cluster = await connected();
  if (cluster.local?.node) await (await import("./real-node.ts")).loadImages(session, cluster.local.node);
  const isMeasured = config.output.reports.formats.includes("coverage");
  const coverage = isMeasured
    ? await (await import("./coverage.ts")).measureCoverage(session, cluster, suite)
    : undefined;
  const operators = await createOperators(session, cluster, controllers, suite.namespace, coverage?.processes);
  const setup = (await stages?.setUpOf(suite, cluster.clusters.own.client)) ?? suite.setup;
  const engine = await setUp(session, cluster, { ...suite, setup }, operators, coverage);
  if (buildsLate) await buildAfterSetUp(session, cluster, engine, { suite, controllers });
  return {
    ...{ cases, cluster, controllers, operators, engine },
    async start() {
      if (operators) await inPhase(session, "starting the controllers", () => operators.start());
      await coverage?.start();
      const { untilCollecting } = cluster.local ?? {};
      if (untilCollecting)
        await inPhase(session, "waiting for the garbage collector", () => untilCollecting(session.signal));
    },
    async runCases(entries) {
      if (monitors) await (await import("./monitors.ts")).startMonitors(session, cluster, monitors, operators);
      await runCases(session, engine, entries ?? (await cases.arrange(session)));
    },
  };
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
  const record = session.closeRecord() ? session.recordDirectory : undefined;
  const written = await writeReports(session);
  const hasLostOutput = written.reportErrors.length > 0 || (!record && session.config.output.record !== undefined);
  return { record, ...written, hasLostOutput };
}

export async function writeReports({ state, recordDirectory, config }: Session) {
  // Under --watch the state drops a case once that runs again.
  async function* events(): AsyncGenerator<RunEvent> {
    for await (const event of readRecord(recordDirectory)) {
      if (event.type === "cases-found") yield { ...event, cases: event.cases.filter(({ id }) => state.cases.has(id)) };
      else if (!("case" in event) || event.case === undefined || state.cases.has(event.case)) yield event;
    }
  }
  const reports: string[] = [];
  const reportErrors: unknown[] = [];
  for (const format of formatsFor(state, config.output.reports)) {
    await writeReport({ state, events }, format, config.output.reports).then(
      (path) => reports.push(path),
      (error) => reportErrors.push(error),
    );
  }
  return { reports, reportErrors };
}
