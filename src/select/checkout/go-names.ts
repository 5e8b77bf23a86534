// The current ids of Go's tests and Ginkgo's specs. Reports hold another machine's paths, labels and shortened packages,
// and seatrial 0.1.0 stored a spec as `description.[It] text [labels]`.
import { posix } from "node:path";
import type { Test } from "../../history/model.ts";
import {
  packageFailure,
  parseGoId,
  parseSpecId,
  type Spec,
  specId,
  suiteNode,
  withoutLabels,
} from "../../history/test-ids.ts";
import { append, groupBy } from "../../util/collections.ts";
import { baseName, folderOf, pathAndFolders } from "../paths.ts";
import type { Checkout } from "./checkout.ts";
import { type GoPackage, type GoPackages, goPackages } from "./go-packages.ts";

const ofPackage = new RegExp(`^(\\S+)\\.${packageFailure}$`);
const ofSuite = new RegExp(`\\.${suiteNode}`);
const formerSpec = /^(.*?)\.\[It\] (.*)$/s;

export const mayBeGos = ({ id, path }: Test): boolean =>
  parseSpecId(id) !== undefined ||
  (!path && (!!parseGoId(id) || [ofPackage, ofSuite, formerSpec].some((one) => one.test(id))));

/** `a/b/c` gives `a/b/c`, `b/c`, `c` and nothing. */
const tailsOf = (path: string) =>
  [...path.split("/").map((_, i, all) => all.slice(i).join("/")), ""].filter((tail) => !tail.startsWith("/"));

export function currentGoNames(tests: readonly Test[], checkout: Checkout): (Test | undefined)[] {
  const packages = goPackages(checkout);
  const declaring = new Map<string, GoPackage[]>();
  for (const one of packages.byFolder.values()) for (const name of one.functions.keys()) append(declaring, name, one);
  const placed = tests.map((test) => placedSpec(test, packages, checkout));

  const written = [...packages.byFolder.values()].flatMap(({ suite }) => [...(suite?.specs.keys() ?? [])]);
  // A spec has a path only where its report showed which part of its name is labels.
  const certain = new Set([...written, ...placed.flatMap((test) => (test?.path ? test.id : []))]);
  const unlabelled = (spec: Spec) =>
    withoutLabels(spec.text)
      .map((text) => specId({ ...spec, text }))
      .find((id) => certain.has(id));
  const suites = groupBy(
    [
      ...[...packages.byFolder.values()].map(({ folder, suite }) => ({ folder, suite: suite?.description })),
      ...placed.flatMap((test) => (test && parseSpecId(test.id)) ?? []),
    ],
    ({ suite }) => suite,
  );
  const foldersOf = new Map([...suites].map(([suite, all]) => [suite, [...new Set(all.map(({ folder }) => folder))]]));

  return tests.map((test, i) => {
    const named = (id: string | undefined) => (id === undefined ? test : { ...test, id });
    const asSpec = placed[i];
    if (asSpec) return { ...asSpec, id: unlabelled(parseSpecId(asSpec.id) as Spec) ?? asSpec.id };
    if (test.path) return test;
    const [, suite, text] = formerSpec.exec(test.id) ?? [];
    if (suite !== undefined && text !== undefined) {
      const folders = foldersOf.get(suite) ?? [];
      const [folder] = folders;
      const fitting = folders.flatMap((folder) => unlabelled({ folder, suite, text }) ?? []);
      return named(fitting[0] ?? (folder && folders.length === 1 ? specId({ folder, suite, text }) : undefined));
    }
    // `com.acme.TestMain` is a class.
    const failed = ofPackage.exec(test.id)?.[1];
    if (ofSuite.test(test.id) || (failed && (/[/[]/.test(test.id) || packages.modules.has(failed)))) return undefined;
    // A description of one word was taken for a class, and so stood for the whole suite.
    const whole = packages.byFolder.get(only(foldersOf.get(test.id) ?? []) ?? "");
    if (whole?.suite) return named(`${whole.importPath}.${whole.suite.entries[0]}`);
    return named(functionId(test.id, packages, declaring));
  });
}

const only = <T>(items: readonly T[]) => (items.length === 1 ? items[0] : undefined);

function functionId(id: string, { byImportPath, modules }: GoPackages, declaring: Map<string, GoPackage[]>) {
  const { inPackage, name } = parseGoId(id) ?? {};
  if (!inPackage || !name) return undefined;
  if (byImportPath.has(inPackage)) return `${inPackage}.${name}`;
  if (pathAndFolders(inPackage).some((prefix) => modules.has(prefix))) return undefined;
  const inModule = ({ folder, module }: GoPackage) => posix.relative(module || ".", folder) || ".";
  // gotestsum can give a package's folder or its last name, and a module may have been renamed.
  const fits: ((one: GoPackage) => boolean)[] = [
    (one) => inModule(one) === posix.normalize(inPackage),
    (one) => one.importPath.endsWith(`/${inPackage}`),
    (one) => inPackage.endsWith(`/${inModule(one)}`),
  ];
  const fitting = only(
    fits.map((fit) => (declaring.get(name) ?? []).filter(fit)).find((some) => some.length > 0) ?? [],
  );
  return fitting && `${fitting.importPath}.${name}`;
}

/** A spec with this checkout's folder, file and description. */
function placedSpec(test: Test, { byFolder, modules }: GoPackages, checkout: Checkout): Test | undefined {
  const spec = parseSpecId(test.id);
  if (!spec) return undefined;
  const roots = ["", ...modules.values()];
  const guesses = (path: string) => tailsOf(path).flatMap((tail) => roots.map((root) => posix.join(root, tail)));
  const isRoot = ({ folder }: GoPackage) => roots.includes(folder === "." ? "" : folder);
  const hasFile = ({ folder }: GoPackage) => !!test.path && checkout.has(posix.join(folder, baseName(test.path)));
  const fitting = (
    posix.isAbsolute(spec.folder) || /^\w:/.test(spec.folder) ? guesses(spec.folder) : [spec.folder]
  ).flatMap((folder) => byFolder.get(folder) ?? []);
  // Any path ends in a root, so that needs more evidence.
  const inPackage =
    fitting.find(({ suite }) => suite?.description === spec.suite) ??
    fitting.find((one) => !isRoot(one) || hasFile(one) || one.folder === spec.folder);
  if (!inPackage) return test;
  const id = specId({ ...spec, folder: inPackage.folder, suite: inPackage.suite?.description ?? spec.suite });
  const { path } = test;
  if (!path || checkout.has(path)) return { ...test, id };
  // -trimpath writes the import path in place of the folder.
  if ([spec.folder, inPackage.importPath].includes(folderOf(path))) {
    return { ...test, id, path: posix.join(inPackage.folder, baseName(path)) };
  }
  const here = guesses(path).find((one) => one.includes("/") && checkout.has(one));
  return { ...test, id, path: here ?? path };
}
