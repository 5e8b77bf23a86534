// One attempt at a case: load, namespace, hooks and steps, cleanup.

import type { JsonMap } from "../data/json.ts";
import { nameOf } from "../data/objects.ts";
import { type Problem, problemsOf } from "../data/problem.ts";
import type { Case, CaseEntry, Operation, Step } from "../plan/plan.ts";
import { noSteps } from "../plan/plan.ts";
import type { StepRole } from "../record/events.ts";
import { now } from "../util/clock.ts";
import { formatDuration, withTimeout } from "../util/time.ts";
import { cleanUp, keepAll } from "./cleanup/cleanup.ts";
import { logEvents } from "./explain/events.ts";
import { announceCauses } from "./explain/evidence.ts";
import { explainCleanup } from "./explain/explain.ts";
import { prepareControllers } from "./faults/arm.ts";
import { Moments } from "./faults/moments.ts";
import { recordFinalState } from "./final-state.ts";
import { locksOf, type Slot } from "./locks.ts";
import { newNamespaceName } from "./namespace-names.ts";
import { ensureNamespace } from "./namespaces.ts";
import { stopBackground } from "./operations/command.ts";
import { runOperations } from "./operations/run.ts";
import { requireNoRefusal } from "./real-nodes.ts";
import { runtimeFor } from "./runtime.ts";
import { log, newScope, type Run, type Scope, uninterruptible, warn } from "./scope.ts";
import { runStep, type StepResult } from "./step.ts";

export interface Attempt {
  id: number;
  retriesLeft: number;
  slot: Slot;
  signal: AbortSignal;
  /** Asked just before the start, which may have been long in coming. */
  mayStart(): boolean;
  /** Called as soon as the case has failed for good. */
  onFailure(): void;
}

export interface AttemptResult {
  status: "passed" | "failed" | "skipped" | "interrupted";
  reason?: string;
  /** A case that does not load would not the next time either. */
  mayRetry: boolean;
}

/** Gives nothing if the case did not start. */
export function attemptCase(entry: CaseEntry, run: Run, attempt: Attempt): Promise<AttemptResult | undefined> {
  return new CaseRun(entry, run, attempt).run();
}

class CaseRun {
  readonly #entry: CaseEntry;
  readonly #attempt: Attempt;
  readonly #scope: Scope;
  readonly #afterCase: Operation[] = [];
  #status: AttemptResult["status"] = "passed";
  #reason: string | undefined;
  #namespaceManifest: JsonMap | undefined;

