import { formatObject } from "../data/objects.ts";
import { isUnfiredFault } from "../engine/faults/step-faults.ts";
import type { Fault } from "../plan/faults.ts";
import type { Trial, WorkloadSpec } from "./plan/trial.ts";
import { Inconclusive, NotTested } from "./plan/trial.ts";
import type { Workload, Workloads } from "./plan/workloads.ts";
import { isRewind } from "./run/case.ts";
import { refusedDifference } from "./state/compare.ts";
import type { ExpectedState } from "./state/expectation.ts";
import type { Judged, Oracle } from "./state/oracles.ts";
import { deletedCleanly, restored, sameAsFresh, sameEnd } from "./state/oracles.ts";
import type { ControllerWrite, WorkloadOutcome } from "./state/outcome.ts";
import { sortDifferences } from "./state/signature.ts";

// What a trial runs, and what each of its steps is compared with.

/** The step of another run that a step must end like. */
export interface Model {
  workload: Workload;
  step: number;
  lastStep?: number;
}

export interface StepCheck {
  /** The first is also the control. */
  models: Model[];
  oracle(expectations: ExpectedState[]): Oracle;
  /** It only leads up to a later step, so it just tells when to go on. */
  isLeadIn?: boolean;
  /** A step could satisfy the oracle before the operator has done anything. */
  needsRest?: boolean;
}

/** What led to a difference. Findings with different causes are kept apart. */
export type Cause = "run" | "update" | "deletion" | "fault" | "rewind";

export interface Experiment {
  spec: WorkloadSpec;
  workload: Workload;
  lastStep?: number;
  fault?: { step: number; fault: Fault };
  cause: Cause;
  /** By step. */
  checks: (StepCheck | undefined)[];
  isSerial?: boolean;
}

/** A step that differs. */
export interface Divergence {
  step: number;
  /** The most telling first. */
  differences: [Judged, ...Judged[]];
  outcome: WorkloadOutcome;
}

const like = (model: Model, oracle: (expected: ExpectedState) => Oracle, more?: Partial<StepCheck>): StepCheck => ({
  models: [model],
  oracle: ([expected]) => (expected ? oracle(expected) : () => []),
  ...more,
});

const leadIn = (model: Model) => like(model, sameEnd, { isLeadIn: true });
const created = (workload: Workload): Model => ({ workload, step: 0 });

/** An update's reference runs stop at the step that matters. Others serve the faults of all their steps. */
export const lastStepOf = ({ type }: WorkloadSpec, step?: number): number | undefined =>
  type === "update" ? step : undefined;

export function experimentOf(trial: Trial, workloads: Workloads): Experiment {
  const spec = trial.workload;
  const workload = workloads.of(spec);
  const common = { spec, workload, isSerial: trial.isAlone };
  if (trial.type !== "fault") return { ...common, ...withoutFault(spec, workloads) };
  const { step, fault } = trial;
  if (fault.do === "hide") return { ...common, fault: trial, cause: "fault", checks: hidingChecks(spec, workloads) };
  const model = (i: number): Model => ({ workload, step: i, lastStep: lastStepOf(spec, step) });
  const checks = Array.from({ length: step }, (_, i) => leadIn(model(i)));
  if (!isRewind(fault))
    return { ...common, fault: trial, lastStep: step, cause: "fault", checks: [...checks, like(model(step), sameEnd)] };
  // Nothing is to change while the controller catches up.
  const unchanged = (expected: ExpectedState) => sameEnd({ ...expected, mayDelete: new Set(), mustDelete: new Set() });
  return {
    ...common,
    fault: trial,
    lastStep: step,
    cause: "rewind",
    checks: [...checks, leadIn(model(step)), like(model(step), unchanged)],
  };
}

function withoutFault(spec: WorkloadSpec, workloads: Workloads): Pick<Experiment, "cause" | "checks"> {
  if (spec.type === "case" || spec.type === "create") return { cause: "run", checks: [] };
  if (spec.type === "update") {
    const { sample, change } = spec;
    const [from, to] = [
      created(workloads.fresh(sample, change, "from")),
      created(workloads.fresh(sample, change, "to")),
    ];
    const asFresh = (now: Model, old: Model): StepCheck => ({
      models: [now, old],
      oracle: ([fresh, earlier]) => (fresh ? sameAsFresh(fresh, earlier, change.isSaidImmutable) : () => []),
    });
    return { cause: "update", checks: [leadIn(from), asFresh(to, from), asFresh(from, to)] };
  }
  const sample = created(workloads.of({ type: "create", sample: spec.sample }));
  if (spec.type === "delete-child")
    return { cause: "deletion", checks: [leadIn(sample), like(sample, (expected) => restored(expected, spec.key))] };
  const gone: StepCheck = {
    models: [],
    oracle: () => deletedCleanly(formatObject(workloads.sample(spec.sample).resource)),
  };
  return { cause: "deletion", checks: [leadIn(sample), gone, like(sample, (fresh) => sameAsFresh(fresh))] };
}

