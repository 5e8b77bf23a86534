// The one part of a run that faces the world: it takes signals in, and sends events to the terminal and the record.

import { randomBytes } from "node:crypto";
import { Failure, type Problem, problemsOf } from "../data/problem.ts";
import type { SuiteResult } from "../engine/suite.ts";
import { privateDirectory } from "../process/reaper.ts";
import { type EventBody, type RunEvent, type RunStatus, recordFormat } from "../record/events.ts";
import { LateMasker } from "../record/late-masker.ts";
import { readRecord } from "../record/read.ts";
import { RunState } from "../record/run-state.ts";
import { Secrets } from "../record/secrets.ts";
import { RecordWriter } from "../record/write.ts";
import { type ReportOptions, writeReport } from "../report/files.ts";
import { formatProblem, inFull } from "../report/problems.ts";
import { defuse, Screen } from "../report/screen.ts";
import { TerminalReporter } from "../report/terminal.ts";
import { linesOf, oneLine } from "../report/text.ts";
import { now } from "../util/clock.ts";
import { messageOf, type Warn } from "../util/errors.ts";
import { formatDuration, sharedController, timerMs } from "../util/time.ts";
import { version } from "../util/version.ts";
import { exitCodeForSignal, exitCodes, printError } from "./exit.ts";
import type { OutputFlags } from "./flags.ts";
import { reportToGitHub } from "./github.ts";
import { Interrupted, onInterrupt } from "./interrupts.ts";
import { noteOutputErrorTold, outputError } from "./streams.ts";

const tickMs = 100;

/** Warnings that come before there is a run to put them in. */
export class EarlyWarnings {
  readonly held: Parameters<Warn>[] = [];
  readonly warn: Warn = (...warning) => void this.held.push(warning);
}

const sessionListeners: ((session: Session) => void)[] = [];

/** For what surrounds a whole command and needs its events, such as a CI service's progress display. */
export function onSession(listener: (session: Session) => void): void {
  sessionListeners.push(listener);
}

export class Session {
  readonly id = randomBytes(8).toString("hex");
  readonly secrets = new Secrets();
  readonly recordDirectory: string;
  readonly #state = new RunState();
  readonly #masker = new LateMasker(this.secrets, this.#state);
  readonly #screen: Screen;
  readonly #listeners = new Set<(event: RunEvent) => void>();
  readonly #stopping = sharedController();
  readonly #terminal: TerminalReporter;
  readonly #reports: ReportOptions;
  readonly #recordWasAskedFor: boolean;
  #record: RecordWriter | undefined;
  #outputFailed = false;
  #stillFor = 0;

