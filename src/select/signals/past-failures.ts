// Which tests failed when similar changes were tested.

import type { ChangedFile, Run } from "../../history/model.ts";
import { append } from "../../util/collections.ts";
import { add, type Column, compress } from "../vectors.ts";
import { failureWeight } from "./failures.ts";

const latestKept = 200;

/** Failing runs, found by the tags of their changes. */
export class PastFailures {
  readonly #changes = new Map<string, number>();
  readonly #failing = new Map<string, { run: Run; length: number }[]>();
  #total = 0;

  constructor(private readonly tagOf: (path: string) => string) {}

  #weighed(files: readonly ChangedFile[]): [tag: string, weight: number][] {
    const tags = new Set(files.map(({ path }) => this.tagOf(path)));
    return [...tags].map((tag) => [tag, Math.log((this.#total + 20) / ((this.#changes.get(tag) ?? 0) + 1))]);
  }

  learn(run: Run, files: readonly ChangedFile[]): void {
    if (files.length === 0) return;
    const tags = this.#weighed(files);
    this.#total++;
    for (const [tag] of tags) this.#changes.set(tag, (this.#changes.get(tag) ?? 0) + 1);
    if (run.failed.length === 0) return;
    const entry = { run, length: Math.sqrt(tags.reduce((sum, [, weight]) => sum + weight ** 2, 0)) };
    for (const [tag] of tags) append(this.#failing, tag, entry);
  }

  /** Adds each earlier failure to its test, by the cosine between that run's change and this one. */
  measure(files: readonly ChangedFile[], into: Column): void {
    const tags = this.#weighed(files);
    const length = Math.sqrt(tags.reduce((sum, [, weight]) => sum + weight ** 2, 0));
    const cosines = new Map<Run, number>();
    for (const [tag, weight] of tags) {
      for (const earlier of this.#failing.get(tag)?.slice(-latestKept) ?? []) {
        cosines.set(earlier.run, (cosines.get(earlier.run) ?? 0) + weight ** 2 / (length * earlier.length));
      }
    }
    for (const [run, cosine] of cosines) {
      const amount = Math.min(cosine, 1) * failureWeight(run);
      for (const test of run.failed) add(into, test, amount);
    }
    compress(into, 10);
  }
}
