// Which suites a change touches, in a repository of several operators. In doubt, a suite runs.
import type { ChangedFile } from "../history/model.ts";
import type { Checkout } from "./checkout/checkout.ts";
import { importGraph } from "./checkout/imports.ts";
import { type CaseFacts, filesOfKinds, isEditedBy } from "./operators.ts";
import { allLanguages, folderOf, isWithin, languageOf, nameOf, pathAndFolders } from "./paths.ts";
import { nodesOf } from "./signals/dependencies.ts";
import { append } from "./vectors.ts";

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
  /\.(md|rst|adoc)$|(^|\/)(LICENSE|NOTICE|OWNERS|CODEOWNERS|\.gitignore)$|^docs?\/.*\.(png|svg|jpe?g|gif|txt|html)$/;
const commonFolder =
  /^(tests?|e2e|kuttl|chainsaw|integration|acceptance|cases|suites?|operators?|common|shared|lib|pkg|internal|src)$/;

/** For each case, why it must run, or nothing if it need not. A suite is a folder of cases, and runs as a whole. */
export function affectedCases(
  cases: readonly CaseFacts[],
  change: readonly ChangedFile[],
  checkout: Checkout,
): (string | undefined)[] {
  const suites = new Map<string, CaseFacts[]>();
  for (const facts of cases) append(suites, folderOf(facts.directory), facts);
  const operators = new Operators(checkout, [...suites.keys()]);
  const owners = new Map([...suites].map(([suite, own]) => [suite, operators.ofSuite(suite, own)]));
  const known = new Set([...owners.values()].flat());

  const reasons = new Map<string, string>();
  const note = (suite: string, reason: string) => reasons.has(suite) || reasons.set(suite, reason);
  for (const [suite, own] of suites)
    if (own.some(({ isUnreadable }) => isUnreadable)) note(suite, "a case of its suite cannot be loaded");
  for (const file of change) {
    const { path } = file;
    const users = [...suites].filter(([, own]) =>
      own.some((facts) => !facts.isUnreadable && isEditedBy(facts, [file])),
    );
    for (const [suite] of users) note(suite, `its suite uses ${path}`);
    if (prose.test(path)) continue;
    const home = [...suites.keys()].find((suite) => suite !== "" && isWithin(path, suite));
    if (home !== undefined) {
      note(home, `${path} is in its suite`);
      continue;
    }
    const touched = operators.touchedBy(path, known);
    for (const [suite, own] of owners) {
      const operator = own.find((one) => touched?.has(one));
      if (operator !== undefined) note(suite, `${path} touches the operator in ${operator}`);
      else if (own.length === 0) note(suite, `${path} changed, and its suite cannot be tied to one operator`);
      else if (!touched) note(suite, `${path} belongs to no one operator`);
    }
  }
  return cases.map(({ directory }) => reasons.get(folderOf(directory)));
}

/** An operator is a folder below the root. */
class Operators {
  readonly #checkout: Checkout;
  readonly #suites: string[];
  readonly #folders: Set<string>;
  readonly #projects: Set<string>;
  readonly #defining: Map<string, string[]>;
  readonly #users = new Map<string, string[]>();

  constructor(checkout: Checkout, suites: string[]) {
    this.#checkout = checkout;
    this.#suites = suites;
    this.#folders = new Set(checkout.paths().flatMap((path) => pathAndFolders(folderOf(path))));
    this.#projects = new Set(projectFiles.flatMap((name) => checkout.endingIn(name)).map(folderOf));
    this.#defining = filesOfKinds(checkout).defining;
    for (const [user, used] of importGraph(checkout, allLanguages))
      for (const name of used) append(this.#users, name, user);
  }

  /** The outermost project that holds a path, since an operator's API or chart may be a project of its own. */
  #projectOf(path: string): string | undefined {
    const holdsOneSuiteAtMost = (folder: string) => this.#suites.filter((suite) => isWithin(suite, folder)).length <= 1;
    const projects = pathAndFolders(path).filter((folder) => this.#projects.has(folder));
    return projects.findLast(holdsOneSuiteAtMost) ?? projects[0];
  }

  /** The operator that it lies in, the one that it is named for, and those whose kinds it uses. */
  ofSuite(suite: string, cases: readonly CaseFacts[]): string[] {
    const holdsCode = (folder: string) =>
      !this.#suites.some((one) => isWithin(folder, one) || (one === suite && isWithin(one, folder)));
    const names = suite.split("/").filter((name) => !commonFolder.test(name));
    const plain = (name: string) => name.replace(/[-_]operator$/, "");
    const namesakes = [...this.#folders].filter(
      (folder) => names.some((name) => plain(name) === plain(nameOf(folder))) && holdsCode(folder),
    );
    const own = this.#projectOf(suite) ?? this.#folderOfItsOwn(suite);
    const kinds = new Set(cases.flatMap((facts) => facts.kinds));
    const definitions = [...kinds].flatMap((kind) => this.#defining.get(kind.toLowerCase()) ?? []);
    const placed = own === undefined ? namesakes : [own];
    if (placed.length === 0 && definitions.some((path) => this.#projectOf(path) === undefined)) return [];
    const definers = definitions.map((path) => this.#projectOf(path) ?? this.#homeOf(path) ?? folderOf(path));
    return [...new Set([...placed, ...definers])].filter((folder) => folder !== "");
  }

  #homeOf(path: string): string | undefined {
    return this.#suites.map((suite) => this.#folderOfItsOwn(suite)).find((folder) => folder && isWithin(path, folder));
  }

  /** With no project file to go by: the nearest folder around a suite that has a name of its own, and more in it. */
  #folderOfItsOwn(suite: string): string | undefined {
    const folder = pathAndFolders(suite).find((one) => !commonFolder.test(nameOf(one)));
    if (folder === undefined || folder === suite || /^(tests?|e2e)\//.test(folder)) return undefined;
    return this.#checkout.paths().some((path) => isWithin(path, folder) && !isWithin(path, suite)) ? folder : undefined;
  }

  /** The operators that hold the file or import it. Nothing if it could matter to any. */
  touchedBy(path: string, known: ReadonlySet<string>): Set<string> | undefined {
    const holders = (name: string) => pathAndFolders(name.replace(/\/$/, "")).filter((folder) => known.has(folder));
    const reached = new Set(nodesOf(path));
    for (const name of reached) for (const user of this.#users.get(name) ?? []) reached.add(user);
    const touched = new Set([...reached].flatMap(holders));
    if (holders(path).length > 0) return touched;
    // An operator whose suite is not among these.
    const project = this.#projectOf(path);
    if (project !== undefined && ["PROJECT", "operator.yaml"].some((name) => this.#checkout.has(`${project}/${name}`)))
      return touched;
    // Shared code can be followed by its imports, unless the root builds it into one program. A Makefile cannot.
    const isBuiltAtRoot = [...reached].some((name) => /^(\/|cmd\/|main\.\w+$)/.test(name));
    return languageOf(path) && touched.size > 0 && !isBuiltAtRoot ? touched : undefined;
  }
}
