// A problem as lines of text, the same on a terminal and in a report.
import { formatSource, type Source } from "../data/errors.ts";
import { formatPath } from "../data/json.ts";
import type { Difference, Problem } from "../data/problem.ts";
import { type Colors, indent, lastLines, linesOf, noColors, oneLine } from "./text.ts";

export interface ProblemStyle {
  colors: Colors;
  outputLines: number;
  differences: number;
}

export const inFull: ProblemStyle = { colors: noColors, outputLines: Infinity, differences: Infinity };

export function located(message: string, source: Source | undefined, colors: Colors = noColors): string[] {
  const [first = "", ...rest] = linesOf(message);
  return [source ? `${colors.cyan(oneLine(formatSource(source)))}: ${first}` : first, ...indent(rest)];
}

export function formatProblem(problem: Problem, style: ProblemStyle): string[] {
  const { colors } = style;
  const { differences = [], notes = [], output } = problem;
  const hidden = differences.length - style.differences;
  const printed = output === undefined ? [] : lastLines(linesOf(output), style.outputLines);
  return [
    ...located(problem.message, problem.source, colors),
    ...indent([
      ...differences.slice(0, style.differences).flatMap((one) => formatDifference(one, problem.source, colors)),
      ...(hidden > 0 ? [`… and ${hidden} more fields`] : []),
      ...notes.flatMap(linesOf),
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

export function problemsInFull(problems: readonly Problem[]): string {
  return problems.flatMap((problem) => formatProblem(problem, inFull)).join("\n");
}

/** `step 1-upgrade`, `setup`, `cleanup`: kuttl's names for the parts of a case. */
export function titleOf({ role, name }: { role: string; name: string }): string {
  return role === "step" ? `step ${name}` : name;
}
