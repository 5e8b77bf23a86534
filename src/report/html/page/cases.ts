// One case in full, beside the list of them all.
import { count } from "../../../util/words.ts";
import { type PageCase, type PageRun, type PageStep, stepsAtFault } from "../model.ts";
import { activityOf } from "./activity.ts";
import { type DomChild, fill, h, section } from "./dom.ts";
import { findingCard } from "./exploration.ts";
import { disclosure, firstOf } from "./folds.ts";
import { formatLength } from "./format.ts";
import { findingList, findingsOf, findingsOfCase } from "./monitors.ts";
import { block, causeView, failureView } from "./problems.ts";
import { link, linkToCase, linkToStep, numberIn, type PageView } from "./route.ts";
import { matching } from "./summary.ts";
import type { Intervals } from "./timeline/intervals.ts";
import { barOf, command, mark, ownLog, searchField, track, warningList } from "./widgets.ts";

export function casesView(run: PageRun, intervals: Intervals, parameters: URLSearchParams): PageView {
  const id = numberIn(parameters, "case");
  const chosen = id === undefined ? matching(run.cases, "")[0] : run.cases.find((one) => one.id === id);
  const isChosen = (one: PageCase) => one === chosen;
  const row = (one: PageCase): HTMLElement =>
    h(
      "a",
      { href: link("cases", { case: one.id, q: search.value }), "aria-current": one === chosen && "true" },
      mark(one.status),
      h("span", "name grow", one.name),
      h("span", "length", one.span && formatLength(one.duration)),
    );
  const list = h("nav", { "aria-label": "Cases" });
  const update = () => {
    const cases = matching(run.cases, search.value);
    fill(list, firstOf(cases, Math.max(300, cases.findIndex(isChosen) + 20), row));
  };
  const search = searchField("Filter cases", parameters.get("q"), update);
  update();
  const step = numberIn(parameters, "step");
  const activity = chosen && activityOf(run, intervals, chosen, parameters);
  const content = chosen
    ? caseView(run, chosen, step, activity?.element)
    : h("p", "dim", run.cases.length > 0 ? "There is no such case." : "This run has no cases.");
  const element = h("div", "cases", h("aside", "", search, list), h("div", "page", content));
  return {
    element,
    shown(isPlaced) {
      const current = list.querySelector<HTMLElement>("[aria-current]");
      if (current) list.scrollTop = current.offsetTop - list.offsetTop - (list.clientHeight - current.offsetHeight) / 2;
      const target = parameters.get("show") === "findings" ? ".finding" : ".linked";
      if (!isPlaced) element.querySelector(target)?.scrollIntoView({ block: "nearest" });
    },
    parameters: () => ({ case: id, step, q: search.value, ...activity?.parameters() }),
    case: () => (id === undefined ? undefined : chosen?.id),
    onKey({ key }) {
      if (key !== "j" && key !== "k") return false;
      const cases = matching(run.cases, search.value);
      const next = cases[cases.findIndex(isChosen) + (key === "j" ? 1 : -1)];
      if (next) location.hash = link("cases", { case: next.id, q: search.value });
      return true;
    },
  };
}

function caseView(run: PageRun, one: PageCase, linkedStep: number | undefined, activity: DomChild): DomChild {
  const { own, general } = findingsOfCase(findingsOf(run), one.id);
  const explained = stepsAtFault(one).find(({ cause }) => cause);
  const warnings = run.warnings.filter((warning) => warning.case === one.id);
  const linked = one.attempts.flat()[linkedStep ?? -1];
  const explored = run.exploration?.findings.filter(({ cases }) => cases.includes(one.id)) ?? [];
  const attemptTitle = (i: number) =>
    one.attempts.length > 1 ? `Attempt ${i + 1} of ${one.attempts.length}` : "Steps";
  return [
    h(
      "header",
      "title",
      mark(one.status),
      h("h2", "grow", one.name),
      one.span && h("a", { href: linkToCase(one) }, "On the timeline"),
    ),
    h(
      "div",
      "facts",
      h("span", "", one.status, one.span && ` in ${formatLength(one.duration)}`, one.reason && `: ${one.reason}`),
      h("code", "", one.directory),
      one.origin && h("span", "", one.origin),
      one.namespace && h("span", "", "namespace ", h("code", "", one.namespace)),
    ),
    causeView(explained?.cause),
    // A trial's one step only repeats its findings.
    explored.length > 0
      ? explored.map((finding) => findingCard(run, finding, true))
      : [
          command(one.rerun),
          one.attempts.map((steps, i) => section(attemptTitle(i), stepList(one, steps, linked, explained))),
        ],
    own.length > 0 && section("Findings", findingList(run, own)),
    general.length > 0 && section("Findings of the run meanwhile", findingList(run, general)),
    warnings.length > 0 && section("Warnings", warningList(warnings)),
    (one.log.entries.some(({ kind }) => kind !== "step") || one.log.dropped > 0) &&
      section("The test's log", ownLog(one.log)),
    activity,
    one.objects.length > 0 &&
      section(
        "Objects after the last step",
        h(
          "div",
          "card folds",
          one.objects.map(({ title, yaml }) => disclosure(title, block(yaml))),
        ),
      ),
  ];
}

function stepList(one: PageCase, steps: PageStep[], linked?: PageStep, explained?: PageStep): HTMLElement {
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
        {
          class: "item timed",
          href: linkToStep(one, step),
          title: "Show on the timeline",
        },
        h("span", "name wraps", mark(status), title, h("span", "dim", note && ` ${note}`)),
        track([barOf(step)], from, to),
        h("span", "length", formatLength(step.to - step.from)),
      ),
      hasMore && h("div", "explained", failureView(step, step !== explained)),
    );
  };
  return h("div", "card list", steps.map(draw));
}
