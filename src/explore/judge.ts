import type { Expectations, Experiment, Model } from "./experiment.ts";
import { oraclesOf } from "./experiment.ts";
import { NotTested } from "./plan/trial.ts";
import type { Workloads } from "./plan/workloads.ts";
import type { Depth } from "./references.ts";
import { allSettled, type References } from "./references.ts";
import type { RunRequest } from "./run/attempt.ts";
import type { Pace } from "./run/pace.ts";
import type { WorkloadRunner } from "./run/runner.ts";
import type { ExpectedState } from "./state/expectation.ts";
import type { WorkloadOutcome } from "./state/outcome.ts";

// Runs an experiment against its references.

export class TrialJudge {
  constructor(
    readonly runner: WorkloadRunner,
    readonly references: References,
    readonly workloads: Workloads,
    readonly pace: Pace,
  ) {}

  /** What creating the sample gives. What varies there varies in all of its workloads. */
  async sampleExpectation({
    spec,
    isSerial,
  }: Pick<Experiment, "spec" | "isSerial">): Promise<ExpectedState | undefined> {
    if (spec.type === "case") return undefined;
    const workload = this.workloads.of({ type: "create", sample: spec.sample });
    return (await this.references.get(workload, "thorough", { isSerial })).expectations[0];
  }

  async expectationsOf(experiment: Experiment, depth: Depth): Promise<Expectations> {
    const { checks, isSerial } = experiment;
    const sample = checks.some((check) => check?.models.length) ? await this.sampleExpectation(experiment) : undefined;
    const expectationOf = async ({ workload, step, lastStep }: Model) => {
      const expectation = (await this.references.get(workload, depth, { lastStep, isSerial }, sample)).expectations[
        step
      ];
      if (!expectation) throw new NotTested("the case does not get to that step");
      return expectation;
    };
    return allSettled(checks.map((check) => allSettled((check?.models ?? []).map(expectationOf))));
  }

  run(experiment: Experiment, expectations: Expectations, more: RunRequest = {}): Promise<WorkloadOutcome> {
    const { workload, lastStep, fault, checks, isSerial } = experiment;
    const oracles = oraclesOf(experiment, expectations);
    const usualMs = Math.max(0, ...(expectations.at(-1)?.[0]?.runs.map(({ durationMs }) => durationMs) ?? []));
    return this.runner.run(workload, {
      ...{ lastStep, fault, isSerial },
      lastWaitMs: fault && 2 * usualMs + (more.quietMs ?? this.pace.doubtMs),
      restsBetweenSteps: experiment.spec.type === "delete-child",
      isLeadIn: (step) => checks[step]?.isLeadIn === true,
      isExpected(step, seen) {
        const oracle = checks[step]?.needsRest ? undefined : oracles[step];
        return oracle && oracle(seen).length === 0;
      },
      ...more,
    });
  }
}
