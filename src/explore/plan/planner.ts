import type { JsonMap } from "../../data/json.ts";
import { formatObject } from "../../data/objects.ts";
import type { Activity } from "../../diagnose/activity.ts";
import { generateChanges } from "../changes/generate.ts";
import { isRewind } from "../run/case.ts";
import type { ExpectedState } from "../state/expectation.ts";
import { hasPlaceholder } from "../state/fields.ts";
import type { WorkloadOutcome } from "../state/outcome.ts";
import { formatWrite } from "../state/outcome.ts";
import type { FaultContext } from "./faults.ts";
import { hidingTrial, planFaults, stableWrites } from "./faults.ts";
import type { Sample } from "./samples.ts";
import type { Trial, WorkloadSpec } from "./trial.ts";
import { describeWorkload, type Workloads } from "./workloads.ts";

// Which trials there are: those known at the start, and those that a result calls for.

export interface PlannerContext {
  workloads: Workloads;
  activities: readonly Activity[];
  /** Objects of the samples' kinds that the suite's cases write. Their values are known to be sensible. */
  examples: JsonMap[];
  seed: string;
  /** Whether the controller watches that kind. */
  isWatched(controller: string, kind: string): boolean;
}

type Planned = Trial & { signature?: string };

export const referenceTrial = (workload: WorkloadSpec, priority: number, step?: number): Trial => ({
  ...{ type: "reference", workload, priority, step },
  name: `${describeWorkload(workload, step)}; no fault`,
});

const changeTrial = (workload: WorkloadSpec, priority: number): Trial => ({
  type: "change",
  name: describeWorkload(workload),
  workload,
  priority,
});

export class Planner {
  constructor(private readonly context: PlannerContext) {}

