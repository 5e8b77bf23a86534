// A suite on its cluster: the set-up, the cases, and what must follow them whatever happened.

import type { Problem } from "../data/problem.ts";
import { Failure } from "../data/problem.ts";
import type { CaseEntry, Operation, Suite } from "../plan/plan.ts";
import type { CaseStatus, Emit } from "../record/events.ts";
import type { Secrets } from "../record/secrets.ts";
import { Semaphore } from "../util/semaphore.ts";
import { CaseNamespaces } from "./case-namespaces.ts";
import type { ScheduleOptions } from "./cases.ts";
import { Scheduler } from "./cases.ts";
import { cleanUp, keepAll } from "./cleanup/cleanup.ts";
import type { Clusters } from "./clusters.ts";
import type { Journal } from "./journal/write.ts";
import { NamespaceUses } from "./namespace-uses.ts";
import { stopBackground } from "./operations/command.ts";
import { runOperations } from "./operations/run.ts";
import type { Run, RunOptions, Scope } from "./scope.ts";
import { newScope, uninterruptible } from "./scope.ts";
import { ServiceAccounts } from "./service-accounts.ts";

export interface SuiteOptions extends RunOptions, ScheduleOptions {
  runId: string;
  parallel: number;
  clusters: Clusters;
  emit: Emit;
  secrets: Secrets;
  journal: Journal;
}

export class SuiteRun {
  readonly #suite: Suite;
  readonly #scope: Scope;
  readonly #scheduler: Scheduler;

  constructor(suite: Suite, options: SuiteOptions) {
    const { runId: id, parallel, clusters, emit, secrets, journal, signal } = options;
    const run: Run = {
      id,
      options,
      clusters,
      emit,
      secrets,
      journal,
      parallel,
      namespaceUses: new NamespaceUses(),
      caseNamespaces: new CaseNamespaces(),
      serviceAccounts: new ServiceAccounts(),
      deletionWaits: new Semaphore(parallel),
      marks: new Map(),
    };
    this.#suite = suite;
    this.#scope = { ...newScope(run, suite.namespace ?? "default", signal), cleanup: suite.cleanup };
    this.#scheduler = new Scheduler(run, parallel, options);
  }

  /** May be called again, with more operations. Throws a Failure if one fails. */
  async setUp(operations: Operation[]): Promise<void> {
    const { problems } = await runOperations(operations, this.#scope);
    if (problems.length > 0) throw new Failure(...problems);
  }

  /** May be called again, with the same cases or others. `signal` stops these cases, in place of the run's. */
  runCases(entries: CaseEntry[], signal?: AbortSignal): Promise<{ status: CaseStatus; reason?: string }[]> {
    return this.#scheduler.runAll(entries, signal);
  }

  /** Also for a set-up that failed or was interrupted. */
  async tearDown(passed: boolean): Promise<Problem[]> {
    const scope = this.#scope;
    const { cleanup, finally: hooks = [] } = this.#suite;
    const result = scope.signal.aborted ? "interrupted" : passed ? "passed" : "failed";
    const { problems } = await runOperations(hooks, uninterruptible({ ...scope, env: { SEATRIAL_RESULT: result } }));
    if (cleanup && (cleanup.when === "all" || (cleanup.when === "success" && passed))) {
      const created = scope.created.filter(({ type }) => type === "namespace");
      problems.push(...(await cleanUp({ ...scope, created }, cleanup, () => {})));
    } else keepAll(scope);
    await Promise.all([...scope.run.marks.values()].map((unmark) => unmark()));
    await stopBackground(scope);
    return problems;
  }
}
