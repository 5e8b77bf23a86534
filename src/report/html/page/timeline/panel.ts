// All that is known about one interval.
import { capitalized } from "../../../../util/words.ts";
import { type PageRun, tones } from "../../model.ts";
import { type DomChild, firstOf, h } from "../dom.ts";
import { formatOffset, formatSpan, formatUtc } from "../format.ts";
import { causeView, problemList, valueLine } from "../problems.ts";
import { linkAround } from "../route.ts";
import { caseLink, mark } from "../widgets.ts";
import type { Intervals, PageChange } from "./intervals.ts";

export function brief(intervals: Intervals, i: number): DomChild {
  const paths = intervals.changes(i).map(({ path }) => path);
  return [
    h("b", "", intervals.row(i).subject),
    h("div", "clamped", intervals.text("message", i).slice(0, 300)),
    paths.length > 0 && h("code", "clamped", paths.slice(0, 4).join("\n")),
    h("div", "dim", formatSpan(intervals.from(i), intervals.to(i))),
  ];
}

export function details(run: PageRun, intervals: Intervals, i: number, select: (i: number) => void): DomChild {
  const [from, to, { lane, subject }] = [intervals.from(i), intervals.to(i), intervals.row(i)];
  const [reason, locator, changes] = [intervals.text("reason", i), intervals.text("locator", i), intervals.changes(i)];
  const owner = run.cases.find(({ id }) => id === intervals.owner(i));
  const running = owner ? [owner] : run.cases.filter(({ span }) => span && span.from <= to && span.to >= from);
  const attempt = owner?.attempts.findLast((steps) => (steps[0]?.from ?? 0) <= from) ?? [];
  // A case's bar ends before its cleanup, which may be what failed.
  const steps = lane === "cases" ? attempt : lane === "steps" ? attempt.filter((step) => step.from === from) : [];
  const failed = steps.filter(({ status }) => status === "failed");
  const namespace = locator.split("\n").find((pair) => pair.startsWith("namespace="));
  const isRelated = (other: number) =>
    owner
      ? intervals.owner(other) === owner.id
      : !namespace || intervals.text("locator", other).split("\n").includes(namespace);
  const meanwhile = intervals.where(
    (other) =>
      to > from &&
      other !== i &&
      intervals.from(other) >= from &&
      intervals.from(other) <= to &&
      intervals.row(other).lane === "objects" &&
      isRelated(other),
  );
  return [
    h("div", "facts", h("span", `tag ${tones[intervals.tone(i)]}`, capitalized(lane)), reason && h("span", "", reason)),
    lane !== "cases" && h("h2", "text", subject),
    h(lane === "cases" ? "h2" : "p", "text", intervals.text("message", i)),
    h("div", "facts", h("span", "", formatSpan(from, to)), h("span", "", formatUtc(run.startedAt + from))),
    failed.map(({ cause, problems }) => [causeView(cause), problemList(problems, 3)]),
    changes.length > 0 && [h("h3", "", "What changed"), firstOf(changes, 30, changeView)],
    running.length > 0 && [
      h("h3", "", owner ? "Case" : "Cases that were running"),
      firstOf(running, 10, (one) => h("div", "name", mark(one.status), caseLink(one))),
    ],
    meanwhile.length > 0 && [h("h3", "", "What changed meanwhile"), intervalList(intervals, meanwhile, select)],
    locator && [h("h3", "", "Locator"), h("code", "text dim", locator)],
  ];
}

function changeView({ path, before, after, manager }: PageChange): HTMLElement {
  return h(
    "div",
    "field change",
    h("div", "path", h("code", "", path), manager && h("span", "source", `by ${manager}`)),
    valueLine("−", "bad", before),
    valueLine("+", "good", after),
  );
}

/** Each line leads to its interval: by `select` on the timeline, and from elsewhere by a link. */
export function intervalList(intervals: Intervals, items: number[], select?: (i: number) => void): HTMLElement {
  const isOneCase = new Set(items.map((i) => intervals.owner(i))).size === 1;
  const draw = (i: number) => {
    const [from, to] = [intervals.from(i), intervals.to(i)];
    const changed = intervals.changes(i).map(({ path, after }) => `${path}: ${after}`);
    const content = [
      h("time", "", formatOffset(from)),
      h(
        "span",
        "grow",
        h("b", "", isOneCase ? intervals.shortSubject(i) : intervals.row(i).subject),
        ` ${intervals.text("message", i)}`,
        changed.length > 0 && h("code", "clamped dim", changed.join("\n")),
      ),
    ];
    const name = `happening ${tones[intervals.tone(i)]}`;
    const owner = intervals.owner(i) < 0 ? undefined : intervals.owner(i);
    return select
      ? h("button", { class: name, click: () => select(i) }, content)
      : h("a", { class: name, href: linkAround({ from, to }, { case: owner, select: i }) }, content);
  };
  return h("div", "happenings", firstOf(items, 15, draw));
}
