// The controllers' whole log, with a search and filters.
import { capitalized } from "../../../util/words.ts";
import { type PageRun, type Tone, tones } from "../model.ts";
import { fill, h, placeChanged } from "./dom.ts";
import { focusIn } from "./focus.ts";
import { restoreFolds, toggledAt } from "./folds.ts";
import { formatCount } from "./format.ts";
import { lineDrawer, withSteps } from "./log-lines.ts";
import { numberIn, type PageView } from "./route.ts";
import type { Intervals } from "./timeline/intervals.ts";
import { caseChooser, chooser, searchField } from "./widgets.ts";

// So many lines are in the document at once, where the browser's own find sees them.
const pageLength = 10_000;
// The browser lays out only the blocks that are in view.
const blockLength = 100;

const levels: [Tone, string][] = [
  ["info", "Info and above"],
  ["warning", "Warnings and errors"],
  ["error", "Errors"],
];

export function logView(run: PageRun, intervals: Intervals, parameters: URLSearchParams): PageView {
  const all = intervals.inLane("log");
  const selected = numberIn(parameters, "line");
  const list = h("div", "card log");
  const status = h("div", { class: "facts", role: "status" });
  const footer = h("div", "facts");
  const filtered = () => update(undefined);
  const search = searchField("Search the log", parameters.get("q"), filtered);
  const level = chooser("Level", "All levels", levels, parameters.get("level"), filtered);
  const names = run.controllers.map(({ name }): [string, string] => [name, name]);
  const controller = chooser("Controller", "All controllers", names, parameters.get("controller"), filtered);
  const cases = caseChooser(run.cases, focusIn(parameters, run.cases), filtered);
  const chosen = cases.get;
  const toolbar = h(
    "div",
    "toolbar",
    h("div", "controls", search, level, names.length > 1 && controller, cases.element),
    status,
  );
  const notices = run.logNotices.map((notice) => h("p", "alert", capitalized(notice)));
  const element = h("div", "whole-log", toolbar, h("div", "page", notices, list, footer));

  function matching(): number[] {
    const [one, min] = [chosen(), tones.indexOf(level.value as Tone)];
    const matches = intervals.messageMatcher(search.value);
    return all.filter(
      (i) =>
        intervals.tone(i) >= min &&
        (!controller.value || intervals.label(i) === controller.value) &&
        (!one || intervals.concerns(i, one)) &&
        matches(i),
    );
  }

  /** Shows the page that has the line `at`, and scrolls to it. */
  function update(at: number | undefined, block: ScrollLogicalPosition = "start", toggled: number[] = []): void {
    const [one, found] = [chosen(), matching()];
    const lines = one ? withSteps(intervals, found, one) : found;
    const start = Math.floor(Math.max(lines.indexOf(at ?? -1), 0) / pageLength) * pageLength;
    const shown = lines.slice(start, start + pageLength);
    const draw = lineDrawer(run, intervals, { query: search.value, case: one });
    const blocks = Array.from({ length: Math.ceil(shown.length / blockLength) }, (_, n) =>
      h(
        "div",
        shown.length > 5 * blockLength ? "block" : "",
        shown.slice(n * blockLength, (n + 1) * blockLength).map(draw),
      ),
    );
    const none = all.length > 0 ? "No line matches." : "No controller printed anything.";
    fill(list, blocks.length > 0 ? blocks : h("p", "dim", none));
    const turn = (label: string, to: number) =>
      lines[to] !== undefined && h("button", { click: () => update(lines[to]) }, label);
    const pager = () =>
      lines.length > pageLength && [
        h(
          "span",
          "",
          `Showing ${formatCount(start + 1)} to ${formatCount(start + shown.length)}. The browser's find sees only those.`,
        ),
        turn("Earlier", start - pageLength),
        turn("Later", start + pageLength),
        lines.length > start + 2 * pageLength && turn("Last", lines.length - 1),
      ];
    const total = `${found.length < all.length ? `${formatCount(found.length)} of ` : ""}${formatCount(all.length)}`;
    const which = one && ": those that name the case's namespace, and those of no case while it ran";
    fill(status, h("span", "", `${total} ${all.length === 1 ? "entry" : "entries"}`, which), pager());
    fill(footer, pager());
    rowOf(selected)?.classList.add("linked");
    restoreFolds(element, toggled);
    reveal(rowOf(at), block);
    placeChanged(element);
  }

  const rowOf = (i: number | undefined) => (i === undefined ? null : list.querySelector(`[data-line="${i}"]`));

  function reveal(row: Element | null, block: ScrollLogicalPosition): void {
    const main = element.parentElement;
    if (!row) return void main?.scrollTo(0, 0);
    // Their true heights decide where the line ends up.
    const { parentElement: own } = row;
    for (const near of [own?.previousElementSibling, own, own?.nextElementSibling]) near?.classList.remove("block");
    row.scrollIntoView({ block });
    if (block === "start") main?.scrollBy(0, row.getBoundingClientRect().top - toolbar.getBoundingClientRect().bottom);
  }

  /** Pixels would not do, since a block that was never in view has only an estimated height. */
  function topLine(): string | undefined {
    const edge = toolbar.getBoundingClientRect().bottom + 2;
    const isBelow = (one: Element) => one.getBoundingClientRect().bottom > edge;
    const row = [...([...list.children].find(isBelow)?.children ?? [])].find(isBelow);
    const isAtStart = !element.parentElement?.scrollTop && !status.querySelector("button");
    return isAtStart ? undefined : (row?.getAttribute("data-line") ?? undefined);
  }

  return {
    element,
    shown() {
      const top = numberIn(parameters, "top");
      update(top ?? selected, top === undefined ? "center" : "start", toggledAt(parameters));
    },
    parameters: () => ({
      ...{
        q: search.value,
        level: level.value,
        controller: controller.value,
        case: chosen()?.id,
        attempt: chosen()?.attempt,
      },
      ...{ line: selected, top: topLine(), y: undefined },
    }),
    case: () => chosen()?.id,
  };
}
