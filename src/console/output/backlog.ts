// Output that is held back, because it may hold a secret that is not known yet.
import { now } from "../../util/clock.ts";

const maxHeld = 16 * 2 ** 20;
const entryCost = 200;

export class Backlog {
  #entries: { at: number; write(at: number): void }[] = [];
  #size = 0;

  constructor(private readonly mustWait: () => boolean) {}

  /** `write` gets the time at which it was added. */
  add(size: number, write: (at: number) => void): void {
    this.#entries.push({ at: now(), write });
    this.#size += size + entryCost;
    if (!this.mustWait() || this.#size > maxHeld) this.release();
  }

  release(): void {
    this.#size = 0;
    for (const { at, write } of this.#entries.splice(0)) write(at);
  }
}
