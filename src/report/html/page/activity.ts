// What went on around one case: the controllers' requests and log, Events, and writes. One search covers them all.
import type { PageCase, PageRun } from "../model.ts";
import { type DomChild, fill, h, section } from "./dom.ts";
import { disclosure, firstOf } from "./folds.ts";
import { formatCount } from "./format.ts";
import { intervalList } from "./happenings.ts";
import { lineDrawer, withSteps } from "./log-lines.ts";
import { link } from "./route.ts";
import { type Intervals, warningTone } from "./timeline/intervals.ts";
import { searchField } from "./widgets.ts";

export function activityOf(
  run: PageRun,
  intervals: Intervals,
  one: PageCase,
  given: string | null,
): { element: DomChild; query(): string } {
  const concerning = (lane: string) => intervals.inLane(lane).filter((i) => intervals.concerns(i, one));
  // In a namespace that cases share at the same time, nothing has an owner.
  const isOwn = (i: number) => intervals.owner(i) === one.id || intervals.namespace(i) === one.namespace;
  const [requests, log, events, writes] = [
    concerning("requests"),
    concerning("log"),
    concerning("events"),
    concerning("objects"),
  ];
  const lists = h("div");
  const search = searchField("Search requests, log, events and changes", given, update);

  function update(): void {
    const [query, matches, matchesText] = [
      search.value,
      intervals.matcher(search.value),
      intervals.messageMatcher(search.value),
    ];
    const list = (items: number[]) => intervalList(intervals, items, { case: one.id, query });
    const part = (title: string, all: number[], isFirst = isOwn) => {
      const found = all.filter(matches);
      const [first, others] = [found.filter(isFirst), found.filter((i) => !isFirst(i))];
      const elsewhere =
        others.length > 0 &&
        disclosure(`${formatCount(others.length)} elsewhere in the cluster, of no case`, list(others));
      return found.length > 0 && section(title, h("div", "card folds", first.length > 0 && list(first), elsewhere));
    };
    const isTrouble = (i: number) => intervals.tone(i) >= warningTone;
    const lines = log.filter(matchesText);
    const sections = [
      part("Refused, ignored or warned of", requests.filter(isTrouble), () => true),
      lines.length > 0 && logSection(lines, query),
      part("The controllers' requests", requests),
      part("Kubernetes events", events),
      part("What changed", writes),
    ];
    fill(lists, sections.some(Boolean) ? sections : h("p", "dim", "Nothing matches."));
  }

  function logSection(lines: number[], query: string): HTMLElement {
    const { span, origin } = one;
    const others = intervals
      .inLane("log")
      .filter(
        (i) => span && intervals.overlaps(i, span) && intervals.row(i).origin === origin && !intervals.concerns(i, one),
      );
    const whole = link("log", { line: lines[0] });
    return h(
      "section",
      "",
      h(
        "header",
        "",
        h("h2", "grow", "The controllers' log"),
        h("a", { href: link("log", { case: one.id, q: query }) }, "In the log"),
      ),
      h(
        "div",
        "card log",
        firstOf(withSteps(intervals, lines, one.id), 40, lineDrawer(run, intervals, { query, case: one.id })),
      ),
      others.length > 0 &&
        h(
          "p",
          "dim",
          `Left out: ${formatCount(others.length)} about other cases, which `,
          h("a", { href: whole }, "the whole log"),
          " has.",
        ),
    );
  }

  const hasAny = requests.length + log.length + events.length + writes.length > 0;
  if (hasAny) update();
  return { element: hasAny && h("div", "activity", search, lists), query: () => search.value };
}
