// The folders that hold Chainsaw's tests. Every run asks, to learn its format, so this loads nothing heavy.

import { existsSync, readdirSync, realpathSync } from "node:fs";
import { extname, isAbsolute, join, resolve, sep } from "node:path";
import { likelySpelling } from "../../util/spelling.ts";
import { stateDirectory } from "../../util/state.ts";
import { leadsToFolder } from "../common/files.ts";
import { fileMatches } from "../common/mentions.ts";
import { isPutAside, parseStepName } from "../common/step-names.ts";

export interface Folder {
  path: string;
  testFile?: string;
  /** A file with a Test in it, named almost as a test file. */
  misnamed?: string;
  /** The numbered files, which count only without a test file. */
  stepFiles: string[];
}

const usualName = "chainsaw-test";
const plainly = (name: string) =>
  name
    .toLowerCase()
    .replace(/[_ ]/g, "-")
    .replace(/\.yml$/, ".yaml");
const holdsTest = (file: string) => fileMatches(file, /^\W*kind"?:\s*["']?Test\b/m);

function isMisnamed(path: string, name: string): boolean {
  if (!/^c.*\.(y|txt|json)/i.test(name) || isPutAside(name)) return false;
  return (
    likelySpelling(plainly(name).replace(/\..*/, ""), [usualName]) !== undefined &&
    !/\.\w+\.ya?ml$/i.test(name) &&
    holdsTest(join(path, name))
  );
}

const isStepFile = (name: string) => /\.ya?ml$/i.test(name) && parseStepName(name)?.digits !== undefined;

const neverEntered = [".git", "node_modules", stateDirectory];

/** At any depth, each once, sorted by path. `onUnreadable` may throw. */
export function findFolders(roots: string[], testFile = usualName, onUnreadable?: (path: string) => void): Folder[] {
  const names = testFile === "" ? [] : extname(testFile) ? [testFile] : [`${testFile}.yaml`, `${testFile}.yml`];
  const found = new Map<string, Folder>();
  const entered = new Set<string>();
  const links: string[] = [];
  const visit = (path: string) => {
    const real = existsSync(path) ? realpathSync(path) : path;
    if (entered.has(real)) return;
    entered.add(real);
    const entries = entriesOf(path, onUnreadable);
    const files = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
    const pathOf = (name: string) => (isAbsolute(name) ? name : join(path, name));
    const name =
      names.find((one) => (one.includes(sep) ? existsSync(pathOf(one)) : files.includes(one))) ??
      files.find((file) => names.some((one) => plainly(one) === plainly(file)));
    const misnamed = testFile === usualName ? files.find((file) => file !== name && isMisnamed(path, file)) : undefined;
    const stepFiles = files.filter(isStepFile).sort();
    if (name || misnamed || stepFiles.length > 0) {
      found.set(resolve(path), {
        path,
        testFile: name && pathOf(name),
        misnamed: misnamed && pathOf(misnamed),
        stepFiles,
      });
    }
    for (const entry of entries.filter((one) => !neverEntered.includes(one.name) && leadsToFolder(one, path))) {
      const inner = join(path, entry.name);
      // A test often links to a folder of fixtures, whose numbered files are no test.
      if (!entry.isSymbolicLink()) visit(inner);
      else if (!name) links.push(inner);
    }
  };
  for (const root of roots) visit(root);
  // Last, so that a test keeps its own path whichever link leads to it too.
  for (const link of links) visit(link);
  return [...found.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function entriesOf(path: string, onUnreadable?: (path: string) => void) {
  try {
    return readdirSync(path, { withFileTypes: true });
  } catch {
    onUnreadable?.(path);
    return [];
  }
}