  constructor(
    name: string,
    flags: OutputFlags,
    reports: ReportOptions,
    early: EarlyWarnings,
    output: NodeJS.WriteStream = process.stdout,
  ) {
    this.#screen = new Screen(output);
    this.#terminal = new TerminalReporter(this.#state, this.#screen, {
      ...flags,
      mask: (value) => this.secrets.hideInFields(value),
    });
    this.#reports = reports;
    this.#recordWasAskedFor = flags.record !== undefined;
    try {
      this.#record = new RecordWriter(flags.record);
    } catch (error) {
      // A read-only checkout is no reason not to test.
      if (this.#recordWasAskedFor) throw error;
      early.warn(messageOf(error));
      this.#record = new RecordWriter(privateDirectory("record"));
    }
    this.recordDirectory = this.#record.directory;
    if (process.env.GITHUB_ACTIONS === "true") reportToGitHub(this, process.env);
    for (const listener of sessionListeners) listener(this);
    this.emit({ type: "run-started", format: recordFormat, id: this.id, version, name });
    for (const warning of early.held) this.warn(...warning);
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  get artifactsDir(): string {
    return this.#reports.directory;
  }

  /** The run so far. */
  get state(): RunState {
    return this.#state;
  }

  readonly emit = (body: EventBody): void => {
    const event = { at: now(), ...this.secrets.hideInFields(body) };
    this.#state.apply(event);
    this.#masker.beforePrinting(event);
    this.#terminal.onEvent(event);
    try {
      this.#record?.write(event);
    } catch (error) {
      this.#record = undefined;
      this.#outputFailed ||= this.#recordWasAskedFor;
      this.warn(messageOf(error));
    }
    for (const listener of this.#listeners) listener(event);
  };

  /** Masks in the record the values that became known after they were written. */
  maskRecord(isDue = true): void {
    try {
      if (this.#record) this.#masker.maskRecord(this.#record, isDue);
    } catch (error) {
      this.warn(messageOf(error));
    }
  }

  /** Gives the function that stops the listening. */
  listen(listener: (event: RunEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  readonly warn: Warn = (message, source, options) => this.emit({ type: "warning", message, source, ...options });

  /** For the person waiting, and not for the record. */
  readonly tell = (text: string): void => {
    this.#screen.setStatus([]);
    process.stderr.write(defuse(`${linesOf(this.secrets.hideIn(text).trimEnd()).join("\n")}\n`));
  };

  /** A line for the CI service that reads our output. */
  command(line: string): void {
    this.#screen.printCommand(line);
  }

  /** Ends the run early, with cleanup. The reason decides the exit code. */
  stop(reason: Error): void {
    this.#stopping.abort(reason);
  }

  /** Fails the run if it is still going after this long. */
  limitTo(ms: number | undefined): void {
    if (ms === undefined || ms === 0) return;
    const overdue = new Failure({ message: `the run took longer than its limit of ${formatDuration(ms)}` });
    setTimeout(() => this.stop(overdue), timerMs(ms)).unref();
  }

  /** Shows no progress while we wait for the user. */
  async whileStill<T>(waiting: Promise<T>): Promise<T> {
    this.#stillFor++;
    this.#screen.setStatus([]);
    return waiting.finally(() => this.#stillFor--);
  }

  /** Does the work, writes the reports whatever came of it, and gives the exit code. */
  async run(work: () => Promise<SuiteResult>): Promise<number> {
    onInterrupt((reason) => {
      this.tell(`${reason.message}: cleaning up; interrupt again to exit at once`);
      this.stop(reason);
    });
    let lostOutput: Error | undefined;
    process.stdout.on("error", (error) => {
      lostOutput ??= outputError(error);
      this.stop(lostOutput);
    });
    const ticker = setInterval(() => {
      this.#terminal.tick(now(), this.#stillFor > 0);
      this.maskRecord(false);
    }, tickMs);
    const { status, problems } = this.#outcome(await work().catch((error) => ({ error })));
    clearInterval(ticker);
    this.emit({ type: "run-finished", status, problems });
    this.maskRecord();
    this.#masker.maskFiles();
    this.#record?.close();
    if (status === "error") {
      if (lostOutput && this.signal.reason === lostOutput) noteOutputErrorTold();
      for (const problem of this.#state.problems) this.tell(`error: ${formatProblem(problem, inFull).join("\n")}`);
    }
    await this.#writeReports(status);
    const { reason } = this.signal;
    if (reason instanceof Interrupted) return exitCodeForSignal(reason.signal);
    if (status === "failed") return exitCodes.failed;
    return status === "passed" && !this.#outputFailed ? exitCodes.passed : exitCodes.couldNotRun;
  }

  #outcome(result: SuiteResult | { error: unknown }): { status: RunStatus; problems: Problem[] } {
    const { aborted, reason } = this.signal;
    if (reason instanceof Interrupted) return { status: "interrupted", problems: [] };
    if (!aborted && "passed" in result)
      return { status: result.passed ? "passed" : "failed", problems: result.problems };
    const error = aborted || "passed" in result ? reason : result.error;
    // A Failure is the suite's or the operator's doing. Any other error kept us from testing.
    return { status: error instanceof Failure ? "failed" : "error", problems: problemsOf(error) };
  }

  async #writeReports(status: RunStatus): Promise<void> {
    const run = { state: this.#state, events: () => readRecord(this.recordDirectory) };
    const point = (what: string, path: string) =>
      this.#screen.print([this.#screen.colors.dim(`${what}: ${oneLine(path)}`)]);
    for (const format of this.#reports.formats) {
      try {
        point("report", await writeReport(run, format, this.#reports));
      } catch (error) {
        printError(error);
        this.#outputFailed = true;
      }
    }
    if (this.#record && status === "failed") point("record", this.#record.directory);
  }
}
