// The first view: what failed, what the monitors found, where the time went, and then everything else.

import { count } from "../../../util/words.ts";
import { type PageCase, type PageRun, stepsAtFault } from "../model.ts";
import { controllerCard } from "./controllers.ts";
import { coverageSection } from "./coverage.ts";
import { type DomChild, fill, h, section } from "./dom.ts";
import { explorationSections } from "./exploration.ts";
import { disclosure, firstOf } from "./folds.ts";
import { formatLength } from "./format.ts";
import {
  findingList,
  findingsOf,
  findingsOfCase,
  isBroken,
  type ListedFinding,
  monitorList,
  monitorRows,
} from "./monitors.ts";
import { causeView, problemList } from "./problems.ts";
import { link, linkToCase, type PageView } from "./route.ts";
import { runFacts } from "./shell.ts";
import { timeSpentView } from "./time-spent.ts";
import type { Intervals } from "./timeline/intervals.ts";
import { barOf, caseLink, command, mark, ownLog, searchField, track, warningList, worstFirst } from "./widgets.ts";

export function summaryView(run: PageRun, intervals: Intervals, parameters: URLSearchParams): PageView {
  const found = findingsOf(run);
  const broken = run.monitors.filter(isBroken);
  const { exploration } = run;
  const told = new Set(exploration?.findings.flatMap((finding) => finding.cases));
  const cards = (title: string, status: PageCase["status"]) => {
    const cases = run.cases.filter((one) => one.status === status && !told.has(one.id));
    return (
      cases.length > 0 &&
      section(
        title,
        firstOf(cases, 10, (one) => failureCard(one, found)),
      )
    );
  };
  const owner = ({ case: id }: { case?: number }) => run.cases.filter((one) => one.id === id).map(caseLink);
  const table = caseTable(run, parameters.get("q"));
  const element = h(
    "div",
    "page",
    h("div", "about narrow-only", runFacts(run)),
    run.problems.length > 0 &&
      section("Problems of the run", h("div", "card padded failure", problemList(run.problems))),
    exploration && explorationSections(run, exploration),
    cards("Failures", "failed"),
    cards("Did not finish", "interrupted"),
    found.length > 0 && section("Findings", findingList(run, found)),
    broken.length > 0 && section("Monitors that failed to run", monitorRows(broken)),
    cards("Flaky", "flaky"),
    run.warnings.length > 0 && section("Warnings", warningList(run.warnings, owner)),
    // A search records neither its requests nor the steps of its trials.
    !exploration &&
      run.controllers.length > 0 &&
      section(
        "Controllers",
        firstOf(run.controllers, 4, (one) => controllerCard(one, intervals)),
      ),
    run.coverage && coverageSection(run.coverage),
    !exploration && run.time.clock.length > 0 && section("Where the time went", timeSpentView(run)),
    run.cases.length > 0 && table.element,
    run.monitors.length > 0 && section("Monitors", monitorList(run.monitors)),
    run.log.entries.length > 0 &&
      section(
        "The suite's log",
        h(
          "div",
          "card folds",
          disclosure("Set-up, commands and controllers", ownLog(run.log), run.problems.length > 0),
        ),
      ),
  );
  return { element, parameters: () => ({ q: table.search.value }) };
}

function failureCard(one: PageCase, found: ListedFinding[]): HTMLElement {
  const failed = stepsAtFault(one);
  const [step] = failed;
  const { own, general } = findingsOfCase(
    found.filter(({ finding }) => !finding.excused),
    one.id,
  );
  const findings = [
    own.length > 0 && count(own.length, "finding"),
    general.length > 0 && `${count(general.length, "finding")} of the run meanwhile`,
  ];
  const outcome = one.status === "flaky" ? `, and passed at attempt ${one.attempts.length}` : "";
  return h(
    "article",
    `card padded failure ${one.status}`,
    h(
      "header",
      "",
      mark(one.status),
      h("h3", "", caseLink(one)),
      h(
        "span",
        "dim grow",
        step && `in ${step.title}, after ${formatLength(step.to - step.from)}${outcome}`,
        one.reason && h("span", "", `${step ? "; " : ""}${one.reason}`),
      ),
      findings.map((text) => text && h("a", { href: link("cases", { case: one.id, show: "findings" }) }, text)),
      one.span && h("a", { href: linkToCase(one) }, "On the timeline"),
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
  worstFirst(cases).filter(({ name, status, reason }) =>
    `${name} ${status} ${reason ?? ""}`.toLowerCase().includes(query.trim().toLowerCase()),
  );

function caseTable(run: PageRun, query: string | null) {
  const row = ({ id, name, status, reason, attempts, span, duration }: PageCase): DomChild =>
    h(
      "a",
      { class: "item timed", href: link("cases", { case: id }) },
      run.exploration
        ? h("span", "name wraps", mark(status), name, reason && h("div", "dim", reason))
        : h("span", "name", mark(status), name),
      span ? track(attempts.flat().map(barOf), 0, run.duration) : h("span", "dim", reason ?? "not run"),
      h("span", "length", span && formatLength(duration)),
    );
  const list = h("div", "card list");
  const update = () => {
    const cases = matching(run.cases, search.value);
    fill(
      list,
      cases.length > 0 ? firstOf(cases, run.exploration ? 20 : 100, row) : h("div", "item dim", "No case matches."),
    );
  };
  const search = searchField("Filter cases", query, update);
  update();
  return {
    search,
    element: h(
      "section",
      "",
      h("header", "", h("h2", "grow", run.exploration ? "All trials" : "All cases"), search),
      list,
    ),
  };
}
