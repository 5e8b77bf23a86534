// When a controller has lately waited for the API server. Time that passes so says nothing of the controller.
import type { RequestSpan } from "../proxy/traffic.ts";

/** A controller that leaves so long between two requests has had nothing to do. */
export const pauseMs = 250;

const maxKept = 1000;

export class RequestTimes {
  /** In the order in which they were sent. */
  #spans: RequestSpan[] = [];

  onSent(span: RequestSpan): void {
    if (this.#spans.push(span) > 2 * maxKept) this.#spans = this.#spans.slice(-maxKept);
  }

  /** Those that were under way at some time between the two. */
  between(from: number, to: number): RequestSpan[] {
    return this.#spans.filter((span) => span.from < to && (span.to ?? to) > from);
  }
}

/** How much of the time the requests cover, and the longest stretch that they leave. */
export function timeIn(
  spans: Pick<RequestSpan, "from" | "to">[],
  from: number,
  to: number,
): { waitedMs: number; longestPauseMs: number } {
  let [waitedMs, longestPauseMs, reached] = [0, 0, from];
  for (const span of spans.toSorted((a, b) => a.from - b.from)) {
    const [start, end] = [Math.max(span.from, reached), Math.min(span.to ?? to, to)];
    if (end <= start) continue;
    longestPauseMs = Math.max(longestPauseMs, start - reached);
    waitedMs += end - start;
    reached = end;
  }
  return { waitedMs, longestPauseMs: Math.max(longestPauseMs, to - reached) };
}
