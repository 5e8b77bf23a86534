import type { Trial } from "./trial.ts";
import { fractionOf } from "./trial.ts";

// The trials that are left, and which runs next.

// Trials that must run alone wait for all others to end, so they are gathered and run in a row.
const trialsBetweenAlone = 40;

const familyOf = (trial: Trial) => (trial.type === "change" ? "changes" : "faults");

export class TrialQueue {
  #waiting: Trial[] = [];
  #lastFamily = "";
  #sinceAlone = 0;
  #aloneBatch: Trial[] = [];

  constructor(private readonly seed: string) {}

  get trials(): Trial[] {
    return [...this.#aloneBatch, ...this.#waiting];
  }

  add(trials: Trial[]): void {
    const ranks = new Map([...this.#waiting, ...trials].map((trial) => [trial, fractionOf(this.seed, trial.name)]));
    this.#waiting = [...ranks.keys()].sort(
      (a, b) => b.priority - a.priority || (ranks.get(a) ?? 0) - (ranks.get(b) ?? 0),
    );
  }

  /** The two families take turns, so that neither a large schema nor a long suite starves the other. */
  take(isIdle: boolean): Trial | undefined {
    if (this.#sinceAlone >= trialsBetweenAlone) {
      this.#aloneBatch = this.#waiting.filter((trial) => trial.isAlone).slice(0, trialsBetweenAlone / 4);
      this.#waiting = this.#waiting.filter((trial) => !this.#aloneBatch.includes(trial));
      this.#sinceAlone = 0;
    }
    const batched = this.#aloneBatch.shift();
    if (batched) return batched;
    const shared = this.#waiting.filter((trial) => !trial.isAlone);
    // Those that run may yet plan more that need not wait for each other.
    const choice = shared.length > 0 ? shared : isIdle ? this.#waiting : [];
    const next = choice.find((trial) => familyOf(trial) !== this.#lastFamily) ?? choice[0];
    if (!next) return undefined;
    this.#waiting.splice(this.#waiting.indexOf(next), 1);
    this.#lastFamily = familyOf(next);
    this.#sinceAlone++;
    return next;
  }
}
