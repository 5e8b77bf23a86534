import type { StateDifference } from "./compare.ts";
import { compareDeletions, compareRefusals, compareStates } from "./compare.ts";
import type { ExpectedState } from "./expectation.ts";
import type { ObjectState, StepOutcome } from "./outcome.ts";
import { isTerminatingState } from "./outcome.ts";

// Which differences are bugs, which are arguable, and which are to be expected.

/** A difference that counts. */
export type Judged = StateDifference & {
  /** Why it may be no bug. */
  arguable?: string;
};

/** Empty if the step ended as it should. */
export type Oracle = (step: StepOutcome) => Judged[];

// What the API server refuses to change in place.
const immutable: Record<string, RegExp> = {
  StatefulSet: /^spec\.(volumeClaimTemplates|selector|serviceName|podManagementPolicy)\b/,
  Deployment: /^spec\.selector\b/,
  DaemonSet: /^spec\.selector\b/,
  Job: /^spec\.(?!parallelism|suspend|activeDeadline|ttlSeconds)/,
  Pod: /^spec\./,
  PersistentVolumeClaim: /^spec\.(?!resources)/,
  Service: /^spec\.(clusterIP|ipFamil|loadBalancerClass)/,
  Secret: /^type$/,
  RoleBinding: /^roleRef\b/,
  ClusterRoleBinding: /^roleRef\b/,
};
// Removing these could lose data, and making them again could not bring it back.
const holdsData = ["PersistentVolumeClaim", "PersistentVolume", "Secret"];
const isOneOff = ({ query }: ObjectState) => query.kind === "Job";
export const isStatus = (one: StateDifference) => one.type === "field" && /^status\b/.test(one.path);
const isAnnotation = (one: StateDifference) => one.type === "field" && /\bannotations\b/.test(one.path);

/** A run with a fault must end as the runs without one do. */
export function sameEnd(expected: ExpectedState): Oracle {
  return (step) =>
    [
      ...compareRefusals(expected, step),
      ...compareDeletions(expected, step),
      ...compareStates(expected, step.snapshot),
    ].flatMap((one): Judged | [] => {
      if (one.type === "deleted" && (one.object.isDerived ? one.object.query.kind === "Pod" : isOneOff(one.object)))
        return { ...one, arguable: "running it once more may do no harm" };
      if (one.type !== "field") return one;
      // A status may well remember the fault.
      if (isStatus(one) && (!one.expected || /count|retr|attempt|fail|error/i.test(one.path))) return [];
      return isAnnotation(one) && !one.expected ? { ...one, arguable: "it may only be a note of the fault" } : one;
    });
}

/** A deleted child must come back. What the new one holds may rightly differ. */
export function restored(expected: ExpectedState, key: string): Oracle {
  return (step) => {
    const object = expected.objects.get(key);
    const actual = step.snapshot.get(key);
    if (!object || (actual && !isTerminatingState(actual))) return compareRefusals(expected, step);
    const isData = holdsData.includes(object.query.kind);
    const arguable = isData ? "a new one could not have the old one's contents" : refusedOpenly(step, expected);
    return [{ type: "missing", key, object, arguable }];
  };
}

/** What the workload deleted must go, and so must what the operator made for it. */
export function deletedCleanly(resource: string): Oracle {
  return ({ snapshot }) =>
    [...snapshot].flatMap(([key, object]): Judged | [] => {
      if (key === resource) return { type: "extra", key, object };
      if (object.isInput || object.isDerived || holdsData.includes(object.query.kind)) return [];
      // One that is not named after the resource may be shared with others.
      const isOwn = !object.query.namespace && object.role?.includes("<name>");
      const isRunning = isOwn && /^(Deployment|StatefulSet|DaemonSet|CronJob|Pod|Service)$/.test(object.query.kind);
      return { type: "extra", key, object, arguable: isRunning ? undefined : "the operator may keep it on purpose" };
    });
}

/**
 * An update must end where creating the same spec afresh does. `old` is what creating the earlier spec gives: only what
 * that has can be stale, and not what an earlier update left. `isSaidImmutable` is the schema's word on the change.
 */
export function sameAsFresh(fresh: ExpectedState, old = fresh, isSaidImmutable = false): Oracle {
  return (step) => {
    const refusals = compareRefusals(fresh, step);
    const found = compareStates(fresh, step.snapshot).flatMap((one) => judgeUpdate(one, fresh, old) ?? []);
    if (refusals.length > 0) return [...refusals, ...found];
    const isOtherSpec = (one: Judged) => one.type === "field" && one.object.isInput && one.path.startsWith("spec");
    const excuse =
      (isSaidImmutable && "the schema says that the field counts only at creation") ||
      (found.some(isOtherSpec) && "a default in the resource's spec was set when it was created") ||
      refusedOpenly(step, fresh);
    // Kubernetes leaves an ordered StatefulSet stuck on a broken pod, even after a rollback.
    const isStuck = [...step.snapshot].some(
      ([key, one]) => one.isUnreadyPod && fresh.objects.get(key)?.isUnreadyPod === false,
    );
    const stuck = (one: Judged) => (isStuck && isStatus(one) ? "a pod is stuck as it was before" : undefined);
    return found.map((one) => ({ ...one, arguable: excuse ?? one.arguable ?? stuck(one) }));
  };
}

