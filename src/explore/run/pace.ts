// How long a silence must last before it means that the operator has finished.

import { now } from "../../util/clock.ts";

const leastRestMs = 1000;
// Longer gaps come from overload, which passes. A step that ends too early because of one is run again.
const mostRestMs = 4000;
const leastDoubtMs = 3000;
const remembered = 20;
// After a request, a controller counts as busy for this long.
const busyMs = 250;
const busyRate = 0.35;

/**
 * Silences are measured on a clock that runs slowly while the controllers are busy, since a silent run may then only be
 * waiting in their queue. The limits are learnt from steps whose end is known, so they follow the machine's load.
 */
export class Pace {
  readonly #gaps: number[] = [];
  #floorMs = leastRestMs;
  #clockMs = 0;
  #readAt = now();
  #busyUntil = 0;

  /** `patienceMs` is the longest that is ever waited. */
  constructor(readonly patienceMs: number) {}

  /** After this, a step with nothing to compare it with is at rest. */
  get restMs(): number {
    const longest = this.#gaps.toSorted((a, b) => b - a);
    // One outlier must not slow all that follows.
    const gap = longest[longest.length > 5 ? 1 : 0] ?? 0;
    return Math.min(Math.max(this.#floorMs, Math.min(2 * gap, mostRestMs)), this.patienceMs);
  }

  /** After this, a step that differs is worth a closer look. */
  get doubtMs(): number {
    return Math.min(Math.max(leastDoubtMs, 1.5 * this.restMs), this.patienceMs);
  }

  readonly clock = (): number => {
    const at = now();
    const busy = Math.max(Math.min(this.#busyUntil, at) - this.#readAt, 0);
    this.#clockMs += at - this.#readAt - busy * (1 - busyRate);
    this.#readAt = at;
    return this.#clockMs;
  };

  noteBusy(): void {
    this.clock();
    this.#busyUntil = now() + busyMs;
  }

  noteGap(ms: number): void {
    if (this.#gaps.push(ms) > remembered) this.#gaps.shift();
  }

  /** The operator went on by itself after so long a silence. */
  noteTimer(ms: number): void {
    this.#floorMs = Math.max(this.#floorMs, ms * 1.25);
  }
}
