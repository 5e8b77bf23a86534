import { isBuiltIn } from "../../data/objects.ts";
import { overlap } from "../../diagnose/evidence.ts";
import type { Fault, WriteMatcher } from "../../plan/faults.ts";
import { getOrInsert, groupBy } from "../../util/collections.ts";
import { formatDuration } from "../../util/time.ts";
import type { ExpectedObject, ExpectedState } from "../state/expectation.ts";
import { namespaceToken } from "../state/fields.ts";
import type { ControllerWrite } from "../state/outcome.ts";
import type { Trial, WorkloadSpec } from "./trial.ts";
import { describeStep, describeWorkload } from "./workloads.ts";

// Plans faults from the writes of a workload's reference runs, and prunes those that could show nothing new.

export interface FaultContext {
  workload: WorkloadSpec;
  /** By step. */
  expectations: ExpectedState[];
  /** Whether the controller watches that kind. */
  isWatched(controller: string, kind: string): boolean;
  /** Whether the controller starts from a view that may be old. */
  mayRewind(controller: string): boolean;
  /** Faults name their controller only where there are several. */
  hasSeveral: boolean;
}

/** A write that every reference run makes, and how to find it again. */
export interface StableWrite {
  write: ControllerWrite;
  at: WriteMatcher;
}

const lagMs = 1000;
const rewindMs = 2000;
const maxStatusWrites = 2;
const isDeletion = ({ verb }: ControllerWrite) => verb.startsWith("delete");
const withoutIndexes = (path: string) => path.replace(/\[\d+\].*/, "");

/** Each once, in the order of the first run. Writes that failed or changed nothing are left out. */
export function stableWrites({ runs }: ExpectedState): StableWrite[] {
  const effective = runs.map(({ writes }) => writes.filter(({ isEffective }) => isEffective));
  const found = new Map<string, StableWrite>();
  for (const write of effective[0] ?? []) {
    const { verb, kind, subresource, name } = write;
    const isUpdate = (verb === "update" || verb === "patch") && write.code !== 201;
    const paths = isUpdate ? [...new Set(write.changes?.map(({ path }) => withoutIndexes(path)))].slice(0, 2) : [];
    const exact = { verb, kind, name, subresource, changes: paths };
    // A name or a field may be another in each run.
    const named = [exact, { ...exact, changes: [] }, { ...exact, name: "*", changes: [] }].find((candidate) =>
      effective.every((writes) =>
        writes.some((other) => other.controller === write.controller && isMatch(candidate, other)),
      ),
    );
    if (!named) continue;
    const at: WriteMatcher = {
      verb: verb as WriteMatcher["verb"],
      kind,
      ...(named.name !== "*" &&
        name !== "" && { name: name.replaceAll(namespaceToken, "$NAMESPACE").replace(/<\w+>/g, "*") }),
      ...(isUpdate && { subresource }),
      ...(named.changes.length > 0 && { changes: named.changes }),
    };
    getOrInsert(found, `${write.controller} ${JSON.stringify(at)}`, () => ({ write, at }));
  }
  return [...found.values()];
}

function isMatch(
  wanted: Pick<ControllerWrite, "verb" | "kind" | "name" | "subresource"> & { changes: string[] },
  write: ControllerWrite,
) {
  return (
    wanted.verb === write.verb &&
    wanted.kind === write.kind &&
    wanted.subresource === write.subresource &&
    (wanted.name === "*" || wanted.name === write.name) &&
    wanted.changes.every((path) => write.changes?.some((change) => overlap(change.path, path)))
  );
}

export function planFaults(context: FaultContext, step: number): Trial[] {
  const expectation = context.expectations[step];
  if (!expectation) return [];
  const writes = stableWrites(expectation);
  return [...atWrites(context, step, writes), ...onWatches(context, step, writes), ...rewinds(context, step)];
}

function trialOf(
  { workload, hasSeveral }: FaultContext,
  step: number,
  controller: string,
  fault: Fault,
  priority: number,
): Trial {
  const own = { ...fault, ...(hasSeveral && { controller }) };
  // A suite's cases mostly repeat what the generated workloads do.
  const weight = workload.type === "case" ? 0.8 : 1;
  const name = `${describeWorkload(workload, step)}; ${describeFault(own, workload)}`;
  return {
    type: "fault",
    name,
    workload,
    step,
    fault: own,
    priority: priority * weight,
    isAlone: fault.do === "rewind",
  };
}

