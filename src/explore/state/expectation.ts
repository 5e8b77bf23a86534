import { getOrInsert } from "../../util/collections.ts";
import type { Field, Fields } from "./fields.ts";
import { formatSegments } from "./fields.ts";
import type { ClusterState, ObjectState, StepOutcome } from "./outcome.ts";

// What is the same in several runs of a step. Whatever varies between them is not compared.

export interface ExpectedObject extends ObjectState {
  /** Fields that are always there, with another value each time. */
  varying: Set<string>;
  /** Fields that are there only in some runs. */
  optional: Set<string>;
  /** Maps and lists that hold other keys in each run. */
  openParents: Set<string>;
}

export interface ExpectedState {
  objects: Map<string, ExpectedObject>;
  /** For each kind with objects that only some runs have: how many there are, if that is always the same. */
  unnamed: Map<string, number | undefined>;
  /** The keys of the objects that some run deleted, and that every run did. */
  mayDelete: Set<string>;
  mustDelete: Set<string>;
  /** What it was learnt from. */
  runs: StepOutcome[];
}

export function parentOf({ path }: Field): string {
  const item = path.findIndex((segment) => typeof segment !== "string");
  return formatSegments(path.slice(0, item >= 0 ? item : -1));
}

/** One run shows nothing of what varies, so it can borrow that from the expectation of a like step. */
export function learn(runs: StepOutcome[], like?: ExpectedState): ExpectedState {
  const objects = new Map<string, ExpectedObject>();
  const snapshots = runs.map(({ snapshot }) => snapshot);
  const isUnnamedIn = (key: string, { query }: ObjectState) => like?.unnamed.has(query.kind) && !like.objects.has(key);
  for (const [key, first] of snapshots[0] ?? []) {
    const states = snapshots.flatMap((snapshot) => snapshot.get(key) ?? []);
    if (states.length < runs.length || isUnnamedIn(key, first)) continue;
    objects.set(key, { ...first, ...learnFields(states, like?.objects.get(key)) });
  }
  const othersIn = (snapshot: ClusterState) =>
    [...snapshot].flatMap(([key, { query }]) => (objects.has(key) ? [] : query.kind));
  const others = snapshots.map(othersIn);
  const unnamed = new Map(
    [...new Set(others.flat())].map((kind) => {
      const counts = new Set(others.map((kinds) => kinds.filter((one) => one === kind).length));
      return [kind, counts.size === 1 ? [...counts][0] : undefined];
    }),
  );
  const mayDelete = new Set(runs.flatMap(({ deleted }) => [...deleted]));
  const mustDelete = new Set([...mayDelete].filter((key) => runs.every(({ deleted }) => deleted.has(key))));
  return { objects, unnamed, mayDelete, mustDelete, runs };
}

function learnFields(states: ObjectState[], like?: ExpectedObject) {
  const fields: Fields = new Map();
  const [varying, optional] = [new Set(like?.varying), new Set(like?.optional)];
  const openParents = new Set(like?.openParents);
  const runsWithOwnKeys = new Map<string, Set<ObjectState>>();
  for (const state of states) {
    for (const [path, field] of state.fields) {
      const all = states.flatMap((other) => other.fields.get(path) ?? []);
      if (all.length < states.length) optional.add(path);
      else if (!fields.has(path)) fields.set(path, field);
      if (all.some(({ text }) => text !== field.text)) varying.add(path);
      if (all.length === 1 && states.length > 1)
        getOrInsert(runsWithOwnKeys, parentOf(field), () => new Set()).add(state);
    }
  }
  for (const [parent, owners] of runsWithOwnKeys) if (owners.size > 1) openParents.add(parent);
  return { fields, varying, optional, openParents };
}
