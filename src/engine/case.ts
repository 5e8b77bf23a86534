// One case from start to verdict: load, namespace, steps, cleanup.
import { type Problem, problemsOf } from "../data/problem.ts";
import { sleep } from "../data/time.ts";
import type { Case, CaseEntry, Step } from "../plan/plan.ts";
import type { CaseStatus, StepRole } from "../record/events.ts";
import { cleanUp } from "./cleanup/cleanup.ts";
import { logEvents } from "./kube-events.ts";
import { newNamespaceName } from "./namespace-names.ts";
import { ensureNamespace } from "./namespaces.ts";
import { stopBackground } from "./operations/command.ts";
import { type Outcome, runOperations } from "./operations/run.ts";
import { type Run, type Scope, warn } from "./scope.ts";

export interface CaseControl {
  id: number;
  signal: AbortSignal;
  /** Lets the next case start. */
  freeSlot(): void;
}

export function runCase(entry: CaseEntry, run: Run, control: CaseControl): Promise<CaseStatus> {
  return new CaseRun(entry, run, control).run();
}

class CaseRun {
  readonly #entry: CaseEntry;
  readonly #control: CaseControl;
  readonly #scope: Scope;
  #plan: Case | undefined;
  #failed = false;

  constructor(entry: CaseEntry, run: Run, control: CaseControl) {
    const { name, prefix } = entry.namespace;
    this.#entry = entry;
    this.#control = control;
    this.#scope = {
      run,
      case: control.id,
      namespace: name ?? newNamespaceName(prefix, entry.name),
      namespaceIsShared: name !== undefined,
      created: [],
      background: [],
      signal: control.signal,
    };
  }

  async run(): Promise<CaseStatus> {
    const scope = this.#scope;
    const { id, signal, freeSlot } = this.#control;
    scope.run.emit({ type: "case-started", case: id, namespace: scope.namespace });
    const finished = await this.#runSteps().then(
      () => true,
      (error) => (signal.aborted ? false : Promise.reject(error)),
    );
    if (this.#plan?.cleanUp) {
      const { timeoutMs } = this.#plan;
      await this.#phase("cleanup", "cleanup", 0, () => cleanUp(scope, timeoutMs, freeSlot));
    }
    // Last, since one of them may be the operator that has to remove its finalizers.
    await stopBackground(scope);
    const status = this.#failed ? "failed" : finished ? "passed" : "interrupted";
    scope.run.emit({ type: "case-finished", case: id, status });
    return status;
  }

  async #runSteps(): Promise<void> {
    const scope = this.#scope;
    await this.#phase("setup", "setup", 0, () => this.#setUp());
    if (this.#failed || !this.#plan) return;
    for (const step of this.#plan.steps) {
      let endsCase = false;
      await this.#phase("step", step.name, step.assertions, async () => {
        if (scope.run.options.stepDelayMs > 0) await sleep(scope.run.options.stepDelayMs, scope.signal);
        const outcome = await runStep(step, { ...scope, cluster: step.cluster });
        endsCase = outcome.endsCase;
        return outcome.problems;
      });
      if (endsCase) break;
    }
    if (this.#plan.showEvents && (this.#failed || scope.run.options.verbose)) await logEvents(scope);
  }

  async #setUp(): Promise<Problem[]> {
    const scope = this.#scope;
    try {
      const plan = await this.#entry.load(scope.namespace, (message, source) => warn(scope, message, source));
      this.#plan = plan;
      for (const cluster of plan.clusters) await ensureNamespace({ ...scope, cluster }, plan.timeoutMs);
      return [];
    } catch (error) {
      scope.signal.throwIfAborted();
      return problemsOf(error);
    }
  }

  /** A phase that is interrupted gets no `step-finished`, so nothing can take it for passed. */
  async #phase(role: StepRole, name: string, assertions: number, work: () => Promise<Problem[]>): Promise<void> {
    const { emit } = this.#scope.run;
    emit({ type: "step-started", case: this.#control.id, role, name, assertions });
    const problems = await work();
    this.#failed ||= problems.length > 0;
    emit({ type: "step-finished", case: this.#control.id, problems });
  }
}

async function runStep(step: Step, scope: Scope): Promise<Outcome> {
  const tried = await runOperations(step.try, scope);
  const outcomes = [tried];
  if (step.catch && tried.problems.length > 0) outcomes.push(await runOperations(step.catch, scope));
  if (step.finally) outcomes.push(await runOperations(step.finally, scope));
  return {
    problems: outcomes.flatMap(({ problems }) => problems),
    endsCase: outcomes.some(({ endsCase }) => endsCase),
  };
}
