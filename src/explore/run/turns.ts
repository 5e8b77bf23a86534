// When a step may run, on controllers that all runs share.

import { Semaphore } from "../../util/semaphore.ts";
import { withResolvers } from "../../util/time.ts";
import { ModeLock } from "./mode-lock.ts";

export interface Turn {
  isExclusive: boolean;
  /** May be called more than once. */
  end(): void;
}

// Every change of mode waits for the slowest step, so shared steps go on for this long before they give way.
const sharedMs = 25_000;

export class Turns {
  /** How often a step has restarted a controller, or made it list again. */
  restarts = 0;
  readonly #lock = new ModeLock({
    shared: { limit: Infinity, quantumMs: sharedMs },
    exclusive: { limit: 1, quantumMs: 0 },
  });
  readonly #atWork: Semaphore;
  readonly #protections = new Set<Promise<void>>();

  /** So many shared steps are at work at once. */
  constructor(parallel: number) {
    this.#atWork = new Semaphore(parallel);
  }

  /** An exclusive step has the controllers to itself. Other runs are then between their steps, or have long been silent. */
  async take(isExclusive: boolean, isRestarting: boolean, isUrgent: boolean): Promise<Turn> {
    for (;;) {
      // Not in the queue, where it would hold up the shared steps too.
      while (isRestarting && this.#protections.size > 0) await Promise.all(this.#protections);
      const release = await this.#lock.take(isExclusive ? "exclusive" : "shared");
      if (isRestarting && this.#protections.size > 0) {
        release();
        continue;
      }
      if (isRestarting) this.restarts++;
      const free = await this.#atWork.take(isUrgent);
      const end = () => {
        free();
        release();
      };
      return { isExclusive, end };
    }
  }

  /** A restart wakes a controller, which would hide that it had missed something. None comes until the result is called. */
  protect(): () => void {
    const { promise, resolve } = withResolvers();
    this.#protections.add(promise);
    return () => {
      this.#protections.delete(promise);
      resolve();
    };
  }
}
