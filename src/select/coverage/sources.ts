// The files that per-case coverage is about, read whole. A ranking can do without a large file, but a digest cannot.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { digest } from "../../history/cases.ts";
import { filesUnder } from "../../history/import/walk.ts";
import { getOrInsert } from "../../util/collections.ts";
import { attempt } from "../../util/errors.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { importGraph } from "../checkout/imports.ts";
import type { CaseFacts } from "../operators.ts";
import { folderOf } from "../paths.ts";
import { type Declaration, declarationsIn } from "./go-source.ts";

export const isGoSource = (path: string): boolean => path.endsWith(".go") && !path.endsWith("_test.go");

export class Sources {
  readonly #declarations = new Map<string, Declaration[]>();
  #imports?: Map<string, string[]>;

  constructor(readonly checkout: Checkout) {}

  /** Empty for a file that is gone. */
  text(path: string): string {
    return this.#read(path, "utf8");
  }

  digest(path: string): string {
    return digest(this.#read(path, "latin1").replaceAll("\r\n", "\n"));
  }

  declarations(path: string): Declaration[] {
    return getOrInsert(this.#declarations, path, () =>
      this.checkout.has(path) ? declarationsIn(this.text(path)) : [],
    );
  }

  goFilesIn(folders: ReadonlySet<string>): string[] {
    return this.checkout.paths().filter((path) => isGoSource(path) && folders.has(folderOf(path)));
  }

  /** Those in its folder, and those that it reads from elsewhere. */
  filesOfCase({ directory, files }: Pick<CaseFacts, "directory" | "files">): string[] {
    const { root } = this.checkout;
    const under = (path: string) =>
      attempt(() => filesUnder(join(root, path)))?.map((file) => file.slice(root.length + 1));
    return [directory, ...files.toSorted()].flatMap((path) => under(path) ?? path);
  }

  digestOfCase(facts: Pick<CaseFacts, "directory" | "files">): string {
    return digest(...this.filesOfCase(facts).flatMap((path) => [path, this.digest(path)]));
  }

  /** The folders of these packages, and of all in the repository that they import. */
  withImports(folders: Iterable<string>): Set<string> {
    this.#imports ??= importGraph(this.checkout, ["go"]);
    const all = new Set(folders);
    for (const folder of all) for (const used of this.#imports.get(`${folder}/`) ?? []) all.add(folderOf(used));
    return all;
  }

  /** The files and folders that a Go file may embed: each pattern up to its first wildcard. */
  embeddedBy(path: string): string[] {
    const lists = [...this.text(path).matchAll(/^\s*\/\/go:embed\s(.*)/gm)].map(([, list = ""]) => list);
    return lists
      .flatMap((list) => list.match(/"[^"]*"|`[^`]*`|\S+/g) ?? [])
      .map((pattern) => pattern.replace(/^["`]|["`]$/g, "").replace(/^all:/, ""))
      .map((pattern) => [folderOf(path), pattern.replace(/\/?[^/]*[*?[].*/, "")].filter(Boolean).join("/"));
  }

  #read(path: string, encoding: BufferEncoding): string {
    return attempt(() => readFileSync(join(this.checkout.root, path), encoding)) ?? "";
  }
}
