import type { RunEvent } from "../record/events.ts";
import type { ExploreFinding, ExploreSummary } from "../record/exploration.ts";
import { now } from "../util/clock.ts";
import { groupBy, sum } from "../util/collections.ts";
import { formatDuration } from "../util/time.ts";
import { count } from "../util/words.ts";
import type { Reporter } from "./reporter.ts";
import type { Screen } from "./screen.ts";
import type { Colors } from "./text.ts";
import { indent, noColors, oneLine } from "./text.ts";

// A search as a person follows it: its progress, each finding once it is confirmed, and a summary.

export interface ExploreProgress {
  done: number;
  left: number;
  /** The names of the trials that are at work. */
  running: string[];
  confirming: number;
  findings: number;
  msLeft: number;
}

const maxDifferencesShown = 3;
const maxRunningShown = 6;
// Where progress cannot be redrawn.
const logEveryMs = 30_000;

const groupOfFinding = ({ category, excused }: ExploreFinding) => (excused === undefined ? category : "excused");
const headings = {
  bug: "Bugs",
  "time-travel": "Time travel, which takes several API servers and an older client (not failing the run)",
  arguable: "Arguable (not failing the run)",
  excused: "Excused",
};

export function findingLines(finding: ExploreFinding, colors: Colors = noColors): string[] {
  const { title, done, differences, notes, rerun, excused, id } = finding;
  const shown = differences
    .slice(0, maxDifferencesShown)
    .flatMap(({ object, path, expected, actual }) => [
      oneLine([object, path].filter(Boolean).join(" ")),
      `  ${colors.green(`- expected: ${oneLine(expected)}`)}`,
      `  ${colors.red(`+ actual:   ${oneLine(actual)}`)}`,
    ]);
  const more = differences.length - maxDifferencesShown;
  return [
    colors.bold(oneLine(title)),
    ...indent([
      `done: ${oneLine(done)}`,
      ...shown,
      ...(more > 0 ? [colors.dim(`and ${count(more, "more difference")}`)] : []),
      ...[...notes, ...(excused === undefined ? [] : [`excused: ${excused}`])].map(oneLine),
      colors.dim(rerun ? `rerun: ${oneLine(rerun)}` : `id: ${id}`),
    ]),
  ];
}

export class ExploreReporter implements Reporter {
  readonly #findings: ExploreFinding[] = [];
  readonly #printed = new Set<string>();
  #startedAt = 0;
  #summary: ExploreSummary | undefined;
  #loggedAt = now();

  constructor(
    private readonly screen: Screen,
    private readonly options: { verbose?: boolean; quiet?: boolean },
  ) {}

  onProgress({ done, left, running, confirming, findings, msLeft }: ExploreProgress): void {
    const { colors, isLive, rows } = this.screen;
    const parts = [`${count(done, "trial")} done`, `${left} left`, count(findings, "finding")];
    if (confirming > 0) parts.push(`confirming ${count(confirming, "difference")}`);
    const line = colors.dim(
      `${parts.join(", ")}; ${formatDuration(Math.max(Math.round(msLeft / 1000), 0) * 1000)} to go`,
    );
    const names = running.slice(0, Math.max(Math.min(maxRunningShown, rows - 4), 0));
    if (isLive) this.screen.setStatus(["", ...names.map((name) => `${colors.cyan(" RUN")}  ${oneLine(name)}`), line]);
    else if (now() - this.#loggedAt >= logEveryMs && !this.options.quiet) {
      this.#loggedAt = now();
      this.screen.print([line]);
    }
  }

  onTrial({ name, status, reason, detail }: { name: string; status: string; reason?: string; detail?: string }): void {
    if (!this.options.verbose) return;
    const { colors } = this.screen;
    const label = { passed: colors.green("PASS"), differed: colors.red("DIFF") }[status] ?? colors.yellow("SKIP");
    const why = reason ? colors.dim(`  not tested: ${oneLine([reason, detail].filter(Boolean).join(": "))}`) : "";
    this.screen.print([`${label}  ${oneLine(name)}${why}`]);
  }

  /** Only bugs are told at once. The rest wait for the end, where they are listed apart. */
  onFinding(finding: ExploreFinding): void {
    if (groupOfFinding(finding) !== "bug" || this.#printed.has(finding.id)) return;
    this.#printed.add(finding.id);
    const { colors } = this.screen;
    const [title, ...rest] = findingLines(finding, colors);
    this.screen.print(["", `${colors.red("BUG")}  ${title}`, ...indent(rest, "   "), ""]);
  }

  onEvent(event: RunEvent): void {
    if (event.type === "run-started") this.#startedAt = event.at;
    if (event.type === "explore-finding") this.#findings.push(event);
    if (event.type === "explore-summary") this.#summary = event;
    if (event.type !== "run-finished") return;
    this.screen.setStatus([]);
    if (this.#summary) this.#printSummary(this.#summary, event.status === "interrupted", event.at - this.#startedAt);
  }

  #printSummary(
    { passed, differed, notTested, left, unconfirmed = 0, seed }: ExploreSummary,
    isInterrupted: boolean,
    ms: number,
  ): void {
    const { colors } = this.screen;
    for (const finding of this.#findings) this.onFinding(finding);
    const groups = groupBy(this.#findings, groupOfFinding);
    for (const group of ["time-travel", "arguable", "excused", "bug"] as const) {
      const findings = groups.get(group) ?? [];
      if (findings.length === 0 || (this.options.quiet && group !== "bug")) continue;
      const linesOfOne = (finding: ExploreFinding): string[] => {
        const { title, id, trials, done, notes, excused } = finding;
        const line = `${oneLine(title)}  ${colors.dim(`${id}, ${count(trials.length, "trial")}`)}`;
        if (group === "time-travel" || (this.options.verbose && group !== "bug")) return findingLines(finding, colors);
        if (group === "bug") return [line];
        return [
          line,
          ...indent(
            (excused === undefined ? [`done: ${done}`, ...notes.slice(-1)] : [excused]).map((text) =>
              colors.dim(oneLine(text)),
            ),
          ),
        ];
      };
      this.screen.print([
        "",
        (group === "bug" ? colors.red : colors.yellow)(`${headings[group]}:`),
        ...indent(findings.flatMap(linesOfOne)),
      ]);
    }
    const untested = sum(notTested.map((one) => one.count));
    const bugs = groups.get("bug")?.length ?? 0;
    const time = formatDuration(Math.round(ms / 1000) * 1000);
    const verdict =
      bugs > 0 ? colors.red(count(bugs, "bug")) : passed > 0 ? colors.green("no bug found") : "no bug found";
    const lines = [
      "",
      ...(untested > 0
        ? ["Not tested:", ...indent(notTested.map((one) => colors.dim(`${one.count}: ${one.reason}`))), ""]
        : []),
      `${colors.bold(verdict)} in ${count(passed + differed + untested, "trial")}: ${passed} passed, ${differed} differed, ${untested} not tested  ${colors.dim(`${time}, seed ${oneLine(seed)}`)}`,
    ];
    if (left > 0) {
      const doubt =
        unconfirmed > 0
          ? `, of which ${unconfirmed} differed and ${unconfirmed === 1 ? "is" : "are"} not confirmed yet`
          : "";
      lines.push(
        colors.yellow(
          `${isInterrupted ? "interrupted" : "stopped"} with ${count(left, "trial")} left${doubt}; run it again to go on`,
        ),
      );
    }
    this.screen.print(lines);
  }
}
