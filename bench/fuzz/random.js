import { createHash } from "node:crypto";

/** Marsaglia's xorshift. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = createHash("sha256").update(String(seed)).digest().readInt32BE() || 1;
  }

  below(limit) {
    this.#state ^= this.#state << 13;
    this.#state ^= this.#state >>> 17;
    this.#state ^= this.#state << 5;
    return Math.floor(((this.#state >>> 0) / 2 ** 32) * limit);
  }

  oneIn = (times) => this.below(times) === 0;
  pick = (items) => items[this.below(items.length)];
  /** Up to `most` of what `make` gives. */
  some = (most, make) => Array.from({ length: this.below(most + 1) }, make);
}
