// A checkout's Go packages that have tests: their test functions, and their Ginkgo suites.
import { posix } from "node:path";
import { specId } from "../../history/test-ids.ts";
import { append, getOrInsert, groupBy } from "../../util/collections.ts";
import { baseName, folderOf, isWithin } from "../paths.ts";
import { tagsFor } from "./build-tags.ts";
import type { Checkout } from "./checkout.ts";
import type { SourceFacts } from "./facts.ts";
import type { GinkgoFacts, SourceSpec } from "./ginkgo-source.ts";
import { goModules } from "./imports.ts";

export interface GoPackage {
  /** The root is `.`, as in a spec's id. */
  folder: string;
  importPath: string;
  /** Its module's folder. */
  module?: string;
  /** The file of each test function. */
  functions: Map<string, string>;
  /** Whether a test file was too large to read. */
  hasUnread: boolean;
  suite?: Suite;
}

export interface Suite {
  description?: string;
  /** The test functions that run it. */
  entries: string[];
  /** Those that are written out, by id. Several may have one text. */
  specs: Map<string, (SourceSpec & { path: string })[]>;
  files: Map<string, GinkgoFacts>;
  /** Whether it has no specs but these. */
  isComplete: boolean;
}

export interface GoPackages {
  byFolder: Map<string, GoPackage>;
  byImportPath: Map<string, GoPackage>;
  /** Each module's folder, by its name. */
  modules: Map<string, string>;
}

const found = new WeakMap<Checkout, GoPackages>();

export const goPackages = (checkout: Checkout): GoPackages => getOrInsert(found, checkout, () => scan(checkout));

export const isTestFile = (path: string): boolean => path.endsWith("_test.go");

function scan(checkout: Checkout): GoPackages {
  const modules = goModules(checkout);
  // Several modules may have one name, as examples do, so each go.mod counts as a boundary.
  const roots = checkout
    .endingIn("go.mod")
    .map(folderOf)
    .sort((a, b) => b.length - a.length);
  const names = new Map([...modules].map(([name, root]) => [root, name]));
  const placeOf = (folder: string) => {
    const module = roots.find((root) => isWithin(folder, root));
    const name = module === undefined ? undefined : names.get(module);
    const importPath = name ? posix.join(name, posix.relative(module || ".", folder || ".")) : `./${folder}`;
    return { module, importPath };
  };
  const sources = [...checkout.sources("go")].filter(([path]) => !/^[._]/.test(baseName(path)));
  const declaresSpecs = ({ ginkgo }: SourceFacts) => ginkgo && (ginkgo.specs.length > 0 || ginkgo.mayHaveMore);
  const helpers = new Set(
    sources.flatMap(([path, facts]) =>
      !isTestFile(path) && declaresSpecs(facts) ? placeOf(folderOf(path)).importPath : [],
    ),
  );
  const packages = [...groupBy(sources, ([path]) => folderOf(path))].flatMap(([folder, files]): GoPackage | [] => {
    const testFiles = files.filter(([path]) => isTestFile(path));
    if (testFiles.length === 0) return [];
    const place = { folder: folder || ".", ...placeOf(folder) };
    const functions = new Map<string, string>();
    for (const [path, { tests }] of testFiles) {
      // Each platform's file may declare the same test.
      for (const name of tests)
        if (!functions.has(name) || tagsFor(path, checkout)?.length === 0) functions.set(name, path);
    }
    const hasUnread = testFiles.some(([, { isUnread }]) => isUnread);
    const suite = suiteOf(place.folder, files, [...functions.keys()]);
    if (suite) {
      const usesHelpers = files.some(([, { imports }]) => imports.some((name) => helpers.has(name)));
      // Before 2.1.4, `When` added no word.
      const isOld = /onsi\/ginkgo\/v2 v2\.(0\.|1\.[0-3]\b)/.test(
        checkout.text(posix.join(place.module || ".", "go.mod")),
      );
      if (isOld) suite.specs.clear();
      suite.isComplete &&= !hasUnread && !usesHelpers && !isOld;
    }
    return { ...place, functions, hasUnread, suite };
  });
  return {
    byFolder: new Map(packages.map((one) => [one.folder, one])),
    byImportPath: new Map(packages.map((one) => [one.importPath, one])),
    modules,
  };
}

function suiteOf(folder: string, sources: [string, SourceFacts][], functions: string[]): Suite | undefined {
  const files = new Map<string, GinkgoFacts>();
  for (const [path, { ginkgo, registers }] of sources) {
    const mayHaveMore = ginkgo?.mayHaveMore === true || (registers === true && isTestFile(path));
    if (ginkgo || mayHaveMore) files.set(path, { specs: [], ordered: [], runs: [], ...ginkgo, mayHaveMore });
  }
  const runs = [...files.values()].flatMap((file) => file.runs);
  const hasNodes = sources.some(
    ([path, { ginkgo }]) => isTestFile(path) && (ginkgo?.specs.length || ginkgo?.mayHaveMore),
  );
  if (runs.length === 0 && !hasNodes) return undefined;
  const named = runs.map(({ inFunction }) => inFunction).filter((name) => functions.includes(name));
  // Where a helper calls RunSpecs, any test may call the helper.
  const entries = named.length > 0 ? named : functions;
  if (entries.length === 0) return undefined;
  const description = runs.length === 1 ? runs[0]?.description : undefined;
  const specs: Suite["specs"] = new Map();
  if (description !== undefined) {
    for (const [path, file] of files) {
      for (const spec of file.specs)
        append(specs, specId({ folder, suite: description, text: spec.text }), { ...spec, path });
    }
  }
  const isComplete = description !== undefined && ![...files.values()].some(({ mayHaveMore }) => mayHaveMore);
  return { description, entries, specs, files, isComplete };
}

/** The functions that run a package's specs. */
export const entriesOf = ({ suite, functions }: GoPackage): string[] => suite?.entries ?? [...functions.keys()];
