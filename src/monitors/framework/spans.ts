import type { Interval, Recorder } from "../api.ts";

export type OpenSpan = Omit<Interval, "to">;

/** Tracks the current state of each key, and records a state as an interval when it ends. */
export class Spans {
  readonly #open = new Map<string, OpenSpan>();

  constructor(private readonly recorder: Recorder) {}

  /** Returns whether the state has changed, judging by its `reason`. */
  enter(key: string, span: OpenSpan): boolean {
    const current = this.#open.get(key);
    if (current && current.reason === span.reason) return false;
    this.leave(key, span.from);
    this.#open.set(key, span);
    return true;
  }

  leave(key: string, at: number): void {
    const span = this.#open.get(key);
    if (span) this.recorder.interval({ ...span, to: at });
    this.#open.delete(key);
  }

  /** The states that are still open, as intervals up to `end`. */
  unfinished(end: number): Interval[] {
    return [...this.#open.values()].map((span) => ({ ...span, to: Math.max(end, span.from) }));
  }
}
