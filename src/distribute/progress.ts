// How far a run has come, for someone who is not there to see it.
import type { RunEvent } from "../record/events.ts";
import { displayName, type RunState } from "../record/run-state.ts";

export interface Progress {
  /** The cases that are not skipped. */
  total: number;
  passed: number;
  /** Their names. */
  failed: string[];
}

export function progressOf({ cases }: RunState): Progress {
  const all = [...cases.values()].filter(({ status }) => status !== "skipped");
  return {
    total: all.length,
    passed: all.filter(({ status }) => status === "passed" || status === "flaky").length,
    failed: all.filter(({ status }) => status === "failed").map(displayName),
  };
}

export function formatProgress({ total, passed, failed }: Progress): string {
  return `${passed} passed, ${failed.length} failed, ${total - passed - failed.length} to go`;
}

/** Sends the latest state, one request at a time and at a modest pace. A failed one is made up for by the next. */
export class Updates {
  #sending: Promise<void> | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isStale = false;
  #isClosed = false;

  constructor(
    private readonly send: () => Promise<unknown>,
    private readonly paceMs: number,
  ) {}

  changed(): void {
    this.#isStale = true;
    this.#sendIfDue();
  }

  /** Resolves once nothing is on its way. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#sending;
    clearTimeout(this.#timer);
  }

  #sendIfDue(): void {
    if (this.#sending || !this.#isStale || this.#isClosed) return;
    this.#isStale = false;
    this.#sending = this.send()
      .catch(() => {
        this.#isStale = true;
      })
      .then(() => {
        this.#timer = setTimeout(() => {
          this.#sending = undefined;
          this.#sendIfDue();
        }, this.paceMs).unref();
      });
  }
}

export const isProgress = ({ type }: RunEvent) => ["run-started", "cases-found", "case-finished"].includes(type);
