// GitHub Actions: failures as annotations at their file and line, and a summary of the job.
import { relative, resolve } from "node:path";
import type { Problem } from "../data/problem.ts";
import type { CaseStatus } from "../record/events.ts";
import { type CaseState, displayName, failedSteps, type RunState, statusOf } from "../record/run-state.ts";
import type { Source } from "../util/errors.ts";
import { formatDuration } from "../util/time.ts";
import { formatProblem, simulatedNotice, titleOf } from "./problems.ts";
import { noColors, oneLine, printable } from "./text.ts";
import { runFailure, wholeCase } from "./tree.ts";

const problemsPerCase = 3;
const maxDetailed = 30;
// GitHub drops a summary of more than 1 MiB.
const maxDetail = 20_000;

const percentEncoded = (text: string, special: RegExp) => printable(text).replace(special, encodeURIComponent);

export function annotation(
  level: "error" | "warning",
  title: string,
  text: string,
  source: Source | undefined,
  workspace: string,
): string {
  const file = source && relative(workspace, resolve(source.file));
  const place = file && !file.startsWith("..") && !source.file.includes("://") ? { file, line: source.line } : {};
  const properties = Object.entries({ ...place, title }).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${percentEncoded(String(value), /[%\n:,]/g)}`,
  );
  return `::${level} ${properties.join(",")}::${percentEncoded(text, /[%\n]/g)}`;
}

export function annotations(run: RunState, workspace: string): string[] {
  const at = (level: "error" | "warning", title: string, problem: Problem, cause?: string) => {
    const style = { colors: noColors, outputLines: 20, differences: 12 };
    const lines = formatProblem({ ...problem, source: undefined }, style);
    if (cause) lines.push(`cause: ${cause}`);
    return annotation(level, title, lines.join("\n"), problem.source, workspace);
  };
  const ofCases = troubled(run).flatMap((state) => {
    const [step] = failedSteps(state);
    const isFlaky = state.status === "flaky";
    const title = `${displayName(state)} ${isFlaky ? "is flaky" : "failed"}${step ? ` in ${titleOf(step)}` : ""}`;
    const problems = step?.problems.slice(0, problemsPerCase) ?? [];
    return problems.map((problem) => at(isFlaky ? "warning" : "error", title, problem, step?.explanation?.cause));
  });
  return [...run.problems.map((problem) => at("error", "seatrial", problem)), ...ofCases];
}

const troubled = (run: RunState): CaseState[] => [...run.withStatus("failed"), ...run.withStatus("flaky")];

/** Inside a block of HTML, which no line end may interrupt, Markdown means nothing. */
const html = (text: string) => printable(text).replace(/[&<>\n]/g, (character) => `&#${character.charCodeAt(0)};`);

export function jobSummary(run: RunState): string {
  const statuses = [...run.cases.values()].map(statusOf);
  const counts = [...new Set<CaseStatus>(["passed", "failed", ...statuses])].map(
    (status) => `${statuses.filter((one) => one === status).length} ${status}`,
  );
  const details = (title: string, text = "") =>
    `<details><summary>${html(oneLine(title))}</summary><pre>${html(text.slice(0, maxDetail))}</pre></details>`;
  const ownFailure = runFailure(run);
  const cases = troubled(run).map((state) => {
    const { failure, flakyFailure = [] } = wholeCase(state, "", run);
    const shown = failure ?? flakyFailure[0];
    return details(`${displayName(state)}: ${failure ? "" : "flaky, "}${shown?.message}`, shown?.text);
  });
  const findings = run.monitorResults
    .filter(({ status }) => status === "failed" || status === "flaky")
    .map(({ monitor, name, reason, findings }) =>
      details(`monitor ${monitor}: ${name}`, [reason ?? [], findings.map(({ message }) => message)].flat().join("\n")),
    );
  const all = [...cases, ...findings];
  return [
    `### seatrial${run.shard ? `, shard ${run.shard.index} of ${run.shard.of}` : ""}: ${run.status ?? "unfinished"}`,
    `${counts.join(", ")} in ${formatDuration(run.now - run.startedAt)}${run.isSimulated ? `; ${simulatedNotice}` : ""}`,
    ...(ownFailure ? [details(ownFailure.message, ownFailure.text)] : []),
    ...all.slice(0, maxDetailed),
    ...(all.length > maxDetailed ? [`and ${all.length - maxDetailed} more`] : []),
    "",
  ].join("\n\n");
}
