import { compare } from "../../util/collections.ts";
import type { StateDifference } from "./compare.ts";
import type { Segment } from "./fields.ts";
import { formatSegments } from "./fields.ts";
import type { Judged } from "./oracles.ts";
import { isStatus } from "./oracles.ts";
import { withoutNumber } from "./outcome.ts";

// The order of differences, and what makes two of them the same.

const severity: StateDifference["type"][] = [
  "breakdown",
  "refused",
  "deleted",
  "missing",
  "extra",
  "count",
  "field",
  "kept",
  "assertion",
];

/** The most telling first. The order is the same in every run, so the first can name a finding. */
export function sortDifferences(differences: Judged[]): Judged[] {
  const rank = (one: Judged) =>
    [
      Number(one.arguable !== undefined),
      // These mostly follow from some other difference.
      Number(one.type === "assertion") * 3 +
        Number(isStatus(one)) * 2 +
        Number(one.object.query.kind === "Pod" && !!one.object.isDerived),
      severity.indexOf(one.type),
      one.key,
      one.type === "field" ? one.path : "",
    ].join(" ");
  return differences.toSorted((a, b) => compare(rank(a), rank(b)));
}

/** What groups differences: without the values, and without the keys and items that a change made up. */
export function signatureOf(one: StateDifference): string {
  if (one.type === "breakdown") return `${one.breakdown.type} ${one.breakdown.place}`;
  if (one.type === "assertion") return `assertion ${one.key}`;
  const object = `${one.type} ${one.object.role ?? withoutNumber(one.key)}`;
  if (one.type !== "field") return object;
  const { path = [] } = one.expected ?? one.actual ?? {};
  const end = path.findIndex((key) => /^(labels|annotations|matchLabels|nodeSelector|selector)$/.test(String(key)));
  const item = path.findLastIndex((key) => typeof key !== "string");
  const isWholeItem = item >= 0 && !(one.expected && one.actual) && !isContainer(path, item);
  const kept = path.slice(0, end >= 0 ? end + 1 : isWholeItem ? item : undefined);
  return `${object} ${formatSegments(kept)}`;
}

const isContainer = (path: Segment[], item: number) => path[item - 1] === "containers" && path.length > item + 1;
