// The tasks that the engine does.

import { Failure } from "../data/problem.ts";
import type { OperationObserver } from "../engine/observer.ts";
import type { Operators } from "../engine/operators.ts";
import { SuiteRun } from "../engine/suite.ts";
import type { CaseEntry, Suite } from "../plan/plan.ts";
import { allowEmpty, noSteps } from "../plan/plan.ts";
import type { Connected } from "./connect.ts";
import { pauser } from "./pause.ts";
import type { Session } from "./session.ts";
import { verdictOf } from "./verdict.ts";

export async function setUp(
  session: Session,
  cluster: Connected,
  suite: Suite,
  operators?: Operators,
  observer?: OperationObserver,
): Promise<SuiteRun> {
  const { id: runId, emit, secrets, signal, config } = session;
  const { clusters, journal, path } = cluster;
  const { stepDelayMs = 0, waitForTeardown = false, pauseOnFailure, ...schedule } = config.schedule;
  const engine = new SuiteRun(suite, {
    ...{ runId, emit, secrets, signal, clusters, journal, path, operators, stepDelayMs, waitForTeardown, ...schedule },
    observer,
    activities: session.activities,
    artifactsDir: config.output.reports.directory,
    verbose: config.output.verbose ?? false,
    pause: pauseOnFailure ? pauser(session, cluster) : undefined,
    isInjected: async (client, pod, bounded) =>
      (await import("../local/simulator/faults/outcome.ts")).hasInjectedOutcome(client, pod, bounded),
  });
  session.defer(async () => {
    const problems = await engine.tearDown(verdictOf(session).status === "passed");
    if (problems.length > 0) throw new Failure(...problems);
  });
  await engine.setUp();
  return engine;
}

export async function runCases(session: Session, engine: SuiteRun, batches: AsyncIterable<CaseEntry[]>): Promise<void> {
  const { passWithNoTests, shard } = session.config.selection;
  let isEmpty = !passWithNoTests && !shard;
  for await (const entries of batches) {
    const results = await engine.runCases(entries);
    isEmpty &&= results.some(({ reason }) => reason === noSteps) && results.every(({ status }) => status === "skipped");
  }
  if (isEmpty) throw new Failure({ message: `no case has a step; ${allowEmpty}` });
}
