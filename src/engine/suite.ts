// A whole suite: its set-up, its controllers, its cases, and what must follow them whatever happened.

import type { Problem } from "../data/problem.ts";
import type { CaseEntry, Suite } from "../plan/plan.ts";
import { noSteps } from "../plan/plan.ts";
import type { Emit } from "../record/events.ts";
import type { Secrets } from "../record/secrets.ts";
import { Semaphore } from "../util/semaphore.ts";
import { type ScheduleOptions, Scheduler } from "./cases.ts";
import { cleanUp, keepAll } from "./cleanup/cleanup.ts";
import type { Clusters } from "./clusters.ts";
import type { Journal } from "./journal/write.ts";
import { NamespaceUses } from "./namespaces.ts";
import { stopBackground } from "./operations/command.ts";
import { runOperations } from "./operations/run.ts";
import { newScope, type Run, type RunOptions, type Scope, uninterruptible } from "./scope.ts";
import { ServiceAccounts } from "./service-accounts.ts";

export interface SuiteOptions extends RunOptions, ScheduleOptions {
  runId: string;
  clusters: Clusters;
  emit: Emit;
  secrets: Secrets;
  journal: Journal;
  /** Passes a run in which no case has a step. */
  allowsEmpty?: boolean;
  /** The cases in batches, in place of all the suite's at once. */
  batches?(): AsyncIterable<CaseEntry[]>;
  /** Once the set-up is done and the controllers run. */
  beforeCases?(): Promise<void>;
  /** Surrounds the cases and their cleanup, while the controllers run. */
  aroundCases?(runCases: () => Promise<SuiteResult>): Promise<SuiteResult>;
}

export interface SuiteResult {
  passed: boolean;
  /** The suite's own, as opposed to its cases'. */
  problems: Problem[];
}

/** Rejects if the cases cannot be found, if a controller does not start, or if the signal aborts before the cases. */
export async function runSuite(suite: Suite, options: SuiteOptions): Promise<SuiteResult> {
  const { clusters, emit, secrets, signal } = options;
  const run: Run = {
    id: options.runId,
    options,
    clusters,
    emit,
    secrets,
    journal: options.journal,
    namespaceUses: new NamespaceUses(),
    serviceAccounts: new ServiceAccounts(),
    deletionWaits: new Semaphore(suite.parallel),
    parallel: suite.parallel,
    marks: new Map(),
  };
  const scope = { ...newScope(run, suite.namespace ?? "default", signal), cleanup: suite.cleanup };
  let result: SuiteResult = { passed: false, problems: [] };
  try {
    result.problems = (await runOperations(suite.setup, scope)).problems;
    if (result.problems.length === 0) {
      await options.operators?.start();
      await options.beforeCases?.();
      const runCases = () => runBatches(suite, run, options);
      result = await (options.aroundCases?.(runCases) ?? runCases());
    }
  } finally {
    result.problems.push(...(await finish(suite, scope, result.passed)));
  }
  return { passed: result.passed && result.problems.length === 0, problems: result.problems };
}

async function runBatches(suite: Suite, run: Run, options: SuiteOptions): Promise<SuiteResult> {
  const scheduler = new Scheduler(run, suite.parallel, options);
  let passed = true;
  let isEmpty = !options.allowsEmpty;
  for await (const entries of options.batches?.() ?? [await suite.findCases()]) {
    const results = await scheduler.runAll(entries);
    passed &&= results.every(({ status }) => status !== "failed" && status !== "interrupted");
    isEmpty &&= results.some(({ reason }) => reason === noSteps) && results.every(({ status }) => status === "skipped");
  }
  if (isEmpty)
    return { passed: false, problems: [{ message: "no case has a step; pass --pass-with-no-tests to allow that" }] };
  return { passed: passed && !options.signal.aborted, problems: [] };
}

async function finish(suite: Suite, scope: Scope, passed: boolean): Promise<Problem[]> {
  const result = scope.signal.aborted ? "interrupted" : passed ? "passed" : "failed";
  const hookScope = uninterruptible({ ...scope, env: { SEATRIAL_RESULT: result } });
  const { problems } = await runOperations(suite.finally ?? [], hookScope);
  if (suite.cleanup && (suite.cleanup.when === "all" || (suite.cleanup.when === "success" && passed))) {
    const created = scope.created.filter(({ type }) => type === "namespace");
    problems.push(...(await cleanUp({ ...scope, created }, suite.cleanup, () => {})));
  } else keepAll(scope);
  await Promise.all([...scope.run.marks.values()].map((unmark) => unmark()));
  await stopBackground(scope);
  await scope.run.options.operators?.stop();
  return problems;
}
