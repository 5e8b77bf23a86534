import type { JsonMap } from "../../data/json.ts";
import { formatPath, getKey, isMap, stringifyJson } from "../../data/json.ts";
import { formatQuery, nameOf, queryFor } from "../../data/objects.ts";
import { formatValue } from "../../data/values.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import type { Change } from "../changes/change.ts";
import { describeChange } from "../changes/describe.ts";
import { statesOf } from "../changes/states.ts";
import type { Script } from "../state/outcome.ts";
import type { Sample } from "./samples.ts";
import type { WorkloadSpec } from "./trial.ts";
import { NotTested } from "./trial.ts";

// From a workload as the plan names it to one that can be run.

export interface Workload {
  /** Equal for workloads that do the same. */
  key: string;
  /** Names its namespace. */
  name: string;
  /** Either the steps to take, or a case of the suite. */
  scripts?: Script[];
  entry?: CaseEntry;
  /** The one that the operator watches, or that the suite names. */
  namespace?: string;
  /** It reaches past a namespace of its own, so no other may run beside it. */
  isAlone: boolean;
}

export class Workloads {
  /** By sample: what running it has shown. */
  readonly places = new Map<string, Pick<Workload, "namespace" | "isAlone">>();

  constructor(
    readonly samples: Sample[],
    readonly cases: Map<string, CaseEntry>,
  ) {}

  sample(name: string): Sample {
    const sample = this.samples.find((one) => one.name === name);
    if (!sample) throw new NotTested("its sample is gone");
    return sample;
  }

  of(spec: WorkloadSpec): Workload {
    if (spec.type !== "case") return this.ofScripts(spec.sample, scriptsOf(spec, this.sample(spec.sample)));
    const entry = this.cases.get(spec.id);
    if (!entry) throw new NotTested("its case is gone");
    const { name: namespace } = entry.namespace;
    return { key: spec.id, name: entry.name, entry, namespace, isAlone: namespace !== undefined || !!entry.isSerial };
  }

  /** Creates the sample as it is before or after the change. */
  fresh(name: string, change: Change, state: "from" | "to"): Workload {
    const sample = this.sample(name);
    return this.ofScripts(name, [creation(sample, statesOf(sample.resource, change)[state])]);
  }

  ofScripts(sample: string, scripts: Script[]): Workload {
    const key = stringifyJson(scripts.map(({ deletes, applies }) => [deletes.map(formatQuery), applies]));
    const name = nameOf(this.sample(sample).resource);
    return { key, name, scripts, isAlone: false, ...this.places.get(sample) };
  }
}

const script = (name: string, parts: Partial<Script>): Script => ({ name, deletes: [], applies: [], ...parts });

export const creation = ({ companions }: Sample, resource: JsonMap): Script =>
  script("create", { applies: [...companions, resource] });

export function scriptsOf(spec: Exclude<WorkloadSpec, { type: "case" }>, sample: Sample): Script[] {
  const { resource } = sample;
  switch (spec.type) {
    case "create":
      return [creation(sample, resource)];
    case "delete-child":
      return [creation(sample, resource), script("delete-child", { deletes: [spec.child] })];
    case "recreate": {
      const [deletes, applies] = [[queryFor(resource)], [resource]];
      const rest = spec.atOnce
        ? [script("recreate", { deletes, applies })]
        : [script("delete", { deletes }), script("create-again", { applies })];
      return [creation(sample, resource), ...rest];
    }
    case "update": {
      const { from, to } = statesOf(resource, spec.change);
      // A null for the whole spec would also remove what the operator has set there.
      const patch = (a: JsonMap, b: JsonMap) => mergePatch(a, a.spec === undefined ? b : { ...b, spec: b.spec ?? {} });
      const [update, rollBack] = [patch(from, to), patch(to, from)];
      const rest = spec.atOnce
        ? [script("update-and-roll-back", { applies: [update, rollBack] })]
        : [script("update", { applies: [update] }), script("roll-back", { applies: [rollBack] })];
      return [creation(sample, from), ...rest];
    }
  }
}

/** The whole of `to`, with a null for each field that only `from` has. */
export function mergePatch(from: JsonMap, to: JsonMap): JsonMap {
  const removed = Object.keys(from).filter((key) => !Object.hasOwn(to, key));
  const kept = Object.entries(to).map(([key, value]) => {
    const old = getKey(from, key);
    return [key, isMap(value) && isMap(old) ? mergePatch(old, value) : value];
  });
  return Object.fromEntries([...kept, ...removed.map((key) => [key, null])]);
}

/** What the workload does up to that step, in words. */
export function describeWorkload(spec: WorkloadSpec, lastStep = Infinity): string {
  switch (spec.type) {
    case "case":
      return `run ${spec.id}${lastStep < Infinity ? ` up to its step ${lastStep + 1}` : ""}`;
    case "create":
      return `create ${spec.sample}`;
    case "delete-child":
      return `create ${spec.sample} and delete its ${spec.key}`;
    case "recreate":
      return [`create ${spec.sample}`, "delete it", "create it again"]
        .slice(0, spec.atOnce ? 3 : lastStep + 1)
        .join(", ");
    case "update":
      if (lastStep === 0 && spec.change.from !== undefined)
        return `create ${spec.sample} with ${formatPath(spec.change.path)}: ${formatValue(spec.change.from)}`;
      return [`create ${spec.sample}`, describeChange(spec.change), "roll that back"]
        .slice(0, spec.atOnce ? 3 : lastStep + 1)
        .join(", ");
  }
}

export function describeStep({ type }: WorkloadSpec, step: number): string {
  if (type === "recreate" && step === 1) return "the deletion";
  if (type === "update" && step > 0) return step === 1 ? "the change" : "the rollback";
  return `step ${step + 1}`;
}
