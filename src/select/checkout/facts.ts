// A source file's imports and declarations, found by regular expressions. Parsing five languages would take seconds,
// and a wrong guess only moves a test in the ranking.
import type { Language } from "../paths.ts";

export interface SourceFacts {
  /** As written. For the JVM, the packages whose classes it can name. */
  imports: string[];
  /** Its types, which for the JVM include their package. */
  declares: string[];
  /** For the JVM, the capitalised names in it. */
  mentions: string[];
  /** Go's test functions, or the JVM classes that could be tests. */
  tests: string[];
}

const found = (text: string, pattern: RegExp) => [
  ...new Set(Array.from(text.matchAll(pattern), (match) => match[1] ?? "")),
];
const none = { imports: [], declares: [], mentions: [], tests: [] };

export const factReaders: Record<Language, (text: string) => SourceFacts> = {
  script: (text) => ({
    ...none,
    imports: found(
      text,
      /\b(?:from|import|require|mock|importActual|requireActual)\s{0,20}\(?\s{0,200}["'`]([^"'`\s]{1,300})["'`]/g,
    ),
  }),

  python: (text) => {
    const namesIn = (list = "") => list.replace(/#.*|\bas\s+\w+/g, "").match(/[\w.]+/g) ?? [];
    const statements = /^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([^()]*\)|(?:.*\\\r?\n)*.*)/gm;
    const imports = [...text.matchAll(statements)].flatMap(([, from, list]) => {
      if (from === undefined) return namesIn(list);
      // Each name may be a module too.
      return [from, ...namesIn(list).map((name) => (from.endsWith(".") ? from + name : `${from}.${name}`))];
    });
    return { ...none, imports: [...new Set(imports)], declares: found(text, /^class (\w+)/gm) };
  },

  go: (text) => ({
    ...none,
    imports: found(text, /^import[ \t]*(\([^()]*\)|.*)/gm).flatMap((block) => found(block, /["`]([^"`\s]+)["`]/g)),
    declares: found(text, /^type (\w+)/gm),
    tests: found(text, /^func (Test(?!Main\b|[a-z])\w*|Fuzz\w*)\(/gm),
  }),

  jvm: (text) => {
    // Scala may give a package in several clauses, and sees the classes of each.
    const clauses = found(text, /^package[ \t]+(?!object\b)([\w.]+)/gm);
    const packages = clauses.map((_, i) => clauses.slice(0, i + 1).join("."));
    const qualified = (name: string) => [...packages.slice(-1), name].join(".");
    const imported = found(text, /^[ \t]*import[ \t]+(?:static[ \t]+)?((?:[a-z]\w*\.)+)/gm).map((name) =>
      name.slice(0, -1),
    );
    const types = [
      ...text.matchAll(/^((?:[a-z@][\w[\]]*[ \t]+){0,6}?)(class|trait|object|interface|enum|record)[ \t]+([A-Z]\w*)/gm),
    ];
    return {
      imports: [...new Set([packages.length > 0 ? packages : "", imported].flat())],
      declares: [...new Set(types.map(([, , , name = ""]) => qualified(name)))],
      mentions: [...new Set(text.match(/\b[A-Z]\w+/g))],
      tests: types.flatMap(([, modifiers = "", sort, name = ""]) =>
        sort === "class" && !modifiers.includes("abstract") ? qualified(name) : [],
      ),
    };
  },
};
