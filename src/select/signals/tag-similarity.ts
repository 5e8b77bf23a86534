// Tests are alike when they share rare tags: words of their paths, or things that they use.
import { add, type Column, Numbering } from "../vectors.ts";

export class TagSimilarity {
  readonly #tags = new Numbering();
  /** Each test's tags, one test after another, and where each test's end. */
  readonly #tagsOfTests: Uint32Array;
  readonly #ends: Uint32Array;
  readonly #holders: number[][] = [];
  readonly #weights: Column;
  readonly #inverseLengths: Column;
  /** For `spread`: what a tag passes on of its tests' total, and each test's sums over its tags. */
  readonly #shares: Column;
  readonly #ownShares: Column;
  readonly #sharedWeights: Column;
  readonly #sums: Column;
  readonly #touched: Uint32Array;
  readonly #cosines: Column;

  constructor(tagsOfTests: readonly (readonly string[])[]) {
    const size = tagsOfTests.length;
    const all: number[] = [];
    this.#ends = Uint32Array.from(tagsOfTests, (names, test) => {
      for (const name of names) {
        const tag = this.#tags.of(name);
        if (tag === this.#holders.length) this.#holders.push([]);
        const holders = this.#holders[tag] as number[];
        if (holders[holders.length - 1] === test) continue;
        holders.push(test);
        all.push(tag);
      }
      return all.length;
    });
    this.#tagsOfTests = Uint32Array.from(all);
    this.#weights = Float64Array.from(this.#holders, ({ length }) => this.#weightFor(length));
    const sharedWeights = this.#weights.map((weight, tag) => ((this.#holders[tag]?.length ?? 0) > 1 ? weight : 0));
    this.#shares = sharedWeights.map((weight, tag) => weight / ((this.#holders[tag]?.length ?? 0) + 1));
    const sums = (ofTags: Column) => this.#sumOverTags(ofTags, new Float64Array(size));
    this.#ownShares = sums(this.#shares);
    this.#sharedWeights = sums(sharedWeights);
    this.#inverseLengths = sums(this.#weights.map((weight) => weight ** 2)).map((square) => square && square ** -0.5);
    this.#sums = new Float64Array(size);
    this.#touched = new Uint32Array(size);
    this.#cosines = new Float64Array(size);
  }

  #weightFor(holders: number): number {
    // Just above zero for a tag that all tests share, so that the vector of a lone test is not zero.
    return Math.log((this.#ends.length + 1.1) / (holders + 1));
  }

  #holdersOf(name: string): number[] {
    return this.#holders[this.#tags.find(name) ?? -1] ?? [];
  }

  #sumOverTags(ofTags: Column, into: Column): Column {
    const tags = this.#tagsOfTests;
    const ends = this.#ends;
    for (let test = 0, at = 0; test < ends.length; test++) {
      let sum = 0;
      for (const end = ends[test] as number; at < end; at++) sum += ofTags[tags[at] as number] as number;
      into[test] = sum;
    }
    return into;
  }

  cosine(test: number, names: readonly string[]): number {
    const own = this.#tagsOfTests.subarray(this.#ends[test - 1] ?? 0, this.#ends[test]);
    const squares = (some: readonly string[]) =>
      [...new Set(some)].reduce((sum, name) => sum + this.#weightFor(this.#holdersOf(name).length) ** 2, 0);
    const shared = squares(names.filter((name) => own.includes(this.#tags.find(name) ?? -1)));
    return shared && (shared * (this.#inverseLengths[test] as number)) / Math.sqrt(squares(names));
  }

  /** The cosine between these tags and each test's, for the tests that share any. Good until the next call. */
  cosines(names: readonly string[]): { tests: Uint32Array; cosines: Column } {
    const sums = this.#sums;
    const touched = this.#touched;
    let square = 0;
    let count = 0;
    for (const name of new Set(names)) {
      const holders = this.#holdersOf(name);
      const weight = this.#weightFor(holders.length) ** 2;
      square += weight;
      for (let i = 0; i < holders.length; i++) {
        const test = holders[i] as number;
        if (sums[test] === 0) touched[count++] = test;
        add(sums, test, weight);
      }
    }
    const scale = square ** -0.5;
    for (let i = 0; i < count; i++) {
      const test = touched[i] as number;
      this.#cosines[i] = (sums[test] as number) * scale * (this.#inverseLengths[test] as number);
      sums[test] = 0;
    }
    return { tests: touched.subarray(0, count), cosines: this.#cosines };
  }

  /** Gives each test the mean, over its tags, of the mean value among the other tests with that tag. */
  spread(values: Column, into: Column): void {
    this.#sumOverTags(this.#sharesOf(values), into);
    for (let test = 0; test < into.length; test++) {
      const ofOthers = (into[test] as number) - (values[test] as number) * (this.#ownShares[test] as number);
      // Below this it is only the rounding of that difference.
      into[test] = ofOthers > 1e-12 ? ofOthers / (this.#sharedWeights[test] as number) : 0;
    }
  }

  #sharesOf(values: Column): Column {
    const totals = new Float64Array(this.#shares.length);
    for (let test = 0, start = 0; test < values.length; start = this.#ends[test++] as number) {
      const value = values[test] as number;
      if (value === 0) continue;
      for (let at = start; at < (this.#ends[test] as number); at++) {
        const tag = this.#tagsOfTests[at] as number;
        add(totals, tag, value * (this.#shares[tag] as number));
      }
    }
    return totals;
  }
}
