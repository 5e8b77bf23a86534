// Checks made of a partial object: that something matches it, or that nothing does.

import { differencesBetween } from "../data/differences.ts";
import type { JsonPath } from "../data/json.ts";
import { formatPath, getPath, isMap, type JsonMap } from "../data/json.ts";
import { formatObject, formatQuery, isTerminating, nameOf, type Query, queryFor } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import { formatField } from "../data/values.ts";
import type { ObjectCheck, View } from "../plan/checks.ts";
import { didYouMean } from "../util/spelling.ts";
import { listSome } from "../util/words.ts";
import { describeMismatch, type Manifest } from "./differences.ts";
import { fieldsRead } from "./fields-read.ts";
import { describeFinalizers } from "./gone.ts";
import { exceptionsIn, type MatchRules } from "./match-rules.ts";
import { staleness, staleProblem, statusTextOf, withStaleNote } from "./stale.ts";
import { type Exceptions, isSubset, mismatches } from "./subset.ts";

const nothing: View = { objects: [] };

class Pattern {
  readonly query: Query;
  readonly statusText: string;
  readonly #manifest: Manifest;
  readonly #exceptions: Exceptions;

  constructor(manifest: Manifest, rules: MatchRules, isForbidden = false) {
    this.statusText = statusTextOf(manifest.value);
    this.#manifest = { ...manifest, value: withoutBlankIdentity(manifest.value) };
    this.#exceptions = exceptionsIn(this.#manifest, rules, isForbidden);
    this.query = queryFor(manifest.value);
    const labels = getPath(manifest.value, "metadata", "labels");
    if (this.query.name === undefined && this.#exceptions.absences.size > 0 && isMap(labels)) {
      // The labels that must be there still choose the candidates.
      const present = Object.entries(labels).filter((entry): entry is [string, string] => typeof entry[1] === "string");
      this.query.labels = Object.fromEntries(present);
    }
  }

