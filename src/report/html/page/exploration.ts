// What a search found: each finding with its two runs side by side, and how its trials ended.
import { capitalized, count } from "../../../util/words.ts";
import {
  findingGroups,
  isWorthShowing,
  type PageComparedStep,
  type PageExploration,
  type PageExploreFinding,
  type PageRun,
  type PageWrite,
  type PageWriteRow,
} from "../model.ts";
import { type DomChild, h, section } from "./dom.ts";
import { disclosure, firstOf } from "./folds.ts";
import { formatCount, formatLength } from "./format.ts";
import { valueLine } from "./problems.ts";
import { caseLink, command } from "./widgets.ts";

// More would push the titles of the other bugs out of sight.
const maxOpen = 3;

export function explorationSections(run: PageRun, { findings, summary }: PageExploration): DomChild {
  const groups = findingGroups.map(({ group, heading, about }) => {
    const own = findings.filter((one) => one.group === group);
    const draw = (one: PageExploreFinding) => findingCard(run, one, group === "bug" && own.length <= maxOpen);
    return own.length > 0 && section(heading, about && h("p", "dim", about), firstOf(own, 20, draw));
  });
  return [groups, summary && section("Trials", summaryCard(summary))];
}

function summaryCard(summary: NonNullable<PageExploration["summary"]>): HTMLElement {
  const { passed, differed, untested, left, seed, reasons, notes } = summary;
  const figure = (value: DomChild, label: string) => h("div", "", h("b", "", value), " ", h("span", "dim", label));
  const figures = Object.entries({ passed, differed, "not tested": untested, left });
  const reason = (one: (typeof reasons)[number]) =>
    h("div", "item", h("span", "percent", formatCount(one.count)), h("span", "text grow", `not tested: ${one.reason}`));
  return h(
    "div",
    "card list trials",
    h(
      "div",
      "padded",
      h(
        "div",
        "figures",
        figures.map(([label, value]) => figure(formatCount(value), label)),
        h("div", "", h("span", "dim", "seed"), " ", h("b", "", seed)),
      ),
      notes.length > 0 && h("p", "dim", notes.join(" ")),
    ),
    firstOf(reasons, 10, reason),
  );
}

export function findingCard(run: PageRun, finding: PageExploreFinding, isOpen: boolean): HTMLElement {
  const { id, group, title, done, differences, notes, excused, rerun, folder, titles, steps } = finding;
  const difference = ({ object, path, expected, actual }: PageExploreFinding["differences"][number]) =>
    h(
      "div",
      "field",
      h("div", "path", h("code", "", object), path && h("code", "grow", path)),
      valueLine("expected", "good", expected),
      valueLine("actual", "bad", actual),
    );
  const ids = new Set(finding.cases);
  const trials = run.cases.filter((one) => ids.has(one.id));
  const compared = titles.reference === undefined ? "The controller's writes" : "The controller's writes, side by side";
  return h(
    "article",
    `card padded failure explored ${findingGroups.find((one) => one.group === group)?.kind}`,
    h("header", "", h("h3", "grow", capitalized(title)), h("code", "source", id)),
    h("p", "text", h("b", "", "Done: "), done),
    firstOf(differences, 4, difference),
    notes.map((note) => h("p", "text", capitalized(note))),
    excused !== undefined && h("p", "text", h("b", "", "Excused: "), excused),
    rerun ? command(rerun) : folder && h("p", "dim", "Saved in ", h("code", "", folder)),
    steps.length > 0 &&
      disclosure(
        compared,
        steps.map((step, i) => stepView(step, titles, i === steps.length - 1)),
        isOpen,
      ),
    trials.length > 0 &&
      disclosure(
        `Shown by ${count(trials.length, "trial")}`,
        firstOf(trials, 20, (one) => h("div", "text", caseLink(one))),
      ),
  );
}

function stepView(step: PageComparedStep, titles: PageExploreFinding["titles"], isLast: boolean): HTMLElement {
  const { reference, faulty, rows, leftOut } = step;
  const sides = (["reference", "faulty"] as const).filter((side) => step[side] !== undefined);
  const head = (side: (typeof sides)[number]) =>
    h(
      "th",
      { scope: "col" },
      capitalized(titles[side] ?? ""),
      reference !== faulty && sides.length > 1 && `: ${step[side]}`,
    );
  const cell = (row: PageWriteRow, side: (typeof sides)[number]) => {
    const write = row[side];
    // The word stands where the faulty run has the write, or lacks it.
    const mark = row.mark && (row.mark === "missing" ? !write : write && (side === "faulty" || !row.faulty));
    return h("td", "", writeView(write, mark ? row.mark : undefined));
  };
  const line = (row: PageWriteRow) =>
    h(
      "tr",
      row.mark ? `write-${row.mark}` : "",
      sides.map((side) => cell(row, side)),
    );
  const marks = (["fault", "failed", "missing", "extra"] as const).flatMap((mark) => {
    const { length } = rows.filter((row) => row.mark === mark);
    return length > 0 ? h("span", `tag write-${mark}`, mark === "fault" ? mark : `${length} ${mark}`) : [];
  });
  const content = [
    rows.length > 0
      ? h("table", "writes", h("thead", "", h("tr", "", sides.map(head))), h("tbody", "", rows.map(line)))
      : h("p", "item dim", "No writes."),
    leftOut > 0 && h("p", "item dim", `The record has ${count(leftOut, "more write")}.`),
  ];
  const summary = [capitalized(faulty ?? reference ?? ""), marks.map((mark) => [" ", mark])];
  return h("div", "card folds", disclosure(summary, content, isLast || isWorthShowing(step)));
}

function writeView(write: PageWrite | undefined, mark: PageWriteRow["mark"]): DomChild {
  const tag = mark && h("span", `tag write-${mark}`, mark);
  if (!write) return tag;
  const { ms, text, count, refusal, message, matters, changes } = write;
  const line = [
    h("time", "wide-only", `+${formatLength(ms)} `),
    tag && [tag, " "],
    h(matters ? "b" : "span", "", text),
    count > 1 && h("span", "dim", ` ×${formatCount(count)}`),
    refusal && [" ", h("span", "tag error", refusal)],
    matters && [" ", h("span", "tag", "matters")],
  ];
  const change = ({ path, before, after }: PageWrite["changes"][number]) =>
    h("code", "text", `${path}: ${before} → ${after}`);
  const details = [message && h("div", "text dim", message), changes.map(change)];
  return message || changes.length > 0 ? disclosure(line, details, matters) : h("div", "", line);
}
