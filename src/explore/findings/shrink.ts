import { getList, getMap } from "../../data/json.ts";
import { isSecret, queryFor } from "../../data/objects.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import type { Change } from "../changes/change.ts";
import { reversed } from "../changes/change.ts";
import { statesOf } from "../changes/states.ts";
import type { Experiment } from "../experiment.ts";
import type { Sample } from "../plan/samples.ts";
import { creation, scriptsOf, type Workloads } from "../plan/workloads.ts";
import { isRewind } from "../run/case.ts";
import type { Script } from "../state/outcome.ts";
import type { CaseParts, SavedFiles } from "./case-files.ts";
import { copiedFiles, scriptedFiles } from "./case-files.ts";
import type { Confirmed } from "./confirm.ts";

// Smaller cases that may show the same difference, the smallest first.

export interface Candidate {
  /** What it does, for telling it. */
  shown: Pick<Experiment, "spec" | "fault"> & { step: number };
  /** The case, and its control if it has one: the same checks with no fault, or on a fresh resource. */
  files(destination: string, parts: Omit<CaseParts, "fault">): { replay: SavedFiles; control?: SavedFiles };
}

export function candidatesOf(confirmed: Confirmed, workloads: Workloads): Candidate[] {
  const { spec, fault, workload } = confirmed.experiment;
  const step = fault?.step ?? confirmed.step;
  if (spec.type === "case") return workload.entry ? fromCase(confirmed, workload.entry, step) : [];
  const sample = workloads.sample(spec.sample);
  const forms: Candidate["shown"][] = [{ spec, fault, step }];
  // A rollback is an update too, from a resource that was created as the update left it.
  if (spec.type === "update" && step === 2 && !isRewind(fault?.fault)) {
    const change = reversed(spec.change);
    forms.unshift({ spec: { ...spec, change }, fault: fault && { ...fault, step: 1 }, step: 1 });
  }
  const least = leastOf(sample, spec.type === "update" ? spec.change : undefined);
  return [
    ...(least && forms[0] ? [fromSample(forms[0], least)] : []),
    ...forms.map((form) => fromSample(form, sample)),
  ];
}

/** Without the optional parts of its spec that the change does not touch. Nothing if it has none. */
function leastOf(sample: Sample, change?: Change): Sample | undefined {
  const spec = getMap(sample.resource.spec);
  const touched = change ? [change.path, ...change.context.map(({ path }) => path)] : [];
  const needed = [...getList(sample.schema, "properties", "spec", "required"), ...touched.map(([, key]) => key)];
  const kept = Object.entries(spec).filter(([key]) => needed.includes(key));
  if (kept.length === Object.keys(spec).length) return undefined;
  return { ...sample, resource: { ...sample.resource, spec: Object.fromEntries(kept) } };
}

function fromSample(shown: Candidate["shown"], sample: Sample): Candidate {
  const { spec, fault, step } = shown;
  if (spec.type === "case") throw new Error("a case has no sample");
  const scripts = scriptsOf(spec, sample).slice(0, step + 1);
  const control = controlOf(shown, sample, scripts);
  return {
    shown,
    files: (_destination, parts) => ({
      replay: scriptedFiles(scripts, { ...parts, fault }),
      control: control && scriptedFiles(isRewind(fault?.fault) ? [...control, idle] : control, parts),
    }),
  };
}

const idle: Script = { name: "idle", deletes: [], applies: [] };

function controlOf({ spec, fault, step }: Candidate["shown"], sample: Sample, scripts: Script[]): Script[] | undefined {
  if (fault && fault.fault.do !== "hide") return scripts;
  if (step === 0 || (spec.type === "recreate" && step === 1 && !spec.atOnce)) return undefined;
  if (spec.type !== "update") return [creation(sample, sample.resource)];
  return [creation(sample, statesOf(sample.resource, spec.change)[step === 1 && !spec.atOnce ? "to" : "from"])];
}

function fromCase({ experiment: { spec, fault }, outcome }: Confirmed, entry: CaseEntry, step: number): Candidate[] {
  const scripts = outcome.steps.slice(0, step + 1).map(({ script }) => script);
  const shown = { spec, fault, step };
  if (entry.namespace.prefix === "chainsaw") {
    // Chainsaw's steps take no faults, so what they wrote is replayed. A Secret's value may have come from outside.
    if (scripts.some(({ applies }) => applies.some((object) => isSecret(queryFor(object))))) return [];
    const control = isRewind(fault?.fault) ? [...scripts, idle] : scripts;
    const files: Candidate["files"] = (_destination, parts) => ({
      replay: scriptedFiles(scripts, { ...parts, fault }),
      control: fault && scriptedFiles(control, parts),
    });
    return [{ shown, files }];
  }
  const numbers = scripts.map(({ name }) => Number.parseInt(name, 10));
  const ends = numbers.filter((_number, i) => i === 0 || i === step);
  return [...(step > 1 && !isRewind(fault?.fault) ? [ends] : []), numbers].map((kept) => ({
    shown,
    files: (destination, parts) => ({
      replay: copiedFiles(entry.directory, destination, kept, { ...parts, fault }),
      control:
        fault &&
        copiedFiles(
          entry.directory,
          destination,
          isRewind(fault.fault) ? [...kept, (kept.at(-1) ?? 0) + 1] : kept,
          parts,
        ),
    }),
  }));
}
