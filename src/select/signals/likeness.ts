// Tests are alike when they share rare tags: words of their paths, folders, or things that they use.
import { add, append, type Column } from "../vectors.ts";

export class Likeness {
  readonly #tagsOfTests: readonly (readonly string[])[];
  readonly #size: number;
  readonly #holders = new Map<string, number[]>();
  readonly #inverseLengths: Column;
  /** The holders of each tag that several tests have, and each test's sum of those tags' weights. */
  readonly #shared: number[][];
  readonly #sharedWeights: Column;
  readonly #sums: Column;
  readonly #touched: Uint32Array;
  readonly #cosines: Column;

  constructor(tagsOfTests: readonly (readonly string[])[]) {
    this.#tagsOfTests = tagsOfTests;
    this.#size = tagsOfTests.length;
    for (const [test, tags] of tagsOfTests.entries()) for (const tag of new Set(tags)) append(this.#holders, tag, test);
    const squares = new Float64Array(this.#size);
    for (const holders of this.#holders.values()) {
      const weight = this.#weight(holders.length);
      for (const test of holders) add(squares, test, weight ** 2);
    }
    this.#shared = [...this.#holders.values()].filter((holders) => holders.length > 1);
    this.#sharedWeights = new Float64Array(this.#size);
    for (const holders of this.#shared) {
      const weight = this.#weight(holders.length);
      for (const test of holders) add(this.#sharedWeights, test, weight);
    }
    this.#inverseLengths = squares.map((square) => (square > 0 ? square ** -0.5 : 0));
    this.#sums = new Float64Array(this.#size);
    this.#touched = new Uint32Array(this.#size);
    this.#cosines = new Float64Array(this.#size);
  }

  #weight(holders: number): number {
    // A little more than nothing for a tag that all share, so that a suite of one test still has a length.
    return Math.log((this.#size + 1.1) / (holders + 1));
  }

  cosine(test: number, tags: readonly string[]): number {
    const squares = (some: readonly string[]) =>
      [...new Set(some)].reduce((sum, tag) => sum + this.#weight(this.#holders.get(tag)?.length ?? 0) ** 2, 0);
    const shared = squares(tags.filter((tag) => this.#tagsOfTests[test]?.includes(tag)));
    return shared && (shared * (this.#inverseLengths[test] as number)) / Math.sqrt(squares(tags));
  }

  /** The cosine between these tags and each test's, for the tests that share any. Good until the next call. */
  cosines(tags: readonly string[]): { tests: Uint32Array; cosines: Column } {
    const [sums, touched, cosines, inverseLengths] = [this.#sums, this.#touched, this.#cosines, this.#inverseLengths];
    let square = 0;
    let count = 0;
    for (const tag of new Set(tags)) {
      const holders = this.#holders.get(tag) ?? [];
      const weight = this.#weight(holders.length) ** 2;
      square += weight;
      for (let i = 0; i < holders.length; i++) {
        const test = holders[i] as number;
        const sum = sums[test] as number;
        if (sum === 0) touched[count++] = test;
        sums[test] = sum + weight;
      }
    }
    const scale = square ** -0.5;
    for (let i = 0; i < count; i++) {
      const test = touched[i] as number;
      cosines[i] = (sums[test] as number) * scale * (inverseLengths[test] as number);
      sums[test] = 0;
    }
    return { tests: touched.subarray(0, count), cosines };
  }

  /** Gives each test the mean, over its tags, of the mean value among the other tests with that tag. */
  spread(values: Column, into: Column): void {
    for (const holders of this.#shared) {
      let total = 0;
      for (let i = 0; i < holders.length; i++) total += values[holders[i] as number] as number;
      if (total === 0) continue;
      const share = this.#weight(holders.length) / (holders.length + 1);
      for (let i = 0; i < holders.length; i++) {
        const test = holders[i] as number;
        add(into, test, share * (total - (values[test] as number)));
      }
    }
    const weights = this.#sharedWeights;
    for (let i = 0; i < into.length; i++) if (into[i] !== 0) into[i] = (into[i] as number) / (weights[i] as number);
  }
}
