import type { ExploreConfig } from "../config/explore.ts";
import type { RunConfig } from "../config/run-config.ts";
import { stringifyJson } from "../data/json.ts";
import { CouldNotRun, Failure, problemsOf } from "../data/problem.ts";
import type { ExploreFinding } from "../record/exploration.ts";
import type { ExploreProgress } from "../report/explore.ts";
import type { RunOutcome } from "../report/reporter.ts";
import { runTasks } from "../runner/run.ts";
import type { SessionOptions } from "../runner/session.ts";
import { Session } from "../runner/session.ts";
import { now } from "../util/clock.ts";
import { messageOf } from "../util/errors.ts";
import { shellJoin } from "../util/shell.ts";
import { timerMs } from "../util/time.ts";
import { count } from "../util/words.ts";
import { findingsContext } from "./findings/context.ts";
import { FindingSet } from "./findings/findings.ts";
import { TrialJudge } from "./judge.ts";
import type { TrialResult } from "./plan/trial.ts";
import { fractionOf } from "./plan/trial.ts";
import type { Prepared } from "./prepare.ts";
import { prepare } from "./prepare.ts";
import { fingerprintOf, progressFile, readProgress, writeProgress } from "./progress.ts";
import { References } from "./references.ts";
import { emitResults, failsTheRun, nothingJudged, summarize } from "./report.ts";
import type { WorkloadRunner } from "./run/runner.ts";
import { Search } from "./search.ts";

// The order of a search. Its trials are cases of an inner run, and only their results go into the record.

/** Follows a search as it goes. None of this is in the record. */
export interface ExploreListener {
  onProgress(progress: ExploreProgress): void;
  onTrial(result: TrialResult): void;
  onFinding(finding: ExploreFinding): void;
}

const progressEveryMs = 250;
const storeEveryMs = 5000;
// These say what the trials ran on.
const passedOn = ["cluster-chosen", "cluster-simulated", "controller-rights"];

export function explore(
  config: ExploreConfig,
  options: SessionOptions & { listener?: ExploreListener } = {},
): Promise<RunOutcome> {
  return runTasks(config, options, async (outer) => {
    const hooks: { runner?: WorkloadRunner } = {};
    const session = new Session(innerConfig(config, outer.recordDirectory), {
      ...{ signal: outer.signal, ui: outer.ui, secrets: options.secrets, isRecorded: false },
      controllers: {
        onRequest: (controller, request) => hooks.runner?.onRequest(controller, request),
        onDeath: (problem) => (hooks.runner ? hooks.runner.onDeath(problem) : session.stop(new Failure(problem))),
      },
    });
    session.listen((event) => {
      const isOfSetUp = (event.type === "warning" || event.type === "log") && event.case === undefined && !hooks.runner;
      if (isOfSetUp || passedOn.includes(event.type)) outer.emit(event);
    });
    try {
      await search(config, session, outer, await prepare(session, config, hooks), options.listener);
    } catch (error) {
      // Exit code 1 means findings, so an operator that does not start is a run that could not be made.
      const cause = session.signal.reason instanceof Failure ? session.signal.reason : error;
      throw cause instanceof Failure ? new CouldNotRun(cause.problems) : cause;
    } finally {
      session.stop(new Error("the search has ended"));
      await session.tearDown();
      session.closeRecord();
      for (const { message, source } of session.errors.flatMap((error) => problemsOf(error)))
        outer.warn(message, source);
    }
  });
}

/** The controllers' logs go into the `record` folder. */
function innerConfig(config: ExploreConfig, record: string): RunConfig {
  const { cluster, controllers, output } = config;
  return {
    ...config,
    cluster: cluster.type === "local" ? { ...cluster, isFresh: true } : cluster,
    controllers: controllers && { ...controllers, isolated: true },
    // The search has its own limits.
    schedule: { parallel: 1000 },
    output: { record, reports: { ...output.reports, formats: [] } },
    warnings: [],
  };
}

