// The timeline's state, to and from the address.
import type { PageRun } from "../../model.ts";
import { focusIn } from "../focus.ts";
import { numberIn, type Parameters } from "../route.ts";
import type { Intervals } from "./intervals.ts";
import { type Filter, lanesOf } from "./layout.ts";
import type { Viewport } from "./viewport.ts";

export function filterIn(parameters: URLSearchParams, { cases }: PageRun, intervals: Intervals): Filter {
  const lanes = (name: string) => new Set(parameters.get(name)?.split(","));
  const only = lanes("only");
  return {
    query: parameters.get("q") ?? "",
    onlyProblems: parameters.has("problems"),
    case: focusIn(parameters, cases),
    hidden: only.size > 0 ? new Set(lanesOf(intervals).filter((lane) => !only.has(lane))) : lanes("hide"),
    folded: lanes("fold"),
  };
}

export function selectionIn(parameters: URLSearchParams, intervals: Intervals): number | undefined {
  const [finding, step, id] = ["finding", "step", "case"].map((name) => numberIn(parameters, name));
  const inOrderAdded = (lane: string) => intervals.inLane(lane).toSorted((a, b) => a - b);
  const own = (lane: string) => inOrderAdded(lane).filter((i) => intervals.owner(i) === id);
  if (finding !== undefined) return inOrderAdded("findings")[finding];
  if (step !== undefined) return own("steps")[step];
  if (parameters.get("select") === "case") return own("cases").at(-1);
  const select = numberIn(parameters, "select") ?? -1;
  return intervals.packed.row[select] === undefined ? undefined : select;
}

export function parametersOf(filter: Filter, viewport: Viewport, select: number | undefined): Parameters {
  const rounded = (ms: number) => (viewport.isWhole ? undefined : Math.round(ms * 10) / 10);
  return {
    from: rounded(viewport.from),
    to: rounded(viewport.to),
    q: filter.query,
    problems: filter.onlyProblems ? 1 : undefined,
    case: filter.case?.id,
    attempt: filter.case?.attempt,
    hide: [...filter.hidden].join(),
    fold: [...filter.folded].join(),
    select,
  };
}
