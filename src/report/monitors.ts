// What the monitors found, as lines of text: for a failed case, for the summary, and for a monitor's own JUnit case.

import type { Finding, MonitorResult, RunEvent } from "../record/events.ts";
import { type CaseState, displayName, type RunState } from "../record/run-state.ts";
import { formatDuration } from "../util/time.ts";
import { count, listSome } from "../util/words.ts";
import { type Colors, indent, noColors, oneLine } from "./text.ts";

type SeenFinding = Pick<Finding, "message" | "from" | "to" | "locator" | "excused"> & { monitor: string };

const maxShown = 10;

/** The findings that are known while the run goes on, each as it was last announced. */
export class EarlyFindings {
  readonly #seen = new Map<string, SeenFinding>();

  onEvent(event: RunEvent): void {
    if (event.type !== "interval" || event.lane !== "findings") return;
    const { subject, message, from, to, locator, level } = event;
    const excused = level === "info" ? "" : undefined;
    // A repeated announcement has the same start, but its text may have higher counts.
    const key = JSON.stringify([subject, from, locator, message.replace(/[\d.]+( m?s)?/g, "")]);
    this.#seen.set(key, { monitor: subject, message, from, to, locator, excused });
  }

  section(state: CaseState, run: RunState, colors: Colors): string[] {
    const overlapping = [...this.#seen.values()].filter(({ to }) => to >= (state.startedAt ?? Infinity));
    return overlapSection(overlapping, state, run, colors, maxShown);
  }

  /** For a run that was killed before its monitors gave their verdicts. */
  unjudged(run: RunState, colors: Colors): string[] {
    if (run.monitorResults.length > 0 || this.#seen.size === 0) return [];
    const lines = [...this.#seen.values()].map((one) => findingLine(one, run, colors));
    return [colors.dim("monitors had found:"), ...indent(lines), ""];
  }
}

/** All that overlap the case, once the monitors have given their verdicts. */
export function findingsOfCase(state: CaseState, run: RunState): string[] {
  const overlapping = run.monitorResults.flatMap(({ monitor, findings }) =>
    findings.filter(({ cases }) => cases.includes(state.id)).map((finding) => ({ ...finding, monitor })),
  );
  return overlapSection(overlapping, state, run, noColors, Infinity);
}

function overlapSection(found: SeenFinding[], state: CaseState, run: RunState, colors: Colors, max: number): string[] {
  if (found.length === 0) return [];
  const isOwn = ({ locator }: SeenFinding) => Number(locator?.namespace === state.namespace);
  const lines = found.toSorted((a, b) => isOwn(b) - isOwn(a)).map((one) => findingLine(one, run, colors));
  return [colors.dim("monitors found, while it ran:"), ...indent(firstLines(lines, max)), ""];
}

function findingLine({ monitor, message, from, excused }: SeenFinding, run: RunState, colors: Colors): string {
  const aside = `at ${sinceStart(from, run)}${excused === undefined ? "" : `, excused${excused && `: ${excused}`}`}`;
  return `${oneLine(monitor)}: ${oneLine(message)}  ${colors.dim(oneLine(aside))}`;
}

const sinceStart = (at: number, run: RunState) => formatDuration(Math.max(at - run.startedAt, 0));

function firstLines(lines: string[], max: number): string[] {
  return lines.length > max ? [...lines.slice(0, max), `… and ${lines.length - max} more`] : lines;
}

/** A check's name says what should hold, so over its findings it would say the opposite of them. */
export function headingOf({ name, heading, status, findings }: MonitorResult): string {
  if (status === "failed") return heading ?? `the check "${name}" failed`;
  return findings.length === 0 ? name : (heading ?? `the check "${name}" has ${count(findings.length, "finding")}`);
}

/** Each finding with its time and the cases that were running, the failed ones first. */
export function resultText(result: MonitorResult, run: RunState, colors = noColors, max = Infinity): string[] {
  const findings = result.findings.toSorted((a, b) => Number(!!a.excused) - Number(!!b.excused));
  const lines = findings.slice(0, max).flatMap(({ message, from, to, cases, excused }) => {
    const states = cases.flatMap((id) => run.cases.get(id) ?? []);
    const failed = states.filter(({ status }) => status === "failed");
    const names = [...new Set([...states.slice(0, 1), ...failed, ...states])].map(displayName);
    const when =
      to - from < 1 ? `at ${sinceStart(from, run)}` : `from ${sinceStart(from, run)} to ${sinceStart(to, run)}`;
    const during =
      names.length > 0 ? `while ${listSome(names, Number.isFinite(max) ? 5 : Infinity)} ran` : "while no case ran";
    return [oneLine(message), colors.dim(oneLine(`  ${when}, ${during}${excused ? `; excused: ${excused}` : ""}`))];
  });
  const more = findings.length > max ? [`… and ${findings.length - max} more, which --verbose shows`] : [];
  return [...lines, ...more, ...(result.reason ? [oneLine(result.reason)] : [])];
}

/** Empty for a healthy run, apart from one line if monitors are enforced. */
export function monitorSummary(run: RunState, colors: Colors, verbose: boolean): string[] {
  const results = run.monitorResults;
  const isEnforced = results.length > 0 && results.every(({ enforced }) => enforced);
  const bad = results.filter(({ status }) => status === "failed" || status === "flaky");
  const blocks = results.flatMap((result) => {
    const title = oneLine(`${result.monitor}: ${headingOf(result)}`);
    if (!bad.includes(result) && !(verbose && result.findings.length > 0)) {
      return verbose && result.status === "skipped"
        ? [colors.dim(`SKIP  ${title}  ${oneLine(result.reason ?? "")}`)]
        : [];
    }
    const counts = result.enforced && result.status === "failed";
    const mark = counts
      ? colors.red(colors.bold("FAIL"))
      : colors.yellow(colors.bold(bad.includes(result) ? "WARN" : "NOTE"));
    return [
      "",
      `${mark}  monitor ${colors.bold(title)}`,
      ...indent(resultText(result, run, colors, verbose ? Infinity : maxShown)),
      "",
    ];
  });
  const excused = results.flatMap(({ findings }) => findings.filter((finding) => finding.excused)).length;
  const tally = (status: string) => results.filter((result) => result.status === status).length;
  const parts = [
    `${tally("passed")} passed`,
    ...["failed", "flaky", "skipped"].flatMap((status) => (tally(status) > 0 ? `${tally(status)} ${status}` : [])),
    ...(excused > 0 ? [`${count(excused, "finding")} excused`] : []),
  ];
  const which = failedChecks(run) > 0 ? "warnings" : "they";
  const aside = tally("failed") > failedChecks(run) ? `; ${which} count only with --monitors enforce` : "";
  const isWorthALine = isEnforced || bad.length > 0 || excused > 0 || (verbose && results.length > 0);
  const lines = [...blocks, ...(isWorthALine ? [colors.dim(`monitors' checks: ${parts.join(", ")}${aside}`)] : [])];
  return lines.filter((line, i) => line !== "" || (lines[i - 1] ?? "") !== "");
}

export function failedChecks(run: RunState): number {
  return run.monitorResults.filter(({ enforced, status }) => enforced && status === "failed").length;
}
