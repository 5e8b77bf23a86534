// Makes a check from a tree. One that calls the cluster or the clock is polled; any other wakes on watch events.

import { getString, type JsonMap, stringifyJson } from "../../data/json.ts";
import { formatQuery, nameOf, type Query } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import type { Check, Verdict, View } from "../../plan/checks.ts";
import type { Source } from "../../util/errors.ts";
import { listSome } from "../../util/words.ts";
import { fieldsRead } from "../fields-read.ts";
import { explainForbidden, explainMissing } from "../match.ts";
import { staleness, staleProblem, statusTextOf } from "../stale.ts";
import { accessTo } from "./access.ts";
import type { Bindings } from "./bindings.ts";
import type { AssertionTarget } from "./expectation.ts";
import type { TreeResult } from "./tree.ts";

export interface Judging {
  /** How many candidates must match. */
  wanted: "some" | "none";
  bindings: Bindings;
  source: Source;

  /** For `some` without a name: every candidate must match, or this many. */
  all?: boolean;
  count?: number;
  /** For `none`: a match ends the wait. */
  failsAtOnce?: boolean;
  /** For `none`: whether the step expects a status of this kind to be out of date. */
  allowsStale?(written: JsonMap): boolean;
}

/** Without an object, the tree was judged against null. */
interface Candidate {
  object: JsonMap | null;
  outcome: TreeResult;
}

const nothing: View = { objects: [] };

