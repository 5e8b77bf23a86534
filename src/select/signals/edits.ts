// Signals from earlier changes: which files change often, and which tests are edited together with which files.

import type { ChangedFile } from "../../history/model.ts";
import { append } from "../../util/collections.ts";
import type { Features } from "../features.ts";
import { folderOf } from "../paths.ts";
import { add, type Column, compress } from "../vectors.ts";

const day = 86_400_000;
const churnWindows = [3 * day, 14 * day, 56 * day];
const latestKept = 200;
/** A larger change would relate files that have nothing in common. */
const maxFilesRelated = 100;

interface Edit {
  time: number;
  tests: number[];
}

export class Edits {
  readonly #byFile = new Map<string, Edit[]>();
  readonly #byFolder = new Map<string, Edit[]>();
  readonly #testEdits: Column;
  readonly #logsOfEdits: Column;
  readonly #seen = new Set<string>();

  constructor(size: number) {
    this.#testEdits = new Float64Array(size);
    this.#logsOfEdits = new Float64Array(size);
  }

  /** `tests` are those that the change edited. */
  learn(time: number, files: readonly ChangedFile[], tests: number[]): void {
    if (files.length === 0 || files.length > maxFilesRelated) return;
    const paths = files.map(({ path }) => path).sort();
    // One change arrives many times: with each push, from each shard, and as a commit.
    const key = `${Math.floor(time / (7 * day))}\0${paths.join("\0")}`;
    if (this.#seen.has(key)) return;
    this.#seen.add(key);
    const edit = { time, tests };
    for (const path of paths) append(this.#byFile, path, edit);
    for (const folder of new Set(paths.map(folderOf))) append(this.#byFolder, folder, edit);
    for (const test of tests) {
      add(this.#testEdits, test, tests.length ** -0.5);
      this.#logsOfEdits[test] = Math.log(1 + (this.#testEdits[test] as number));
    }
  }

  /** From 0 to 1, by the changes to the file in the last 3, 14 and 56 days. */
  churnOf(path: string, time: number): number {
    let changes = 0;
    for (const edit of this.#byFile.get(path)?.slice(-latestKept) ?? []) {
      for (const window of churnWindows) if (time - edit.time <= window) changes++;
    }
    return changes / (changes + 10);
  }

  measure(files: readonly ChangedFile[], into: Features): void {
    const paths = files.map(({ path }) => path);
    together(paths, this.#byFile, into.editedWithFiles);
    together([...new Set(paths.map(folderOf))], this.#byFolder, into.editedWithFolders);
    into.edits.set(this.#logsOfEdits);
  }
}

/** For each test, the share of each key's edits that it was in, summed over the keys. */
function together(keys: readonly string[], index: Map<string, Edit[]>, into: Column): void {
  for (const key of keys) {
    const edits = index.get(key)?.slice(-latestKept) ?? [];
    for (const { tests } of edits) {
      const share = 1 / ((edits.length + 2) * Math.sqrt(tests.length * keys.length));
      for (const test of tests) add(into, test, share);
    }
  }
  compress(into, 100);
}
