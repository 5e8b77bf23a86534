// Checks made of a partial object: that something matches it, or that nothing does.
import { getKey, isMap, type JsonMap } from "../data/json.ts";
import { formatObject, formatQuery, isTerminating, nameOf, type Query, queryFor } from "../data/objects.ts";
import type { Problem } from "../data/problem.ts";
import { didYouMean } from "../data/spelling.ts";
import { listSome } from "../data/words.ts";
import type { ObjectCheck, View } from "../plan/checks.ts";
import { describeMismatch, type Manifest } from "./differences.ts";
import { describeFinalizers } from "./gone.ts";
import { isSubset, mismatches } from "./subset.ts";

const nothing: View = { objects: [] };

export function someMatch(manifest: Manifest): ObjectCheck {
  const expected = withoutBlankIdentity(manifest.value);
  const query = queryFor(expected);
  return {
    type: "objects",
    get source() {
      return manifest.sourceOf([]);
    },
    queries: [query],
    judge: ([view = nothing]) => (view.objects.some((object) => isSubset(expected, object)) ? "holds" : "pending"),
    explain: ([view = nothing]) => [explainNoMatch({ ...manifest, value: expected }, query, view)],
  };
}

export function noneMatch(manifest: Manifest): ObjectCheck {
  const expected = withoutBlankIdentity(manifest.value);
  const matching = ([view = nothing]: View[]) => view.objects.filter((object) => isSubset(expected, object));
  return {
    type: "objects",
    get source() {
      return manifest.sourceOf([]);
    },
    queries: [queryFor(expected)],
    judge: (views) => (matching(views).length === 0 ? "holds" : "pending"),
    explain: (views) => {
      const found = matching(views);
      const verb = found.length === 1 ? "matches" : "match";
      return [
        {
          message: `${listSome(found.map(formatObject))} ${verb} what must not exist`,
          object: found[0] && queryFor(found[0]),
          notes: found.filter(isTerminating).slice(0, 3).map(describeFinalizers),
        },
      ];
    },
  };
}

/** A blank namespace means the case's. The query sees to that. */
function withoutBlankIdentity(expected: JsonMap): JsonMap {
  const metadata = getKey(expected, "metadata");
  if (metadata === null) return { ...expected, metadata: {} };
  if (!isMap(metadata) || metadata.namespace) return expected;
  const { namespace: _blank, ...rest } = metadata;
  return { ...expected, metadata: rest };
}

export function explainMissing(query: Query, { nearby = [] }: View): Problem {
  const names = nearby.map(nameOf);
  return {
    message: `${formatQuery(query)} does not exist${didYouMean(query.name ?? "", names)}`,
    notes: names.length > 0 ? [`of that kind there ${names.length === 1 ? "is" : "are"}: ${listSome(names)}`] : [],
  };
}

function explainNoMatch(manifest: Manifest, query: Query, view: View): Problem {
  if (query.name !== undefined && view.objects.length === 0) return explainMissing(query, view);
  const candidates = view.objects.length > 0 ? view.objects : (view.nearby ?? []);
  const [closest] = candidates
    .map((object) => ({ object, found: mismatches(manifest.value, object) }))
    .sort((a, b) => a.found.length - b.found.length);
  if (!closest) return { message: `there is no ${formatQuery(query)}` };
  const { object, found } = closest;
  const which = candidates.length === 1 ? "the only candidate" : `the closest of ${candidates.length} candidates`;
  return {
    message:
      query.name === undefined
        ? `no ${formatQuery(query)} matches; ${which} is ${formatObject(object)}`
        : `${formatQuery(query)} does not match`,
    object: queryFor(object),
    differences: found.map((mismatch) => describeMismatch(mismatch, manifest, object)),
  };
}