  readonly matches = (object: JsonMap): boolean => isSubset(this.#manifest.value, object, this.#exceptions);

  get wantsAbsence(): boolean {
    return this.#exceptions.absences.size > 0;
  }

  /** Whether a new status could make it match. */
  readonly matchesButForStatus = (object: JsonMap): boolean => {
    const { status: _status, ...rest } = this.#manifest.value;
    return isSubset(rest, object, this.#exceptions);
  };

  /** The candidate that differs least, and how. */
  closest(candidates: readonly JsonMap[]): (Pick<Problem, "object" | "differences"> & { name: string }) | undefined {
    const [best] = candidates
      .map((object) => ({ object, found: mismatches(this.#manifest.value, object, this.#exceptions) }))
      .sort((a, b) => a.found.length - b.found.length);
    if (!best) return undefined;
    const differences = best.found.map((mismatch) => describeMismatch(mismatch, this.#manifest, best.object));
    return { name: formatObject(best.object), object: queryFor(best.object), differences };
  }
}

export function someMatch(manifest: Manifest, rules: MatchRules = {}): ObjectCheck {
  const pattern = new Pattern(manifest, rules);
  const { all, count }: MatchRules = pattern.query.name === undefined ? rules : {};
  const holds = ({ objects }: View) => {
    if (all && !objects.every(pattern.matches)) return false;
    return count === undefined ? objects.some(pattern.matches) : objects.filter(pattern.matches).length === count;
  };
  const stale = (view: View) => {
    if (!pattern.statusText) return undefined;
    const deciding = view.objects.filter(count === undefined ? pattern.matches : pattern.matchesButForStatus);
    return staleProblem(deciding, view, pattern.statusText, all || count !== undefined ? "any" : "all");
  };
  return {
    type: "objects",
    get source() {
      return manifest.sourceOf([]);
    },
    queries: [pattern.query],
    statusText: pattern.statusText,
    reads: () => fieldsRead(manifest.value),
    isAbsence: count === 0 || pattern.wantsAbsence,
    judge: ([view = nothing]) => (!holds(view) ? "pending" : stale(view) ? "stale" : "holds"),
    explain: ([view = nothing]) => [
      (holds(view) && stale(view)) ||
        withStaleNote(explainMatches(pattern, view, { all, count }), view, pattern.statusText),
    ],
  };
}

export function noneMatch(manifest: Manifest, rules: MatchRules = {}): ObjectCheck {
  const pattern = new Pattern(manifest, rules, true);
  const otherwise = rules.failsAtOnce ? "failed" : "pending";
  const statusText = rules.allowsStale?.(manifest.value) ? "" : pattern.statusText;
  const stale = (view: View) =>
    statusText && staleProblem(view.objects.filter(pattern.matchesButForStatus), view, statusText, "any");
  const matching = (view: View) =>
    view.objects.filter((one) => pattern.matches(one) && !staleness(one, view, statusText));
  return {
    type: "objects",
    get source() {
      return manifest.sourceOf([]);
    },
    queries: [pattern.query],
    statusText: pattern.statusText,
    reads: () => fieldsRead(manifest.value),
    isAbsence: true,
    forbids: manifest,
    judge: ([view = nothing]) => (matching(view).length > 0 ? otherwise : stale(view) ? "stale" : "holds"),
    explain: ([view = nothing]) => {
      const found = matching(view);
      return [(found.length === 0 && stale(view)) || explainForbidden(found, manifest.value)];
    },
  };
}

/** Drops what the query already decides: a blank namespace means the case's, and a kind may be in lower case. */
function withoutBlankIdentity(written: JsonMap): JsonMap {
  const { kind, metadata, ...rest } = written;
  const isLowerCase = typeof kind === "string" && kind === kind.toLowerCase();
  const expected: JsonMap = isLowerCase || kind === undefined ? rest : { ...rest, kind };
  if (metadata === undefined || metadata === null) return expected;
  if (!isMap(metadata) || (metadata.namespace && typeof metadata.namespace === "string"))
    return { ...expected, metadata };
  const { namespace: _blank, ...named } = metadata;
  return { ...expected, metadata: named };
}

/** The fields of an object that a pattern names, other than those that say which object it is. */
function matchedFields(pattern: JsonMap, object: JsonMap): string[] {
  const isIdentity = ([top, key]: JsonPath) =>
    top === "apiVersion" || top === "kind" || (top === "metadata" && (key === "name" || key === "namespace"));
  return differencesBetween({}, pattern)
    .filter(([path]) => !isIdentity(path))
    .map(([path, , value]) => `${formatPath(path)}: ${formatField(queryFor(object), path, value)}`);
}

export function explainForbidden(found: readonly JsonMap[], pattern: JsonMap = {}): Problem {
  const fields = matchedFields(pattern, found[0] ?? {});
  return {
    message: `${listSome(found.map(formatObject))} ${found.length === 1 ? "matches" : "match"} what must not exist`,
    object: found[0] && queryFor(found[0]),
    isUnwanted: true,
    notes: [
      ...(fields.length > 0 ? [`it has ${listSome(fields)}`] : []),
      ...found.filter(isTerminating).slice(0, 3).map(describeFinalizers),
    ],
  };
}

export function explainMissing(query: Query, { nearby = [] }: View): Problem {
  const names = nearby.map(nameOf);
  if (names.includes(query.name ?? "")) return { message: `${formatQuery(query)} appeared only after the time was up` };
  return {
    message: `${formatQuery(query)} does not exist${didYouMean(query.name ?? "", names)}`,
    missing: query,
    notes: names.length > 0 ? [`of that kind there ${names.length === 1 ? "is" : "are"}: ${listSome(names)}`] : [],
  };
}

function explainMatches(pattern: Pattern, view: View, { all, count }: MatchRules): Problem {
  const what = formatQuery(pattern.query);
  if (pattern.query.name !== undefined && view.objects.length === 0) return explainMissing(pattern.query, view);
  const matching = view.objects.filter(pattern.matches);
  const others = view.objects.length > 0 ? view.objects.filter((one) => !pattern.matches(one)) : (view.nearby ?? []);
  const { name, ...closest } = pattern.closest(others) ?? {};
  if (pattern.query.name !== undefined) return { message: `${what} does not match`, ...closest };
  if (all && matching.length > 0 && name) {
    const tally = `${others.length} of ${view.objects.length}`;
    return { message: `every ${what} must match, and ${tally} do not, such as ${name}`, ...closest };
  }
  if (count !== undefined && matching.length > 0) {
    const message = `${count} of ${what} must match, and ${matching.length} do: ${listSome(matching.map(nameOf))}`;
    return matching.length < count && name
      ? { message: `${message}; the next closest is ${name}`, ...closest }
      : { message };
  }
  if (!name) return { message: `there is no ${what}`, missing: pattern.query };
  const which = others.length === 1 ? "the only candidate" : `the closest of ${others.length} candidates`;
  return { message: `no ${what} matches; ${which} is ${name}`, ...closest };
}
