// The project's files as they are now. They only improve a ranking, so errors in reading or caching them are ignored.

import { mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repository } from "../../history/git.ts";
import { append, getOrInsert } from "../../util/collections.ts";
import { attempt } from "../../util/errors.ts";
import { stateDirectory } from "../../util/state.ts";
import { version } from "../../util/version.ts";
import { baseName, type Language, languageOf } from "../paths.ts";
import { factReaders, type SourceFacts } from "./facts.ts";

export { attempt };

const maxSourceBytes = 2 ** 20;
const maxFilesWalked = 50_000;
/** Fewer files than this are read as fast as a cache of them. */
const minCached = 300;
const isForeign = (path: string) => /(^|\/)(node_modules|vendor|site-packages|testdata)\//.test(path);

export class Checkout {
  readonly #byName = new Map<string, string[]>();
  readonly #sources = new Map<Language, Map<string, SourceFacts>>();

  constructor(
    readonly root: string,
    /** With git's id for each one's content, where it has one. */
    private readonly files: Map<string, string | undefined>,
  ) {
    for (const path of files.keys()) if (!isForeign(path)) append(this.#byName, baseName(path), path);
  }

  static async of(repository: Repository): Promise<Checkout> {
    return new Checkout(repository.root, await repository.files());
  }

  /** For a folder that is not in git. */
  static walked(root: string): Checkout {
    const files = new Map<string, undefined>();
    const folders = [""];
    for (const folder of folders) {
      if (files.size + folders.length > maxFilesWalked) break;
      for (const entry of attempt(() => readdirSync(join(root, folder), { withFileTypes: true })) ?? []) {
        if (!entry.isDirectory()) files.set(folder + entry.name, undefined);
        else if (!entry.name.startsWith(".") && !isForeign(`${entry.name}/`)) folders.push(`${folder}${entry.name}/`);
      }
    }
    return new Checkout(root, files);
  }

  has(path: string): boolean {
    return this.files.has(path);
  }

  paths(): string[] {
    return [...this.#byName.values()].flat();
  }

  /** The files whose paths end in these names. */
  endingIn(tail: string): string[] {
    return (this.#byName.get(baseName(tail)) ?? []).filter((path) => path === tail || path.endsWith(`/${tail}`));
  }

  /** Nothing for a file that is too large to be written by hand, or cannot be read. */
  text(path: string): string {
    return textOf(join(this.root, path));
  }

  sources(language: Language): Map<string, SourceFacts> {
    return getOrInsert(this.#sources, language, () => this.#scan(language));
  }

  #scan(language: Language): Map<string, SourceFacts> {
    const paths = this.paths().filter((path) => languageOf(path) === language);
    const folder = join(this.root, stateDirectory, "cache");
    const file = join(folder, `${language}-${version}.json`);
    const isCached = paths.length >= minCached;
    const cached = new Map<string, SourceFacts>(isCached ? attempt(() => JSON.parse(readFileSync(file, "utf8"))) : []);
    const kept = new Map<string, SourceFacts>();
    const sources = new Map<string, SourceFacts>();
    for (const path of paths) {
      const blob = this.files.get(path);
      const facts = cached.get(blob ?? "") ?? factReaders[language](this.text(path));
      if (blob) kept.set(blob, facts);
      sources.set(path, facts);
    }
    if (isCached && [...kept.keys()].some((blob) => !cached.has(blob))) {
      attempt(() => {
        mkdirSync(folder, { recursive: true });
        writeFileSync(join(folder, ".gitignore"), "*\n");
        writeFileSync(`${file}.${process.pid}`, JSON.stringify([...kept]));
        renameSync(`${file}.${process.pid}`, file);
      });
    }
    return sources;
  }
}

export function textOf(file: string): string {
  const isPlain = () => {
    const stats = statSync(file);
    return stats.isFile() && stats.size <= maxSourceBytes;
  };
  return attempt(() => (isPlain() ? new TextDecoder().decode(readFileSync(file)) : "")) ?? "";
}
