// How near each test's path is to the changed paths. This needs no history.

import type { ChangedFile, Test } from "../../history/model.ts";
import { append, getOrInsert } from "../../util/collections.ts";
import type { Features } from "../features.ts";
import { baseName, folderOf, languageOf, pathAndFolders, withoutExtension, wordsOf } from "../paths.ts";
import { add, raise } from "../vectors.ts";
import { TagSimilarity } from "./tag-similarity.ts";

/** A test with no file has only its id, whose dots and colons then stand for folders. */
const placeOf = ({ id, path }: Test) => (path ? withoutExtension(path) : id.replace(/[.:]+/g, "/"));
const kindOf = (path: string) => languageOf(path) ?? baseName(path).split(".").slice(1).at(-1);

const moduleDepth = 3;
const topsOf = (folder: string) => pathAndFolders(folder).slice(-moduleDepth);

interface Folder {
  /** How many different names its path has. */
  names: number;
  tests: number[];
}

export const changedLines = ({ additions = 0, deletions = 0 }: ChangedFile): number => additions + deletions;

export class PathSimilarity {
  readonly byPath: TagSimilarity;
  readonly #byName: TagSimilarity;
  readonly #testsAt = new Map<string, number[]>();
  readonly #around = new Map<string, number[]>();
  readonly #folders: Folder[] = [];
  readonly #foldersNaming = new Map<string, number[]>();
  readonly #foldersUnder = new Map<string, number[]>();
  readonly #testsByKind = new Map<string | undefined, number[]>();

  constructor(tests: readonly Test[]) {
    const places = tests.map(placeOf);
    const byFolder = new Map<string, number[]>();
    for (const [i, { path }] of tests.entries()) {
      append(byFolder, folderOf(places[i] ?? ""), i);
      if (path) append(this.#testsAt, path, i);
      if (path) append(this.#testsByKind, kindOf(path), i);
    }
    this.#testsByKind.delete(undefined);
    for (const [folder, tests] of byFolder) {
      const names = new Set(folder.split("/"));
      for (const name of names) append(this.#foldersNaming, name, this.#folders.length);
      for (const top of topsOf(folder)) append(this.#foldersUnder, top, this.#folders.length);
      this.#folders.push({ names: names.size, tests });
    }
    // Several Go tests share a file, and only their ids tell them apart.
    const ownWords = tests.map(({ id, path }) => (path?.endsWith(".go") ? wordsOf(id.split(".").at(-1) ?? "") : []));
    this.byPath = new TagSimilarity(places.map((place, i) => [...wordsOf(place), ...(ownWords[i] ?? [])]));
    this.#byName = new TagSimilarity(places.map((place, i) => [...wordsOf(baseName(place)), ...(ownWords[i] ?? [])]));
  }

  /** The changed file whose path is most like the test's. */
  nearest(test: number, files: readonly ChangedFile[]): string | undefined {
    const cosines = files.map(({ path }) => this.byPath.cosine(test, wordsOf(withoutExtension(path))));
    return files[cosines.indexOf(Math.max(...cosines))]?.path;
  }

  /** The tests whose own file, or a file in whose own folder, is among these. */
  edited(files: readonly ChangedFile[]): Set<number> {
    const edited = new Set<number>();
    for (const { path } of files) {
      for (const test of this.#testsAt.get(path) ?? []) edited.add(test);
      for (const test of this.#testsAround(folderOf(path))) edited.add(test);
    }
    return edited;
  }

  #testsAround(folder: string): number[] {
    return getOrInsert(this.#around, folder, () =>
      pathAndFolders(folder).flatMap((own) => this.#testsAt.get(own) ?? []),
    );
  }

  /** `churn` is from 0 to 1, for each file. */
  measure(files: readonly ChangedFile[], churn: readonly number[], into: Features): void {
    const { similarName, sameLanguage } = into;
    const sizes = files.map((file) => Math.log(2 + changedLines(file)));
    const totalSize = sizes.reduce((sum, size) => sum + size, 0);
    for (const [n, { path }] of files.entries()) {
      const place = withoutExtension(path);
      const share = (sizes[n] ?? 0) / totalSize;
      this.#compare(wordsOf(place), share, churn[n] ?? 0, into);
      const { tests, cosines } = this.#byName.cosines(wordsOf(baseName(place)));
      for (let i = 0; i < tests.length; i++) raise(similarName, tests[i] as number, cosines[i] as number);
    }
    for (const kind of new Set(files.map(({ path }) => kindOf(path)))) {
      const tests = this.#testsByKind.get(kind) ?? [];
      for (let i = 0; i < tests.length; i++) sameLanguage[tests[i] as number] = 1;
    }
    this.#measureFolders(new Set(files.map(({ path }) => folderOf(path))), into);
  }

  #compare(
    words: string[],
    share: number,
    churn: number,
    { similarPath, similarToMost, similarToChurn }: Features,
  ): void {
    const { tests, cosines } = this.byPath.cosines(words);
    for (let i = 0; i < tests.length; i++) {
      const test = tests[i] as number;
      const cosine = cosines[i] as number;
      raise(similarPath, test, cosine);
      add(similarToMost, test, cosine * share);
      raise(similarToChurn, test, cosine * churn);
    }
  }

  /** A distance is the number of folder names that one path has and the other lacks. */
  #measureFolders(changed: Set<string>, { nearFolder, sameModule }: Features): void {
    const folders = this.#folders;
    const distances = new Uint32Array(folders.length).fill(2 ** 30);
    const depths = new Uint32Array(folders.length);
    for (const folder of changed) {
      const names = new Set(folder.split("/"));
      const shared = new Uint32Array(folders.length);
      for (const name of names) countIn(shared, this.#foldersNaming.get(name));
      for (let i = 0; i < folders.length; i++) {
        const distance = Math.max(names.size, (folders[i] as Folder).names) - (shared[i] as number);
        if (distance < (distances[i] as number)) distances[i] = distance;
      }
    }
    for (const top of new Set([...changed].flatMap(topsOf))) countIn(depths, this.#foldersUnder.get(top));
    for (let i = 0; i < folders.length; i++) {
      const { tests } = folders[i] as Folder;
      for (let k = 0; k < tests.length; k++) {
        nearFolder[tests[k] as number] = 1 / (1 + (distances[i] as number));
        sameModule[tests[k] as number] = (depths[i] as number) / moduleDepth;
      }
    }
  }
}

function countIn(counts: Uint32Array, places: readonly number[] = []): void {
  for (let i = 0; i < places.length; i++) counts[places[i] as number] = (counts[places[i] as number] as number) + 1;
}
