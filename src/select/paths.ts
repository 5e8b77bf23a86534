// Helpers for paths within a repository.

export type Language = "jvm" | "python" | "go" | "script";

const languages: [RegExp, Language][] = [
  [/\.(java|scala|kt|groovy)$/, "jvm"],
  [/\.py$/, "python"],
  [/\.go$/, "go"],
  [/\.[cm]?[jt]sx?$/, "script"],
];

export const allLanguages: readonly Language[] = languages.map(([, language]) => language);

export const languageOf = (path: string): Language | undefined => languages.find(([ending]) => ending.test(path))?.[1];
export const folderOf = (path: string): string => path.slice(0, Math.max(path.lastIndexOf("/"), 0));
export const baseName = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
export const withoutExtension = (path: string): string => path.replace(/(?<=[^/])\.[^./]*$/, "");
export const isWithin = (path: string, folder: string): boolean =>
  folder === "" || path === folder || path.startsWith(`${folder}/`);

/** `a/b/c` gives `a/b/c`, `a/b` and `a`. */
export function pathAndFolders(path: string): string[] {
  const all: string[] = [];
  for (let rest = path; rest !== ""; rest = folderOf(rest)) all.push(rest);
  return all;
}

const asciiWord = /[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\0-\x7f]+/g;

/** Lower-case words, split at punctuation, camelCase and digits. */
export function wordsOf(text: string): string[] {
  return (text.match(asciiWord) ?? []).map((word) => word.toLowerCase());
}

/** The class that a JVM source file is named for, by Maven's layout. */
export function classOf(path: string): string | undefined {
  const [, inner] = /(?:^|\/)src\/[^/]+\/(?:java|scala|kotlin|groovy)[\d.+-]*\/(.+)\.\w+$/.exec(path) ?? [];
  return languageOf(path) === "jvm" ? inner?.replaceAll("/", ".") : undefined;
}
