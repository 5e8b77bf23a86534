import { type Explanation, Failure, type Problem, problemsOf } from "../data/problem.ts";
import type { Step } from "../plan/plan.ts";
import { sleep } from "../util/time.ts";
import { announceCauses } from "./explain/evidence.ts";
import { explainFailure } from "./explain/explain.ts";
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

/** Rejects only when the scope's signal aborts. */
export async function runStep(step: Step, scope: Scope, options: StepOptions): Promise<StepResult> {
  const { withEvents, hasFailed, onStart } = options;
  try {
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
    const tried = await runOperations(step.try, { ...scope, beginning }).finally(announceCauses(scope));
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
