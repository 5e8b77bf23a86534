// Joins what the history, git and the files know of a project's tests.
import type { ChangedFile, Commit, History, Test } from "../history/model.ts";
import type { Checkout } from "./checkout/checkout.ts";
import { type DiscoveredTest, discover, languageOfTest, locator, namedLike, testNamedBy } from "./checkout/discover.ts";
import { goTests, isDeletedGoTest } from "./checkout/go-tests.ts";
import { importGraph } from "./checkout/imports.ts";
import { allLanguages, type Language, languageOf } from "./paths.ts";
import type { RankerInput } from "./ranker.ts";
import type { Uses } from "./signals/dependencies.ts";

export interface Surroundings {
  checkout?: Checkout;
  /** From git, oldest first. */
  commits: readonly Commit[];
}

export interface Project extends RankerInput {
  /** The tests that can be run now. */
  candidates: number[];
  /** Those that must run, whatever their rank, besides the edited ones that the ranker finds. */
  newTests: Set<number>;
  alsoEdited?: Set<number>;
}

export function allCommits(stored: readonly Commit[], fromGit: readonly Commit[]): Commit[] {
  const byId = new Map([...fromGit, ...stored].map((commit) => [commit.id, commit]));
  return [...byId.values()].sort((a, b) => a.time - b.time);
}

export function joinUses(...graphs: Uses[]): Uses {
  const joined = new Map<string, readonly string[]>();
  for (const graph of graphs) {
    for (const [name, used] of graph)
      joined.set(name, joined.has(name) ? [...(joined.get(name) ?? []), ...used] : used);
  }
  return joined;
}

function languagesOf(tests: readonly Test[]): Set<Language> {
  // An id such as `shop.TestCart` may be of either.
  const isAmbiguous = ({ id, path }: Test) => !path && /\.(Test|Example|Fuzz|Benchmark)[\p{L}\p{N}_]*$/u.test(id);
  return new Set(
    tests.flatMap((test) => (isAmbiguous(test) ? (["go", "jvm"] as const) : (languageOfTest(test) ?? []))),
  );
}

function locateAll(tests: readonly Test[], checkout: Checkout | undefined) {
  const locate = checkout && locator(checkout, languagesOf(tests));
  const places = tests.map((test) => locate?.(test));
  return { places, tests: tests.map((test, i) => ({ ...test, path: places[i] ?? test.path })) };
}

/** For a replay. Today's imports are left out, because they would leak the future into earlier runs. */
export function pastOf(history: History, { checkout, commits }: Surroundings): RankerInput {
  const { tests } = locateAll(history.tests, checkout);
  return { tests, runs: history.runs, commits: allCommits(history.commits, commits), uses: history.deps };
}

export function projectOf(
  history: History,
  repository: Surroundings,
  change: readonly ChangedFile[],
  isFromGit: boolean,
): Project {
  const { checkout, commits } = repository;
  const { tests: known, places } = locateAll(history.tests, checkout);
  // Only languages that have tests both here and in the history. Other tests are run by some other CI job.
  const languages = new Set(known.length === 0 ? allLanguages : places.flatMap((path) => languageOf(path ?? "") ?? []));
  // Tests that were all deleted or renamed still tell the language.
  if (languages.size === 0) for (const language of languagesOf(known)) languages.add(language);
  const changed = new Set(change.map(({ path }) => path));
  const searched = new Set([...languages, ...[...changed].flatMap((path) => languageOf(path) ?? [])]);
  const go = checkout && searched.has("go") ? goTests(checkout, known, changed) : undefined;
  const found = [...searched].flatMap((language) =>
    language === "go" ? (go?.tests ?? []) : checkout ? discover(checkout, language) : [],
  );
  const unknown = unknownTests(known, found, checkout, languages, changed, isFromGit);

  // A runner may refuse the whole list for one test that is gone. But a missing file may only mean a partial checkout.
  const mostAreHere = 2 * places.filter(Boolean).length > places.length;
  const inGit = new Set([
    ...commits.flatMap(({ files }) => files.map(({ path }) => path)),
    ...(isFromGit ? changed : []),
  ]);
  const isDeletedClass = deletedClasses(checkout, languages);
  const isGone = (test: Test, i: number) => {
    if (!checkout || places[i]) return go?.replaced.has(test.id) === true;
    if (go && isDeletedGoTest(test, checkout)) return true;
    const { path } = test;
    return path === undefined ? isDeletedClass(test) : !!languageOf(path) && (mostAreHere || inGit.has(path));
  };

  const lastRun = history.runs.at(-1)?.time ?? Infinity;
  const recent = new Set(
    commits.filter(({ time }) => time > lastRun).flatMap(({ files }) => files.map(({ path }) => path)),
  );
  const namesAllTests = history.runs.length > 0 && history.runs.every(({ ran }) => ran);
  const tests = [...known, ...unknown].map((test): Test => ({ ...test, path: go?.edited.get(test.id) ?? test.path }));
  return {
    tests,
    runs: history.runs,
    commits: allCommits(history.commits, commits),
    uses: checkout ? joinUses(history.deps, importGraph(checkout, languages)) : history.deps,
    candidates: [...tests.keys()].filter((i) => i >= known.length || !isGone(tests[i] as Test, i)),
    newTests: new Set(unknown.flatMap(({ path }, i) => (namesAllTests || recent.has(path) ? known.length + i : []))),
  };
}

/** A JVM report gives no file, so a class is gone when its package is here and no source names it. */
function deletedClasses(checkout: Checkout | undefined, languages: ReadonlySet<Language>): (test: Test) => boolean {
  let names: Set<string> | undefined;
  return (test) => {
    if (!checkout || !languages.has("jvm") || languageOfTest(test) !== "jvm") return false;
    names ??= new Set(
      [...checkout.sources("jvm").values()].flatMap(({ mentions, declares }) => [
        ...mentions,
        ...declares.map(packageOfClass),
      ]),
    );
    return names.has(packageOfClass(test.id)) && !names.has(test.id.slice(test.id.lastIndexOf(".") + 1));
  };
}

const packageOfClass = (name: string) => name.slice(0, name.lastIndexOf(".") + 1);

function unknownTests(
  known: readonly Test[],
  found: readonly DiscoveredTest[],
  checkout: Checkout | undefined,
  languages: ReadonlySet<Language>,
  changed: ReadonlySet<string>,
  isFromGit: boolean,
): DiscoveredTest[] {
  const knownPaths = new Set(known.map(({ path }) => path));
  const notAtHand = isFromGit ? [] : [...changed].filter((path) => !checkout?.has(path) && !knownPaths.has(path));
  const ids = new Set(known.map(({ id }) => id));
  return [...found, ...notAtHand.flatMap((path) => testNamedBy(path) ?? [])]
    .filter(({ path }) => changed.has(path) || languages.has(languageOf(path) as Language))
    .filter(({ id, path }) => !ids.has(id) && !(id === path && knownPaths.has(path)))
    .map((test) => namedLike(test, known))
    .filter(({ id }) => !ids.has(id) && ids.add(id));
}
