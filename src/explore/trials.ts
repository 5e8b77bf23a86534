import { missingPermission } from "../proxy/effects.ts";
import { reversed } from "./changes/change.ts";
import type { Expectations, Experiment } from "./experiment.ts";
import { divergencesOf, experimentOf, lastStepOf, plainExperiment, whyNotJudged } from "./experiment.ts";
import type { FindingSet } from "./findings/findings.ts";
import type { TrialJudge } from "./judge.ts";
import type { Planner } from "./plan/planner.ts";
import type { Trial, TrialResult, WorkloadSpec } from "./plan/trial.ts";
import { NotTested } from "./plan/trial.ts";
import { BrokenReference } from "./references.ts";
import type { StateDifference } from "./state/compare.ts";
import { compareRefusals, compareStates } from "./state/compare.ts";
import type { ExpectedState } from "./state/expectation.ts";
import type { Judged } from "./state/oracles.ts";
import { makesNothing, whyUnusable } from "./state/oracles.ts";
import type { ControllerWrite, WorkloadOutcome } from "./state/outcome.ts";

// Runs one trial of each type, and says what further trials its result calls for.

export interface TrialHooks {
  /** Called at most once. `signature` is the same for steps that set off the same writes. */
  plan(trials: (Trial & { signature?: string })[]): void;
  /** Only confirming is left, which is mostly waiting. */
  onDoubt(): void;
}

export interface TrialsContext {
  judge: TrialJudge;
  findings: FindingSet;
  planner: Planner;
}

type Verdict = Pick<TrialResult, "findings" | "activeMs">;

const lacksRight = ({ code, message = "" }: ControllerWrite) =>
  code === 403 && missingPermission(message) !== undefined;

export class TrialRun {
  readonly #ids: string[] = [];

  constructor(
    private readonly trial: Trial,
    private readonly context: TrialsContext,
    private readonly hooks: TrialHooks,
  ) {}

  /** Rejects with NotTested if it could not be judged. */
  async run(): Promise<Verdict> {
    const { trial } = this;
    let activeMs: number | undefined;
    try {
      if (trial.type === "reference") await this.#reference(trial);
      else
        activeMs = await (trial.workload.type === "update" && !("fault" in trial)
          ? this.#update(trial.workload)
          : this.#experiment());
    } catch (error) {
      if (error instanceof BrokenReference) await this.#brokenReference(error);
      else if (!(error instanceof NotTested) || this.#ids.length === 0) throw error;
    }
    return { findings: this.#ids, activeMs };
  }

  async #reference(trial: Trial & { type: "reference" }): Promise<void> {
    const { judge, planner } = this.context;
    const { workload: spec, isAlone: isSerial } = trial;
    const workload = judge.workloads.of(spec);
    const sample = spec.type === "create" ? undefined : await judge.sampleExpectation({ spec, isSerial });
    const { runs, expectations } = await judge.references.get(
      workload,
      "thorough",
      { lastStep: lastStepOf(spec, trial.step), isSerial },
      sample,
    );
    if (!runs.some(({ steps }) => steps.some(({ writes }) => writes.some(({ isEffective }) => isEffective))))
      throw new NotTested("no controller writes anything for it");
    this.hooks.plan(planner.afterReference(trial, expectations));
    // A case may have the operator refused on purpose. A missing right is never meant.
    const counts = spec.type === "create" ? () => true : lacksRight;
    const step = expectations.findIndex((one) => one.runs.every(({ refusals }) => refusals.some(counts)));
    if (step >= 0 && runs[0]) await this.#judge(plainExperiment(spec, workload, step, counts), [], runs[0]);
  }

  async #experiment(): Promise<number> {
    const { judge, planner, findings } = this.context;
    const experiment = experimentOf(this.trial, judge.workloads);
    const expectations = await judge.expectationsOf(experiment, "thorough");
    const outcome = await judge.run(experiment, expectations);
    await this.#judge(experiment, expectations, outcome);
    // What is left behind after a deletion is no reason not to try faults in it.
    const isHarmless = (id: string) =>
      this.trial.workload.type === "recreate" && findings.all.get(id)?.category === "arguable";
    if (this.#ids.every(isHarmless)) this.hooks.plan(planner.afterChange(this.trial, outcome));
    return outcome.activeMs;
  }

  async #update(spec: WorkloadSpec & { type: "update" }): Promise<number> {
    const { judge, planner } = this.context;
    let experiment = experimentOf(this.trial, judge.workloads);
    let expectations = await judge.expectationsOf(experiment, "quick");
    const sample = await judge.sampleExpectation(experiment);
    const unusable = (step: number) => {
      const fresh = expectations[step]?.[0];
      return fresh && sample && whyUnusable(fresh, sample);
    };
    // On a busy machine, one run may have looked at rest before the operator got to it.
    if (unusable(0) || unusable(1) === makesNothing) expectations = await judge.expectationsOf(experiment, "thorough");
    const [from, to] = [expectations[0]?.[0], expectations[1]?.[0]];
    const refused =
      to &&
      sample &&
      to.runs.some((run) =>
        compareRefusals(sample, run).some((one) => one.type === "refused" && lacksRight(one.write)),
      );
    if (refused) await this.#creationAlone(spec, "to");
    const why = unusable(0);
    if (why) throw new NotTested(why);
    if (from && to && !unusable(1) && hasNoEffect(from, to)) throw new NotTested("the change shows in no object");

    // With a value that the operator cannot use, there is still the rollback to judge.
    const withUsable = (whole: Experiment) =>
      unusable(1) ? { ...whole, checks: whole.checks.with(1, undefined) } : whole;
    experiment = withUsable(experiment);
    const outcome = await judge.run(experiment, expectations);
    if (!unusable(1)) this.hooks.plan(planner.afterChange(this.trial, outcome));
    if (divergencesOf(experiment, expectations, outcome).length > 0) {
      this.hooks.plan([]);
      expectations = await judge.expectationsOf(experiment, "thorough");
      experiment = withUsable(experiment);
    }
    // The API server may rightly refuse to take a change back.
    const [, , rollBack] = outcome.steps;
    const judged =
      rollBack?.problems.length && !outcome.breakdown ? { ...outcome, steps: outcome.steps.slice(0, 2) } : outcome;
    await this.#judge(experiment, expectations, judged);
    const whyNot = unusable(1);
    if (whyNot) throw new NotTested(whyNot);
    return outcome.activeMs;
  }

  /** Creating the resource with that value is enough to show it. */
  async #creationAlone(
    spec: WorkloadSpec & { type: "update" },
    state: "from" | "to",
    outcome?: WorkloadOutcome,
  ): Promise<void> {
    const { judge } = this.context;
    const { sample, change } = spec;
    const own = { ...spec, change: state === "to" ? reversed(change) : change };
    const experiment = {
      ...plainExperiment(own, judge.workloads.fresh(sample, change, state), 0, lacksRight),
      isSerial: this.trial.isAlone,
    };
    await this.#judge(experiment, [], outcome ?? (await judge.run(experiment, [])));
  }

