// The tasks that the engine does.

import { isMap } from "../data/json.ts";
import { isCrd, queryFor } from "../data/objects.ts";
import { Failure } from "../data/problem.ts";
import type { Operators } from "../engine/operators.ts";
import { SuiteRun } from "../engine/suite.ts";
import type { CaseEntry, Operation, Suite } from "../plan/plan.ts";
import { allowEmpty, noSteps } from "../plan/plan.ts";
import type { Connected } from "./connect.ts";
import type { Measuring } from "./coverage.ts";
import { pauser } from "./pause.ts";
import { inPhase } from "./phase.ts";
import { untilServedAnew } from "./served-crds.ts";
import type { Session } from "./session.ts";
import { verdictOf } from "./verdict.ts";

export async function setUp(
  session: Session,
  cluster: Connected,
  suite: Suite,
  operators?: Operators,
  coverage?: Measuring,
): Promise<SuiteRun> {
  const { id: runId, emit, secrets, signal, config } = session;
  const { clusters, journal, path } = cluster;
  const { stepDelayMs = 0, waitForTeardown = false, pauseOnFailure, ...schedule } = config.schedule;
  const engine = new SuiteRun(suite, {
    ...{ runId, emit, secrets, signal, clusters, journal, path, operators, stepDelayMs, waitForTeardown, ...schedule },
    observer: coverage?.observer,
    aroundCase: operators && coverage?.perCase?.around.bind(coverage.perCase, operators),
    activities: session.activities,
    faultTargets: session.faultTargets,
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
  if (suite.setup.length > 0)
    await inPhase(session, "setting up the suite", () => runSetUp(session, cluster, engine, suite.setup));
  return engine;
}

/** What follows a changed CRD waits until the API server goes by it. */
export async function runSetUp(session: Session, cluster: Connected, engine: SuiteRun, operations: Operation[]) {
  const crdOf = (one?: Operation) => (one?.type === "apply" && isCrd(queryFor(one.object)) ? one.object : undefined);
  for (let rest = operations; rest.length > 0; ) {
    const end = rest.findIndex((one) => !crdOf(one) !== !crdOf(rest[0]));
    const part = end < 0 ? rest : rest.slice(0, end);
    rest = rest.slice(part.length);
    const crds = part.map(crdOf).filter(isMap);
    if (crds.length === 0) await engine.setUp(part);
    else await untilServedAnew(cluster.clusters.own.client, crds, session.signal, () => engine.setUp(part));
  }
}

export async function runCases(session: Session, engine: SuiteRun, entries: CaseEntry[]): Promise<void> {
  const { passWithNoTests, shard, watch } = session.config.selection;
  const results = await engine.runCases(entries);
  const isEmpty =
    results.some(({ reason }) => reason === noSteps) && results.every(({ status }) => status === "skipped");
  if (isEmpty && !passWithNoTests && !shard && !watch)
    throw new Failure({ message: `no case has a step; ${allowEmpty}` });
}
