// Schedules cases: so many at a time, with retries, until something says to stop.
import type { CaseEntry } from "../plan/plan.ts";
import type { CaseStatus } from "../record/events.ts";
import { type AttemptResult, attemptCase } from "./case.ts";
import { Slots } from "./locks.ts";
import type { Run } from "./scope.ts";

export interface ScheduleOptions {
  retries?: number;
  /** Runs each case this many times. */
  repeat?: number;
  /** Starts no case after one has failed. */
  failFast?: boolean;
  /** Gets each case with its retries and cleanup. With it, cases run one at a time. */
  aroundCase?(entry: CaseEntry, run: () => Promise<CaseResult>): Promise<CaseResult>;

  /** Stops the run: no case starts, those running are cut short, and all clean up. */
  signal: AbortSignal;
}

export type CaseResult = { status: CaseStatus; reason?: string };

export class Scheduler {
  readonly #slots: Slots;
  #nextId = 0;
  #hasFailure = false;

  constructor(
    private readonly run: Run,
    private readonly parallel: number,
    private readonly options: ScheduleOptions,
  ) {
    this.#slots = new Slots(parallel);
  }

  async runAll(entries: CaseEntry[], signal = this.options.signal): Promise<CaseResult[]> {
    const { repeat = 1, aroundCase } = this.options;
    const rounds = Array.from({ length: repeat }, (_, i) => (repeat > 1 ? i + 1 : undefined));
    const planned = rounds.flatMap((repetition) => entries.map((entry) => ({ entry, repetition, id: this.#nextId++ })));
    const cases = planned.map(({ entry, repetition, id }) => {
      const { name, group, directory, isSerial, rerun = "" } = entry;
      return { id, name, repetition, group, directory, isSolitary: isSerial, rerun };
    });
    this.#hasFailure = false;
    this.run.emit({ type: "cases-found", cases, parallel: this.parallel });
    const results: CaseResult[] = [];
    const finish = async ({ entry, id }: (typeof planned)[number]) => {
      const run = () => this.#runOne(entry, id, signal);
      const { status, reason } = entry.skip
        ? { status: "skipped" as const, reason: entry.skip }
        : await (aroundCase?.(entry, run) ?? run());
      this.run.emit({ type: "case-finished", case: id, status, reason });
      results.push({ status, reason });
    };
    // Repetitions run concurrently unless a case is serial.
    const stages = entries.some(({ isSerial }) => isSerial)
      ? rounds.map((round) => planned.filter(({ repetition }) => repetition === round))
      : [planned];
    for (const stage of stages) {
      for (const one of stage.filter(({ entry }) => entry.isSerial)) await finish(one);
      const rest = stage.filter(({ entry }) => !entry.isSerial);
      if (aroundCase) for (const one of rest) await finish(one);
      else await Promise.all(rest.map(finish));
    }
    return results;
  }

  async #runOne(entry: CaseEntry, id: number, signal: AbortSignal): Promise<CaseResult> {
    for (let retry = 0; ; retry++) {
      const result = await this.#attempt(entry, id, retry, signal);
      if (!result && retry > 0) return { status: "failed" };
      if (!result) return { status: "skipped", reason: signal.aborted ? "the run was stopped" : "another case failed" };
      // A retry that is skipped leaves the case failed. One that passes makes it flaky.
      if (retry > 0 && result.status !== "failed") return { status: result.status === "passed" ? "flaky" : "failed" };
      if (result.status !== "failed" || !result.mayRetry) return result;
      this.run.emit({ type: "attempt-failed", case: id });
    }
  }

  async #attempt(entry: CaseEntry, id: number, retry: number, signal: AbortSignal): Promise<AttemptResult | undefined> {
    const { retries = 0, failFast } = this.options;
    const retriesLeft = retries - retry;
    const mayStart = () => !signal.aborted && !(failFast && this.#hasFailure);
    const onFailure = () => {
      this.#hasFailure = true;
    };
    const slot = await this.#slots.begin(retry > 0);
    try {
      if (!mayStart()) return undefined;
      return await attemptCase(entry, this.run, { id, retriesLeft, slot, signal, mayStart, onFailure });
    } finally {
      slot.end();
    }
  }
}
