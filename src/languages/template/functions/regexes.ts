import { RE2JS, RE2JSException } from "re2js";
import { expandGroups, matchesOf, type RegexMatch } from "../../go/regex.ts";
import { decodeUtf8, encodeUtf8, isValid, quote } from "../../go/text.ts";
import { isNewerThanGo } from "../../go/unicode-age.ts";
import { TemplateError, unsupported } from "../errors.ts";
import { List } from "../go/values.ts";
import { checkBytes, spend, spendInBulk } from "../limits.ts";
import { type Functions, fn, withMustForms } from "./signature.ts";

const usesUnicodeTables = /\\[pP]|\(\?[msU]*i/;

function asText(bytes: string): string {
  if (!isValid(bytes)) throw unsupported("text that is not UTF-8 here");
  return decodeUtf8(bytes);
}

function compile(pattern: string): RE2JS {
  spend(pattern.length);
  try {
    const regex = RE2JS.compile(asText(pattern));
    spend(regex.programSize());
    return regex;
  } catch (error) {
    if (!(error instanceof RE2JSException)) throw error;
    throw new TemplateError(`the pattern is not valid RE2: ${quote(encodeUtf8(error.message))}`);
  }
}

function* matches(pattern: string, text: string, max = -1): Iterable<RegexMatch> {
  const regex = compile(pattern);
  if (usesUnicodeTables.test(pattern) && isNewerThanGo(decodeUtf8(pattern) + text)) {
    throw unsupported("\\p or (?i) on characters newer than Unicode 15.0");
  }
  spendInBulk(text.length * regex.programSize());
  yield* matchesOf(regex, text, spend, max);
}

function findAll(pattern: string, bytes: string, max: number): string[] {
  const text = asText(bytes);
  return Array.from(matches(pattern, text, max), ({ start, end }) => encodeUtf8(text.slice(start, end)));
}

function replaceAll(pattern: string, bytes: string, replacement: (match: RegexMatch) => string): string {
  const text = asText(bytes);
  let result = "";
  let copied = 0;
  for (const match of matches(pattern, text)) {
    result += text.slice(copied, match.start) + replacement(match);
    checkBytes(result.length);
    copied = match.end;
  }
  return encodeUtf8(result + text.slice(copied));
}

function expand(replacement: string, match: RegexMatch): string {
  spendInBulk(replacement.length);
  let length = 0;
  return expandGroups(replacement, match, (added) => {
    length += added;
    checkBytes(length);
  });
}

function split(pattern: string, bytes: string, max: number): List {
  const text = asText(bytes);
  const cuts = Array.from(matches(pattern, text, max), ({ start, end }) => ({ start, end }));
  if (max === 0) return List.nil("string");
  if (text === "") return new List(pattern === "" ? [] : [""], "string");
  const parts: string[] = [];
  let last = { start: 0, end: 0 };
  for (const cut of cuts) {
    if (parts.length === max - 1) break;
    // An empty match at either end of the text makes no empty part.
    if (cut.end > 0) parts.push(text.slice(last.end, cut.start));
    last = cut;
  }
  if (last.start < text.length) parts.push(text.slice(last.end));
  return new List(parts.map(encodeUtf8), "string");
}

export const regexes: Functions = {
  regexQuoteMeta: fn(["string"], (text) => text.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")),
  ...withMustForms({
    regexMatch: fn(["string", "string"], (pattern, text) => findAll(pattern, text, 1).length > 0),
    regexFind: fn(["string", "string"], (pattern, text) => findAll(pattern, text, 1)[0] ?? ""),
    regexFindAll: fn(["string", "string", "int"], (pattern, text, max) => {
      const found = findAll(pattern, text, max);
      return new List(found, "string", found.length === 0);
    }),
    regexReplaceAll: fn(["string", "string", "string"], (pattern, text, bytes) => {
      const replacement = asText(bytes);
      return replaceAll(pattern, text, (match) => expand(replacement, match));
    }),
    regexReplaceAllLiteral: fn(["string", "string", "string"], (pattern, text, bytes) => {
      const replacement = asText(bytes);
      return replaceAll(pattern, text, () => replacement);
    }),
    regexSplit: fn(["string", "string", "int"], split),
  }),
};