/** Skipping a state may rightly change the result, so the end may also be as if nothing had happened. */
function hidingChecks(spec: WorkloadSpec, workloads: Workloads): StepCheck[] {
  if (spec.type === "case" || spec.type === "create") return [];
  const { checks } = withoutFault(spec, workloads);
  const [first, last] = [checks[0], checks.at(-1)];
  if (!first || !last) return [];
  if (spec.type !== "update") return [first, last];
  const seen: Model = { workload: workloads.of({ ...spec, atOnce: false }), step: 2 };
  const oracle =
    (expectations: ExpectedState[]): Oracle =>
    (step) => {
      const each = expectations.map((expected) => sameEnd({ ...expected, mustDelete: new Set() })(step));
      return each.some(({ length }) => length === 0) ? [] : (each[0] ?? []);
    };
  return [first, { models: [seen, ...first.models], oracle }];
}

/** Runs a workload that has broken down or been refused with no fault. `isRefusal` picks the refusals that count. */
export function plainExperiment(
  spec: WorkloadSpec,
  workload: Workload,
  step: number,
  isRefusal: (write: ControllerWrite) => boolean,
): Experiment {
  const oracle: Oracle = ({ refusals, snapshot }) =>
    refusals.filter(isRefusal).map((write) => refusedDifference(write, snapshot));
  const checks = [
    ...Array.from({ length: step }, () => undefined),
    { models: [], oracle: () => oracle, needsRest: true },
  ];
  return { spec, workload, lastStep: step, cause: "run", checks };
}

/** Up to that step, which is then the only one that counts. */
export function upTo(experiment: Experiment, step: number): Experiment {
  const checks = experiment.checks
    .slice(0, step + 1)
    .map((check, i) => (check && i < step ? { ...check, isLeadIn: true } : check));
  const { fault, lastStep = Infinity } = experiment;
  return {
    ...experiment,
    checks,
    lastStep: Math.min(step, lastStep),
    fault: fault && fault.step <= step ? fault : undefined,
  };
}

/** For each step, the expectation of each of its models. */
export type Expectations = ExpectedState[][];

export const oraclesOf = ({ checks }: Experiment, expectations: Expectations): (Oracle | undefined)[] =>
  checks.map((check, i) => check?.oracle(expectations[i] ?? []));

/** The steps that differ. */
export function divergencesOf(
  experiment: Experiment,
  expectations: Expectations,
  outcome: WorkloadOutcome,
): Divergence[] {
  const { steps, breakdown } = outcome;
  const oracles = oraclesOf(experiment, expectations);
  return steps.flatMap((seen, step) => {
    const counts = experiment.checks[step] && !experiment.checks[step].isLeadIn;
    const nothing = { query: { apiVersion: "", kind: "" }, fields: new Map() };
    const [problem] = seen.problems;
    let found: Judged[] = [];
    if (breakdown && step === steps.length - 1) found = [{ type: "breakdown", key: "", object: nothing, breakdown }];
    else if (counts && !problem) found = oracles[step]?.(seen) ?? [];
    else if (counts && problem && experiment.workload.entry && !seen.problems.some(isUnfiredFault)) {
      const key = `${experiment.workload.name} ${seen.script.name}`;
      found = [{ type: "assertion", key, object: nothing, problem }, ...(oracles[step]?.(seen) ?? [])];
    }
    const [first, ...rest] = sortDifferences(found);
    return first ? { step, differences: [first, ...rest], outcome } : [];
  });
}

/** Why a run in which no step differed is no pass. */
export function whyNotJudged({ workload }: Experiment, { steps, problems }: WorkloadOutcome): NotTested | undefined {
  const [problem] = [...problems, ...steps.flatMap((step) => step.problems)];
  if (problem && isUnfiredFault(problem)) return new Inconclusive("the fault did not fire", problem.message);
  if (problem)
    return new NotTested(
      workload.entry ? "a step fails before the fault" : "the API server refuses the change",
      problem.message,
    );
  return steps.some(({ isRestless }) => isRestless) ? new NotTested("the operator never comes to rest") : undefined;
}
