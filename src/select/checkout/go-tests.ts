// Which of Go's tests and Ginkgo's specs a checkout has now. A suite counts either as its specs or as the function that
// runs them, never as both.
import type { Test } from "../../history/model.ts";
import { parseGoId, parseSpecId } from "../../history/test-ids.ts";
import { groupBy } from "../../util/collections.ts";
import { folderOf, pathAndFolders } from "../paths.ts";
import type { Checkout } from "./checkout.ts";
import { entriesOf, type GoPackage, goPackages } from "./go-packages.ts";

type PlacedTest = Test & { path: string };

const functionOf = (inPackage: GoPackage, name: string): PlacedTest => ({
  id: `${inPackage.importPath}.${name}`,
  path: inPackage.functions.get(name) ?? "",
});

/** The package that a test's id names, if the checkout has it. */
export function packageOf({ id }: Test, checkout: Checkout): GoPackage | undefined {
  const spec = parseSpecId(id);
  if (spec) return goPackages(checkout).byFolder.get(spec.folder);
  const inPackage = parseGoId(id)?.inPackage;
  return inPackage === undefined ? undefined : goPackages(checkout).byImportPath.get(inPackage);
}

/** The file of a test that still exists, as far as the source can tell. */
export function goFileOf(test: Test, checkout: Checkout): string | undefined {
  const inPackage = packageOf(test, checkout);
  if (!inPackage) return undefined;
  const { functions, suite } = inPackage;
  if (!parseSpecId(test.id)) return functions.get(parseGoId(test.id)?.name ?? "");
  const written = suite?.specs.get(test.id);
  if (written) return written.find(({ isPending }) => !isPending)?.path;
  const { path } = test;
  const entry = functions.get(entriesOf(inPackage)[0] ?? "");
  if (path === undefined) return suite?.isComplete ? undefined : entry;
  if (isElsewhere(path, inPackage)) return checkout.has(path) ? path : path.startsWith("/") ? entry : undefined;
  const isReadInFull = suite && suite.specs.size > 0 && suite.files.get(path)?.mayHaveMore === false;
  return checkout.has(path) && !suite?.isComplete && !isReadInFull ? path : undefined;
}

/** Whether a spec's file is in another package than the one that runs it. */
export const isElsewhere = (path: string, { folder }: GoPackage): boolean => (folderOf(path) || ".") !== folder;

/** Whether the checkout shows that a test with no file was deleted. Another module's may only be elsewhere. */
export function isDeletedGoTest(test: Test, checkout: Checkout): boolean {
  if (parseSpecId(test.id)) return goPackages(checkout).modules.size > 0;
  const inPackage = parseGoId(test.id)?.inPackage;
  if (inPackage === undefined || packageOf(test, checkout)?.hasUnread) return false;
  return pathAndFolders(inPackage).some((prefix) => goPackages(checkout).modules.has(prefix));
}

export interface GoTests {
  /** Known or not. */
  tests: PlacedTest[];
  /** The ids of functions whose specs stand in their place. */
  replaced: Set<string>;
  /** The functions that stand for an edited file's specs, with that file. */
  edited: Map<string, string>;
}

export function goTests(checkout: Checkout, known: readonly Test[], changed: ReadonlySet<string>): GoTests {
  const knownSpecs = groupBy(
    known.filter(({ id }) => parseSpecId(id)),
    (test) => packageOf(test, checkout),
  );
  const ids = new Set(known.map(({ id }) => id));
  const found: GoTests = { tests: [], replaced: new Set(), edited: new Map() };
  for (const inPackage of goPackages(checkout).byFolder.values()) {
    const { suite, functions } = inPackage;
    const specs = (knownSpecs.get(inPackage) ?? []).filter((test) => goFileOf(test, checkout));
    const entries = suite || specs.length > 0 ? entriesOf(inPackage).map((name) => functionOf(inPackage, name).id) : [];
    // The unit is the one that the project's reports use.
    const bySpec = specs.length > 0 || (suite?.isComplete === true && !entries.some((id) => ids.has(id)));
    const paths = new Set(specs.map(({ path }) => path));
    const [edited] =
      [...(suite?.files ?? [])].find(
        ([path, { mayHaveMore }]) => changed.has(path) && (!bySpec || (mayHaveMore && !paths.has(path))),
      ) ?? [];
    for (const id of entries) {
      if (edited) found.edited.set(id, edited);
      else if (bySpec) found.replaced.add(id);
    }
    for (const name of functions.keys()) {
      const test = functionOf(inPackage, name);
      if (!found.replaced.has(test.id)) found.tests.push(test);
    }
    for (const id of (bySpec && suite?.specs.keys()) || []) {
      const path = goFileOf({ id }, checkout);
      if (path) found.tests.push({ id, path });
    }
  }
  return found;
}

/** The specs that come before a chosen one in an Ordered container, since it may rest on what they did. */
export function earlierSpecs(chosen: readonly Test[], candidates: readonly Test[], checkout: Checkout): Set<Test> {
  const needed = new Set<Test>();
  const bySuite = (tests: readonly Test[]) =>
    groupBy(
      tests.filter(({ id }) => parseSpecId(id)),
      (test) => packageOf(test, checkout),
    );
  const all = bySuite(candidates);
  for (const [inPackage, own] of bySuite(chosen)) {
    const writtenAs = ({ id }: Test) => inPackage?.suite?.specs.get(id) ?? [];
    const textOf = ({ id }: Test) => parseSpecId(id)?.text ?? "";
    const specs = all.get(inPackage) ?? [];
    for (const path of new Set([...(inPackage?.suite?.files.keys() ?? []), ...own.flatMap(({ path }) => path ?? [])])) {
      const { ordered = [], specs: inFile = [] } = checkout.sources("go").get(path)?.ginkgo ?? {};
      const positions = new Map(inFile.map(({ text }, i) => [text, i]));
      for (const [group, container] of ordered.entries()) {
        // A spec that is not written out may be anywhere in the container.
        const positionOf = (test: Test, unknown: number): number | undefined => {
          const written = writtenAs(test);
          if (written.length > 0) {
            return positions.get(written.find((one) => one.path === path && one.ordered === group)?.text ?? "\0");
          }
          return (container === null ? test.path === path : textOf(test).startsWith(container)) ? unknown : undefined;
        };
        const last = own.reduce((max, test) => Math.max(max, positionOf(test, Infinity) ?? -1), -1);
        if (last >= 0) for (const test of specs) if ((positionOf(test, 0) ?? Number.NaN) <= last) needed.add(test);
      }
    }
  }
  for (const test of chosen) needed.delete(test);
  return needed;
}
