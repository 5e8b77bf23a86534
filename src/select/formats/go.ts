// Arguments for `go test`.
import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Test } from "../../history/model.ts";
import { parseGoId, parseSpecId } from "../../history/test-ids.ts";
import { exactly } from "../../util/regexp.ts";
import { shellJoin } from "../../util/shell.ts";
import { count, listSome } from "../../util/words.ts";
import { type Checkout, textOf } from "../checkout/checkout.ts";
import { entriesOf, goPackages } from "../checkout/go-packages.ts";
import { packageOf } from "../checkout/go-tests.ts";
import { commandTags, whyNotBuilt } from "./go-build.ts";
import type { Runner } from "./runner.ts";

/** A spec is run by its suite's function. With no source at hand, an id is taken at its word. */
function functionsOf(test: Test, checkout: Checkout): { inPackage: string; name: string }[] {
  const found = packageOf(test, checkout);
  if (parseSpecId(test.id)) return found ? entriesOf(found).map((name) => ({ inPackage: found.importPath, name })) : [];
  const named = parseGoId(test.id);
  if (!named || named.name.startsWith("Benchmark")) return [];
  const exists = found ? found.hasUnread || found.functions.has(named.name) : goPackages(checkout).modules.size === 0;
  return exists ? [named] : [];
}

function findUp(name: string, folder = process.cwd()): string | undefined {
  if (existsSync(join(folder, name))) return join(folder, name);
  return dirname(folder) === folder ? undefined : findUp(name, dirname(folder));
}

/** The folders of the modules that `go` can test from the working directory. */
function mainModules(): string[] {
  const { GOWORK } = process.env;
  const workspace = GOWORK === "off" ? undefined : GOWORK || findUp("go.work");
  if (!workspace) return [findUp("go.mod") ?? []].flat().map((file) => dirname(file));
  const uses = [
    ...textOf(workspace)
      .replace(/\/\/.*/g, "")
      .matchAll(/^[ \t]*use\b[ \t]*(?:\(([^()]*)\)|(.*))/gm),
  ];
  const folders = uses.flatMap(([, block, one]) => (block ?? one ?? "").match(/"[^"]*"|`[^`]*`|\S+/g) ?? []);
  return folders.map((folder) => resolve(dirname(workspace), folder.replace(/^["`]|["`]$/g, "")));
}

export const go: Runner = {
  language: "go",
  refusal(context) {
    const { checkout, candidates } = context;
    const main = mainModules();
    const moduleOf = (test: Test) => packageOf(test, checkout)?.module;
    const [lone, other] = new Set(candidates.flatMap((test) => moduleOf(test) ?? []));
    const isLone = main.length === 0 && other === undefined;
    if (isLone && lone) context.note(`run go test in ${lone}, where the module is`);
    const notBuilt = whyNotBuilt(context);
    return (test) => {
      if (functionsOf(test, checkout).length === 0) return "that go cannot run";
      const module = moduleOf(test);
      if (module === undefined || isLone || main.includes(resolve(checkout.root, module))) return notBuilt(test);
      return `of the module in ${module || "the root"}; select them from there, or add it to go.work`;
    };
  },
  format(tests, context) {
    const { checkout, candidates } = context;
    const functions = tests.flatMap((test) => functionsOf(test, checkout));
    const names = new Set(functions.map(({ name }) => name));
    const packages = new Set(functions.map(({ inPackage }) => inPackage));
    const chosen = new Set(tests.map(({ id }) => id));
    // One pattern serves all packages.
    const others = candidates.filter(
      (test) =>
        !chosen.has(test.id) &&
        functionsOf(test, checkout).some(({ inPackage, name }) => names.has(name) && packages.has(inPackage)),
    );
    const specs = others.filter(({ id }) => parseSpecId(id)).length;
    const namesakes = others.flatMap(({ id }) => (parseSpecId(id) ? [] : id));
    if (specs > 0)
      context.note(`go test runs whole suites, so also ${count(specs, "other spec")}; --format ginkgo does not`);
    if (namesakes.length > 0) context.note(`go test also runs those of the same names: ${listSome(namesakes, 3)}`);
    const tags = commandTags(tests, context);
    return shellJoin([
      "-run",
      [...names].map(exactly).join("|"),
      ...(tags.length > 0 ? [`-tags=${tags}`] : []),
      ...[...packages].map((name) => name.replace(/^(?=-)/, "./")),
    ]);
  },
};
