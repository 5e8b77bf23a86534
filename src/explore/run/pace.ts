// How long a silence must last before it means that the operator has finished.

const leastRestMs = 1000;
const leastDoubtMs = 3000;
const remembered = 20;

/** Learnt from steps whose end is known, so that it follows the operator's timers and the machine's load. */
export class Pace {
  readonly #gaps: number[] = [];
  #floorMs = leastRestMs;

  /** `patienceMs` is the longest that is ever waited. */
  constructor(readonly patienceMs: number) {}

  /** After this, a step with nothing to compare it with is at rest. */
  get restMs(): number {
    return Math.min(Math.max(this.#floorMs, 2 * Math.max(0, ...this.#gaps)), this.patienceMs);
  }

  /** After this, a step that differs is worth a closer look. */
  get doubtMs(): number {
    return Math.min(Math.max(leastDoubtMs, 1.5 * this.restMs), this.patienceMs);
  }

  noteGap(ms: number): void {
    if (this.#gaps.push(ms) > remembered) this.#gaps.shift();
  }

  /** The operator went on by itself after so long a silence. */
  noteTimer(ms: number): void {
    this.#floorMs = Math.max(this.#floorMs, ms * 1.25);
  }
}
