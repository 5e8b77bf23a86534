// One case in full, beside the list of them all.
import { count } from "../../../util/words.ts";
import type { PageCase, PageRun, PageStep } from "../model.ts";
import { type DomChild, disclosure, fill, firstOf, h, section } from "./dom.ts";
import { formatLength } from "./format.ts";
import { findingList, findingsOf } from "./monitors.ts";
import { block, failureView } from "./problems.ts";
import { link, linkAround, numberIn, type PageView } from "./route.ts";
import { matching } from "./summary.ts";
import type { Intervals } from "./timeline/intervals.ts";
import { intervalList } from "./timeline/panel.ts";
import { barOf, command, logView, mark, track, warningList } from "./widgets.ts";

// Kept while the reader goes from case to case.
let query = "";

export function casesView(run: PageRun, intervals: Intervals, parameters: URLSearchParams): PageView {
  const id = numberIn(parameters, "case");
  const chosen = id === undefined ? matching(run.cases, "")[0] : run.cases.find((one) => one.id === id);
  const isChosen = (one: PageCase) => one === chosen;
  const row = (one: PageCase) =>
    h(
      "a",
      { href: link("cases", { case: one.id }), "aria-current": one === chosen && "true" },
      mark(one.status),
      h("span", "name grow", one.name),
      h("span", "length", one.span && formatLength(one.duration)),
    );
  const list = h("nav", { "aria-label": "Cases" });
  const update = () => {
    query = search.value;
    const cases = matching(run.cases, query);
    fill(list, firstOf(cases, Math.max(300, cases.findIndex(isChosen) + 20), row));
  };
  const search = h("input", {
    type: "search",
    placeholder: "Filter cases",
    "aria-label": "Filter cases",
    value: query,
    input: update,
  });
  update();
  const content = chosen
    ? caseView(run, intervals, chosen, numberIn(parameters, "step"))
    : h("p", "dim", run.cases.length > 0 ? "There is no such case." : "This run has no cases.");
  const element = h("div", "cases", h("aside", "", search, list), h("div", "page", content));
  return {
    element,
    shown() {
      list.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
      element.querySelector(".linked")?.scrollIntoView({ block: "nearest" });
    },
    onKey({ key }) {
      if (key !== "j" && key !== "k") return false;
      const cases = matching(run.cases, query);
      const next = cases[cases.findIndex(isChosen) + (key === "j" ? 1 : -1)];
      if (next) location.hash = link("cases", { case: next.id });
      return true;
    },
  };
}

function caseView(run: PageRun, intervals: Intervals, one: PageCase, linkedStep: number | undefined): DomChild {
  const found = findingsOf(run).filter(({ finding }) => finding.cases.includes(one.id));
  const warnings = run.warnings.filter((warning) => warning.case === one.id);
  const linked = one.attempts.flat()[linkedStep ?? -1];
  const entries = one.log.entries.filter(({ kind }) => kind !== "event");
  const listed = one.log.entries.filter(({ kind }) => kind === "event").map(({ text }) => text);
  const own = (lane: string) => intervals.where((i) => intervals.owner(i) === one.id && intervals.row(i).lane === lane);
  const [events, writes] = [own("events"), own("objects")];
  const attemptTitle = (i: number) =>
    one.attempts.length > 1 ? `Attempt ${i + 1} of ${one.attempts.length}` : "Steps";
  return [
    h(
      "header",
      "title",
      mark(one.status),
      h("h2", "grow", one.name),
      one.span && h("a", { href: linkAround(one.span, { case: one.id }) }, "On the timeline"),
    ),
    h(
      "div",
      "facts",
      h("span", "", one.status, one.span && ` in ${formatLength(one.duration)}`, one.reason && `: ${one.reason}`),
      h("code", "", one.directory),
      one.namespace && h("span", "", "namespace ", h("code", "", one.namespace)),
    ),
    command(one.rerun),
    one.attempts.map((steps, i) => section(attemptTitle(i), stepList(one, steps, linked))),
    found.length > 0 && section("Findings while it ran", findingList(run, found)),
    warnings.length > 0 && section("Warnings", warningList(warnings)),
    (entries.some(({ kind }) => kind !== "step") || one.log.dropped > 0) &&
      section("Log", logView({ ...one.log, entries })),
    listed.length + events.length > 0 &&
      section(
        "Kubernetes events",
        listed.length > 0 ? block(listed.join("\n")) : h("div", "card", intervalList(intervals, events)),
      ),
    writes.length > 0 && section("What changed", h("div", "card", intervalList(intervals, writes))),
    one.objects.length > 0 &&
      section(
        "Objects after the last step",
        h(
          "div",
          "card folds",
          one.objects.map(({ title, yaml }) => disclosure(title, () => block(yaml))),
        ),
      ),
  ];
}

function stepList(one: PageCase, steps: PageStep[], linked: PageStep | undefined): HTMLElement {
  const [from, to] = [steps[0]?.from ?? 0, steps.at(-1)?.to ?? 0];
  const draw = (step: PageStep) => {
    const { status, title, assertions, skipped } = step;
    const checks = assertions > 0 ? count(assertions, "assertion") : "";
    const note = skipped === undefined ? (status === "interrupted" ? "did not finish" : checks) : `skipped: ${skipped}`;
    const hasMore = step.problems.length > 0 || step.evidence.length > 0;
    return h(
      "div",
      step === linked ? "step linked" : "step",
      h(
        "a",
        { class: "item timed", href: linkAround(step, { case: one.id }), title: "Show on the timeline" },
        h("span", "name wraps", mark(status), title, h("span", "dim", note && ` ${note}`)),
        track([barOf(step)], from, to),
        h("span", "length", formatLength(step.to - step.from)),
      ),
      hasMore && h("div", "explained", failureView(step)),
    );
  };
  return h("div", "card list", steps.map(draw));
}
