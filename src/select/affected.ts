// Which suites a change affects, in a repository of several operators. If that is unclear, the suite runs.

import type { ChangedFile } from "../history/model.ts";
import { append, getOrInsert } from "../util/collections.ts";
import type { Checkout } from "./checkout/checkout.ts";
import { importGraph } from "./checkout/imports.ts";
import type { Impact } from "./coverage/impact.ts";
import { type CaseFacts, filesOfKinds, isEditedBy } from "./operators.ts";
import { allLanguages, baseName, folderOf, isWithin, languageOf, pathAndFolders } from "./paths.ts";
import { nodesOf } from "./signals/dependencies.ts";

const projectFiles = [
  "PROJECT",
  "operator.yaml",
  "go.mod",
  "Chart.yaml",
  "Cargo.toml",
  "pom.xml",
  "build.gradle",
  "build.gradle.kts",
  "package.json",
  "pyproject.toml",
  "Dockerfile",
];
const prose =
  /\.(md|rst|adoc|cover\.out)$|(^|\/)(LICENSE|NOTICE|OWNERS|CODEOWNERS|\.gitignore)$|^docs?\/.*\.(png|svg|jpe?g|gif|txt|html)$/;
const commonFolder =
  /^(tests?|e2e|kuttl|chainsaw|integration|acceptance|cases|suites?|operators?|common|shared|lib|pkg|internal|src)$/;

/** For each case, why it must run, or nothing if it need not. A suite is a folder of cases. */
export function affectedCases(
  cases: readonly CaseFacts[],
  change: readonly ChangedFile[],
  checkout: Checkout,
  impact?: Impact,
): (string | undefined)[] {
  const operators = new Operators(checkout, [...new Set(cases.map(({ directory }) => folderOf(directory)))]);
  const owners = cases.map((facts) => operators.ofCase(facts));
  const known = new Set(owners.flat());
  const reasons = cases.map(({ isUnreadable }): string | undefined =>
    isUnreadable ? "it cannot be loaded" : undefined,
  );
  for (const file of change) {
    const { path } = file;
    const inCase = cases.find(({ directory }) => isWithin(path, directory));
    const inSuite = cases
      .map(({ directory }) => folderOf(directory))
      .find((suite) => suite !== "" && isWithin(path, suite));
    const isCode = inCase === undefined && inSuite === undefined && !prose.test(path);
    const touched = isCode ? operators.touchedBy(path, known) : undefined;
    const reasonFor = (facts: CaseFacts, own: string[]) => {
      const suite = folderOf(facts.directory);
      if (isEditedBy(facts, [file])) return `it uses ${path}`;
      const covered = impact?.cases.get(facts.id)?.files.get(path);
      if (covered !== undefined) return covered || undefined;
      // In a folder that several operators share, an edit to one case affects only that case.
      if (suite === inSuite && !prose.test(path) && (!inCase || operators.ofSuite(suite).length > 0))
        return `${path} is in its suite`;
      if (!isCode) return undefined;
      const operator = own.find((one) => touched?.has(one));
      if (operator !== undefined) return `${path} touches the operator in ${operator}`;
      if (own.length === 0) return `${path} changed, and the case cannot be tied to one operator`;
      return touched ? undefined : `${path} belongs to no one operator`;
    };
    for (const [i, facts] of cases.entries()) reasons[i] ??= reasonFor(facts, owners[i] ?? []);
    if (reasons.every(Boolean)) break;
  }
  return cases.map(({ id }, i) => {
    const covered = impact?.cases.get(id);
    if (impact && !covered) return reasons[i] && `it has no recorded coverage, and ${reasons[i]}`;
    return reasons[i] ?? covered?.staleness;
  });
}

/** An operator is a folder below the root. */
class Operators {
  readonly #folders: Set<string>;
  readonly #projects: Set<string>;
  readonly #defining: Map<string, string[]>;
  readonly #ofSuites = new Map<string, string[]>();
  readonly #users = new Map<string, string[]>();

