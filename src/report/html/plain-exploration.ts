// A search's findings and summary, for where scripts are blocked.
import { count } from "../../util/words.ts";
import { indent, oneLine } from "../text.ts";
import {
  explorationTallies,
  findingGroups,
  isWorthShowing,
  type PageComparedStep,
  type PageExploration,
  type PageExploreFinding,
  type PageWrite,
  type PageWriteRow,
} from "./model.ts";

const maxRows = 60;

export const explorationHeadline = (exploration: PageExploration): string =>
  explorationTallies(exploration)
    .map(({ text }) => text)
    .join(", ");

export function explorationBlocks({ findings, summary }: PageExploration): string[][] {
  const groups = findingGroups.flatMap(({ group, heading, about }) => {
    const own = findings.filter((one) => one.group === group);
    return own.length > 0 ? [[[`${heading}.`, about].join(" ").trim()], ...own.map(findingText)] : [];
  });
  if (!summary) return groups;
  const { passed, differed, untested, left, seed, reasons, notes } = summary;
  const figures = `Trials: ${passed} passed, ${differed} differed, ${untested} not tested, ${left} left; seed ${seed}`;
  const why = reasons.map((one) => `${one.count} not tested: ${one.reason}`);
  return [...groups, [figures, ...indent([...why, ...notes])].map(oneLine)];
}

function findingText(finding: PageExploreFinding): string[] {
  const { group, title, id, done, differences, notes, excused, rerun, titles, steps } = finding;
  const lines = [
    `done: ${done}`,
    ...differences.flatMap(({ object, path, expected, actual }) => [
      path ? `${object} ${path}` : object,
      `  expected: ${expected}`,
      `  actual:   ${actual}`,
    ]),
    ...notes,
    ...(excused === undefined ? [] : [`excused: ${excused}`]),
    ...(rerun ? [`rerun: ${rerun}`] : []),
    ...steps.filter(isWorthShowing).flatMap((step) => stepText(step, titles)),
  ];
  return [`${group === "bug" ? "BUG" : "NOTE"}  ${title}  (${id})`, ...indent(lines)].map(oneLine);
}

/** Steps that are alike share one list, in which the marks say who lacks what. */
function stepText({ reference, faulty, rows, leftOut }: PageComparedStep, titles: PageExploreFinding["titles"]) {
  const list = (heading: string, own: PageWriteRow[]) => {
    const more = Math.max(own.length - maxRows, 0) + leftOut;
    const lines = own
      .slice(0, maxRows)
      .map((row) => `${(row.mark ?? "").padEnd(9)}${writeText(row.faulty ?? row.reference)}`);
    return [heading, ...indent([...lines, ...(more > 0 ? [`… and ${count(more, "more write")}`] : [])])];
  };
  const isOneList = rows.every((row) => row.mark || row.faulty);
  if (isOneList) return list(`writes, ${titles.faulty}: ${faulty ?? reference}`, rows);
  const side = (name: "reference" | "faulty") =>
    rows.flatMap((row) => (row[name] ? [{ ...row, faulty: row[name] }] : []));
  return [
    ...list(`writes, ${titles.reference}: ${reference}`, side("reference")),
    ...(faulty === undefined ? [] : list(`writes, ${titles.faulty}: ${faulty}`, side("faulty"))),
  ];
}

function writeText(write: PageWrite | undefined): string {
  if (!write) return "";
  const { text, count, refusal, matters } = write;
  return `${text}${count > 1 ? ` ×${count}` : ""}${refusal ? `: ${refusal}` : ""}${matters ? "  <- the write that matters" : ""}`;
}