  firstTrials(): Trial[] {
    const { samples, cases } = this.context.workloads;
    return [
      // Further samples of a kind mostly repeat the first.
      ...samples.map((sample) =>
        referenceTrial({ type: "create", sample: sample.name }, this.#isFirstOfKind(sample) ? 2 : 0.5),
      ),
      ...[...cases.keys()].map((id) => referenceTrial({ type: "case", id }, 0.45)),
    ];
  }

  afterReference(trial: Trial & { type: "reference" }, expectations: ExpectedState[]): Planned[] {
    const { workload } = trial;
    const { activities, isWatched } = this.context;
    const context: FaultContext = {
      ...{ workload, expectations, isWatched },
      hasSeveral: activities.length > 1,
      mayRewind: (controller) => activities.some(({ title, listsFromCache }) => title === controller && listsFromCache),
    };
    const steps = trial.step === undefined ? [...expectations.keys()] : [trial.step];
    const faults = steps.flatMap((step) =>
      // The creations of this workload are those of the sample's own.
      planFaults(context, step).filter(
        (one) => workload.type !== "recreate" || step === 1 || (one.type === "fault" && isRewind(one.fault)),
      ),
    );
    if (workload.type === "case")
      return faults.map((one) => ({ ...one, signature: signatureInCase(one, expectations) }));
    const [created] = expectations;
    if (workload.type !== "create" || !created) return faults;
    const sample = this.context.workloads.sample(workload.sample);
    const weight = this.#isFirstOfKind(sample) ? 1 : 0.6;
    const all = [...faults, ...this.#deletions(sample, created), ...this.#updates(sample)];
    return all.map((one) => ({ ...one, priority: one.priority * weight }));
  }

  /** What works with no fault is tried with faults. */
  afterChange({ workload, type, priority }: Trial, { steps, breakdown }: WorkloadOutcome): Planned[] {
    if (type !== "change" || breakdown || workload.type === "case") return [];
    const key = formatObject(this.context.workloads.sample(workload.sample).resource);
    const resource = steps[0]?.snapshot.get(key);
    const hiding = (spec: WorkloadSpec, kind: string, rank: number) =>
      this.#watchers(kind).map((controller) => hidingTrial(spec, kind, controller, rank));
    if (!resource) return [];
    if (workload.type === "delete-child") return hiding(workload, workload.child.kind, 0.25);
    if (workload.type === "recreate") {
      // A finalizer keeps the resource until the controller has seen its deletion.
      const mayHide = steps.every(({ snapshot }) => !snapshot.get(key)?.fields.has("metadata.finalizers"));
      return [
        referenceTrial(workload, 0.9),
        ...(mayHide ? hiding({ ...workload, atOnce: true }, resource.query.kind, 0.6) : []),
      ];
    }
    if (workload.type !== "update") return [];
    return steps.flatMap(({ writes, refusals, problems }, step) => {
      const effects = writes.filter(({ isEffective, subresource }) => isEffective && subresource !== "status");
      if (step === 0 || effects.length === 0 || refusals.length + problems.length > 0) return [];
      const names = [...new Set(effects.map(formatWrite))].sort();
      const hasDeletion = effects.some(({ verb }) => verb.startsWith("delete"));
      const rank = hasDeletion ? 0.9 : 0.35 + (names.length > 1 ? 0.2 : 0) + priority / 10;
      const signature = `${resource.query.kind} ${names.join()}`;
      const flip =
        step === 2 && (hasDeletion || names.length > 1)
          ? hiding({ ...workload, atOnce: true }, resource.query.kind, 0.3)
          : [];
      return [
        { ...referenceTrial(workload, rank, step), signature },
        ...flip.map((one) => ({ ...one, signature: `hide ${signature}` })),
      ];
    });
  }

  #deletions({ name: sample }: Sample, { objects }: ExpectedState): Trial[] {
    const children = [...objects].filter(
      ([, one]) =>
        !one.isInput &&
        !one.isDerived &&
        !one.hasGeneratedName &&
        !hasPlaceholder(one.query.name ?? "") &&
        // These are done once, or hold data that a deletion would destroy.
        !/^(Job|PersistentVolumeClaim|PersistentVolume|Namespace)$/.test(one.query.kind),
    );
    return [
      changeTrial({ type: "recreate", sample }, 1.5),
      ...children.map(([key, { query }], i) => {
        const isFirstOfKind = children.findIndex(([, other]) => other.query.kind === query.kind) === i;
        return changeTrial({ type: "delete-child", sample, key, child: query }, isFirstOfKind ? 0.75 : 0.5);
      }),
    ];
  }

  #updates(sample: Sample): Trial[] {
    const { workloads, examples, seed } = this.context;
    const { resource, schema } = sample;
    const isAlike = (object: JsonMap) =>
      object !== resource && object.apiVersion === resource.apiVersion && object.kind === resource.kind;
    const others = [...workloads.samples.map((one) => one.resource), ...examples].filter(isAlike);
    return generateChanges({ schema, sample: resource, examples: others, seed }).map((change) =>
      changeTrial({ type: "update", sample: sample.name, change }, change.priority),
    );
  }

  #watchers(kind: string): (string | undefined)[] {
    const { activities, isWatched } = this.context;
    return activities
      .filter(({ title }) => isWatched(title, kind))
      .map(({ title }) => (activities.length > 1 ? title : undefined));
  }

  #isFirstOfKind(sample: Sample): boolean {
    return this.context.workloads.samples.find(({ resource }) => resource.kind === sample.resource.kind) === sample;
  }
}

/** Many cases start alike. Steps that set off the same writes, whatever their objects' names, share their faults. */
function signatureInCase(trial: Trial, expectations: ExpectedState[]): string | undefined {
  const expected = trial.type === "fault" ? expectations[trial.step] : undefined;
  if (trial.type !== "fault" || !expected) return undefined;
  const nameless = (value: unknown) => JSON.stringify(value, (key, inner) => (key === "name" ? undefined : inner));
  const writes = stableWrites(expected).filter(({ write }) => write.subresource !== "status");
  const own = "at" in trial.fault ? trial.fault.at : undefined;
  const place = writes.findIndex(({ at }) => JSON.stringify(at) === JSON.stringify(own));
  return `case ${nameless([writes.map(({ at }) => at), trial.fault, place])}`;
}
