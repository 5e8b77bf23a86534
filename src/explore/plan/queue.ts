// The trials that are left, and which runs next.

import { fractionOf, reachesAll, type Trial } from "./trial.ts";

type Family = "change" | "fault" | "exclusive" | "alone";

function familyOf(trial: Trial): Family {
  if (trial.isAlone) return "alone";
  if (trial.type === "fault" && reachesAll(trial.fault)) return "exclusive";
  return trial.type === "change" ? "change" : "fault";
}

const times = (number: number, ...families: Family[]) => Array.from({ length: number }, () => families).flat();

// No family may starve another. Trials that run alone hold up all others, so they come in a batch.
const cycle = [...times(10, "change", "fault", "change", "exclusive"), ...times(3, "alone")];
// Those that need the controllers to themselves gather until it is their turn, and must leave room for the rest.
const maxExclusive = 4;

export class TrialQueue {
  #waiting: Trial[] = [];
  readonly #lots = new WeakMap<Trial, number>();
  #turn = 0;

  constructor(private readonly seed: string) {}

  get trials(): readonly Trial[] {
    return this.#waiting;
  }

  add(trials: Trial[]): void {
    for (const trial of trials) this.#lots.set(trial, fractionOf(this.seed, trial.name));
    const lotOf = (trial: Trial) => this.#lots.get(trial) ?? 0;
    this.#waiting = [...this.#waiting, ...trials].sort((a, b) => b.priority - a.priority || lotOf(a) - lotOf(b));
  }

  take(atWork: Trial[] = []): Trial | undefined {
    const isFull = atWork.filter((trial) => familyOf(trial) === "exclusive").length >= maxExclusive;
    for (const _ of cycle) {
      const family = cycle[this.#turn++ % cycle.length];
      const index = this.#waiting.findIndex((trial) => familyOf(trial) === family);
      if (index >= 0 && !(isFull && family === "exclusive")) return this.#waiting.splice(index, 1)[0];
    }
    return undefined;
  }
}
