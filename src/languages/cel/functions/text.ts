// Strings and bytes. Work that grows with their length counts towards the limit on steps.
import { isUtf8 } from "node:buffer";
import { CelScalar, celFunc, celMethod } from "@bufbuild/cel";
import { RE2JS, RE2JSSyntaxException } from "re2js";
import { spend, spendOnText } from "../limits.ts";

const { BOOL, BYTES, INT, STRING } = CelScalar;

// Matching passes over the text once, more slowly for a larger pattern.
const instructionsInPass = 16;
const stepsToCompile = 100;
const maxPatternsKept = 256;
const patterns = new Map<string, RE2JS>();

function compilePattern(pattern: string): RE2JS {
  const kept = patterns.get(pattern);
  if (kept) return kept;
  spend(stepsToCompile + pattern.length);
  let compiled: RE2JS;
  try {
    compiled = RE2JS.compile(pattern);
  } catch (error) {
    // The full message quotes the pattern, which may come from an object.
    const why = error instanceof RE2JSSyntaxException ? `: ${error.getDescription()}` : "";
    throw new Error(`invalid regular expression${why}`);
  }
  spend(compiled.programSize());
  if (patterns.size >= maxPatternsKept) patterns.clear();
  patterns.set(pattern, compiled);
  return compiled;
}

/** Also pays for one pass over the text. */
export function patternFor(text: string, pattern: string): RE2JS {
  const compiled = compilePattern(pattern);
  spendOnText(pattern.length + text.length * Math.ceil(compiled.programSize() / instructionsInPass));
  return compiled;
}

const matches = (text: string, pattern: string) => patternFor(text, pattern).test(text);

function countCharacters(text: string): bigint {
  spendOnText(text.length);
  let count = 0;
  for (const _character of text) count++;
  return BigInt(count);
}

export const textFunctions = [
  celFunc("matches", [STRING, STRING], BOOL, matches),
  celMethod("matches", STRING, [STRING], BOOL, function (pattern) {
    return matches(this, pattern);
  }),
  celFunc("size", [STRING], INT, countCharacters),
  celMethod("size", STRING, [], INT, function () {
    return countCharacters(this);
  }),
  celMethod("contains", STRING, [STRING], BOOL, function (part) {
    spendOnText(this.length);
    return this.includes(part);
  }),
  ...(["startsWith", "endsWith"] as const).map((name) =>
    celMethod(name, STRING, [STRING], BOOL, function (part) {
      spendOnText(part.length);
      return this[name](part);
    }),
  ),
  celFunc("_+_", [STRING, STRING], STRING, (left, right) => {
    spendOnText(left.length + right.length);
    return left + right;
  }),
  celFunc("_+_", [BYTES, BYTES], BYTES, (left, right) => {
    spendOnText(left.length + right.length);
    return Buffer.concat([left, right]);
  }),
  celFunc("bytes", [STRING], BYTES, (text) => {
    spendOnText(text.length);
    return Buffer.from(text);
  }),
  // The library drops a byte order mark.
  celFunc("string", [BYTES], STRING, (bytes) => {
    spendOnText(bytes.length);
    if (!isUtf8(bytes)) throw new Error("string() cannot convert bytes that are not UTF-8");
    return Buffer.from(bytes).toString();
  }),
];
