// The controllers' sources as they were when coverage was recorded, with a number for each measured block.
import { isAbsolute, posix } from "node:path";
import { pathFrom } from "../../history/change.ts";
import type { RecordedFile } from "../../history/coverage.ts";
import { groupBy } from "../../util/collections.ts";
import { goModules } from "../checkout/imports.ts";
import { baseName, folderOf, isWithin, pathAndFolders } from "../paths.ts";
import type { Declaration } from "./go-source.ts";
import type { Sources } from "./sources.ts";

/** As Go describes it. A block starts with its line, column, last line and last column. */
export interface MeasuredFunction {
  file: string;
  name?: string;
  blocks: readonly number[][];
}

export interface Snapshot {
  files: RecordedFile[];
  /** By `blockKey`. */
  numbers: Map<string, number>;
  /** The files whose functions are not where the program says. */
  misfits: string[];
}

export const blockKey = (file: string, block: readonly number[]): string => `${file}:${block.slice(0, 4)}`;

/** `setUp` is the other files that bear on every case. */
export function takeSnapshot(sources: Sources, functions: readonly MeasuredFunction[], setUp: string[]): Snapshot {
  const { checkout } = sources;
  const modules = goModules(checkout);
  const pathOf = (file: string) => {
    if (isAbsolute(file)) return pathFrom(checkout.root, file);
    const module = pathAndFolders(file).find((prefix) => modules.has(prefix));
    return module === undefined ? "" : posix.join(modules.get(module) || ".", file.slice(module.length));
  };
  const named = functions.filter(({ name }) => name !== undefined);
  const measured = groupBy(named, ({ file }) => pathOf(file));
  const folders = sources.withImports([...measured.keys()].filter((path) => checkout.has(path)).map(folderOf));
  const code = sources.goFilesIn(folders);

  const numbers = new Map<string, number>();
  const misfits: string[] = [];
  const files = code.sort().map((path): RecordedFile => {
    const declarations = sources.declarations(path);
    const own = groupBy(measured.get(path) ?? [], (one) => declarations.find((other) => holds(other, one)));
    if (own.has(undefined)) misfits.push(path);
    const blocksOf = (declaration: Declaration) =>
      own.get(declaration)?.flatMap(({ file, blocks }) =>
        blocks.flatMap((block) => {
          // Two controllers may be built from the same code.
          if (numbers.has(blockKey(file, block))) return [];
          numbers.set(blockKey(file, block), numbers.size);
          return [[(block[0] ?? 0) - declaration.line, (block[2] ?? 0) - declaration.line]];
        }),
      );
    return {
      path,
      digest: sources.digest(path),
      declarations: declarations.map((one) => ({ key: one.key, digest: one.digest, blocks: blocksOf(one) })),
    };
  });

  const embedded = code.flatMap((path) => sources.embeddedBy(path));
  const isInput = (path: string) =>
    /^go\.(mod|work)$/.test(baseName(path))
      ? code.some((one) => isWithin(one, folderOf(path)))
      : !path.endsWith(".go") && embedded.some((one) => isWithin(path, one));
  const others = new Set([...checkout.paths().filter(isInput), ...setUp.filter((path) => checkout.has(path))]);
  return {
    files: [...files, ...[...others].sort().map((path) => ({ path, digest: sources.digest(path) }))],
    numbers,
    misfits,
  };
}

function holds({ kind, names, line, endLine }: Declaration, { name = "", blocks }: MeasuredFunction): boolean {
  if ((kind !== "func" && kind !== "method") || names[0] !== name.split(".").at(-1)) return false;
  return blocks.every(([first = 0, , last = 0]) => line <= first && last <= endLine);
}