  async #brokenReference({ workload, outcome }: BrokenReference): Promise<void> {
    const { workloads } = this.context.judge;
    const spec = this.trial.workload;
    const state =
      spec.type === "update" &&
      (["from", "to"] as const).find((one) => workloads.fresh(spec.sample, spec.change, one).key === workload.key);
    if (spec.type === "update" && state) await this.#creationAlone(spec, state, outcome);
    else {
      const own: WorkloadSpec =
        spec.type !== "case" && workload.scripts?.length === 1 ? { type: "create", sample: spec.sample } : spec;
      const experiment = plainExperiment(own, workload, outcome.steps.length - 1, lacksRight);
      await this.#judge({ ...experiment, isSerial: this.trial.isAlone }, [], outcome);
    }
    if (this.#ids.length === 0) throw new NotTested("a run with no fault broke down once");
  }

  async #judge(experiment: Experiment, expectations: Expectations, outcome: WorkloadOutcome): Promise<void> {
    const divergences = divergencesOf(experiment, expectations, outcome);
    if (divergences.length > 0) this.hooks.onDoubt();
    const isGone = (one: Judged) => one.type === "missing" && one.object.isInput;
    if (experiment.fault?.fault.do === "hide" && divergences.some(({ differences }) => differences.some(isGone)))
      throw new NotTested("a finalizer kept the resource from being replaced unseen");
    const { findings } = this.context;
    for (const whole of divergences) {
      for (const divergence of findings.splitByExcuse(experiment, whole)) {
        const id = await findings.add(experiment, divergence, this.trial.name);
        if (id !== undefined) this.#ids.push(id);
      }
    }
    const why = divergences.length === 0 && whyNotJudged(experiment, outcome);
    if (why) throw why;
  }
}

/** The value may go straight to the application, so this is no bug. But then no update could be seen to go wrong. */
function hasNoEffect(from: ExpectedState, to: ExpectedState): boolean {
  const [run] = to.runs;
  const isTheChange = (one: StateDifference) =>
    one.type === "field" && one.object.isInput && !one.path.startsWith("status");
  return run !== undefined && compareStates(from, run.snapshot).every(isTheChange);
}
