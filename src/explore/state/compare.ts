import type { Problem } from "../../data/problem.ts";
import type { ExpectedObject, ExpectedState } from "./expectation.ts";
import { parentOf } from "./expectation.ts";
import type { Field } from "./fields.ts";
import type { ClusterState, ControllerWrite, ObjectState, StepOutcome, WorkloadOutcome } from "./outcome.ts";
import { formatWrite, withoutNumber } from "./outcome.ts";

// How a step's outcome departs from what was expected. Whether that matters is for the oracles to say.

export type StateDifference = { key: string; object: ObjectState } & (
  | { type: "missing" | "extra" | "deleted" | "kept" }
  | { type: "count"; expected: number; actual: number }
  /** `varies` says that the expected value is only an example. */
  | { type: "field"; path: string; expected?: Field; actual?: Field; varies: boolean }
  | { type: "refused"; write: ControllerWrite }
  | { type: "breakdown"; breakdown: NonNullable<WorkloadOutcome["breakdown"]> }
  | { type: "assertion"; problem: Problem }
);

export function compareStates({ objects, unnamed }: ExpectedState, snapshot: ClusterState): StateDifference[] {
  const differences: StateDifference[] = [];
  for (const [key, expected] of objects) {
    const actual = snapshot.get(key);
    if (!actual) differences.push({ type: "missing", key, object: expected });
    else for (const one of compareFields(key, expected, actual)) differences.push(one);
  }
  const others = [...snapshot].filter(([key]) => !objects.has(key));
  for (const [key, object] of others)
    if (!unnamed.has(object.query.kind)) differences.push({ type: "extra", key, object });
  for (const [kind, expected] of unnamed) {
    const own = others.filter(([, { query }]) => query.kind === kind);
    if (expected === undefined || own.length === expected) continue;
    const { query = { apiVersion: "", kind }, isDerived = kind === "Pod" } = own[0]?.[1] ?? {};
    const object = { query: { ...query, name: undefined }, isDerived, fields: new Map() };
    differences.push({ type: "count", key: kind, object, expected, actual: own.length });
  }
  return differences;
}

function* compareFields(key: string, wanted: ExpectedObject, object: ObjectState): Generator<StateDifference> {
  for (const path of new Set([...wanted.fields.keys(), ...object.fields.keys()])) {
    const [expected, actual] = [wanted.fields.get(path), object.fields.get(path)];
    const varies = wanted.varying.has(path);
    const some = expected ?? actual;
    if (expected?.text === actual?.text || (varies && expected && actual) || wanted.optional.has(path)) continue;
    if (some && !(expected && actual) && wanted.openParents.has(parentOf(some))) continue;
    yield { type: "field", key, object, path, expected, actual, varies };
  }
}

/** A replacement hides a loss from any comparison of end states. */
export function compareDeletions(expected: ExpectedState, { deleted, snapshot }: StepOutcome): StateDifference[] {
  return [...expected.objects].flatMap(([key, object]): StateDifference | [] => {
    const group = withoutNumber(key);
    if (group !== key) return [];
    if (deleted.has(key) && !expected.mayDelete.has(key)) return { type: "deleted", key, object };
    const isKept = expected.mustDelete.has(key) && !deleted.has(key) && snapshot.has(key);
    return isKept && object.query.kind === "Pod" ? { type: "kept", key, object } : [];
  });
}

export function compareRefusals({ runs }: ExpectedState, { refusals, snapshot }: StepOutcome): StateDifference[] {
  const usual = new Set(runs.flatMap((run) => run.refusals.map(formatWrite)));
  return refusals.filter((write) => !usual.has(formatWrite(write))).map((write) => refusedDifference(write, snapshot));
}

export function refusedDifference(write: ControllerWrite, snapshot: ClusterState): StateDifference {
  const { key, kind, name } = write;
  return {
    type: "refused",
    key,
    write,
    object: snapshot.get(key) ?? { query: { apiVersion: "", kind, name }, fields: new Map() },
  };
}
