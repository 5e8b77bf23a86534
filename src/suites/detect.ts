// Tells kuttl's folders from Chainsaw's.

import { existsSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { entriesOf, findFolders } from "../formats/chainsaw/folders.ts";
import { leadsToFolder } from "../formats/common/files.ts";
import { attempt } from "../util/errors.ts";
import { pathAndParents } from "../util/paths.ts";
import { readText } from "../util/text.ts";
import type { Division } from "./source.ts";

const chainsawConfig = /^[^#\n]*apiVersion\W+chainsaw\.kyverno\.io\//m;
const kuttlDocument = /^[^#\n]*apiVersion\W+(kuttl\.dev|kudo\.dev|kudo\.k8s\.io|seatrial)\//m;

/** A file that cannot be read is left for its loader to report. */
function mentions(file: string, pattern: RegExp): boolean {
  return attempt(() => pattern.test(readText(file))) ?? false;
}

export const isChainsawConfig = (file: string) => mentions(file, chainsawConfig);

/** Returns a test for whether a path is one of these folders, or lies in one. */
export function withinAny(folders: string[]): (path: string) => boolean {
  const whole = new Set(folders.map((folder) => resolve(folder)));
  return (path) => pathAndParents(path).some((folder) => whole.has(folder));
}

export function isKuttlCase({ chainsawDirs, kuttlCases }: Division): (directory: string) => boolean {
  const [isListed, isChainsaws] = [withinAny(kuttlCases), withinAny(chainsawDirs)];
  return (directory) => isListed(directory) || !isChainsaws(dirname(resolve(directory)));
}

export interface SortedFolder {
  dir: string;
  isChainsaws: boolean;
  /** In a folder that is Chainsaw's, the cases that are not. */
  kuttlCases: string[];
}

/** Both formats read numbered files. They are kuttl's unless all that is around them is Chainsaw's. */
export function sortFolder(
  dir: string,
  { testFile, isExpected, hasKuttlConfig }: { testFile?: string; isExpected: boolean; hasKuttlConfig: boolean },
): SortedFolder {
  const tests = findFolders([dir], testFile).filter((folder) => folder.testFile ?? folder.misnamed);
  if (tests.length === 0 && (!isExpected || !existsSync(dir))) return { dir, isChainsaws: false, kuttlCases: [] };
  const isInTest = tests.some(({ path }) => resolve(path) === resolve(dir));
  const holdingTests = new Set(tests.flatMap(({ path }) => pathAndParents(path)));
  const numbered = (isInTest ? [] : entriesOf(dir))
    .filter((entry) => leadsToFolder(entry, dir))
    .map(({ name }) => resolve(dir, name))
    .filter((path) => !holdingTests.has(path))
    .map((path) => ({ path, names: entriesOf(path).flatMap(({ name }) => (/^\d+[-._]/.test(name) ? name : [])) }))
    .filter(({ names }) => names.length > 0);
  const isKuttls = (file: string) => /\.(rego|(console|gotmpl)\.yaml)$/.test(file) || mentions(file, kuttlDocument);
  const areKuttls =
    hasKuttlConfig || numbered.some(({ path, names }) => names.some((name) => isKuttls(join(path, name))));
  return {
    dir,
    isChainsaws: tests.length > 0 || !areKuttls,
    kuttlCases: areKuttls ? numbered.map(({ path }) => relative(".", path)) : [],
  };
}