/** Most bugs lie between writes to different objects, and after a deletion. */
function atWrites(context: FaultContext, step: number, writes: StableWrite[]): Trial[] {
  const statusWrites = writes.filter(({ write }) => write.subresource === "status");
  const spare = statusWrites.slice(1, statusWrites.length - maxStatusWrites + 1);
  const hasDeletion = writes.some(({ write }) => isDeletion(write));
  // A creation is done again and again by every reconcile. What only an update does gets less use.
  const base = 0.3 + (hasDeletion ? 0.25 : 0) + (step > 0 ? 0.1 : 0);
  return writes.flatMap(({ write, at }, i) => {
    if (spare.some((one) => one.write === write)) return [];
    const isBetween = writes
      .slice(i + 1)
      .some((later) => later.write.key !== write.key && later.write.subresource !== "status");
    const isLast = i === writes.length - 1;
    const priorities = {
      crash: isLast ? 0 : base + (isBetween ? 0.15 : 0) + (isDeletion(write) ? 0.2 : 0),
      fail: base + (write.subresource === "status" ? 0 : 0.1),
      "lose-reply": base + (write.verb === "create" && write.name.endsWith("*") ? 0.2 : -0.15),
    };
    return Object.entries(priorities).flatMap(([action, priority]) => {
      const fault = { do: action as keyof typeof priorities, at };
      // The later of many writes mostly repeat the pattern of the earlier ones.
      const trial = trialOf(context, step, write.controller, fault, priority * 0.96 ** i);
      // Outside its namespace, a fault can tell its own writes only while no other case runs.
      return priority > 0 ? { ...trial, isAlone: write.isOutside } : [];
    });
  });
}

/** A controller that has not yet seen what it created may create it again, or take it for lost. */
function onWatches(context: FaultContext, step: number, writes: StableWrite[]): Trial[] {
  const lagging = writes.filter(({ write }) => !write.subresource && context.isWatched(write.controller, write.kind));
  const inputs = new Set(
    [...(context.expectations[step]?.objects.values() ?? [])].flatMap((one) => (one.isInput ? one.query.kind : [])),
  );
  const byKind = groupBy(
    lagging.filter(({ write }) => !inputs.has(write.kind)),
    ({ write }) => `${write.controller} ${write.kind}`,
  );
  return [...byKind.values()].flatMap((group) => {
    const [first] = group;
    if (!first) return [];
    const isGenerated = group.some(({ write }) => write.name.endsWith("*"));
    const priority = isGenerated
      ? 0.7
      : group.some(({ write }) => write.verb === "create" || isDeletion(write))
        ? 0.55
        : 0.2;
    return trialOf(
      context,
      step,
      first.write.controller,
      { do: "lag", kinds: [first.write.kind], forMs: lagMs },
      priority,
    );
  });
}

/** Only to around a deletion whose target exists again by the end of this step. */
function rewinds(context: FaultContext, step: number): Trial[] {
  const { expectations, workload } = context;
  const { objects = new Map<string, ExpectedObject>() } = expectations[step] ?? {};
  const kinds = [
    ...new Set(
      [...objects.values()].flatMap(({ isInput, query }) =>
        isInput && !isBuiltIn(query.apiVersion) ? query.kind : [],
      ),
    ),
  ];
  return expectations.slice(0, step + 1).flatMap((earlier, i) => {
    const isBack = ({ key }: ControllerWrite) =>
      objects.has(key) && (i === step || !expectations[step - 1]?.objects.has(key));
    const deletion = stableWrites(earlier).find(({ write }) => isDeletion(write) && isBack(write))?.write;
    if (i === 0 || !deletion || !context.mayRewind(deletion.controller)) return [];
    // The view from before a step matters only if that step itself made the target again.
    const moments = i === step ? (["before", "after"] as const) : (["after"] as const);
    return moments.flatMap((moment) =>
      [kinds, undefined].map((chosen) => {
        const fault: Fault = { do: "rewind", kinds: chosen, to: { step: i, moment }, forMs: rewindMs };
        return trialOf(
          context,
          step,
          deletion.controller,
          fault,
          (chosen ? 0.6 : 0.3) + (workload.type === "recreate" || i === step ? 0.2 : 0),
        );
      }),
    );
  });
}

/** Hides a step from the watches of one kind. */
export function hidingTrial(
  workload: WorkloadSpec,
  kind: string,
  controller: string | undefined,
  priority: number,
): Trial {
  const fault: Fault = { do: "hide", kinds: [kind], controller };
  return {
    type: "fault",
    name: `${describeWorkload(workload, 1)}; ${describeFault(fault, workload)}`,
    workload,
    step: 1,
    fault,
    priority,
  };
}

export function describeFault(fault: Fault, workload: WorkloadSpec): string {
  const who = fault.controller ?? "the controller";
  switch (fault.do) {
    case "crash":
      return `kill ${who} after its ${describeMatcher(fault.at)}`;
    case "fail":
      return `fail ${who}'s ${describeMatcher(fault.at)} once`;
    case "lose-reply":
      return `lose the answer to ${who}'s ${describeMatcher(fault.at)}`;
    case "lag":
      return `let ${who}'s view of each ${fault.kinds.join(" and ")} lag by ${formatDuration(fault.forMs)}`;
    case "hide":
      return `hide that from ${who}'s watch of each ${fault.kinds.join(" and ")}`;
    case "rewind":
      return `restart ${who} onto ${fault.kinds ? `each ${fault.kinds.join(" and ")}` : "everything"} as it was just ${fault.to.moment} ${describeStep(workload, fault.to.step)}`;
    case "slow":
      return "slow its writes";
  }
}

function describeMatcher({ verb, kind, name, subresource, changes = [] }: WriteMatcher): string {
  const object = [kind, name].filter(Boolean).join(" ");
  const fields = changes.length > 0 ? ` (${changes.join(", ")})` : subresource ? ` (${subresource})` : "";
  return `${verb} of ${object}${fields}`;
}
