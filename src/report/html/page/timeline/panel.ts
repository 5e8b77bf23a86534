// All that is known about one interval.
import { capitalized } from "../../../../util/words.ts";
import { type PageCase, type PageRun, tones } from "../../model.ts";
import { type DomChild, h } from "../dom.ts";
import { firstOf } from "../folds.ts";
import { formatCount, formatSpan, formatUtc } from "../format.ts";
import { intervalList } from "../happenings.ts";
import { lineDrawer } from "../log-lines.ts";
import { causeView, problemList, valueLine } from "../problems.ts";
import { link } from "../route.ts";
import { caseLink, mark } from "../widgets.ts";
import type { Intervals, PageChange } from "./intervals.ts";

export function brief(intervals: Intervals, i: number): DomChild {
  const paths = intervals.changes(i).map(({ path }) => path);
  return [
    h("b", "", intervals.label(i)),
    h("div", "clamped", intervals.text("message", i).slice(0, 300)),
    paths.length > 0 && h("code", "clamped", paths.slice(0, 4).join("\n")),
    h("div", "dim", formatSpan(intervals.from(i), intervals.to(i))),
  ];
}

// How far around an instant the log is shown. A controller logs an error just after the request that met it.
const aroundMs = 250;
const maxLines = 30;

export function details(run: PageRun, intervals: Intervals, i: number, select: (i: number) => void): DomChild {
  const [from, to, { lane, origin }] = [intervals.from(i), intervals.to(i), intervals.row(i)];
  const [message, reason, locator] = [
    intervals.text("message", i),
    intervals.text("reason", i),
    intervals.text("locator", i),
  ];
  const [changes, ignored] = [intervals.changes(i), intervals.ignored(i)];
  const owner = run.cases.find(({ id }) => id === intervals.owner(i));
  const running = owner ? [owner] : run.cases.filter((one) => intervals.concerns(i, one));
  // A case's bar begins a moment before its first step, and ends before its cleanup, which may be what failed.
  const attempt = owner?.attempts.findLast((steps) => (steps[0]?.from ?? 0) <= (lane === "cases" ? to : from)) ?? [];
  const steps =
    lane === "cases"
      ? attempt
      : lane === "steps"
        ? attempt.filter((step) => step.from === from && step.title === message)
        : [];
  const namespace = intervals.namespace(i);
  const isRelated = (other: number) =>
    owner
      ? intervals.owner(other) === owner.id
      : (!origin || intervals.row(other).origin === origin) && (!namespace || intervals.namespace(other) === namespace);
  const meanwhile = (title: string, other: string) => {
    const isWithin = (one: number) => one !== i && intervals.from(one) >= from && intervals.from(one) <= to;
    const items = to > from ? intervals.inLane(other).filter((one) => isWithin(one) && isRelated(one)) : [];
    return items.length > 0 && [h("h3", "", title), intervalList(intervals, items, { select })];
  };
  return [
    h("div", "facts", h("span", `tag ${tones[intervals.tone(i)]}`, capitalized(lane)), reason && h("span", "", reason)),
    lane !== "cases" && h("h2", "text", owner ? intervals.shortSubject(i) : intervals.label(i)),
    lane === "causes"
      ? causeView(message)
      : h(lane === "cases" ? "h2" : lane === "log" ? "code" : "p", "text", message),
    intervals.notes(i).map((note) => h("p", `note text ${tones[intervals.tone(i)]}`, note)),
    steps.map(({ cause, problems }) => [causeView(cause), problemList(problems, 3)]),
    ignored.length > 0 && [
      h("h3", "", "Sent, and not stored"),
      fieldTable(ignored),
      changes.length > 0 && h("h3", "", "Stored"),
    ],
    changes.length > 0 &&
      (changes.every(({ before }) => before === "(absent)") ? fieldTable(changes) : firstOf(changes, 30, changeView)),
    h("div", "facts", h("span", "", formatSpan(from, to)), h("span", "", formatUtc(run.startedAt + from))),
    running.length > 0 && [
      h("h3", "", owner ? "Case" : "Cases that were running"),
      firstOf(running, 10, (one) => h("div", "name", mark(one.status), caseLink(one))),
    ],
    logAround(run, intervals, i, owner),
    meanwhile("Requests meanwhile", "requests"),
    meanwhile("What changed meanwhile", "objects"),
    locator && [h("h3", "", "Locator"), h("code", "text dim", locator)],
  ];
}

function logAround(run: PageRun, intervals: Intervals, i: number, owner: PageCase | undefined): DomChild {
  const { lane, origin } = intervals.row(i);
  if (lane === "log") return h("a", { href: link("log", { line: i }) }, "In the log");
  const [from, to] = [intervals.from(i), intervals.to(i)];
  const span = { from: to > from ? from : from - aroundMs, to: to + aroundMs };
  const isNear = (line: number) =>
    owner ? intervals.concerns(line, owner) : !origin || intervals.row(line).origin === origin;
  const lines = intervals.inLane("log").filter((line) => intervals.overlaps(line, span) && isNear(line));
  const linkOf = (line: number | undefined) => link("log", { case: owner?.id, line });
  return (
    lines.length > 0 && [
      h("h3", "", "Logged meanwhile"),
      lines.length > maxLines &&
        h("a", { href: linkOf(lines[0]) }, `${formatCount(lines.length - maxLines)} earlier entries are in the log`),
      h("div", "log", lines.slice(-maxLines).map(lineDrawer(run, intervals, { case: owner, linkOf }))),
    ]
  );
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

/** For fields that had no value before. */
function fieldTable(fields: PageChange[]): HTMLElement {
  const rows = fields.map(({ path, after }) => h("code", "text", h("span", "dim", `${path}: `), after));
  return h("div", "field values", rows);
}