async function search(
  config: ExploreConfig,
  session: Session,
  outer: Session,
  prepared: Prepared,
  listener?: ExploreListener,
) {
  const { seed, shard, parallel, maxTimeMs, failFast, directory, restart } = config.explore;
  const { runner, workloads, planner, pace, controllers } = prepared;
  const samples = workloads.samples.map(({ resource, companions }) => [resource, companions]);
  const settings = [
    seed,
    pace.patienceMs,
    samples,
    [...workloads.cases.keys()],
    outer.state.cluster?.match(/\d+\.\d+\.\d+/)?.[0] ?? "",
  ];
  const fingerprint = await fingerprintOf(config, controllers, [directory], settings);
  // The plan grows as it runs, so no shard knows the total.
  if (shard)
    outer.emit({ type: "shard", ...shard, split: fractionOf(stringifyJson(settings)).toString(16).slice(2), total: 0 });
  const file = progressFile(shard);
  const stored = restart ? undefined : readProgress(file);
  const earlier = stored?.fingerprint === fingerprint ? stored : undefined;
  if (earlier)
    outer.ui.tell(`going on after ${count(earlier.results.length, "trial")} of an earlier run; --restart starts over`);
  else if (stored) outer.ui.tell("starting over, since the operator, its workloads or the seed have changed");

  const judge = new TrialJudge(runner, new References(runner), workloads, pace);
  const mask = <Value>(value: Value) => session.secrets.hideInFields(value);
  const findings = new FindingSet(
    findingsContext(config, session, judge, (finding) => listener?.onFinding(finding)),
    earlier?.findings,
  );

  const timeUp = new Error("the time is up");
  const work = new Search(earlier ?? { left: planner.firstTrials(), results: [], signatures: [] }, {
    ...{ judge, findings, planner, seed, shard, signal: session.signal, width: parallel + 4 },
    onResult(result) {
      listener?.onTrial(mask(result));
      if (failFast && result.findings?.some((id) => failsTheRun(findings.all.get(id) as ExploreFinding)))
        session.stop(timeUp);
    },
  });
  const store = () => {
    try {
      const { state } = work;
      writeProgress(file, {
        ...state,
        results: mask(state.results),
        fingerprint,
        findings: [...findings.all.values()],
      });
    } catch (error) {
      outer.warn(messageOf(error), undefined, { folded: true });
    }
  };
  const endsAt = outer.state.startedAt + maxTimeMs;
  const tellProgress = () => {
    const { results, left } = work.state;
    const running = [...work.running].flatMap(([{ name }, isInDoubt]) => (isInDoubt ? [] : mask(name)));
    listener?.onProgress({
      done: results.length,
      left: left.length,
      running,
      confirming: findings.pending,
      findings: findings.all.size,
      msLeft: endsAt - now(),
    });
  };
  const timers = [
    setInterval(tellProgress, progressEveryMs),
    setInterval(store, storeEveryMs),
    setTimeout(() => session.stop(timeUp), timerMs(Math.max(endsAt - now(), 0))),
  ];
  try {
    await work.run();
  } finally {
    for (const timer of timers) clearTimeout(timer);
    store();
    const summary = summarize(work.state, seed, earlier?.results.length ?? 0);
    const unconfirmed = [...work.running.values()].filter(Boolean).length;
    emitResults(
      outer,
      mask(work.results),
      [...findings.all.values()],
      shellJoin([...config.rerun.command, ...config.rerun.options]),
    );
    outer.emit({ type: "explore-summary", ...summary, unconfirmed });
  }
  const { reason } = session.signal;
  if (session.signal.aborted && reason !== timeUp) throw reason;
  const isJudged = work.results.some(({ status }) => status !== "not-tested") || findings.all.size > 0;
  if (!isJudged && (!shard || work.results.length + work.state.left.length > 0))
    throw new CouldNotRun([mask(nothingJudged(work.results, session.activities))]);
}
