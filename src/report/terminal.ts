// The run as a person follows it. Each case is printed in one piece, so concurrent cases never interleave.

import { coverageSummary } from "../coverage/summary.ts";
import type { Problem } from "../data/problem.ts";
import type { RunEvent } from "../record/events.ts";
import {
  type CaseState,
  displayName,
  failedSteps,
  type RunState,
  type StepState,
  statusOf,
} from "../record/run-state.ts";
import { formatDuration } from "../util/time.ts";
import { count } from "../util/words.ts";
import { type CaseStyle, entryText, failureText, verdictText } from "./case-text.ts";
import { FoldedWarnings } from "./folded-warnings.ts";
import { EarlyFindings, failedChecks, monitorSummary } from "./monitors.ts";
import { causeLines, formatProblem, located, simulatedNotice, titleOf } from "./problems.ts";
import { progressText } from "./progress.ts";
import type { Screen } from "./screen.ts";
import { indent, linesOf, oneLine } from "./text.ts";

export interface TerminalOptions {
  /** Prints every case's whole log. */
  verbose?: boolean;
  /** Prints only failures and the summary. */
  quiet?: boolean;
  /** Another reporter tells of the cases, and sums them up. */
  showsOnlySetUp?: boolean;
  /** For what is printed later than it happened, when more secrets may be known. */
  mask?<T>(value: T): T;
}

// CI services end a job that stays silent for long.
const maxSilenceMs = 60_000;
const maxUnstartedNamed = 10;
// A program often prints a password just before it stores it in a Secret.
const holdBackMs = 1500;
const maxHeldCharacters = 16 * 2 ** 20;

export class TerminalReporter {
  readonly #run: RunState;
  readonly #screen: Screen;
  readonly #options: TerminalOptions;
  readonly #warned = new Set<string>();
  readonly #causesShown = new Set<string>();
  readonly #printedSteps = new WeakSet<StepState>();
  readonly #findings = new EarlyFindings();
  /** Held back so that the first line names the cluster. */
  #early: string[] | undefined = [];
  readonly #folded = new FoldedWarnings();
  /** The suite's own log, from its first output on. It waits for the set-up to end, or else for a moment. */
  #held: Extract<RunEvent, { type: "log" }>[] = [];
  #heldCharacters = 0;
  #isSettingUp = true;
  #namesRepeat = false;
  #unstarted = 0;
  #lastOutput = "";
  #printedAt = 0;
  #endsBlank = true;

  /** `run` has seen each event before this does. */
  constructor(run: RunState, screen: Screen, options: TerminalOptions) {
    this.#run = run;
    this.#screen = screen;
    this.#options = options;
  }

