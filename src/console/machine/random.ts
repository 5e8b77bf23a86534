// Every decision comes from the seed. The test and each trigger draw from streams of their own, so that the moment
// at which a marker arrives changes no other decision.
import { createHash, randomInt } from "node:crypto";

export const newSeed = () => String(randomInt(1e9));

export class Random {
  readonly #prefix: string;
  #draws = 0;

  constructor(seed: string, stream: string) {
    this.#prefix = JSON.stringify([seed, stream]);
  }

  /** From 0 up to, but never, 1. */
  fraction(): number {
    const hash = createHash("sha256").update(`${this.#prefix}${this.#draws++}`);
    return hash.digest().readUIntBE(0, 6) / 2 ** 48;
  }

  between(min: number, max: number): number {
    return min + Math.floor(this.fraction() * (max - min + 1));
  }

  /** The numbers below `count`, in a random order. */
  order(count: number): number[] {
    const keyed = Array.from({ length: count }, (_, index) => ({ index, key: this.fraction() }));
    return keyed.sort((a, b) => a.key - b.key).map(({ index }) => index);
  }
}
