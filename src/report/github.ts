// GitHub Actions: failures as annotations at their file and line.
import { relative, resolve } from "node:path";
import type { Problem } from "../data/problem.ts";
import { displayName, failedSteps, type RunState } from "../record/run-state.ts";
import type { Source } from "../util/errors.ts";
import { shorten } from "../util/words.ts";
import { causeLines, formatProblem, titleOf } from "./problems.ts";
import { noColors, printable } from "./text.ts";
import { monitorCases } from "./tree.ts";

export interface Annotation {
  title: string;
  text: string;
  source?: Source;
}

// The runner keeps this many errors of a step, and as many warnings. It cuts each at this length.
const maxOfALevel = 10;
const maxLength = 4096;
const problemsPerCase = 3;

const percentEncoded = (text: string, special: RegExp) => printable(text).replace(special, encodeURIComponent);

function command(level: string, { title, text, source }: Annotation, workspace: string): string {
  const file = source && relative(workspace, resolve(source.file));
  const place = file && !file.startsWith("..") && !source.file.includes("://") ? { file, line: source.line } : {};
  const properties = Object.entries({ ...place, title }).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${percentEncoded(String(value), /[%\n:,]/g)}`,
  );
  return `::${level} ${properties.join(",")}::${percentEncoded(shorten(printable(text), maxLength), /[%\n]/g)}`;
}

/** The cause comes first, since a list of annotations shows only the start of each. */
function annotationOf(title: string, problem: Problem, stepCause?: string): Annotation {
  const style = { colors: noColors, outputLines: 20, differences: 12 };
  const causes = [...new Set([stepCause, problem.cause])].flatMap((cause) => causeLines(cause, noColors));
  const lines = formatProblem({ ...problem, source: undefined, cause: undefined }, style);
  return { title, text: [...causes, ...lines].join("\n"), source: problem.source };
}

function ofCases(run: RunState, status: "failed" | "flaky"): Annotation[][] {
  return run.withStatus(status).map((state) => {
    const [step] = failedSteps(state);
    const title = `${displayName(state)} ${status === "flaky" ? "is flaky" : "failed"}${step ? ` in ${titleOf(step)}` : ""}`;
    const problems = step?.problems.slice(0, problemsPerCase) ?? [];
    return problems.map((problem) => annotationOf(title, problem, step?.explanation?.cause));
  });
}

/** Each failure gets one annotation before any gets a second. If even those are too many, the last names the rest. */
function withinLimit(failures: Annotation[][], noun: string): Annotation[] {
  const firsts = failures.flatMap((one) => one.slice(0, 1));
  if (firsts.length <= maxOfALevel)
    return [...firsts, ...failures.flatMap((one) => one.slice(1))].slice(0, maxOfALevel);
  const rest = firsts.splice(maxOfALevel - 1);
  const lines = rest.map(({ title, text }) => shorten(`${title}: ${text.split("\n", 1)[0]}`, 200));
  return [...firsts, { title: `${rest.length} more ${noun}`, text: lines.join("\n") }];
}

/** The workflow commands for a run that has ended, no more than the runner keeps. */
export function annotations(run: RunState, warnings: Annotation[], workspace: string): string[] {
  const ofMonitors = monitorCases(run).flatMap(({ name, failure }) =>
    failure ? [[{ title: `monitor ${name}`, text: failure.text ?? failure.message }]] : [],
  );
  const errors = [
    ...run.problems.map((problem) => [annotationOf("seatrial", problem)]),
    ...ofCases(run, "failed"),
    ...ofMonitors,
  ];
  const lesser = [...ofCases(run, "flaky"), ...warnings.map((warning) => [warning])];
  return [
    ...withinLimit(errors, "failures, all listed in the summary").map((one) => command("error", one, workspace)),
    ...withinLimit(lesser, "warnings").map((one) => command("warning", one, workspace)),
  ];
}
