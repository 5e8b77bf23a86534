// The fallback for where scripts are blocked, as in the artifacts that Jenkins serves.
import { type CaseState, failedSteps, type RunState } from "../../record/run-state.ts";
import { formatDuration } from "../../util/time.ts";
import { count } from "../../util/words.ts";
import { failedChecks, headingOf, resultText } from "../monitors.ts";
import { formatProblem } from "../problems.ts";
import { indent, linesOf, noColors } from "../text.ts";
import { type PageCase, type PageRun, stepsAtFault } from "./model.ts";
import { explorationBlocks, explorationHeadline } from "./plain-exploration.ts";

const style = { colors: noColors, outputLines: 20, differences: 12 };
const maxProblems = 10;
// The rest get their first line.
const maxInFull = 100;

const marks = { failed: "FAIL", interrupted: "STOP", flaky: "FLAKY" } as const;

export function plainSummary(page: PageRun, run: RunState): string {
  const tallies = (["failed", "interrupted", "flaky", "skipped"] as const).flatMap((status) => {
    const number = run.withStatus(status).length;
    return number > 0 ? `${number} ${status}` : [];
  });
  const checks = failedChecks(run) > 0 ? `; ${count(failedChecks(run), "check")} of the monitors failed` : "";
  const { exploration } = page;
  const told = new Set(exploration?.findings.flatMap((finding) => finding.cases));
  const cases = Object.entries(marks).flatMap(([status, mark]) =>
    page.cases.flatMap((one) => {
      const state = run.cases.get(one.id);
      return state && one.status === status && !told.has(one.id) ? [caseText(mark, one, state)] : [];
    }),
  );
  const monitors = run.monitorResults
    .filter(({ status }) => status === "failed" || status === "flaky")
    .map((result) => [
      `${result.enforced && result.status === "failed" ? "FAIL" : "WARN"}  monitor ${result.monitor}: ${headingOf(result)}`,
      ...indent(resultText(result, run, noColors)),
    ]);
  const unjudged = page.monitors
    .filter(({ enforced }) => enforced === undefined)
    .map(({ monitor, heading, findings }) => [
      `NOTE  monitor ${monitor}: ${heading}`,
      ...indent(findings.map(({ message, excused }) => (excused ? `${message}; excused: ${excused}` : message))),
    ]);
  const figures = exploration
    ? explorationHeadline(exploration) || "no trials"
    : [count(page.cases.length, "case"), ...tallies].join(", ");
  const blocks = [
    [`${page.status}: ${figures}${checks}`, ...page.notices],
    ...run.problems.map((problem) => formatProblem(problem, style)),
    ...(exploration ? explorationBlocks(exploration) : []),
    ...cases.map((lines, n) => (n < maxInFull ? lines : lines.slice(0, 1))),
    ...monitors,
    ...unjudged,
    ["The rest of this report needs JavaScript. If the server forbids that, download the file and open it."],
  ];
  return blocks.map((lines) => lines.join("\n")).join("\n\n");
}

function caseText(mark: string, one: PageCase, state: CaseState): string[] {
  const steps = stepsAtFault(one);
  const [step] = steps;
  const cause = steps.find((other) => other.cause)?.cause;
  const problems = failedSteps(state).flatMap((failed) => failed.problems);
  return [
    `${mark}  ${one.name}${step ? `  in ${step.title}, after ${formatDuration(step.to - step.from)}` : ""}`,
    ...indent([
      ...(cause ? linesOf(cause).map((line, n) => `${n === 0 ? "cause:" : "      "} ${line}`) : []),
      ...problems.slice(0, maxProblems).flatMap((problem) => formatProblem(problem, style)),
      ...(problems.length > maxProblems ? [`… and ${count(problems.length - maxProblems, "more problem")}`] : []),
      `rerun: ${one.rerun}`,
    ]),
  ];
}
