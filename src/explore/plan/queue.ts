// The trials that are left, and which runs next.

import { fractionOf, restartsOrRelists, type Trial } from "./trial.ts";

type Family = "change" | "fault" | "restart" | "alone";

function familyOf(trial: Trial): Family {
  if (trial.isAlone) return "alone";
  if (trial.type === "fault" && restartsOrRelists(trial.fault)) return "restart";
  return trial.type === "change" ? "change" : "fault";
}

const times = (number: number, ...families: Family[]) => Array.from({ length: number }, () => families).flat();

// No family may starve another. Restarts take turns with all other work, and trials that run alone wait for it to end,
// so each of those comes in a batch.
const shared = [...times(8, "fault", "change", "change"), ...times(5, "restart")];
const cycle = [...shared, ...shared, ...times(8, "alone")];

export class TrialQueue {
  #waiting: Trial[] = [];
  #turn = 0;

  constructor(private readonly seed: string) {}

  get trials(): readonly Trial[] {
    return this.#waiting;
  }

  add(trials: Trial[]): void {
    const lots = new Map([...this.#waiting, ...trials].map((trial) => [trial, fractionOf(this.seed, trial.name)]));
    const lotOf = (trial: Trial) => lots.get(trial) ?? 0;
    this.#waiting = [...lots.keys()].sort((a, b) => b.priority - a.priority || lotOf(a) - lotOf(b));
  }

  take(): Trial | undefined {
    while (this.#waiting.length > 0) {
      const family = cycle[this.#turn++ % cycle.length];
      const index = this.#waiting.findIndex((trial) => familyOf(trial) === family);
      if (index >= 0) return this.#waiting.splice(index, 1)[0];
    }
    return undefined;
  }
}
