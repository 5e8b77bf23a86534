// Strings and bytes. Work that grows with their length counts towards the limit on steps.

import { isUtf8 } from "node:buffer";
import { CelScalar, celFunc, celMethod } from "@bufbuild/cel";
import type { RE2JS } from "re2js";
import { cachingCompiler, matchingCost } from "../../go/regex.ts";
import { spend, spendOnText } from "../limits.ts";

const { BOOL, BYTES, INT, STRING } = CelScalar;

const compilePattern = cachingCompiler(spend, (message) => new Error(message));

/** Also charges the step limit for one pass over the text. */
export function patternFor(text: string, pattern: string): RE2JS {
  const compiled = compilePattern(pattern);
  spendOnText(pattern.length + matchingCost(compiled, text));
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
