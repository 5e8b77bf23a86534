// The timeline's state, to and from the address.
import type { PageRun } from "../../model.ts";
import { link, numberIn } from "../route.ts";
import type { Intervals } from "./intervals.ts";
import type { Filter } from "./layout.ts";
import type { Viewport } from "./viewport.ts";

export function filterIn(parameters: URLSearchParams, { cases }: PageRun): Filter {
  const lanes = (name: string) => new Set(parameters.get(name)?.split(","));
  const id = numberIn(parameters, "case");
  return {
    query: parameters.get("q") ?? "",
    onlyProblems: parameters.has("problems"),
    case: cases.find((one) => one.id === id),
    hidden: lanes("hide"),
    folded: lanes("fold"),
  };
}

export function selectionIn(parameters: URLSearchParams, intervals: Intervals): number | undefined {
  const finding = numberIn(parameters, "finding");
  const all = intervals.packed.row.map((_, i) => i);
  if (finding === undefined) return all[numberIn(parameters, "select") ?? -1];
  return all.filter((i) => intervals.row(i).lane === "findings")[finding];
}

export function addressOf(filter: Filter, viewport: Viewport, select: number | undefined): string {
  const rounded = (ms: number) => (viewport.isWhole ? undefined : Math.round(ms * 10) / 10);
  return link("timeline", {
    from: rounded(viewport.from),
    to: rounded(viewport.to),
    q: filter.query,
    problems: filter.onlyProblems ? 1 : undefined,
    case: filter.case?.id,
    hide: [...filter.hidden].join(),
    fold: [...filter.folded].join(),
    select,
  });
}
