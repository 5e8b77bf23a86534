// Coverage in a few lines, for the terminal.

import type { Coverage, GrantCoverage, KindCoverage, RightsCoverage } from "../record/coverage.ts";
import type { RunState } from "../record/run-state.ts";
import { count, listSome } from "../util/words.ts";
import { statementFigures } from "./go/profile.ts";
import { grantsRights, hasWildcard } from "./rights.ts";

const maxKinds = 8;
const maxNamed = 4;

/** For each measure, how many things could be tried, and the names of those that were not. */
export function measuresOf({ spec, status }: KindCoverage) {
  const measure = (things: [name: string, tried: boolean | undefined][]) => ({
    total: things.filter(([, tried]) => tried !== undefined).length,
    untried: things.filter(([, tried]) => tried === false).map(([name]) => name),
  });
  return {
    set: measure(spec.map(({ path, set }) => [path, set])),
    changed: measure(spec.map(({ path, changed }) => [path, changed])),
    removed: measure(spec.map(({ path, removed }) => [path, removed])),
    values: measure(
      spec.flatMap(({ path, values = [] }) =>
        values.map(({ value, set }): [string, boolean] => [`${path}=${value}`, set]),
      ),
    ),
    asserted: measure(status.map(({ path, asserted }) => [path, asserted])),
  };
}

export function kindFigures(kind: KindCoverage): string {
  const { set, changed, removed, values, asserted } = measuresOf(kind);
  const share = ({ total, untried }: typeof set, words: string) =>
    total > 0 ? [`${total - untried.length}/${total} ${words}`] : [];
  const figures = [
    ...share(set, "spec fields set"),
    ...share(changed, "changed"),
    ...share(removed, "removed"),
    ...share(values, "enum values set"),
    ...share(asserted, "status fields asserted"),
  ];
  return figures.join(", ") || "its schema has no spec or status";
}

export const resourceName = ({ group, resource }: Pick<GrantCoverage, "group" | "resource">): string =>
  group ? resource.replace(/^[^/]*/, (plural) => `${plural}.${group}`) : resource;

export function rightsFigures({ granted, needed }: RightsCoverage): string {
  const sum = (lists: string[][]) => lists.flat().length;
  if (!granted)
    return `it had the run's own rights, and used ${count(sum(needed.map(({ verbs }) => verbs)), "permission")}`;
  const [total, unused] = [sum(granted.map(({ verbs }) => verbs)), sum(granted.map((grant) => grant.unused))];
  const wildcards = granted.filter(hasWildcard).length;
  return `${total - unused}/${total} granted permissions used${wildcards > 0 ? `; ${count(wildcards, "grant")} with a wildcard` : ""}`;
}

export const escalationNote =
  "it writes Roles or bindings, so it also needs every right that they grant, even one that is listed as unused";

/** What a reader must know before trusting the figures. */
export function caveats({ gaps, kinds, controllers }: Coverage, run: RunState): string[] {
  const { shard } = run;
  const unfinished = run.withStatus("failed").length + run.withStatus("interrupted").length;
  return [
    ...(shard && shard.of > 1
      ? [`this is shard ${shard.index} of ${shard.of} alone; seatrial report merges the shards' records`]
      : []),
    ...(unfinished > 0
      ? [`${count(unfinished, "case")} did not pass, and the steps that did not run are not counted`]
      : []),
    ...(kinds.length === 0 ? ["no CRD was installed by the suite or used by a case"] : []),
    ...(controllers.length === 0
      ? ["rights and Go code are measured only for the controllers that seatrial starts"]
      : []),
    ...gaps,
  ];
}

export function coverageSummary(coverage: Coverage, run: RunState): string[] {
  const { cases, kinds, controllers, go } = coverage;
  const recorded = new Set(run.caseCoverage.flatMap((one) => one.cases.map(({ id }) => id))).size;
  const named = (label: string, names: string[]) =>
    names.length > 0 ? [`    ${label}: ${listSome(names, maxNamed)}`] : [];
  const ofKind = (kind: KindCoverage) => {
    const { set, values, asserted } = measuresOf(kind);
    const details = [
      ...named("never set", [...set.untried, ...values.untried]),
      ...named("never asserted", asserted.untried),
    ];
    return [`  ${kind.kind} ${kind.apiVersion}: ${kindFigures(kind)}`, ...(kinds.length <= 3 ? details : [])];
  };
  const ofController = (rights: RightsCoverage) => {
    const idle = (rights.granted ?? []).filter(({ unused }) => unused.length > 0);
    return [
      `  controller ${rights.controller}: ${rightsFigures(rights)}`,
      ...named(
        "never used",
        idle.map((grant) => `${resourceName(grant)} (${grant.unused.join(" ")})`),
      ),
      ...(grantsRights(rights) ? [`    ${escalationNote}`] : []),
    ];
  };
  return [
    `coverage of ${count(cases, "case")}`,
    ...kinds.slice(0, maxKinds).flatMap(ofKind),
    ...(kinds.length > maxKinds ? [`  and ${count(kinds.length - maxKinds, "more kind")}`] : []),
    ...controllers.flatMap(ofController),
    ...(go ? [`  Go code: ${statementFigures(go.files)}`] : []),
    ...(recorded > 0
      ? [
          `  recorded what ${recorded > 1 ? "each of " : ""}${count(recorded, "case")} reaches, for --affected and --select`,
        ]
      : []),
    ...caveats(coverage, run).map((text) => `  note: ${text}`),
  ];
}
