// Strings and bytes. Work that grows with their length counts towards the limit on steps.

import { isUtf8 } from "node:buffer";
import { CelScalar, celFunc } from "@bufbuild/cel";
import type { RE2JS } from "re2js";
import { cachingCompiler, matchingCost } from "../../go/regex.ts";
import { spend, spendOnText } from "../limits.ts";
import { method } from "./method.ts";

const { BOOL, BYTES, INT, STRING } = CelScalar;

const compilePattern = cachingCompiler(spend, (message) => new Error(message));

/** Also charges the step limit for one pass over the text. */
export function patternFor(text: string, pattern: string): RE2JS {
  const compiled = compilePattern(pattern);
  spendOnText(pattern.length + matchingCost(compiled, text));
  return compiled;
}

const matches = (text: string, pattern: string) => patternFor(text, pattern).test(text);

export function paidFor(text: string): string {
  spendOnText(text.length);
  return text;
}

const countCharacters = (text: string) => BigInt(paidFor(text).replace(/[\u{10000}-\u{10ffff}]/gu, "_").length);

export const textFunctions = [
  celFunc("matches", [STRING, STRING], BOOL, matches),
  method("matches", [STRING, STRING], matches),
  celFunc("size", [STRING], INT, countCharacters),
  method("size", [STRING], countCharacters),
  method("contains", [STRING, STRING], (text, part) => paidFor(text).includes(part)),
  method("startsWith", [STRING, STRING], (text, part) => text.startsWith(paidFor(part))),
  method("endsWith", [STRING, STRING], (text, part) => text.endsWith(paidFor(part))),
  celFunc("_+_", [STRING, STRING], STRING, (left, right) => {
    spendOnText(left.length + right.length);
    return left + right;
  }),
  celFunc("_+_", [BYTES, BYTES], BYTES, (left, right) => {
    spendOnText(left.length + right.length);
    return Buffer.concat([left, right]);
  }),
  celFunc("bytes", [STRING], BYTES, (text) => Buffer.from(paidFor(text))),
  // The library drops a byte order mark.
  celFunc("string", [BYTES], STRING, (bytes) => {
    spendOnText(bytes.length);
    if (!isUtf8(bytes)) throw new Error("string() cannot convert bytes that are not UTF-8");
    return Buffer.from(bytes).toString();
  }),
];
