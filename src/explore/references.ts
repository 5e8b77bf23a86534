import { BoundedMap, sum } from "../util/collections.ts";
import { NotTested } from "./plan/trial.ts";
import type { Workload } from "./plan/workloads.ts";
import type { RunRequest } from "./run/attempt.ts";
import type { WorkloadRunner } from "./run/runner.ts";
import type { ExpectedState } from "./state/expectation.ts";
import { learn } from "./state/expectation.ts";
import type { StepOutcome, WorkloadOutcome } from "./state/outcome.ts";

// Runs of workloads with no fault, from which expectations are learnt.

/** Three, of which one is slowed, show what varies. One is enough for a first look. */
export type Depth = "quick" | "thorough";

export interface Reference {
  runs: WorkloadOutcome[];
  /** By step. */
  expectations: ExpectedState[];
}

const thoroughRuns = 3;
const maxSpareRuns = 2;
const maxKept = 200;

/** A reference run panicked or looped. That is a finding of its own. */
export class BrokenReference extends Error {
  constructor(
    readonly workload: Workload,
    readonly outcome: WorkloadOutcome,
  ) {
    super("a reference run broke down");
  }
}

export class References {
  readonly #runs = new BoundedMap<string, Promise<WorkloadOutcome>[]>(maxKept);

  constructor(private readonly runner: WorkloadRunner) {}

  /** `like` lends what it has learnt, which a quick reference cannot. */
  async get(workload: Workload, depth: Depth, request: RunRequest, like?: ExpectedState): Promise<Reference> {
    const key = keyOf(workload, request.lastStep);
    const pending = this.#runs.get(key) ?? [];
    this.#runs.set(key, pending);
    const wanted = depth === "quick" ? 1 : thoroughRuns;
    let runs: WorkloadOutcome[] = [];
    for (let total = wanted; runs.length < wanted && total <= wanted + maxSpareRuns; total++) {
      while (pending.length < total) {
        const run = this.runner.run(workload, { ...request, isSlow: pending.length === 1 });
        pending.push(run);
        run.catch(() => this.#runs.delete(key));
      }
      const all = await allSettled(pending);
      for (const outcome of all) requireWhole(workload, outcome);
      runs = all.filter((run) => !all.some((other) => endedBefore(run, other)));
    }
    if (runs.length < Math.min(wanted, 2)) throw new NotTested("its runs with no fault differ too much");
    const steps = Math.min(...runs.map((run) => run.steps.length));
    const expectations = Array.from({ length: steps }, (_, i) =>
      learn(
        runs.flatMap((run) => run.steps[i] ?? []),
        like,
      ),
    );
    return { runs, expectations };
  }

  /** For when the runs so far turn out to have ended too early. */
  clear(): void {
    this.#runs.clear();
  }
}

function keyOf({ key, scripts }: Workload, lastStep = Infinity): string {
  return `${lastStep >= (scripts?.length ?? Infinity) - 1 ? "all" : lastStep} ${key}`;
}

/** Waits for all even if one rejects, so that no run outlasts its trial. */
export async function allSettled<const Work extends readonly unknown[]>(work: Work) {
  await Promise.allSettled(work);
  return Promise.all(work);
}

/** On a busy machine a run can look at rest too early. Learning from it would mask all that it lacks. */
function endedBefore(run: WorkloadOutcome, other: WorkloadOutcome): boolean {
  const writesOf = ({ writes }: StepOutcome) =>
    new Set(
      writes
        .filter(({ isEffective }) => isEffective)
        .map(({ verb, kind, subresource }) => `${verb} ${kind} ${subresource}`),
    );
  const sizeOf = ({ snapshot }: StepOutcome) => sum([...snapshot.values()].map(({ fields }) => fields.size + 1));
  return run.steps.some((step, i) => {
    const full = other.steps[i];
    if (!full || sizeOf(step) === sizeOf(full)) return false;
    const [own, all] = [writesOf(step), writesOf(full)];
    const isPart = [...own].every((write) => all.has(write));
    return isPart && (own.size < all.size || (i === 0 && step.snapshot.size < full.snapshot.size));
  });
}

export function requireWhole(workload: Workload, outcome: WorkloadOutcome): void {
  if (outcome.breakdown) throw new BrokenReference(workload, outcome);
  const [problem] = [...outcome.problems, ...outcome.steps.flatMap(({ problems }) => problems)];
  if (problem)
    throw new NotTested(
      workload.entry ? "the case fails with no fault" : "the API server refuses the resource",
      problem.message,
    );
  if (outcome.steps.some(({ isRestless }) => isRestless)) throw new NotTested("the operator never comes to rest");
  if (outcome.steps.length === 0) throw new NotTested("the case has no step that runs");
}
