// Which folders of a test folder are cases: each one in it, linked or not, and those further down that hold a test.

import { realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { getOrInsert } from "../../util/collections.ts";
import { leadsToFolder, listFolder } from "../common/files.ts";
import { Mentions } from "../common/mentions.ts";
import { isPutAside } from "../common/step-names.ts";
import type { CaseFiles, FileRules } from "./step-files.ts";
import { findStepFiles, hasSteps, holdsTest } from "./step-files.ts";

export interface CaseFolder {
  /** Its path from the test folder. */
  name: string;
  directory: string;
  isEmpty: boolean;
}

const maxDepth = 8;
const neverEntered = ["node_modules", "vendor"];

/** `seen` holds the real paths of the cases so far, since links and overlapping test folders reach one twice. */
export function findCaseFolders(root: string, rules: FileRules, seen: Set<string>): CaseFolder[] {
  const cases: CaseFolder[] = [];
  const visit = (parent: string, depth: number): void => {
    const folders = listFolder(parent).filter((entry) => leadsToFolder(entry, parent) && !entry.name.startsWith("."));
    // A case keeps its own name, whichever link leads to it too.
    for (const entry of folders.sort((a, b) => Number(a.isSymbolicLink()) - Number(b.isSymbolicLink()))) {
      const directory = join(parent, entry.name);
      const name = relative(root, directory);
      const real = realpathSync(directory);
      const isStepFolder =
        depth > 0 && [...filesOf(parent).steps.values()].flat().some(({ path }) => dirname(path) === directory);
      if (seen.has(real) || isStepFolder || (depth > 0 && isPassedOver(directory, rules))) continue;
      seen.add(real);
      const files = filesOf(directory);
      const isFixture = () => rules.mentions.has(name) || new Mentions(() => [parent]).has(entry.name);
      const isCase = depth === 0 || (holdsTest(files) && !isFixture());
      const before = cases.length;
      if (depth < maxDepth) visit(directory, depth + 1);
      const isGroup = cases.length > before && !hasSteps(files);
      if (isCase && !isGroup) cases.push({ name, directory, isEmpty: !hasSteps(files) && !files.refusal });
      if (!isCase && !isGroup) seen.delete(real);
    }
  };
  const known = new Map<string, CaseFiles>();
  const filesOf = (directory: string) => getOrInsert(known, directory, () => findStepFiles(directory, rules));
  seen.add(realpathSync(root));
  visit(root, 0);

  return cases.sort((a, b) => (a.name < b.name ? -1 : 1));
}

function isPassedOver(directory: string, rules: FileRules): boolean {
  const name = basename(directory);
  if (rules.isIgnored(name) || neverEntered.includes(name) || isPutAside(name)) return true;
  return listFolder(directory).some((file) => /^chainsaw[-_]test\./i.test(file.name));
}