  onEvent(event: RunEvent): void {
    const { colors } = this.#screen;
    const state = "case" in event && event.case !== undefined ? this.#run.cases.get(event.case) : undefined;
    if (this.#options.showsOnlySetUp && (state || event.type === "cases-found")) return;
    this.#findings.onEvent(event);
    switch (event.type) {
      case "cluster-chosen":
        this.#printFirst([`${colors.bold(`seatrial ${this.#run.version}`)} on ${oneLine(event.description)}`]);
        break;
      case "cluster-simulated":
        if (this.#run.cluster?.endsWith("no container runs")) break;
        this.#print([colors.dim("its nodes are simulated: no container runs")]);
        break;
      case "attempt-failed":
        if (state) this.#printFailures(state);
        break;
      case "cause-found":
        if (state && !this.#options.quiet) this.#printCause(state, event.cause);
        break;
      case "case-paused":
        if (state) this.#printFailures(state);
        this.#print([...linesOf(event.text), ""]);
        break;
      case "cases-found":
        this.#isSettingUp = false;
        this.#release(Infinity);
        this.#namesRepeat = new Set(event.cases.map(displayName)).size < event.cases.length;
        if (event.cases.length > 1) {
          const pace = event.parallel < event.cases.length ? `, ${event.parallel} at a time` : "";
          this.#print([colors.dim(`${count(event.cases.length, "case")}${pace}`)]);
        }
        break;
      case "warning": {
        if (event.folded) {
          this.#folded.add(event.message, event.source);
          break;
        }
        const [first, ...rest] = located(event.message, event.source, colors);
        if (!this.#warned.has(`${first}`)) this.#print([`${colors.yellow("warning:")} ${first}`, ...rest]);
        this.#warned.add(`${first}`);
        break;
      }
      case "log":
        if (event.case !== undefined || this.#options.quiet) break;
        this.#held.push(event);
        this.#heldCharacters += event.text.length;
        if (this.#heldCharacters > maxHeldCharacters) this.#release(event.at - holdBackMs);
        if (!this.#options.mask || (event.kind !== "output" && this.#held.length === 1)) this.#release(Infinity);
        break;
      case "step-started":
        // A failure is final, so it need not wait for the cleanup.
        if (state && event.role === "cleanup") this.#printFailures(state);
        break;
      case "case-finished":
        if (state) this.#printVerdict(state);
        break;
      case "run-finished":
        this.#screen.setStatus([]);
        this.#printFirst([]);
        this.#release(Infinity);
        if (!this.#options.showsOnlySetUp) this.#print(this.#summary());
        break;
    }
  }

  /** For a record that ends before its run did. */
  finishIncomplete(): void {
    this.#printFirst([]);
    for (const state of this.#run.cases.values()) {
      if (state.startedAt !== undefined && !state.status) this.#printVerdict({ ...state, status: statusOf(state) });
    }
    this.#print([...this.#summary(), this.#screen.colors.yellow("this record is incomplete: its run did not finish")]);
  }

  /** Called several times a second while the run goes on. `isStill` leaves out the progress. */
  tick(now: number, isStill = false): void {
    if (!this.#isSettingUp) this.#release(now - holdBackMs);
    if (this.#early || this.#run.status || isStill) return;
    if (this.#isSettingUp && this.#held.length > 0) {
      this.#showSetUp(now);
      return;
    }
    const { colors, isLive, rows } = this.#screen;
    const style = { colors, now, labelOf: (state: CaseState) => this.#labelOf(state) };
    if (isLive) this.#screen.setStatus(["", ...progressText(this.#run, { ...style, maxLines: Math.max(rows - 4, 1) })]);
    else if (now - this.#printedAt >= maxSilenceMs) {
      this.#print(progressText(this.#run, { ...style, maxLines: 20 }));
      this.#printedAt = now;
    }
  }

  #release(until: number): void {
    const due = this.#held.findIndex(({ at }) => at > until);
    for (const held of this.#held.splice(0, due < 0 ? Infinity : due)) {
      const event = this.#options.mask?.(held) ?? held;
      this.#heldCharacters -= held.text.length;
      this.#print(entryText(event, this.#screen.colors));
      if (event.kind === "output") this.#lastOutput = event.text;
    }
  }

  #showSetUp(now: number): void {
    const { colors, isLive } = this.#screen;
    const lines = count(
      this.#held.reduce((sum, { text }) => sum + text.split("\n").length, 0),
      "line",
    );
    const status = colors.dim(
      `set-up has run for ${formatDuration(now - this.#run.startedAt)}; its ${lines} of output will follow`,
    );
    if (isLive) this.#screen.setStatus([status]);
    else if (now - this.#printedAt >= maxSilenceMs) {
      this.#print([status]);
      this.#printedAt = now;
    }
  }

  /** One fault often holds up every case, and is printed for the first. */
  #printCause(state: CaseState, cause: string): void {
    const { colors } = this.#screen;
    const key = cause.replaceAll(state.namespace ?? "", "").replace(/ \(\d+ times\)|[\d.]+/g, "");
    const step = state.steps.at(-1);
    if (this.#causesShown.has(key) || !step) return;
    this.#causesShown.add(key);
    const where = colors.dim(`still in ${oneLine(titleOf(step))}`);
    this.#print([`${colors.yellow("WAIT")}  ${this.#labelOf(state)}  ${where}`, ...indent(causeLines(cause, colors))]);
  }

  #printFailures(state: CaseState): void {
    const steps = failedSteps(state).filter((step) => !this.#printedSteps.has(step));
    if (steps.length === 0) return;
    for (const step of steps) this.#printedSteps.add(step);
    const findings = this.#findings.section(state, this.#run, this.#screen.colors);
    this.#print(failureText(state, steps, takeLog(state), this.#styleOf(state), findings));
  }

  #printVerdict(state: CaseState): void {
    if (state.status === "failed") this.#printFailures(state);
    const log = takeLog(state);
    // Those that never started may be very many, and the summary counts them.
    const goesUnsaid = this.#options.quiet
      ? state.status !== "flaky"
      : state.startedAt === undefined && this.#unstarted++ >= maxUnstartedNamed;
    if (state.status !== "failed" && !goesUnsaid) this.#print(verdictText(state, log, this.#styleOf(state)));
  }

  #summary(): string[] {
    const run = this.#run;
    const { colors } = this.#screen;
    // The command line says why a run could not start.
    if (run.status === "error" && run.cases.size === 0) return [];
    const failed = run.withStatus("failed");
    const problems = run.problems.map((problem) =>
      this.#wasShown(problem) ? { ...problem, output: undefined } : problem,
    );
    const style = { colors, outputLines: 40, differences: 12 };
    const setup = run.status === "failed" ? problems.flatMap((problem) => formatProblem(problem, style)) : [];
    const recap = failed.map((state) => {
      const [step] = failedSteps(state);
      const [cause = ""] = step?.problems[0] ? located(step.problems[0].message, step.problems[0].source, colors) : [];
      return `${colors.red("FAIL")}  ${this.#labelOf(state)}  ${colors.dim(step ? oneLine(titleOf(step)) : "")}  ${cause}`;
    });
    const folded = this.#folded
      .all()
      .flatMap(({ message, source }) => `${colors.yellow("warning:")} ${located(message, source, colors).join("\n")}`);
    const warnings = this.#warned.size + folded.length;
    const also = (number: number, what: string) => (number > 0 ? [colors.yellow(`${number} ${what}`)] : []);
    const counts = [
      (failed.length === 0 && run.status === "passed" ? colors.green : String)(
        `${run.withStatus("passed").length} passed`,
      ),
      (failed.length > 0 ? colors.red : String)(`${failed.length} failed`),
      ...(failedChecks(run) > 0 ? [colors.red(`${count(failedChecks(run), "monitor check")} failed`)] : []),
      ...also(run.withStatus("flaky").length, "flaky"),
      ...also(run.withStatus("interrupted").length, "interrupted"),
      ...also(run.withStatus("skipped").length, "skipped"),
      ...also(warnings, warnings === 1 ? "warning" : "warnings"),
    ];
    const verdict = run.cases.size === 0 && run.status !== "passed" ? "no case ran" : counts.join(", ");
    return [
      "",
      ...(run.coverage ? [...coverageSummary(run.coverage, run).map(oneLine), ""] : []),
      ...folded,
      ...(setup.length > 0 ? [`${colors.red(colors.bold("FAIL"))}  the suite`, "", ...indent(setup), ""] : []),
      ...this.#findings.unjudged(run, colors),
      ...monitorSummary(run, colors, this.#options.verbose ?? false),
      ...(run.cases.size > 1 ? recap : []),
      `${verdict} ${colors.dim(`in ${formatDuration(run.now - run.startedAt)}${run.isSimulated ? `; ${simulatedNotice}` : ""}`)}`,
    ];
  }

  /** What the suite's commands print is on the screen as it comes. */
  #wasShown({ output }: Problem): boolean {
    return output !== undefined && this.#lastOutput !== "" && output.endsWith(this.#lastOutput);
  }

  #labelOf(state: CaseState): string {
    const [group, name] = [state.group, displayName(state)];
    return oneLine(this.#namesRepeat ? `${group.replace(/\/+$/, "")}/${name}` : name);
  }

  #styleOf(state: CaseState): CaseStyle {
    const { verbose = false } = this.#options;
    return { colors: this.#screen.colors, verbose, label: this.#labelOf(state), now: this.#run.now };
  }

  #printFirst(lines: string[]): void {
    const early = this.#early ?? [];
    this.#early = undefined;
    this.#print([...lines, ...early]);
  }

  #print(lines: string[]): void {
    if (this.#early) return void this.#early.push(...lines);
    const text = this.#endsBlank && lines[0] === "" ? lines.slice(1) : lines;
    if (text.length === 0) return;
    this.#screen.print(text);
    this.#endsBlank = text.at(-1) === "";
    this.#printedAt = this.#run.now;
  }
}

/** What has been printed is not kept: a long run would otherwise hold the output of all its cases. */
function takeLog(state: CaseState) {
  state.logLength = 0;
  return state.log.splice(0);
}
