// Which of the project's files each source file imports.

import { posix } from "node:path";
import { append } from "../../util/collections.ts";
import { attempt } from "../../util/errors.ts";
import { folderOf, isWithin, type Language, pathAndFolders } from "../paths.ts";
import type { Checkout } from "./checkout.ts";
import type { SourceFacts } from "./facts.ts";

type Resolver = (checkout: Checkout) => (path: string, facts: SourceFacts) => string[];

const within = (folder: string, rest: string) => posix.join(folder || ".", rest).replace(/^\.$|\/$/, "");

/** Of several files that fit, the ones nearest to the importer. */
function nearest(candidates: string[], path: string): string[] {
  const folder = pathAndFolders(path).find((one) => candidates.some((candidate) => isWithin(candidate, one))) ?? "";
  return candidates.filter((candidate) => isWithin(candidate, folder));
}

const script: Resolver = (checkout) => {
  const endings = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];
  const spellings = (path: string) => [
    path,
    ...endings.flatMap((ending) => [`${path.replace(/\.[cm]?jsx?$/, "")}.${ending}`, within(path, `index.${ending}`)]),
  ];
  const existing = (path: string) => spellings(path).find((one) => checkout.has(one));
  const workspaces = new Map<unknown, string>(
    checkout
      .endingIn("package.json")
      .map((file) => [attempt(() => JSON.parse(checkout.text(file)).name), folderOf(file)]),
  );
  return (path, { imports }) =>
    imports.flatMap((specifier) => {
      if (specifier.startsWith(".")) return existing(within(folderOf(path), specifier)) ?? [];
      const [, name, rest = ""] = /^((?:@[^/]+\/)?[^/]+)\/?(.*)/.exec(specifier) ?? [];
      const workspace = name === undefined ? undefined : workspaces.get(name);
      if (workspace !== undefined)
        return existing(within(workspace, `src/${rest}`)) ?? existing(within(workspace, rest)) ?? [];
      // An alias such as `@/lib/x` or `src/lib/x` stands for the start of a path.
      const tail = specifier.replace(/^[@~#$][^/]*\//, "");
      if (!specifier.includes("/")) return [];
      const candidates = spellings(tail).flatMap((one) => checkout.endingIn(one));
      return nearest(candidates, path);
    });
};

const python: Resolver =
  (checkout) =>
  (path, { imports }) => {
    const modules = imports.flatMap((name) => {
      const dots = name.length - name.replace(/^\.+/, "").length;
      const tail = name.slice(dots).replaceAll(".", "/");
      const spellings = (module: string) => [`${module}.py`, within(module, "__init__.py")];
      if (dots > 0)
        return spellings(within(folderOf(path), "../".repeat(dots - 1) + tail)).filter((one) => checkout.has(one));
      // An absolute import starts from a folder that is no package itself.
      const candidates = spellings(tail).flatMap((spelt) =>
        checkout.endingIn(spelt).filter((one) => !checkout.has(`${one.slice(0, -spelt.length)}__init__.py`)),
      );
      return nearest(candidates, path);
    });
    const fixtures = [...pathAndFolders(folderOf(path)), ""].map((folder) => within(folder, "conftest.py"));
    return [...modules, ...(/(^|\/)test_|_test\.py$/.test(path) ? fixtures.filter((one) => checkout.has(one)) : [])];
  };

/** Each Go module's folder, by its name. */
export function goModules(checkout: Checkout): Map<string, string> {
  const nameIn = (file: string) => /^module\s+"?([^\s"]+)/m.exec(checkout.text(file))?.[1] ?? "";
  return new Map(checkout.endingIn("go.mod").map((file) => [nameIn(file), folderOf(file)]));
}

const go: Resolver = (checkout) => {
  const modules = goModules(checkout);
  return (path, { imports }) => [
    `${folderOf(path)}/`,
    ...imports.flatMap((name) => {
      const module = pathAndFolders(name).find((prefix) => modules.has(prefix));
      return module === undefined ? [] : `${within(modules.get(module) ?? "", name.slice(module.length + 1))}/`;
    }),
  ];
};

const jvm: Resolver = (checkout) => {
  const byName = new Map<string, { inPackage: string; file: string }[]>();
  for (const [file, { declares }] of checkout.sources("jvm")) {
    for (const name of declares) {
      const dot = name.lastIndexOf(".");
      append(byName, name.slice(dot + 1), { inPackage: name.slice(0, Math.max(dot, 0)), file });
    }
  }
  // Resolved by the names that it mentions, because classes of its own package or of a wildcard have no import each.
  return (_, { imports, mentions }) => {
    const visible = new Set(imports);
    const files: string[] = [];
    for (const name of mentions) {
      for (const { inPackage, file } of byName.get(name) ?? []) if (visible.has(inPackage)) files.push(file);
    }
    return files;
  };
};

const resolvers: Record<Language, Resolver> = { script, python, go, jvm };

/** A Go package, which is named by its folder and a slash, uses what any of its files does. */
export function importGraph(checkout: Checkout, languages: Iterable<Language>): Map<string, string[]> {
  const uses = new Map<string, string[]>();
  for (const language of languages) {
    const resolve = resolvers[language](checkout);
    for (const [path, facts] of checkout.sources(language)) {
      const user = language === "go" && !path.endsWith("_test.go") ? `${folderOf(path)}/` : path;
      const used = new Set([...(uses.get(user) ?? []), ...resolve(path, facts)]);
      used.delete(user);
      uses.set(user, [...used]);
    }
  }
  return uses;
}
