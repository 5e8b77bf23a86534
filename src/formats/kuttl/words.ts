// How kuttl turns a `command` into words, with no shell: variables are expanded first, then the line is split.
import { UserError } from "../../data/errors.ts";

const variable = /\$(?:\{([^}]*)\}|\{|([*#$@!?0-9-]|\w+))/g;

/** As Go's os.Expand: quotes do not protect, an unset variable is empty, and `$$` is a dollar sign. */
export function expand(text: string, env: Record<string, string | undefined>): string {
  return text.replace(variable, (_whole, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? "";
    return name === "$" ? "$" : Object.hasOwn(env, name) ? (env[name] ?? "") : "";
  });
}

/** Quotes group, a backslash escapes anything outside single quotes, and `#` at the start of a word comments. */
export function splitWords(line: string): string[] {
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
      if (word !== undefined) words.push(word);
      word = undefined;
    } else if (character === "#" && word === undefined) {
      const end = line.indexOf("\n", i);
      i = end < 0 ? line.length : end;
    } else {
      word = (word ?? "") + character;
    }
  }
  if (quote) throw new UserError(`the command has a ${quote} that is never closed`);
  return word === undefined ? words : [...words, word];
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
