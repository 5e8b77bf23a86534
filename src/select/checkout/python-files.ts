// pytest writes a module's path with dots for slashes, from its rootdir, and then the classes. Only the files can tell
// which dot was which.
import { append } from "../../util/collections.ts";
import { isWithin } from "../paths.ts";
import type { Checkout } from "./checkout.ts";

interface Match {
  path: string;
  rootdir: string;
}

const maxWords = 50;

/** `near` are paths from the root, the most telling first. They choose between rootdirs that fit equally well. */
export function pythonFiles(
  names: readonly string[],
  checkout: Checkout,
  near: readonly string[] = [],
): Map<string, string> {
  if (names.length === 0) return new Map();
  const modules = new Map<string, Match[]>();
  for (const path of checkout.paths().filter((one) => one.endsWith(".py"))) {
    const parts = path.slice(0, -".py".length).split("/");
    for (const i of parts.keys())
      append(modules, parts.slice(i).join("."), { path, rootdir: parts.slice(0, i).join("/") });
  }
  const matchesOf = (name: string): Match[] => {
    const words = name.split(".", maxWords);
    for (let end = words.length; end > 0; end--) {
      const inner = words[end];
      const matches = (modules.get(words.slice(0, end).join(".")) ?? []).filter(
        ({ path }) => inner === undefined || /^\p{Lu}/u.test(inner) || checkout.text(path).includes(`class ${inner}`),
      );
      if (matches.length > 0) return matches;
    }
    return [];
  };
  const all = names.map(matchesOf);
  const votes = new Map<string, number>();
  for (const { rootdir } of all.flat()) votes.set(rootdir, (votes.get(rootdir) ?? 0) + 1);
  const preferences: ((match: Match) => number)[] = [
    ({ rootdir }) => votes.get(rootdir) ?? 0,
    ...near.map(
      (path) =>
        ({ rootdir }: Match) =>
          isWithin(path, rootdir) ? rootdir.length : -1,
    ),
    ({ rootdir }) => Number(rootdir === ""),
  ];
  const files = new Map<string, string>();
  for (const [i, name] of names.entries()) {
    let best = all[i] ?? [];
    for (const score of preferences) {
      const top = best.reduce((max, match) => Math.max(max, score(match)), -1);
      best = best.filter((match) => score(match) === top);
    }
    if (best[0] && best.length === 1) files.set(name, best[0].path);
  }
  return files;
}
