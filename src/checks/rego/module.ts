// A piece of Rego, and where in the user's files it came from.
import type { Source } from "../../util/errors.ts";

export interface Module {
  text: string;
  /** Of the text's first line. */
  source: Source;
  /** Its lines do not follow the file's, as in a quoted YAML string. */
  isFolded?: boolean;
  /** Put before the message of a syntax error. */
  whenUnparsable?: string;
  /** It judges the reply to a request, which it gets as `input`. */
  hasInput?: boolean;
  /** The version of Rego's syntax that it was found to have. */
  syntax?: 0 | 1;
}

export function sourceAt({ source, isFolded }: Module, row: number): Source {
  return { file: source.file, line: (source.line ?? 1) + (isFolded ? 0 : row - 1) };
}

/** The text with its comments and strings blanked, line for line. */
export function blankedCode({ text }: Pick<Module, "text">): string {
  return text.replace(/#.*|"(?:[^"\\\n]|\\.)*"|`[^`]*`/g, (found) => found.replace(/.+/g, " "));
}

/** The start of its package's path, if it has a package line. */
export function packageOf(module: Module): string | undefined {
  return /^\s*package\s+(\w+(?:\.\w+)*)/.exec(blankedCode(module))?.[1];
}

/** Only a guess, which saves a second try. */
export function likelySyntax(module: Module): 0 | 1 {
  const code = blankedCode(module);
  return !code.includes("future.keywords") && /\sif\b|\scontains\s+[^\s(]/.test(code) ? 1 : 0;
}

/** The first line that starts with the name, or else the first that holds it. opa does not give rules' places. */
export function sourceOfName(module: Module, name: string): Source {
  const lines = blankedCode(module).split("\n");
  const word = name.replace(/\W/g, ".");
  const rows = [`^(default +)?${word}\\b`, `\\b${word}\\b`, "\\S"].map((pattern) => {
    const expression = new RegExp(pattern);
    return lines.findIndex((line) => expression.test(line)) + 1;
  });
  return sourceAt(module, rows.find((row) => row > 0) ?? 1);
}

/** The first line of the rule that holds the key, as a name or a string, or else the first of the module that does. */
export function sourceOfKey(module: Module, key: string, rule: string): Source {
  const own = sourceOfName(module, rule);
  const word = new RegExp(`^[^#]*(?<![\\w-])${key.replace(/\W/g, ".")}(?![\\w-])`);
  const found = module.text.split("\n").flatMap((line, i) => (word.test(line) ? sourceAt(module, i + 1) : []));
  return found.find(({ line = 0 }) => line >= (own.line ?? 0)) ?? found[0] ?? own;
}

/** Its first line of code. */
export const startOf = (module: Module): Source => sourceOfName(module, "");
