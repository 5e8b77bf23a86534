// A source file's imports and declarations, found by regular expressions. Parsing five languages would take seconds,
// and a wrong guess only moves a test in the ranking.
import type { Language } from "../paths.ts";
import { type GinkgoFacts, goCode, readGinkgo } from "./ginkgo-source.ts";

export interface SourceFacts {
  /** As written. For the JVM, the packages whose classes it can name. */
  imports: string[];
  /** Its types, which for the JVM include their package. */
  declares: string[];
  /** For the JVM, the capitalised names in it. */
  mentions: string[];
  /** Go's test functions, or the JVM classes that could be tests. */
  tests: string[];
  /** A Go file's `//go:build` expression. */
  constraint?: string;
  ginkgo?: GinkgoFacts;
  /** Whether a Go file may add specs through another package. */
  registers?: boolean;
  isUnread?: boolean;
}

const found = (text: string, pattern: RegExp) => [
  ...new Set(Array.from(text.matchAll(pattern), (match) => match[1] ?? "")),
];
const none = { imports: [], declares: [], mentions: [], tests: [] };

/** An example runs only if it states its output. */
function goTestsIn(code: string): string[] {
  return code.split(/^func[ \t]+/m).flatMap((body) => {
    const [, name, kind] = /^((Test|Fuzz|Example)(?!\p{Ll})[\p{L}\p{N}_]*)\s*\(/u.exec(body) ?? [];
    return name && name !== "TestMain" && (kind !== "Example" || body.includes("//output")) ? name : [];
  });
}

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
    tests: /^func (Test|Fuzz|Example)/m.test(text) ? goTestsIn(goCode(text)) : [],
    constraint: /^\/\/go:build[ \t]+(.*)/m.exec(text.slice(0, Math.max(text.search(/^package /m), 0)))?.[1],
    ginkgo: readGinkgo(text),
    registers:
      /^(?:import)?[ \t]*_ "[^"/.]*\./m.test(text) ||
      (!text.includes("/onsi/ginkgo/v2") && /^var _ = [\w.]+\(/m.test(text)) ||
      undefined,
    isUnread: text === "" || undefined,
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
      ...text.matchAll(
        /^((?:[a-z@][\w[\]]*(?:\([^()\n]{0,200}\))?[ \t]+){0,6}?)(class|trait|object|interface|enum|record)[ \t]+([A-Z]\w*)/gm,
      ),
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
