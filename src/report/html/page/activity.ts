// What went on around one case: the controllers' requests and log, Events, and writes. One search covers them all.
import { capitalized } from "../../../util/words.ts";
import { type PageCase, type PageRun, stepsAtFault } from "../model.ts";
import { type DomChild, fill, h, section } from "./dom.ts";
import { type Focus, focusOn } from "./focus.ts";
import { disclosure, firstOf } from "./folds.ts";
import { formatCount } from "./format.ts";
import { intervalList } from "./happenings.ts";
import { lineDrawer, withSteps } from "./log-lines.ts";
import { attemptOf, link, type Parameters } from "./route.ts";
import { type Intervals, warningTone } from "./timeline/intervals.ts";
import { chooser, searchField } from "./widgets.ts";

export function activityOf(
  run: PageRun,
  intervals: Intervals,
  one: PageCase,
  parameters: URLSearchParams,
): { element: DomChild; parameters(): Parameters } {
  const lists = h("div");
  const search = searchField("Search requests, log, events and changes", parameters.get("find"), update);
  const numbered = one.attempts.map((_, n): [string, string] => [String(n + 1), `Attempt ${n + 1}`]);
  const atFault = String(attemptOf(one, stepsAtFault(one)[0]) ?? "");
  const attempt = chooser("Attempt", "All attempts", numbered, parameters.get("attempt") ?? atFault, update);

  function update(): void {
    const sections = sectionsOf(run, intervals, focusOn(one, Number(attempt.value) || undefined), search.value);
    fill(lists, sections.some(Boolean) ? sections : h("p", "dim", "Nothing matches."));
  }

  const lanes = ["requests", "log", "events", "objects"];
  const hasAny = lanes.some((lane) => intervals.inLane(lane).some((i) => intervals.concerns(i, one)));
  if (hasAny) update();
  return {
    element: hasAny && h("div", "activity", h("div", "controls", search, numbered.length > 1 && attempt), lists),
    parameters: () => ({ find: search.value, attempt: attempt.value === atFault ? undefined : attempt.value || "all" }),
  };
}

function sectionsOf(run: PageRun, intervals: Intervals, one: Focus, query: string): DomChild[] {
  const matches = intervals.matcher(query);
  const found = (lane: string) => intervals.inLane(lane).filter((i) => intervals.concerns(i, one) && matches(i));
  const list = (items: number[]) => intervalList(intervals, items, { case: one, query });
  // In a namespace that cases share at the same time, nothing has an owner.
  const isOwn = (i: number) => intervals.owner(i) === one.id || intervals.namespace(i) === one.namespace;
  const part = (title: string, items: number[], isFirst = isOwn) => {
    const [first, others] = [items.filter(isFirst), items.filter((i) => !isFirst(i))];
    const elsewhere =
      others.length > 0 &&
      disclosure(`${formatCount(others.length)} elsewhere in the cluster, of no case`, list(others));
    return items.length > 0 && section(title, h("div", "card folds", first.length > 0 && list(first), elsewhere));
  };
  const requests = found("requests");
  const troubled = requests.filter((i) => intervals.tone(i) >= warningTone);
  return [
    part("Requests that were refused, ignored or warned about", troubled, () => true),
    logSection(run, intervals, one, query),
    part("The controllers' requests", requests),
    part("Kubernetes events", found("events")),
    part("What changed", found("objects")),
  ];
}

function logSection(run: PageRun, intervals: Intervals, one: Focus, query: string): DomChild {
  const { id, attempt, span, origin } = one;
  const matches = intervals.messageMatcher(query);
  const lines = intervals.inLane("log").filter((i) => intervals.concerns(i, one) && matches(i));
  const isOthers = (i: number) =>
    intervals.owner(i) >= 0 && intervals.owner(i) !== id && intervals.row(i).origin === origin;
  const others = intervals
    .inLane("log")
    .filter((i) => span && intervals.overlaps(i, span) && isOthers(i) && matches(i));
  const whole = h("a", { href: link("log", { line: others[0], q: query }) }, "the whole log");
  const draw = lineDrawer(run, intervals, { query, case: one });
  return (
    lines.length + others.length > 0 &&
    h(
      "section",
      "",
      h(
        "header",
        "",
        h("h2", "grow", "The controllers' log"),
        h("a", { href: link("log", { case: id, attempt, q: query }) }, "In the log"),
      ),
      run.logNotices.map((notice) => h("p", "notice", capitalized(notice))),
      lines.length > 0 && h("div", "card log", firstOf(withSteps(intervals, lines, one), 40, draw)),
      others.length > 0 &&
        h("p", "dim", `Left out: ${formatCount(others.length)} about other cases, which `, whole, " has."),
    )
  );
}
