// Sprig's float arithmetic is decimal: `addf 0.1 0.2` is 0.3.

import { shortestDigits } from "../../go/format-float.ts";
import type { Decimal } from "../../go/parse-number.ts";
import { aligned } from "../../go/parse-number.ts";
import { TemplateError } from "../errors.ts";
import type { GoValue } from "../go/values.ts";
import { spend } from "../limits.ts";
import { toFloat } from "./conversions.ts";
import { type Functions, fn, variadic } from "./signature.ts";

type Operation = (a: Decimal, b: Decimal) => Decimal;

const quotientPlaces = 16;

function toDecimal(value: GoValue): Decimal {
  const float = toFloat(value);
  if (!Number.isFinite(float)) throw new TemplateError("the number is not finite");
  const { digits, point } = shortestDigits(Math.abs(float));
  return { digits: BigInt(digits) * (float < 0 ? -1n : 1n), exponent: point - digits.length };
}

const add: Operation = (a, b) => {
  const [x, y, exponent] = aligned(a, b);
  return { digits: x + y, exponent };
};

/** Rounds halves away from zero. */
const divide: Operation = (a, b) => {
  if (b.digits === 0n) throw new TemplateError("division by zero");
  const [x, y] = aligned({ ...a, exponent: a.exponent + quotientPlaces }, b);
  const halves = (2n * x) / y;
  return { digits: halves / 2n + (halves % 2n), exponent: -quotientPlaces };
};

function fold(operate: Operation, first: GoValue, others: GoValue[]): number {
  // The numbers can grow with each operand.
  spend(others.length ** 2);
  const { digits, exponent } = others.map(toDecimal).reduce(operate, toDecimal(first));
  return Number(`${digits}e${exponent}`);
}

const ofMany = (operate: Operation) => variadic(["any"], "any", (first, others) => fold(operate, first, others));

export const decimals: Functions = {
  addf: variadic([], "any", (values) => fold(add, 0, values)),
  add1f: fn(["any"], (value) => fold(add, value, [1])),
  subf: ofMany((a, b) => add(a, { ...b, digits: -b.digits })),
  mulf: ofMany((a, b) => ({ digits: a.digits * b.digits, exponent: a.exponent + b.exponent })),
  divf: ofMany(divide),
};
