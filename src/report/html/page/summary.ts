// The first view: what failed, what the monitors found, where the time went, and then everything else.
import type { PageCase, PageRun } from "../model.ts";
import { type DomChild, disclosure, fill, firstOf, h, section } from "./dom.ts";
import { formatLength } from "./format.ts";
import { findingList, findingsOf, isBroken, type ListedFinding, monitorList, monitorRows } from "./monitors.ts";
import { causeView, problemList } from "./problems.ts";
import { link, linkAround, type PageView } from "./route.ts";
import { timeSpentView } from "./time-spent.ts";
import { barOf, caseLink, command, failedSteps, logView, mark, track, warningList, worstFirst } from "./widgets.ts";

export function summaryView(run: PageRun): PageView {
  const found = findingsOf(run);
  const broken = run.monitors.filter(isBroken);
  const cards = (title: string, status: PageCase["status"]) => {
    const cases = run.cases.filter((one) => one.status === status);
    return (
      cases.length > 0 &&
      section(
        title,
        firstOf(cases, 10, (one) => failureCard(one, found)),
      )
    );
  };
  const owner = ({ case: id }: { case?: number }) => run.cases.filter((one) => one.id === id).map(caseLink);
  const element = h(
    "div",
    "page",
    run.problems.length > 0 &&
      section("Problems of the run", h("div", "card padded failure", problemList(run.problems))),
    cards("Failures", "failed"),
    cards("Did not finish", "interrupted"),
    found.length > 0 && section("Findings", findingList(run, found)),
    broken.length > 0 && section("Monitors that failed to run", monitorRows(broken)),
    cards("Flaky", "flaky"),
    run.warnings.length > 0 && section("Warnings", warningList(run.warnings, owner)),
    run.time.clock.length > 0 && section("Where the time went", timeSpentView(run)),
    run.cases.length > 0 && caseTable(run),
    run.monitors.length > 0 && section("Monitors", monitorList(run.monitors)),
    run.log.entries.length > 0 &&
      section(
        "The suite's log",
        h(
          "div",
          "card folds",
          disclosure("Set-up, commands and controllers", () => logView(run.log), run.problems.length > 0),
        ),
      ),
  );
  return { element };
}

function failureCard(one: PageCase, found: ListedFinding[]): HTMLElement {
  const failed = failedSteps(one);
  const step = failed[0] ?? one.attempts.at(-1)?.at(-1);
  const overlapping = found.filter(({ finding }) => finding.cases.includes(one.id) && !finding.excused).length;
  const outcome = one.status === "flaky" ? `, and passed at attempt ${one.attempts.length}` : "";
  return h(
    "article",
    `card padded failure ${one.status}`,
    h(
      "header",
      "",
      mark(one.status),
      h("h3", "", caseLink(one)),
      h("span", "dim grow", step && `in ${step.title}, after ${formatLength(step.to - step.from)}${outcome}`),
      overlapping > 0 && h("a", { href: link("cases", { case: one.id }) }, `Findings (${overlapping})`),
      one.span && h("a", { href: linkAround(one.span, { case: one.id }) }, "On the timeline"),
    ),
    causeView(failed.find(({ cause }) => cause)?.cause),
    problemList(
      failed.flatMap(({ problems }) => problems),
      3,
    ),
    command(one.rerun),
  );
}

export const matching = (cases: PageCase[], query: string): PageCase[] =>
  worstFirst(cases).filter(({ name, status }) =>
    `${name} ${status}`.toLowerCase().includes(query.trim().toLowerCase()),
  );

function caseTable(run: PageRun): HTMLElement {
  const row = ({ id, name, status, reason, attempts, span, duration }: PageCase): DomChild =>
    h(
      "a",
      { class: "item timed", href: link("cases", { case: id }) },
      h("span", "name", mark(status), name),
      span ? track(attempts.flat().map(barOf), 0, run.duration) : h("span", "dim", reason ?? "not run"),
      h("span", "length", span && formatLength(duration)),
    );
  const list = h("div", "card list");
  const update = () => {
    const cases = matching(run.cases, search.value);
    fill(list, cases.length > 0 ? firstOf(cases, 100, row) : h("div", "item dim", "No case matches."));
  };
  const search = h("input", {
    type: "search",
    placeholder: "Filter cases",
    "aria-label": "Filter cases",
    input: update,
  });
  update();
  return h("section", "", h("header", "", h("h2", "grow", "All cases"), search), list);
}
