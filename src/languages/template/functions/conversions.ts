// Sprig's functions on types. Its conversions never fail: what is not a number is zero.

import {
  parseClampedDecimal,
  parseFloat64,
  parseIntegerLiteral,
  parseOctal,
  withinInt64,
} from "../../go/parse-number.ts";
import { unsupported } from "../errors.ts";
import { show } from "../go/print.ts";
import { deepEqual, type GoValue, goKindOf, int64, integerOf, List, typeOf } from "../go/values.ts";
import { checkBytes, spendInBulk } from "../limits.ts";
import { constantTime, type Functions, fn } from "./signature.ts";

export function toInteger(value: GoValue): bigint {
  if (typeof value === "string") return withinInt64(parseIntegerLiteral(value.replace(/\.0+\.*$/, ""))) ?? 0n;
  if (typeof value !== "number") return BigInt.asIntN(64, integerOf(value) ?? (value === true ? 1n : 0n));
  const whole = Number.isFinite(value) ? withinInt64(BigInt(Math.trunc(value))) : undefined;
  if (whole === undefined) throw unsupported(`${show(value)} as an integer: Go's result depends on the processor`);
  return whole;
}

export function toFloat(value: GoValue): number {
  if (typeof value === "string") return parseFloat64(value) ?? 0;
  return typeof value === "number" ? value : Number(integerOf(value) ?? value === true);
}

/** A list's items, or the value alone, as text and without nils. */
export function toStrings(value: GoValue): string[] {
  let total = 0;
  return (value instanceof List ? value.items : [value])
    .filter((item) => item !== null)
    .map((item) => {
      const text = show(item);
      total += text.length;
      checkBytes(total);
      spendInBulk(text.length);
      return text;
    });
}

export function isStringList(value: GoValue): value is List {
  return value instanceof List && value.itemType === "string";
}

export const conversions: Functions = {
  int: fn(["any"], toInteger),
  int64: fn(["any"], (value) => int64(toInteger(value))),
  float64: fn(["any"], toFloat),
  atoi: fn(["string"], (text) => parseClampedDecimal(text) ?? 0n),
  toDecimal: fn(["any"], (value) => int64(parseOctal(show(value)) ?? 0n)),
  toString: fn(["any"], show),
  toStrings: fn(["any"], (value) => (isStringList(value) ? value : new List(toStrings(value), "string"))),
  ...constantTime({
    typeOf: fn(["any"], typeOf),
    typeIs: fn(["string", "any"], (type, value) => typeOf(value) === type),
    typeIsLike: fn(["string", "any"], (type, value) => [type, `*${type}`].includes(typeOf(value))),
    kindOf: fn(["any"], goKindOf),
    kindIs: fn(["string", "any"], (kind, value) => goKindOf(value) === kind),
    deepEqual: fn(["any", "any"], deepEqual),
  }),
};
