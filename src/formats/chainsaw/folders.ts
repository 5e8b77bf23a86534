// The folders that hold Chainsaw's tests. Every run asks, to learn its format, so this loads nothing heavy.
import { existsSync, readdirSync } from "node:fs";
import { extname, isAbsolute, join, resolve, sep } from "node:path";
import { stateDirectory } from "../../data/state.ts";

export interface Folder {
  path: string;
  testFile?: string;
  /** The numbered files, which count only without a test file. */
  stepFiles: string[];
}

export const stepFileName = /^(\d+)-(.*)\.ya?ml$/;

const neverEntered = [".git", "node_modules", stateDirectory];

/** At any depth, each once, sorted by path. `onUnreadable` may throw. */
export function findFolders(
  roots: string[],
  testFile = "chainsaw-test",
  onUnreadable?: (path: string) => void,
): Folder[] {
  const names = testFile === "" ? [] : extname(testFile) ? [testFile] : [`${testFile}.yaml`, `${testFile}.yml`];
  const found = new Map<string, Folder>();
  const visit = (path: string) => {
    const entries = entriesOf(path, onUnreadable);
    const files = entries.filter((entry) => !entry.isDirectory()).map(({ name }) => name);
    const pathOf = (name: string) => (isAbsolute(name) ? name : join(path, name));
    const name = names.find((one) => (one.includes(sep) ? existsSync(pathOf(one)) : files.includes(one)));
    const stepFiles = files.filter((file) => stepFileName.test(file)).sort();
    if (name || stepFiles.length > 0) found.set(resolve(path), { path, testFile: name && pathOf(name), stepFiles });
    for (const entry of entries)
      if (entry.isDirectory() && !neverEntered.includes(entry.name)) visit(join(path, entry.name));
  };
  for (const root of roots) visit(root);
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