function judgeUpdate(one: StateDifference, fresh: ExpectedState, old: ExpectedState): Judged | undefined {
  const { key, object } = one;
  const { kind } = object.query;
  const earlier = old.objects.get(key);
  // They follow from their owner's template, which is compared itself.
  if (object.isDerived || isOneOff(object)) return undefined;
  if (one.type === "missing") return one;
  if (one.type === "count") return { ...one, arguable: "the operator may keep earlier ones on purpose" };
  if (one.type === "extra") {
    // What appears only on an update, such as a backup, is the update's own work.
    if (!earlier || holdsData.includes(kind)) return undefined;
    return hasSuccessor(object, fresh) ? { ...one, arguable: "the operator may keep earlier ones on purpose" } : one;
  }
  if (one.type !== "field") return undefined;
  const was = earlier?.fields.get(one.path)?.text;
  const isSame = earlier?.varying.has(one.path) ? one.actual !== undefined : was === one.actual?.text;
  const isStale = earlier !== undefined && isSame;
  // A revision, a time of restart, or a condition about the update is history, which a new object lacks.
  if (!isStale && (isStatus(one) || isAnnotation(one) || !one.expected)) return undefined;
  if (isStatus(one) && one.path.includes("conditions[") && !(one.expected && one.actual)) return undefined;
  if (!isStale && was === one.expected?.text) return { ...one, arguable: "the operator may count its updates there" };
  if (immutable[kind]?.test(one.path)) return { ...one, arguable: "Kubernetes cannot change that field in place" };
  if (kind === "PersistentVolumeClaim") return { ...one, arguable: "not every claim can be resized" };
  if (kind === "Secret" && /^data\b/.test(one.path))
    return { ...one, arguable: "the operator may keep credentials on purpose" };
  return one;
}

/** Whether it is one of a series named for their contents, such as `config-5d41402a`. */
function hasSuccessor({ query }: ObjectState, fresh: ExpectedState): boolean {
  const stem = (name = "") => name.replace(/-(?=\w*\d)[a-z\d]{5,}$/, "-");
  if (stem(query.name) === query.name) return false;
  return [...fresh.objects.values()].some(
    (one) => one.query.kind === query.kind && stem(one.query.name) === stem(query.name),
  );
}

function newComplaints(step: StepOutcome, { runs }: ExpectedState, where: "shown" | "logged"): string[] {
  const gist = (text: string) => text.replace(/\d+/g, "").slice(0, 80);
  const usual = new Set(runs.flatMap(({ complaints }) => complaints[where].map(gist)));
  return step.complaints[where].filter((text) => !usual.has(gist(text)));
}

function refusedOpenly(step: StepOutcome, expected: ExpectedState): string | undefined {
  const [complaint] = newComplaints(step, expected, "shown");
  return complaint && `the operator says so: ${complaint}`;
}

/** An error in the operator's log that the expected runs lack. */
export const newErrorIn = (step: StepOutcome, expected: ExpectedState): string | undefined =>
  newComplaints(step, expected, "logged")[0];

export const makesNothing = "with the value, the operator makes next to nothing";

/** Why a spec is no measure for an update: the operator cannot even create it, though it can create the sample. */
export function whyUnusable(fresh: ExpectedState, sample: ExpectedState): string | undefined {
  if (fresh.runs.every((run) => compareRefusals(sample, run).length > 0)) return "the value makes an invalid child";
  const complains = (run: StepOutcome) => newComplaints(run, sample, "shown").length > 0 || newErrorIn(run, sample);
  // An error on the way to the same end as the sample's does not count.
  const isShort = ({ snapshot }: StepOutcome) =>
    compareStates(sample, snapshot).some((one) => one.type === "missing" || isStatus(one));
  if (fresh.runs.every((run) => complains(run) && isShort(run))) return "the operator rejects the value";
  const made = ({ objects }: ExpectedState) => [...objects.values()].filter((one) => !one.isDerived && !one.isInput);
  const runsPods = (state: ExpectedState) =>
    made(state).some(({ query }) => /^(Deployment|StatefulSet|DaemonSet|Pod)$/.test(query.kind));
  // It may be waiting in silence for something that the value names.
  const isWaiting = runsPods(sample) && !runsPods(fresh);
  return isWaiting || made(fresh).length * 2 < made(sample).length ? makesNothing : undefined;
}
