// All that is known of the tests at one moment. It learns of runs and commits in time order, and never looks ahead.

import type { ChangedFile, Commit, Run, Test } from "../../history/model.ts";
import { type Features, featureNames } from "../features.ts";
import { folderOf } from "../paths.ts";
import { type Column, compress, scaleInto } from "../vectors.ts";
import { Dependencies, type Uses } from "./dependencies.ts";
import { Edits } from "./edits.ts";
import { Failures } from "./failures.ts";
import { PastFailures } from "./past-failures.ts";
import { changedLines, PathSimilarity } from "./path-similarity.ts";
import { TagSimilarity } from "./tag-similarity.ts";

const maxFilesCompared = 300;

/** The files that stand for a change: all of them, or the most changed. */
export function mainFiles(files: readonly ChangedFile[]): readonly ChangedFile[] {
  if (files.length <= maxFilesCompared) return files;
  return files.toSorted((a, b) => changedLines(b) - changedLines(a)).slice(0, maxFilesCompared);
}

export class Signals {
  readonly paths: PathSimilarity;
  readonly failures: Failures;
  /** The latest measurement, which the next one overwrites. */
  readonly features: Features;
  /** The same, in the order of `featureNames`. */
  readonly columns: Column[];
  readonly #dependencies: Dependencies;
  readonly #byUse: TagSimilarity;
  readonly #edits: Edits;
  readonly #failuresByFile = new PastFailures((path) => path);
  readonly #failuresByFolder = new PastFailures(folderOf);

  constructor(tests: readonly Test[], uses: Uses) {
    this.paths = new PathSimilarity(tests);
    this.failures = new Failures(tests.length);
    this.#dependencies = new Dependencies(tests, uses);
    this.#byUse = new TagSimilarity(this.#dependencies.usedByTests);
    this.#edits = new Edits(tests.length);
    this.columns = featureNames.map(() => new Float64Array(tests.length));
    this.features = Object.fromEntries(featureNames.map((name, i) => [name, this.columns[i]])) as Features;
  }

  learnCommit({ time, files }: Pick<Commit, "time" | "files">): void {
    this.#edits.learn(time, files, [...this.paths.edited(files)]);
  }

  learnRun(run: Run): void {
    const { time, files = [] } = run;

    this.failures.learn(run);
    for (const past of [this.#failuresByFile, this.#failuresByFolder]) past.learn(run, mainFiles(files));
    this.learnCommit({ time, files });
  }

  measure(changed: readonly ChangedFile[], time: number): void {
    const into = this.features;
    for (const column of this.columns) column.fill(0);
    const files = mainFiles(changed);
    this.failures.measure(time, into);
    this.#edits.measure(files, into);
    spread(this.paths.byPath, into.failures, into.alikeFailed, 10);
    this.failures.markUnseen(into.neverRan);
    if (files.length === 0) return;

    const churn = files.map(({ path }) => this.#edits.churnOf(path, time));
    for (const test of this.paths.edited(changed)) into.edited[test] = 1;
    this.paths.measure(files, churn, into);
    this.#dependencies.measure(changed, into);
    this.#failuresByFile.measure(files, into.failedWithFiles);
    this.#failuresByFolder.measure(files, into.failedWithFolders);
    spread(this.paths.byPath, into.edited, into.alikeEdited, 100);
    spread(this.paths.byPath, into.failedWithFolders, into.alikeFailedWith, 20);
    spread(this.#byUse, into.failedWithFolders, into.usersFailedWith, 20);
    scaleInto(into.failuresBySize, into.failures, sizeOf(files));
    scaleInto(into.failuresByChurn, into.failures, Math.max(...churn) - 0.5);
  }
}

function spread(similarity: TagSimilarity, values: Column, into: Column, gain: number): void {
  similarity.spread(values, into);
  compress(into, gain);
}

/** About 0 for a change of 5 files and 100 lines, and -1 for none. */
function sizeOf(files: readonly ChangedFile[]): number {
  const lines = files.reduce((sum, file) => sum + (changedLines(file) || 20), 0);
  return Math.log(1 + files.length) / 4 + Math.log(1 + lines) / 8 - 1;
}