const keyOf = (object: JsonMap) => `${getString(object, "metadata", "namespace") ?? ""}/${nameOf(object)}`;
const inListOrder = (objects: readonly JsonMap[]) => objects.toSorted((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
const withVerdict = (candidates: Candidate[], verdict: TreeResult["verdict"]) =>
  candidates.filter(({ outcome }) => outcome.verdict === verdict);

export function treeCheck({ query, tree, written }: AssertionTarget, given: Judging): Check {
  const judging = query && query.name === undefined ? given : { ...given, all: undefined, count: undefined };
  const { bindings, source, wanted, all, count } = judging;
  const statusText = statusTextOf(written.value);
  const reads = () => fieldsRead(written.value, true);
  const claims = { statusText, reads, isAbsence: wanted === "none" || count === 0 };
  const checkedStatus = wanted === "none" && judging.allowsStale?.(written.value) ? "" : statusText;
  // A tree that tests a list's length handles the empty list itself.
  const allowsNoItems = /\b(length|size)\s*\(/.test(stringifyJson(written.value));

  /** Why the result is not final yet: a status is stale, or a `~` had no items. */
  const inconclusive = (candidates: Candidate[], view: View): { verdict: Verdict; problem: Problem } | undefined => {
    const matching = withVerdict(candidates, "matches");
    const isEach = wanted === "none" || all || count !== undefined;
    const objects = (isEach ? candidates : matching).flatMap(({ object }) => (object ? [object] : []));
    const stale = staleProblem(objects, view, checkedStatus, isEach ? "any" : "all");
    if (stale) return { verdict: "stale", problem: stale };
    const idle = matching.map(({ outcome }) => (outcome.verdict === "matches" ? outcome.idle : undefined));
    if (wanted === "none" || allowsNoItems || !idle[0] || !idle.every(Boolean)) return undefined;
    const message = 'this "~" has no item to check; if none is right too, say so beside it with length()';
    return { verdict: "pending", problem: { message, source: idle[0] } };
  };
  const current = (candidates: Candidate[], view: View) =>
    wanted === "none"
      ? candidates.filter(({ object }) => !object || !staleness(object, view, checkedStatus))
      : candidates;
  const verdictOf = (candidates: Candidate[], view: View): Verdict => {
    const verdict = decide(current(candidates, view), judging);
    return verdict === "holds" ? (inconclusive(candidates, view)?.verdict ?? verdict) : verdict;
  };
  const problemsOf = (candidates: Candidate[], view: View): Problem[] => {
    const pending = decide(current(candidates, view), judging) === "holds" && inconclusive(candidates, view);
    return pending ? [pending.problem] : explain(candidates, judging, query, view);
  };

  if (query && !tree.isVolatile) {
    const judgeAll = ({ objects }: View) =>
      inListOrder(objects).map((object) => ({ object, outcome: tree.match(object, bindings) }));
    return {
      type: "objects",
      source,
      queries: [query],
      ...claims,
      forbids: wanted === "none" ? { ...written, isTree: true } : undefined,
      judge: ([view = nothing]) => verdictOf(judgeAll(view), view),
      explain: ([view = nothing]) => problemsOf(judgeAll(view), view),
    };
  }
  return {
    type: "async",
    source,
    queries: query ? [query] : [],
    isVolatile: tree.isVolatile,
    ...claims,
    isAbsence: claims.isAbsence && (query !== undefined || tree.isVolatile),
    async run(runtime, [view = nothing]) {
      const access = accessTo(() => runtime);
      const candidates: Candidate[] = [];
      for (const object of query ? inListOrder(view.objects) : [null]) {
        candidates.push({ object, outcome: await tree.matchWith(object, bindings, access) });
      }
      const verdict = verdictOf(candidates, view);
      if (verdict === "holds") return { problems: [] };
      const problems = problemsOf(candidates, view).map((problem) => ({ source, ...problem }));
      return { problems, isFinal: verdict === "failed" || !tree.isVolatile, isStale: verdict === "stale" };
    },
  };
}

/** Chainsaw stops at the first match, so an error in a later candidate does not count against it. */
function decisiveError(candidates: Candidate[], { wanted, all, count }: Judging): TreeResult | undefined {
  const stopsAtMatch = wanted === "some" && !all && count === undefined;
  const first = candidates.find(({ outcome: { verdict } }) =>
    stopsAtMatch ? verdict !== "mismatch" : verdict === "error",
  );
  return first?.outcome.verdict === "error" ? first.outcome : undefined;
}

function decide(candidates: Candidate[], judging: Judging): Verdict {
  const { wanted, all, count, failsAtOnce } = judging;
  const matching = withVerdict(candidates, "matches");
  if (wanted === "none" && failsAtOnce && matching.length > 0) return "failed";
  const error = decisiveError(candidates, judging);
  if (error?.verdict === "error") return error.isPermanent ? "failed" : "pending";
  if (wanted === "none") return matching.length === 0 ? "holds" : "pending";
  if (all && matching.length < candidates.length) return "pending";
  return (count === undefined ? matching.length > 0 : matching.length === count) ? "holds" : "pending";
}

function explain(candidates: Candidate[], judging: Judging, query: Query | undefined, view: View): Problem[] {
  const error = decisiveError(candidates, judging);
  if (error?.verdict === "error") return error.explain();
  const matching = withVerdict(candidates, "matches").flatMap(({ object }) => (object ? [object] : []));
  if (judging.wanted === "none") return [query ? explainForbidden(matching) : { message: "this holds, and must not" }];
  const what = query ? formatQuery(query) : "";
  if (query && candidates.length === 0) {
    return [
      query.name === undefined ? { message: `there is no ${what}`, missing: query } : explainMissing(query, view),
    ];
  }
  const [closest] = candidates
    .flatMap(({ outcome }) => (outcome.verdict === "mismatch" ? outcome : []))
    .sort((a, b) => a.differences - b.differences);
  const { count, all } = judging;
  if (count !== undefined && (matching.length > count || !closest)) {
    return [
      { message: `${count} of ${what} must match, and ${matching.length} do: ${listSome(matching.map(nameOf))}` },
    ];
  }
  const needed = all ? "all" : (count ?? 1);
  const tally =
    candidates.length > 1
      ? [
          `of ${candidates.length} candidates ${matching.length} match and ${needed} must; this is the closest of the rest`,
        ]
      : [];
  return (closest?.explain() ?? []).map((problem, i) =>
    i === 0 ? { ...problem, notes: [...(problem.notes ?? []), ...tally] } : problem,
  );
}
