import { type Explanation, Failure, type Problem, problemsOf } from "../data/problem.ts";
import type { Step } from "../plan/plan.ts";
import { sleep } from "../util/time.ts";
import { announceCauses } from "./explain/evidence.ts";
import { explainFailure } from "./explain/explain.ts";
import { armFaults } from "./faults/arm.ts";
import type { StepFaults } from "./faults/step-faults.ts";
import { readBeginning } from "./operations/absence.ts";
import { type Outcome, runOperations } from "./operations/run.ts";
import { unmetRequirement } from "./requirements.ts";
import { type Scope, uninterruptible } from "./scope.ts";

export interface StepResult {
  problems: Problem[];
  endsCase?: boolean;
  /** The reason, if it was skipped. */
  skipped?: string;
  explanation?: Explanation;
}

export interface StepOptions {
  withEvents: boolean;
  /** Whether an earlier step has. */
  hasFailed: boolean;
  isLast: boolean;
  /** Called unless the step is skipped. */
  onStart(): void;
}

async function audit(scope: Scope): Promise<Problem[]> {
  if (!scope.run.clusters.exists(scope.cluster)) return [];
  try {
    for (const check of scope.audits.splice(0)) await check(scope);
    return [];
  } catch (error) {
    scope.signal.throwIfAborted();
    return error instanceof Failure ? error.problems : [];
  }
}

// For a step that has no wait whose limit could be taken.
const faultTimeoutMs = 30_000;

async function runWithFaults(step: Step, outer: Scope): Promise<Outcome> {
  if (!step.faults?.length) return runOperations(step.try, outer);
  let faults: StepFaults | undefined;
  try {
    faults = await armFaults(step, outer);
    const scope = { ...outer, faults };
    const outcome = await runOperations(step.try, scope);
    if (faults?.wereAwaited || outcome.problems.length > 0 || outcome.skipped) return outcome;
    const timeoutMs = step.try.findLast(({ type }) => type === "wait")?.timeoutMs ?? faultTimeoutMs;
    const awaited = await runOperations([{ type: "await-faults", timeoutMs, onFailure: "stop" }], scope);
    return awaited.problems.length > 0 ? awaited : outcome;
  } catch (error) {
    outer.signal.throwIfAborted();
    return { problems: problemsOf(error), endsCase: true };
  } finally {
    faults?.lift();
    // The cleanup needs its webhooks. A start that fails is reported by itself.
    await Promise.allSettled((outer.run.options.faultTargets ?? []).map((target) => target.untilReady(outer.signal)));
  }
}

/** Rejects only when the scope's signal aborts. */
export async function runStep(step: Step, scope: Scope, options: StepOptions): Promise<StepResult> {
  const { withEvents, hasFailed, onStart } = options;
  try {
    await scope.moments?.beginStep(scope.signal);
    const skipped = step.requires && (await unmetRequirement(step.requires, scope));
    if (skipped) return { problems: [], skipped, endsCase: step.requires?.skip === "case" };
  } catch (error) {
    scope.signal.throwIfAborted();
    return { problems: problemsOf(error), endsCase: true };
  }
  if (scope.run.options.stepDelayMs > 0) await sleep(scope.run.options.stepDelayMs, scope.signal);
  onStart();
  if (step.cleanup?.length) scope.created.push({ type: "operations", operations: step.cleanup, cluster: step.cluster });
  const createdBefore = scope.created.length;
  const outcomes: Outcome[] = [];
  let explanation: Explanation | undefined;
  try {
    const beginning = await readBeginning(step.absent ?? [], scope);
    const tried = await runWithFaults(step, { ...scope, beginning }).finally(announceCauses(scope));
    if (options.isLast || tried.endsCase) tried.problems.unshift(...(await audit(scope)));
    outcomes.push(tried);
    if (tried.problems.length > 0 && scope.namespace !== "") {
      explanation = await explainFailure(tried.problems, { ...scope, cluster: tried.cluster }, withEvents);
    }
    if (tried.problems.length > 0 || (hasFailed && step.catchesEarlier)) {
      outcomes.push(await runOperations(step.catch ?? [], scope));
    }
  } finally {
    if (step.finally?.length) outcomes.push(await runOperations(step.finally, uninterruptible(scope)));
    const ms = step.cleanupDelayMs;
    if (ms && scope.created.length > createdBefore) scope.created.push({ type: "pause", ms });
  }
  return {
    problems: outcomes.flatMap(({ problems }) => problems),
    endsCase: outcomes.some(({ endsCase }) => endsCase),
    skipped: outcomes[0]?.skipped,
    explanation,
  };
}
