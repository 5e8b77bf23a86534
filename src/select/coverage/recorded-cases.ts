// The cases of a history with coverage, for `select`, which loads no suite.
import { existsSync } from "node:fs";
import { join } from "node:path";
import type { CaseCoverage } from "../../history/coverage.ts";
import type { ChangedFile } from "../../history/model.ts";
import type { Checkout } from "../checkout/checkout.ts";
import { type CaseFacts, isEditedBy } from "../operators.ts";
import { baseName, folderOf, pathAndFolders } from "../paths.ts";
import type { Project } from "../project.ts";
import { latestRecordings } from "./effects.ts";

/** Adds the cases that the change brings, drops those that are gone, and gives all that there are. */
export function addCases(
  project: Project,
  coverage: readonly CaseCoverage[],
  change: readonly ChangedFile[],
  checkout: Checkout,
): CaseFacts[] {
  const recorded = latestRecordings(coverage).flatMap(({ cases }) => cases);
  const suites = new Map(recorded.map(({ directory, id }) => [folderOf(directory), folderOf(id)]));
  const folders = new Set(checkout.paths().flatMap((path) => pathAndFolders(folderOf(path))));
  const known = new Set(project.tests.map(({ path }) => path));
  const brought = change.flatMap(({ path }) =>
    /\.ya?ml$/.test(path)
      ? pathAndFolders(folderOf(path)).filter((one) => suites.has(folderOf(one)) && folders.has(one) && !known.has(one))
      : [],
  );
  for (const path of new Set(brought)) {
    const test = project.tests.length;
    const id = [suites.get(folderOf(path)), baseName(path)].filter(Boolean).join("/");
    project.tests = [...project.tests, { id, path }];
    project.candidates.push(test);
    project.newTests.add(test);
  }

  const byId = new Map<string, CaseFacts>(recorded.map((one) => [one.id, one]));
  const cases = new Map<number, CaseFacts>();
  project.candidates = project.candidates.filter((test) => {
    const { id = "", path } = project.tests[test] ?? {};
    const isCase = path !== undefined && suites.has(folderOf(path)) && !checkout.has(path);
    if (isCase && !existsSync(join(checkout.root, path))) return false;
    if (isCase) cases.set(test, byId.get(id) ?? { id, directory: path, kinds: [], files: [] });
    return true;
  });
  project.alsoEdited = new Set([...cases].flatMap(([test, facts]) => (isEditedBy(facts, change) ? test : [])));
  return [...cases.values()];
}
