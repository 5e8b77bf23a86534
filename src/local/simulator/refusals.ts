import type { Refusal } from "../../data/simulated.ts";

const maxKept = 1000;

/** The latest things that the simulated nodes were asked for and did not do. */
export class Refusals {
  readonly #latest = new Map<string, Refusal>();

  add(refusal: Omit<Refusal, "at">): void {
    const key = JSON.stringify(refusal);
    this.#latest.delete(key);
    this.#latest.set(key, { ...refusal, at: Date.now() });
    const [oldest = ""] = this.#latest.keys();
    if (this.#latest.size > maxKept) this.#latest.delete(oldest);
  }

  get all(): Refusal[] {
    return [...this.#latest.values()];
  }
}
