// What the tasks of one run share: its events, record, secrets and signal, and what is to be torn down.

import { randomBytes } from "node:crypto";
import type { RunConfig } from "../config/run-config.ts";
import type { Problem } from "../data/problem.ts";
import { Failure } from "../data/problem.ts";
import type { Activity } from "../diagnose/activity.ts";
import type { FaultTarget } from "../plan/injection.ts";
import { privateDirectory } from "../process/reaper.ts";
import type { SeenRequest } from "../proxy/traffic.ts";
import type { EventBody, RunEvent } from "../record/events.ts";
import { recordFormat } from "../record/events.ts";
import { LateMasker } from "../record/late-masker.ts";
import { RunState } from "../record/run-state.ts";
import { Secrets } from "../record/secrets.ts";
import type { EventSink } from "../record/write.ts";
import { discarding, RecordWriter } from "../record/write.ts";
import type { Reporter, RunOutcome, RunView, Ui } from "../report/reporter.ts";
import { now } from "../util/clock.ts";
import type { Warn } from "../util/errors.ts";
import { messageOf } from "../util/errors.ts";
import { formatDuration, sharedController, timerMs } from "../util/time.ts";
import { version } from "../util/version.ts";

export interface SessionOptions {
  /** Stops the run, which still cleans up and reports. A UserError as the reason makes its status `error`. */
  signal?: AbortSignal;
  reporters?: Reporter[];
  ui?: Ui;
  /** Values to keep out of all output. */
  secrets?: string[];
  /** `false` writes no events, for a run within another. */
  isRecorded?: boolean;
  /** For a caller that follows the controllers itself. With it, a controller's death does not stop the run. */
  controllers?: { onRequest(controller: string, request: SeenRequest): void; onDeath(problem: Problem): void };
}

const maskEveryMs = 100;
const nobody: Ui = { tell() {}, whileIdle: (waiting) => waiting };

export const overdue = (ms: number) =>
  new Failure({ message: `the run took longer than its limit of ${formatDuration(ms)}` });

export class Session implements RunView {
  readonly id = randomBytes(8).toString("hex");
  readonly secrets = new Secrets();
  readonly state = new RunState();
  readonly config: RunConfig;
  readonly ui: Ui;
  readonly recordDirectory: string;
  readonly controllers: SessionOptions["controllers"];
  /** What was thrown by a task or a teardown, in order. */
  readonly errors: unknown[] = [];
  /** What each controller that the run started has done. */
  readonly activities: Activity[] = [];
  readonly faultTargets: FaultTarget[] = [];
  /** The teardown's checks that can fail a run whose cases passed. --watch gives verdicts before any teardown. */
  readonly audits: (() => Promise<void>)[] = [];
  exit: RunOutcome["exit"];
  readonly #masker = new LateMasker(this.secrets, this.state);
  readonly #listeners = new Set<(event: RunEvent) => void>();
  readonly #stopping = sharedController();
  readonly #teardowns: (() => unknown)[] = [];
  readonly #record: EventSink;

  constructor(config: RunConfig, options: SessionOptions) {
    const { signal, reporters = [], ui = nobody, secrets = [], isRecorded = true } = options;
    const { name, output, warnings, cluster, schedule } = config;
    this.config = config;
    this.ui = ui;
    this.controllers = options.controllers;
    let fallback: unknown;
    try {
      this.#record = isRecorded
        ? new RecordWriter(output.record)
        : discarding(output.record ?? privateDirectory("record"));
    } catch (error) {
      // A read-only checkout is no reason not to test.
      if (output.record !== undefined) throw error;
      fallback = error;
      this.#record = new RecordWriter(privateDirectory("record"));
    }
    this.recordDirectory = this.#record.directory;
    for (const value of [...secrets, cluster.kube?.token, cluster.kube?.password]) if (value) this.secrets.add(value);
    for (const reporter of reporters) {
      reporter.onStart?.(this);
      this.listen((event) => reporter.onEvent?.(event));
    }
    this.emit({ type: "run-started", format: recordFormat, id: this.id, version, name });
    for (const warning of warnings) this.emit({ type: "warning", ...warning });
    if (fallback) this.warn(messageOf(fallback));
    const masking = setInterval(() => this.maskRecord(false), maskEveryMs);
    this.defer(() => clearInterval(masking));
    if (signal) this.#stopWith(signal);
    if (schedule.maxTimeMs) this.#limitTo(schedule.maxTimeMs);
  }

  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  readonly emit = (body: EventBody): void => {
    const event = { at: now(), ...this.secrets.hideInFields(body) };
    this.state.apply(event);
    this.#masker.beforePrinting(event);
    let failure: unknown;
    try {
      this.#record.write(event);
    } catch (error) {
      failure = error;
    }
    for (const listener of this.#listeners) listener(event);
    if (failure) this.warn(messageOf(failure));
  };

  readonly warn: Warn = (message, source, options) => this.emit({ type: "warning", message, source, ...options });

  readonly log = (text: string): void => this.emit({ type: "log", kind: "action", text });

  /** Gives the function that stops the listening. */
  listen(listener: (event: RunEvent) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  /** Ends the run early, with cleanup. The reason decides its status. */
  stop(reason: unknown): void {
    this.#stopping.abort(reason);
  }

  /** Teardowns run in reverse order when the tasks have ended, however they ended. */
  defer(teardown: () => unknown): void {
    this.#teardowns.push(teardown);
  }

  /** Runs a task, and then the teardowns that it deferred. */
  async within(task: () => Promise<void>): Promise<void> {
    const earlier = this.#teardowns.length;
    await task().finally(() => this.tearDown(earlier));
  }

  /** One that throws does not keep the others from running. */
  async tearDown(kept = 0): Promise<void> {
    while (this.#teardowns.length > kept) {
      try {
        await this.#teardowns.pop()?.();
      } catch (error) {
        this.errors.push(error);
      }
    }
  }

  /** Masks in the record the values that became known after they were written. */
  maskRecord(isDue = true): void {
    try {
      this.#masker.maskRecord(this.#record, isDue);
    } catch (error) {
      this.warn(messageOf(error));
    }
  }

  /** Says whether the record is whole. */
  closeRecord(): boolean {
    this.maskRecord();
    this.#masker.maskFiles();
    this.#record.close();
    return this.#record.isWhole;
  }

  #stopWith(signal: AbortSignal): void {
    const forward = () => this.stop(signal.reason);
    if (signal.aborted) forward();
    signal.addEventListener("abort", forward);
    this.defer(() => signal.removeEventListener("abort", forward));
  }

  #limitTo(ms: number): void {
    const timer = setTimeout(() => this.stop(overdue(ms)), timerMs(ms)).unref();
    this.defer(() => clearTimeout(timer));
  }
}
