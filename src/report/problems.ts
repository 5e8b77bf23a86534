// A problem as lines of text, the same on a terminal and in a report.

import { formatPath, type JsonPath } from "../data/json.ts";
import type { Difference, Explanation, FieldHistory, Problem } from "../data/problem.ts";
import { formatSource, type Source } from "../util/errors.ts";
import { formatDuration } from "../util/time.ts";
import { type Colors, indent, lastLines, linesOf, noColors, oneLine } from "./text.ts";

export interface ProblemStyle {
  colors: Colors;
  outputLines: number;
  differences: number;
}

export const inFull: ProblemStyle = { colors: noColors, outputLines: Infinity, differences: Infinity };

export const simulatedNotice = "the nodes were simulated, and no container ran";

export function located(message: string, source: Source | undefined, colors: Colors = noColors): string[] {
  const [first = "", ...rest] = linesOf(message);
  return [source ? `${colors.cyan(oneLine(formatSource(source)))}: ${first}` : first, ...indent(rest)];
}

export function formatProblem(problem: Problem, style: ProblemStyle): string[] {
  const { colors } = style;
  const { differences = [], notes = [], output } = problem;
  const history = new Map(problem.history?.map((field) => [formatPath(field.path), field]));
  const historyOf = (path: JsonPath) => indent(formatHistory(history.get(formatPath(path)), style));
  const differing = new Set(differences.map(({ path }) => formatPath(path)));
  const otherFields = [...history.values()].filter(
    ({ path, values }) => values.length > 1 && !differing.has(formatPath(path)),
  );
  const hidden = differences.length - style.differences;
  const printed = output === undefined ? [] : lastLines(linesOf(output), style.outputLines);
  return [
    ...located(problem.message, problem.source, colors),
    ...indent([
      ...causeLines(problem.cause, colors),
      ...differences
        .slice(0, style.differences)
        .flatMap((one) => [...formatDifference(one, problem.source, colors), ...historyOf(one.path)]),
      ...(hidden > 0 ? [`… and ${hidden} more fields`] : []),
      ...notes.flatMap(linesOf),
      ...otherFields.flatMap(({ path }) => [colors.bold(oneLine(formatPath(path))), ...historyOf(path)]),
      ...printed.map((line) => `${colors.dim("|")} ${line}`),
    ]),
  ];
}

function formatDifference(difference: Difference, source: Source | undefined, colors: Colors): string[] {
  const { path, line, expected, actual, hint } = difference;
  const place = source && line !== undefined ? colors.dim(`  ${oneLine(formatSource({ ...source, line }))}`) : "";
  return [
    `${colors.bold(oneLine(formatPath(path)))}${place}`,
    `  expected  ${colors.green(oneLine(expected))}`,
    `  actual    ${colors.red(oneLine(actual))}`,
    ...(hint ? [`  ${colors.dim(oneLine(hint))}`] : []),
  ];
}

const valuesShown = 6;

function formatHistory(field: FieldHistory | undefined, { colors, differences }: ProblemStyle): string[] {
  const { values = [] } = field ?? {};
  const by = (manager?: string) => (manager ? colors.dim(`  by ${oneLine(manager)}`) : "");
  if (values.length < 2)
    return values[0]?.manager ? [colors.dim(`unchanged, as ${oneLine(values[0].manager)} wrote it`)] : [];
  const lines = values.map(
    ({ afterMs, value, manager }) =>
      `${colors.dim(formatDuration(afterMs).padStart(7))}  ${oneLine(value)}${by(manager)}`,
  );
  const skipped = Number.isFinite(differences) ? lines.length - valuesShown : 0;
  if (skipped > 1) lines.splice(1, skipped, colors.dim(`… ${skipped} more`));
  return lines.map((line, i) => `${i === 0 ? "history " : "        "}${line}`);
}

export function formatCause(explanation: Explanation | undefined, colors: Colors): string[] {
  return explanation?.cause ? [...causeLines(explanation.cause, colors), ""] : [];
}

export function causeLines(cause: string | undefined, colors: Colors): string[] {
  return cause ? linesOf(cause).map((line, i) => `${i === 0 ? colors.bold("cause:") : "      "} ${line}`) : [];
}

export function formatSections(explanation: Explanation | undefined, colors: Colors, isWhole: boolean): string[] {
  return (explanation?.sections ?? []).flatMap(({ title, lines, shown = Infinity }) => [
    colors.dim(`${oneLine(title)}:`),
    ...indent(lastLines(lines.flatMap(linesOf), isWhole ? Infinity : shown)),
    "",
  ]);
}

export function problemsInFull(problems: readonly Problem[]): string {
  return problems.flatMap((problem) => formatProblem(problem, inFull)).join("\n");
}

/** `step 1-upgrade`, `setup`, `cleanup`: kuttl's names for the parts of a case. */
export function titleOf({ role, name }: { role: string; name: string }): string {
  return role === "step" || role === "hook" ? `${role} ${name}` : name;
}