  constructor(
    private readonly checkout: Checkout,
    private readonly suites: string[],
  ) {
    this.#folders = new Set(checkout.paths().flatMap((path) => pathAndFolders(folderOf(path))));
    this.#projects = new Set(projectFiles.flatMap((name) => checkout.endingIn(name)).map(folderOf));
    this.#defining = filesOfKinds(checkout).defining;
    for (const [user, used] of importGraph(checkout, allLanguages))
      for (const name of used) append(this.#users, name, user);
  }

  /** The outermost project that holds a path, since an operator's API or chart may be a project of its own. */
  #projectOf(path: string): string | undefined {
    const holdsOneSuiteAtMost = (folder: string) => this.suites.filter((suite) => isWithin(suite, folder)).length <= 1;
    const projects = pathAndFolders(path).filter((folder) => this.#projects.has(folder));
    return projects.findLast(holdsOneSuiteAtMost) ?? projects[0];
  }

  /** The operator whose folder holds the suite, or else those that the suite is named after. */
  ofSuite(suite: string): string[] {
    return getOrInsert(this.#ofSuites, suite, () => this.#findOfSuite(suite));
  }

  #findOfSuite(suite: string): string[] {
    const own = this.#projectOf(suite) ?? this.#folderOfItsOwn(suite);
    if (own) return [own];
    const plain = (name: string) => name.replace(/[-_]operator$/, "");
    const telling = suite.split("/").filter((name) => !commonFolder.test(name));
    const names = new Set(telling.map(plain));
    const holdsCode = (folder: string) => !isWithin(suite, folder) && !this.suites.some((one) => isWithin(folder, one));
    return [...this.#folders].filter((folder) => names.has(plain(baseName(folder))) && holdsCode(folder));
  }

  /** The operators of its suite, and those whose kinds it uses. Empty if it may depend on anything. */
  ofCase({ directory, kinds }: CaseFacts): string[] {
    const placed = this.ofSuite(folderOf(directory));
    const definitions = kinds.flatMap((kind) => this.#defining.get(kind.toLowerCase()) ?? []);
    const homes = definitions.map((path) => this.#projectOf(path) ?? this.#homeOf(path));
    // The kind is defined by the project at the root.
    if (placed.length === 0 && homes.includes(undefined)) return [];
    const definers = definitions.map((path, i) => homes[i] ?? folderOf(path));

    return [...new Set([...placed, ...definers])].filter((folder) => folder !== "");
  }

  #homeOf(path: string): string | undefined {
    const holds = (folder: string) => isWithin(path, folder);
    return this.suites.flatMap((suite) => this.ofSuite(suite)).find(holds) ?? this.#untestedOperatorOf(path);
  }

  /** An operator without a suite in this run. It has a project file, or the same layout as an operator beside it. */
  #untestedOperatorOf(path: string): string | undefined {
    const isLike = (folder: string, suite: string) =>
      this.ofSuite(suite).some(
        (operator) =>
          folderOf(operator) === folderOf(folder) &&
          isWithin(suite, operator) &&
          this.#folders.has(folder + suite.slice(operator.length)),
      );
    return pathAndFolders(folderOf(path)).find(
      (folder) =>
        ["PROJECT", "operator.yaml"].some((name) => this.checkout.has(`${folder}/${name}`)) ||
        (baseName(folderOf(folder)) === "operators" && !commonFolder.test(baseName(folder))) ||
        this.suites.some((suite) => isLike(folder, suite)),
    );
  }

  /** Without a project file: the nearest folder around the suite that has a specific name and holds other files. */
  #folderOfItsOwn(suite: string): string | undefined {
    const folder = pathAndFolders(suite).find((one) => !commonFolder.test(baseName(one)));
    if (folder === undefined || folder === suite || /^(tests?|e2e)\//.test(folder)) return undefined;
    return this.checkout.paths().some((path) => isWithin(path, folder) && !isWithin(path, suite)) ? folder : undefined;
  }

  /** The operators that hold the file or import it. Nothing if it could matter to any. */
  touchedBy(path: string, known: ReadonlySet<string>): Set<string> | undefined {
    const holders = (name: string) => pathAndFolders(name.replace(/\/$/, "")).filter((folder) => known.has(folder));
    const reached = new Set(nodesOf(path));
    for (const name of reached) for (const user of this.#users.get(name) ?? []) reached.add(user);
    const touched = new Set([...reached].flatMap(holders));
    if (holders(path).length > 0 || this.#untestedOperatorOf(path) !== undefined) return touched;
    // Shared code can be followed by its imports, unless the root builds it into one program. A Makefile cannot.
    const isBuiltAtRoot = [...reached].some((name) => /^(\/|cmd\/|main\.\w+$)/.test(name));
    return languageOf(path) && touched.size > 0 && !isBuiltAtRoot ? touched : undefined;
  }
}
