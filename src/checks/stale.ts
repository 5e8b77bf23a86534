// Detects a stale status: one that was written for an earlier generation of its object.

import { getKey, getList, getPath, getString, type Json, type JsonMap, stringifyJson } from "../data/json.ts";
import { formatObject, isTerminating, nameOf, queryFor } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import type { View } from "../plan/checks.ts";

/** What a partial object or a tree says of a status, as text. Empty if nothing. */
export function statusTextOf(written: JsonMap): string {
  const about = Object.entries(written).filter(([key]) => /^(\(.*|~\w*\.\(?)?\bstatus\b/s.test(key));
  return about.length > 0 ? stringifyJson(Object.fromEntries(about)) : "";
}

/** A check that mentions observedGeneration handles staleness itself. */
export const namesGeneration = (text: string): boolean => text.includes("observedGeneration");

/** Why the parts of the object's status that `text` speaks of are out of date, if they are. */
export function staleness(object: JsonMap, { hasStatus }: Pick<View, "hasStatus">, text: string): string | undefined {
  const generation = getPath(object, "metadata", "generation");
  // Without the subresource, writing a status raises the generation past the one that it names.
  if (text === "" || namesGeneration(text) || typeof generation !== "number" || hasStatus === false) return undefined;
  // A deletion raises the generation too, and few operators answer that in a status.
  const current = isTerminating(object) ? generation - 1 : generation;
  const behind = (holder: Json | undefined, what: string) => {
    const observed = getKey(holder, "observedGeneration");
    // Go writes 0 for a field that the operator never sets.
    if (typeof observed !== "number" || observed === 0 || observed >= current) return undefined;
    return `${what} has observedGeneration ${observed}, and the object is at generation ${generation}`;
  };
  const conditions = text.includes("conditions") ? getList(object, "status", "conditions") : [];
  const words = new Set(text.split(/[^\w./-]+/));
  const named = conditions.filter((condition) => words.has(getString(condition, "type") ?? ""));
  const asserted = named.length > 0 || /\btype\b/.test(text) ? named : conditions;
  return (
    behind(object.status, "its status") ??
    asserted.map((condition) => behind(condition, `its condition ${getString(condition, "type")}`)).find(Boolean)
  );
}

/** A problem if `any` of the objects that decide a check is stale, or only if `all` are. */
export function staleProblem(
  objects: readonly JsonMap[],
  view: View,
  text: string,
  when: "any" | "all",
): Problem | undefined {
  const reasons = objects.map((object) => staleness(object, view, text));
  const first = reasons.findIndex(Boolean);
  const object = objects[first];
  if (!object || (when === "all" && !reasons.every(Boolean))) return undefined;
  return {
    message: `the status of ${formatObject(object)} is stale: ${reasons[first]}`,
    object: queryFor(object),
    fields: [["status", "observedGeneration"]],
    notes: ["no controller has reconciled its latest change; to accept a stale status, assert its observedGeneration"],
  };
}

export const isAboutStaleness = (message: string): boolean => /the status of \S+ \S+ is stale: /.test(message);

/** For a problem about an object that does not match anyway. */
export function withStaleNote(problem: Problem, view: View, text: string): Problem {
  const object = view.objects.find((one) => nameOf(one) === problem.object?.name);
  const reason = object && staleness(object, view, text);
  return reason ? { ...problem, notes: [...(problem.notes ?? []), `the status is stale: ${reason}`] } : problem;
}
