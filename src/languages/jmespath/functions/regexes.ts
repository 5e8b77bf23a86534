// Functions that take an RE2 pattern.

import { randomInt } from "node:crypto";
import type { RE2JS } from "re2js";
import { cachingCompiler, expandGroups, matchesOf, matchingCost, type RegexMatch } from "../../go/regex.ts";
import { printableAscii } from "../../go/text.ts";
import { FatalError } from "../errors.ts";
import { spend, spendOnText } from "../limits.ts";
import { wellFormed } from "../text.ts";
import { scalarText } from "./conversions.ts";
import { BadArgument, type Builtin, type Builtins, fn, volatile } from "./signature.ts";

const compilePattern = cachingCompiler(spend, (message) => new BadArgument(message));

/** Also charges the step limit for one pass over the text. */
function compile(pattern: string, text = ""): RE2JS {
  if (wellFormed(pattern) !== pattern) throw new BadArgument("the regular expression is not UTF-8");
  const regex = compilePattern(pattern);
  spend(matchingCost(regex, text));
  return regex;
}

const validated = (builtin: Builtin): Builtin => ({
  ...builtin,
  validate: ([pattern]) => typeof pattern === "string" && compile(pattern),
});

const replacing = (fill: (replacement: string, match: RegexMatch) => string) =>
  fn(["string", "string|number", "string|number"], (pattern, subject, written) => {
    const [text, replacement] = [scalarText(subject), scalarText(written)];
    let result = "";
    let copied = 0;
    for (const match of matchesOf(compile(pattern, text), text, spend)) {
      spendOnText(replacement.length);
      result += text.slice(copied, match.start) + fill(replacement, match);
      copied = match.end;
    }
    return result + text.slice(copied);
  });

const piece =
  /\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]|\\[xpP]\{[^}]*\}|\\x..|\\.|\(\?:|\{\d+(?:,\d*)?\}\??|[*+?]\??|./gsu;
const maxRepeats = 4096;

function pick<T>(choices: T[]): T | undefined {
  return choices[randomInt(Math.max(1, choices.length))];
}

/** Reads alternatives up to the closing parenthesis, from the end of `pieces`. */
function generator(pieces: string[]): () => string {
  const alternatives: (() => string)[][] = [[]];
  for (let next = pieces.pop(); next !== undefined && next !== ")"; next = pieces.pop()) {
    const sequence = alternatives.at(-1) ?? [];
    if (next === "|") alternatives.push([]);
    else if (next.startsWith("(")) sequence.push(generator(pieces));
    else if (/^[*+?]|^\{./.test(next)) sequence.push(repeated(sequence.pop(), next));
    else if (next !== "^" && next !== "$") sequence.push(oneCharacter(next));
  }
  return () => (pick(alternatives) ?? []).map((generate) => generate()).join("");
}

function oneCharacter(pattern: string): () => string {
  const choices = /^[[\\.]/.test(pattern)
    ? printableAscii.filter((one) => compile(pattern, one).matches(one))
    : [pattern];
  return () => pick(choices) ?? "";
}

function repeated(generate: (() => string) | undefined, quantifier: string): () => string {
  const bounds = { "*": "0,", "+": "1,", "?": "0,1" }[quantifier.charAt(0)] ?? quantifier.replace(/[{}?]/g, "");
  const [min = "", max = min] = bounds.split(",");
  return () => {
    const length = randomInt(Number(min), Number(max || maxRepeats) + 1);
    spend(length);
    return Array.from({ length }, () => generate?.()).join("");
  };
}

function randomText(pattern: string): string {
  if (pattern === "") throw new BadArgument("the pattern is empty");
  const regex = compile(pattern);
  const text = generator([...(pattern.match(piece) ?? [])].reverse())();
  if (regex.matches(text)) return text;
  throw new FatalError("random() here supports only literals, classes of printable ASCII, groups and repeats");
}

export const regexes: Builtins = {
  regex_match: validated(
    fn(["string", "string|number"], (pattern, subject) => {
      const text = scalarText(subject);
      return compile(pattern, text).test(text);
    }),
  ),
  regex_replace_all: validated(replacing((replacement, match) => expandGroups(replacement, match, spendOnText))),
  regex_replace_all_literal: validated(replacing((replacement) => replacement)),
  random: validated(
    volatile(
      fn(["string"], function (pattern) {
        return this.draw(() => randomText(pattern));
      }),
    ),
  ),
};
