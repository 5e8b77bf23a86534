// What is printed about one case.

import { type CaseState, durationOf, type LogEntry, type StepState } from "../record/run-state.ts";
import { formatDuration } from "../util/time.ts";
import { formatCause, formatProblem, formatSections, titleOf } from "./problems.ts";
import { type Colors, indent, lastLines, linesOf, oneLine } from "./text.ts";

export interface CaseStyle {
  colors: Colors;
  verbose: boolean;
  /** The case's name, with its folder where names alone are ambiguous. */
  label: string;
  now: number;
}

const shown = { problems: 10, differences: 12, outputLines: 40, logLines: 200, events: 10 };

export function failureText(
  state: CaseState,
  steps: StepState[],
  log: LogEntry[],
  style: CaseStyle,
  findings: string[] = [],
): string[] {
  const { colors, verbose } = style;
  const [first] = steps;
  const took = formatDuration((first?.finishedAt ?? style.now) - (first?.startedAt ?? style.now));
  const where = first ? `in ${oneLine(titleOf(first))}, after ${took}` : "";
  const problems = steps.flatMap((step) => step.problems);
  const limits = verbose ? { outputLines: Infinity, differences: Infinity } : shown;
  const maxProblems = verbose ? Infinity : shown.problems;
  const explanation = steps.find((step) => step.explanation)?.explanation;
  const isCauseNew = !problems.some(({ message }) =>
    message.endsWith(explanation?.cause?.replace(/^[^\n]*?: /, "") ?? ""),
  );
  const willRetry = (state.retriesLeft ?? 0) > 0 && !state.status;
  const mark = willRetry ? colors.yellow(colors.bold("RETRY")) : colors.red(colors.bold("FAIL"));
  const body = [
    ...(isCauseNew ? formatCause(explanation, colors) : []),
    ...problems.slice(0, maxProblems).flatMap((problem) => [...formatProblem(problem, { colors, ...limits }), ""]),
    ...(problems.length > maxProblems ? [`… and ${problems.length - maxProblems} more problems`, ""] : []),
    ...findings,
    ...formatSections(explanation, colors, verbose),
    ...logText(state, log, style),
    `${colors.dim("rerun:")} ${oneLine(state.rerun)}`,
  ];
  return ["", `${mark}  ${colors.bold(style.label)}  ${where}`, "", ...indent(body), ""];
}

export function verdictText(state: CaseState, log: LogEntry[], style: CaseStyle): string[] {
  const { colors, label, verbose } = style;
  if (state.status === "skipped") return [`${colors.yellow("SKIP")}  ${label}  ${oneLine(state.reason ?? "")}`];
  const took = colors.dim(formatDuration(durationOf(state, style.now)));
  if (state.status === "passed" || state.status === "flaky") {
    const output = log.filter(({ kind }) => kind === "output").flatMap((entry) => entryText(entry, colors));
    const body = verbose ? logText(state, log, style) : lastLines(output, shown.logLines);
    const skips = state.steps.flatMap((step) =>
      step.skipped ? oneLine(`${titleOf(step)} is skipped: ${step.skipped}`) : [],
    );
    const line =
      state.status === "flaky"
        ? `${colors.yellow("FLAKY")}  ${label}  passed at attempt ${state.earlierAttempts.length + 1}  ${took}`
        : `${colors.green("PASS")}  ${label}  ${took}`;
    return [line, ...indent(skips.map(colors.yellow), "      "), ...indent(body, verbose ? "  " : "    ")];
  }
  const cutShort = state.steps.find((step) => step.finishedAt === undefined);
  const where = cutShort ? `in ${oneLine(titleOf(cutShort))}  ` : "";
  return [`${colors.yellow("STOP")}  ${label}  ${where}${took}`, ...indent(logText(state, log, style))];
}

function logText(state: CaseState, log: LogEntry[], { colors, verbose }: CaseStyle): string[] {
  const events = log.filter(({ kind }) => kind === "event").flatMap(({ text }) => linesOf(text));
  const explained = new Set(
    state.steps.flatMap((step) => step.explanation?.sections ?? []).flatMap(({ lines }) => lines),
  );
  const rest = log.filter(({ kind }) => kind !== "event").flatMap((entry) => entryText(entry, colors));
  const section = (title: string, lines: string[], max: number) =>
    lines.length === 0 ? [] : [colors.dim(title), ...indent(lastLines(lines, verbose ? Infinity : max)), ""];
  const cut = state.droppedLogEntries > 0 ? ["… its start is in the record"] : [];
  const tellsSomething = log.some(({ kind }) => kind === "action" || kind === "output");
  const unexplained = events.filter((line) => !explained.has(line));
  return [
    ...section("log:", tellsSomething ? [...cut, ...rest] : [], shown.logLines),
    ...section(`events in ${oneLine(state.namespace ?? "")}:`, unexplained, shown.events),
  ];
}

export function entryText({ kind, text }: Pick<LogEntry, "kind" | "text">, colors: Colors): string[] {
  if (kind === "step") return [colors.bold(oneLine(text))];
  return linesOf(text).map((line) => (kind === "output" ? `  ${colors.dim("|")} ${line}` : `  ${line}`));
}