  constructor(entry: CaseEntry, run: Run, attempt: Attempt) {
    const { name, prefix } = entry.namespace;
    this.#entry = entry;
    this.#attempt = attempt;
    this.#scope = {
      ...newScope(run, name ?? newNamespaceName(prefix, entry.name), attempt.signal),
      case: attempt.id,
      namespaceIsShared: name !== undefined,
      env: { SEATRIAL_CASE: entry.name },
      isAlone: attempt.slot.isAlone,
    };
  }

  async run(): Promise<AttemptResult | undefined> {
    const scope = this.#scope;
    const { id, slot, signal, mayStart, onFailure } = this.#attempt;
    const plan = await this.#load();
    if (!Array.isArray(plan))
      await slot.lock(await locksOf(plan, scope.run.clusters.own.client, signal), plan.runsAlone);
    if (!mayStart()) return undefined;
    const retriesLeft = Array.isArray(plan) ? 0 : this.#attempt.retriesLeft;
    if (!scope.namespaceIsShared) scope.run.caseNamespaces.add(scope.namespace);
    scope.caseStartedAt = now();
    const startedAt = Date.now();
    scope.audits.push((inner) => requireNoRefusal(startedAt, inner));
    scope.run.emit({ type: "case-started", case: id, namespace: scope.namespace, retriesLeft });
    const noteFailure = () => this.#status === "failed" && retriesLeft === 0 && onFailure();
    if (Array.isArray(plan)) {
      await this.#phase("setup", "setup", scope, async () => ({ problems: plan }));
    } else if (plan.steps.length === 0) {
      return { status: "skipped", reason: noSteps, mayRetry: false };
    } else {
      scope.cleanup = plan.cleanup;
      if (!plan.skipsSetup) scope.releases.push(await scope.run.clusters.watchSecrets(scope.namespace));
      await this.#test(plan);
      // What the case's log shows is printed for good once its cleanup starts.
      if (this.#status === "failed" || scope.run.options.verbose)
        await scope.run.clusters.catchUpSecrets(scope.namespace);
      noteFailure();
      await this.#finish(plan, retriesLeft === 0, noteFailure);
    }
    noteFailure();
    return { status: this.#status, reason: this.#reason, mayRetry: retriesLeft > 0 };
  }

  async #load(): Promise<Case | Problem[]> {
    const scope = this.#scope;
    try {
      const plan = await this.#entry.load(scope.namespace, (...warning) => warn(scope, ...warning));
      // Now, since a command may print one before its step applies it.
      for (const operation of plan.steps.flatMap((step) => step.try)) {
        if (operation.type === "apply") scope.run.secrets.learnFrom(operation.object);
      }
      for (const manifest of plan.manifests ?? []) scope.run.secrets.learnFrom(manifest);
      if (!plan.place) return plan;
      const { manifest, clusters } = await plan.place(runtimeFor(scope));
      this.#namespaceManifest = manifest;
      // A name that is built on the one that we made up is still ours alone.
      scope.namespaceIsShared ||= !nameOf(manifest).includes(scope.namespace);
      scope.namespace = nameOf(manifest);
      return { ...plan, clusters };
    } catch (error) {
      return problemsOf(error);
    }
  }

  async #test(plan: Case): Promise<void> {
    const scope = this.#scope;
    try {
      await withTimeout(plan.limitMs ?? Infinity, scope.signal, (signal) => this.#runSteps(plan, { ...scope, signal }));
    } catch (error) {
      if (!scope.signal.aborted) throw error;
      if (this.#status !== "failed") this.#status = "interrupted";
      return;
    }
    const wantsEvents = plan.showEvents && (this.#status === "failed" || scope.run.options.verbose);
    await Promise.all([recordFinalState(scope), wantsEvents && logEvents(scope)]);
  }

  async #runSteps(plan: Case, scope: Scope): Promise<void> {
    const phase = (role: StepRole, name: string, work: (scope: Scope) => Promise<StepResult>, step?: Step) => {
      const withinLimit = (inner: Scope) =>
        work(inner).catch((error): StepResult => {
          this.#scope.signal.throwIfAborted();
          const overdue = [{ message: `the case took longer than its limit of ${formatDuration(plan.limitMs ?? 0)}` }];
          return { problems: scope.signal.aborted ? overdue : problemsOf(error), endsCase: true };
        });
      return this.#phase(role, name, scope, withinLimit, step);
    };
    const { before = [] } = plan;
    const moments = Moments.areNeededBy(plan.steps)
      ? new Moments(scope.run.clusters.own.client, scope.namespace)
      : undefined;
    const setUp = async (inner: Scope) => {
      await prepareControllers(plan, inner);
      for (const cluster of plan.clusters)
        await ensureNamespace({ ...inner, cluster }, plan.timeoutMs, this.#namespaceManifest);
      return { problems: [] };
    };
    if (!plan.skipsSetup) await phase("setup", "setup", setUp);
    if (this.#status === "passed" && before.length > 0)
      await phase("hook", "before", (inner) => runOperations(before, inner));
    if (this.#status === "failed") return;
    const skips: (string | undefined)[] = [];
    for (const step of plan.steps) {
      const onStart = () => this.#afterCase.unshift(...(step.afterCase ?? []));
      const options = {
        withEvents: plan.showEvents,
        hasFailed: this.#status !== "passed",
        isLast: step === plan.steps.at(-1),
        onStart,
      };
      const run = (inner: Scope) => runStep(step, { ...inner, cluster: step.cluster, moments }, options);
      const { skipped, endsCase } = await phase("step", step.name, run, step);
      skips.push(skipped);
      if (endsCase && skipped) skips.fill(skipped);
      if (endsCase) break;
    }
    if (this.#status !== "passed" || skips.length === 0 || !skips.every(Boolean)) return;
    this.#status = "skipped";
    this.#reason = skips[0];
  }

  async #finish(plan: Case, isLastAttempt: boolean, noteFailure: () => void): Promise<void> {
    const scope = this.#scope;
    const { id, slot } = this.#attempt;
    const { pause } = scope.run.options;
    const isHeld =
      this.#status === "failed" && isLastAttempt && !scope.signal.aborted && (await pause?.(id, scope.namespace));
    const hooks = [...this.#afterCase, ...(plan.finally ?? [])];
    if (hooks.length > 0) {
      const hookScope = uninterruptible({ ...scope, env: { ...scope.env, SEATRIAL_RESULT: this.#status } });
      await this.#phase("hook", "after", hookScope, (inner) => runOperations(hooks, inner));
      noteFailure();
    }
    const { when } = plan.cleanup;
    // An attempt that is retried is cleaned up, or the next would meet its cluster-scoped objects.
    const keepsFailure = isHeld || (when === "success" && this.#status === "failed" && isLastAttempt);
    if (when !== "none" && !keepsFailure) {
      await this.#phase("cleanup", "cleanup", scope, async (inner) => {
        const stopAnnouncing = this.#status === "passed" ? announceCauses(inner) : undefined;
        const problems = await cleanUp(scope, plan.cleanup, slot.end).finally(stopAnnouncing);
        return { problems, explanation: problems.length > 0 ? await explainCleanup(problems, inner) : undefined };
      });
    } else if (keepsFailure) {
      keepAll(scope);
      if (!isHeld) log(scope, `kept the namespace ${scope.namespace} and all that the case created`);
    }
    // Last, since one of them may be the operator that has to remove its finalizers.
    await stopBackground(scope);
  }

  /** A phase that is interrupted gets no `step-finished`, so nothing can take it for passed. */
  async #phase(role: StepRole, name: string, scope: Scope, work: (scope: Scope) => Promise<StepResult>, step?: Step) {
    const { id } = this.#attempt;
    scope.run.emit({
      type: "step-started",
      case: id,
      role,
      name,
      assertions: step?.assertions ?? 0,
      expects: step?.expects,
    });
    const result = await work({ ...scope, stepStartedAt: now() });
    const { problems, skipped, explanation } = result;
    if (problems.length > 0) this.#status = "failed";
    scope.run.emit({ type: "step-finished", case: id, problems, skipped, explanation });
    return result;
  }
}
