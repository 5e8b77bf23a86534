// How kuttl turns a `command` into words, with no shell: variables are expanded first, then the line is split.
import { basename } from "node:path";
import { UserError } from "../../util/errors.ts";
import { usualPrograms } from "./shell-syntax.ts";

const variable = /\$(?:\{([^}]*)\}|\{|([*#$@!?0-9-]|\w+))/g;

/** As Go's os.Expand: quotes do not protect, an unset variable is empty, and `$$` is a dollar sign. */
export function expand(
  text: string,
  env: Record<string, string | undefined>,
  whenUnset = (_name: string) => "",
): string {
  return text.replace(variable, (_whole, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? "";
    return name === "$" ? "$" : ((Object.hasOwn(env, name) ? env[name] : undefined) ?? whenUnset(name));
  });
}

/** Quotes group, a backslash escapes anything outside single quotes, and `#` at the start of a word comments. */
export function splitWords(line: string, onUnquoted?: (index: number) => void): string[] {
  const words: string[] = [];
  let word: string | undefined;
  let quote: string | undefined;
  for (let i = 0; i < line.length; i++) {
    const character = line.charAt(i);
    if (character === "\\" && quote !== "'") {
      if (++i === line.length) throw new UserError("the command ends with a backslash");
      word = (word ?? "") + line.charAt(i);
    } else if (quote) {
      if (character === quote) quote = undefined;
      else word += character;
    } else if (character === '"' || character === "'") {
      quote = character;
      word ??= "";
    } else if (" \t\r\n".includes(character)) {
      onUnquoted?.(i);
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (character === "#" && word === undefined) {
      const end = line.indexOf("\n", i);
      i = end < 0 ? line.length : end;
    } else {
      onUnquoted?.(i);
      word = (word ?? "") + character;
    }
  }
  if (quote) throw new UserError(`the command has a ${quote} that is never closed`);
  return word === undefined ? words : [...words, word];
}

/** The first piece of unquoted shell syntax, which the program would get as an argument. */
export function shellSyntaxIn(line: string): string | undefined {
  const masked = Array<string>(line.length).fill("_");
  const [program = ""] = splitWords(line, (i) => {
    masked[i] = line.charAt(i);
  });
  const bare = masked.join("");
  // Inside a word these are often meant for the program, as in `grep -E a|b` and `-l size>1`.
  const operator = /(?<=\s)(?:\|\|?|&&?|[12&]?>>?(?=\s|&|\/)|<(?=\s))|(?:\|\|?|&&)(?=\s)/.exec(bare)?.[0];
  const beforeProgram = new RegExp(`(?:\\|\\|?|&&|;)(?=\\s*(?:${usualPrograms})(?:\\s|$))`).exec(bare)?.[0];
  const separator = basename(program) === "find" ? undefined : /;(?=\s+\S)/.exec(bare)?.[0];
  const secondLine =
    !/\s--\s*\n/.test(bare) && /\S[^\n]*\n\s*(?:kubectl|oc|helm|test|grep|false|exit)\s/.test(`${bare} `);
  return operator ?? beforeProgram ?? separator ?? (secondLine ? "\n" : undefined);
}

/** Whether the words already choose a namespace. `-oname` does not, though kuttl finds an `n` in it. */
export function namesNamespace(words: string[]): boolean {
  let namespace = "";
  for (let i = 1; i < words.length && words[i] !== "--"; i++) {
    const found = /^(?:--namespace(?:=(.*))?|-[itqwAR]*n(?:=?(.+))?)$/s.exec(words[i] ?? "");
    if (found) namespace = found[1] ?? found[2] ?? words[++i] ?? "";
  }
  return namespace !== "";
}
