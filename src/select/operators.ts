// Ties an operator's cases to its code, by the kinds and files that each case uses.

import type { ChangedFile, History, Test } from "../history/model.ts";
import { append, getOrInsert } from "../util/collections.ts";
import type { Checkout } from "./checkout/checkout.ts";
import { importGraph } from "./checkout/imports.ts";
import { allLanguages, baseName, isWithin, languageOf, withoutExtension, wordsOf } from "./paths.ts";
import { allCommits, joinUses, type Project, type Surroundings } from "./project.ts";
import { nodesOf } from "./signals/dependencies.ts";

export interface CaseFacts {
  id: string;
  /** From the repository's root, as are the files. */
  directory: string;
  kinds: string[];
  /** The files and folders that it reads from outside its own. */
  files: string[];
  /** It could not be loaded, so nothing rules it out. */
  isUnreadable?: boolean;
}

export function isEditedBy({ directory, files, isUnreadable }: CaseFacts, change: readonly ChangedFile[]): boolean {
  return isUnreadable === true || change.some(({ path }) => [directory, ...files].some((own) => isWithin(path, own)));
}

const roles = /^(controller|reconciler|types|webhook|spec|status)s?$/;

/** For each kind in lower case, the CRDs that define it and the code that is named for it. */
export function filesOfKinds(checkout: Checkout): { defining: Map<string, string[]>; named: Map<string, string[]> } {
  const defining = new Map<string, string[]>();
  const named = new Map<string, string[]>();
  for (const path of checkout.paths()) {
    const text = /\.ya?ml$/.test(path) ? checkout.text(path) : "";
    if (/^kind: *["']?CustomResourceDefinition/m.test(text)) {
      for (const [, kind = ""] of text.matchAll(/^ +names: *\r?\n(?:.*\r?\n){0,20}? +kind: *["']?(\w+)/gm)) {
        append(defining, kind.toLowerCase(), path);
      }
    }
    const words = wordsOf(withoutExtension(baseName(path)));
    if (languageOf(path)) append(named, words.filter((word) => !roles.test(word)).join(""), path);
  }
  for (const language of allLanguages) {
    for (const [path, { declares }] of checkout.sources(language)) {
      for (const name of declares) {
        const [, kind] = /\b(\w+)(?:Reconciler|Controller|Spec)$/.exec(name) ?? [];
        if (kind) append(defining, kind.toLowerCase(), path);
      }
    }
  }
  return { defining, named };
}

export function projectOfCases(
  cases: readonly CaseFacts[],
  history: History,
  { checkout, commits }: Surroundings,
  change: readonly ChangedFile[],
) {
  const tests: Test[] = [...history.tests];
  const places = new Map(tests.map(({ id }, i) => [id, i]));
  const testOfCase = cases.map(({ id, directory }) => {
    const place = getOrInsert(places, id, () => tests.length);
    tests[place] = { ...tests[place], id, path: directory };
    return place;
  });
  const { defining, named } = checkout ? filesOfKinds(checkout) : {};
  const usedBy = ({ kinds, files }: CaseFacts) => {
    const code = kinds.flatMap((kind) => [defining, named].flatMap((index) => index?.get(kind.toLowerCase()) ?? []));
    return [...new Set([...files, ...code.flatMap(nodesOf)])];
  };
  const ofCases = new Map(cases.map((facts) => [facts.id, usedBy(facts)]));
  const project: Project = {
    tests,
    runs: history.runs,
    commits: allCommits(history.commits, commits),
    uses: joinUses(history.deps, ofCases, checkout ? importGraph(checkout, allLanguages) : new Map()),
    candidates: [...new Set(testOfCase)],
    newTests: new Set(history.runs.length > 0 ? testOfCase.filter((test) => test >= history.tests.length) : []),
    alsoEdited: new Set(testOfCase.filter((_, i) => isEditedBy(cases[i] as CaseFacts, change))),
  };
  return { project, testOfCase };
}
