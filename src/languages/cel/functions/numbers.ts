// Numbers to and from text, as Go's strconv has them. The library uses JavaScript's rules, by which "" is 0 and
// "abc" is NaN, and its errors quote the text.

import { CelScalar, celFunc, celUint } from "@bufbuild/cel";
import { formatShortest } from "../../go/format-float.ts";
import { parseFloat64 } from "../../go/parse-number.ts";
import { spendOnText } from "../limits.ts";

const { BOOL, DOUBLE, INT, STRING, UINT } = CelScalar;

function parseInteger(text: string, type: "int" | "uint"): bigint {
  spendOnText(text.length);
  const [, sign, digits] = /^([+-]?)0*(\d{1,20})$/.exec(text) ?? [];
  if (digits !== undefined && !(sign && type === "uint")) {
    const value = BigInt(sign + digits);
    if ((type === "int" ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value)) === value) return value;
  }
  throw new Error(`${type}() cannot convert this string`);
}

function parseDouble(text: string): number {
  spendOnText(text.length);
  if (/^[+-]?0x/i.test(text)) throw new Error("double() cannot convert hexadecimal");
  const value = parseFloat64(text);
  if (value === undefined) throw new Error("double() cannot convert this string");
  return value;
}

function parseBool(text: string): boolean {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  if (/^(0|f|F|false|False|FALSE)$/.test(text)) return false;
  throw new Error("bool() cannot convert this string");
}

export const numberFunctions = [
  celFunc("int", [STRING], INT, (text) => parseInteger(text, "int")),
  celFunc("uint", [STRING], UINT, (text) => celUint(parseInteger(text, "uint"))),
  celFunc("double", [STRING], DOUBLE, parseDouble),
  celFunc("bool", [STRING], BOOL, parseBool),
  celFunc("string", [DOUBLE], STRING, formatShortest),
  // The library limits a uint quotient to an int's range, and misses the overflow of the least int modulo -1.
  celFunc("_/_", [UINT, UINT], UINT, (left, right) => {
    if (right.value === 0n) throw new Error("uint divide by zero");
    return celUint(left.value / right.value);
  }),
  celFunc("_%_", [INT, INT], INT, (left, right) => {
    if (right === 0n) throw new Error("int modulus by zero");
    if (left === -(2n ** 63n) && right === -1n) throw new Error("int overflow");
    return left % right;
  }),
];
