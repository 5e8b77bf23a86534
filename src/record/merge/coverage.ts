// The coverage of several records as one: what any of them tried has been tried.

import { compare, groupBy } from "../../util/collections.ts";
import type { Coverage, GoBlock, GoCoverage, KindCoverage, ResourceRights, RightsCoverage } from "../coverage.ts";
import { labelOf, type RecordPart } from "./parts.ts";

/** Folds the items that have the same key. */
function unite<Item>(items: Item[], keyOf: (item: Item) => unknown, merge: (a: Item, b: Item) => Item): Item[] {
  return [...groupBy(items, (item) => JSON.stringify(keyOf(item))).values()].map((same) => same.reduce(merge));
}

const either = (a?: boolean, b?: boolean) => (a === undefined ? b : a || b === true);
const pathOf = ({ path }: { path: string }) => path;
const scopeOf = ({ group, resource, namespace, resourceNames }: ResourceRights) => [
  group,
  resource,
  namespace,
  resourceNames,
];

function mergeKinds(a: KindCoverage, b: KindCoverage): KindCoverage {
  const spec = unite([...a.spec, ...b.spec], pathOf, (x, y) => ({
    path: x.path,
    set: x.set || y.set,
    changed: either(x.changed, y.changed),
    removed: either(x.removed, y.removed),
    values:
      x.values &&
      unite(
        [...x.values, ...(y.values ?? [])],
        ({ value }) => value,
        (v, w) => (v.set ? v : w),
      ),
  }));
  return { ...a, spec, status: unite([...a.status, ...b.status], pathOf, (x, y) => (x.asserted ? x : y)) };
}

function mergeRights(a: RightsCoverage, b: RightsCoverage): RightsCoverage {
  const granted = unite(
    [...(a.granted ?? []), ...(b.granted ?? [])],
    (grant) => [grant.role, grant.verbs, scopeOf(grant)],
    (x, y) => ({ ...x, unused: x.unused.filter((verb) => y.unused.includes(verb)) }),
  );
  const needed = unite([...a.needed, ...b.needed], scopeOf, (x, y) => ({
    ...x,
    verbs: [...new Set([...x.verbs, ...y.verbs])].sort(),
  }));
  return { controller: a.controller, granted: (a.granted ?? b.granted) && granted, needed };
}

/** A profile has one mode, and counts can become a set but not the reverse. */
export function mergeGoCoverage(parts: GoCoverage[]): GoCoverage | undefined {
  const mode = (parts.find((part) => part.mode === "set") ?? parts[0])?.mode;
  if (!mode) return undefined;
  const withCount = (block: GoBlock, count: number) =>
    block.with(5, mode === "set" ? Math.sign(count) : count) as GoBlock;
  const byName = groupBy(
    parts.flatMap(({ files }) => files),
    ({ name }) => name,
  );
  const files = [...byName].map(([name, same]) => {
    const all = same.flatMap(({ blocks }) => blocks.map((block) => withCount(block, block[5])));
    const blocks = unite(
      all,
      (block) => block.slice(0, 5),
      (a, b) => withCount(a, a[5] + b[5]),
    );
    return { name, blocks: blocks.sort((a, b) => a[0] - b[0] || a[1] - b[1]) };
  });
  return { mode, files: files.sort((a, b) => compare(a.name, b.name)) };
}

/** `isWhole` is false if the records do not add up to a run. Gives nothing if none of them measured coverage. */
export function mergeCoverage(parts: RecordPart[], isWhole: boolean): Coverage | undefined {
  const measured = parts.flatMap(({ state }) => state.coverage ?? []);
  if (measured.length === 0) return undefined;
  const gaps = [
    ...measured.flatMap((one) => one.gaps),
    ...parts.flatMap((part) =>
      part.state.coverage ? [] : `${labelOf(part)} measured no coverage, so what it tried counts as untried`,
    ),
    ...(isWhole ? [] : ["the records are not a whole run, so what the rest would try counts as untried"]),
  ];
  return {
    cases: measured.reduce((sum, { cases }) => sum + cases, 0),
    kinds: unite(
      measured.flatMap(({ kinds }) => kinds),
      ({ apiVersion, kind }) => [apiVersion, kind],
      mergeKinds,
    ),
    controllers: unite(
      measured.flatMap(({ controllers }) => controllers),
      ({ controller }) => controller,
      mergeRights,
    ),
    go: mergeGoCoverage(measured.flatMap(({ go }) => go ?? [])),
    gaps: [...new Set(gaps)],
  };
}
