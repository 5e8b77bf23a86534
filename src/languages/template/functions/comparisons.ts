// Integers of any type compare with each other, and everything else only with its own kind.
import { TemplateError, unsupported } from "../errors.ts";
import { Dict, deepEqual, GoStruct, type GoValue, goKindOf, integerOf, List, typeOf } from "../go/values.ts";
import { type Functions, fn, variadic } from "./signature.ts";

function incomparable(a: GoValue, b: GoValue): TemplateError {
  const mixesNumbers = isNumber(a) && isNumber(b);
  const hint = mixesNumbers ? "; numbers in .Vars are float64, so write 1.0 for 1, or convert with int" : "";
  return new TemplateError(`cannot compare ${typeOf(a)} with ${typeOf(b)}${hint}`);
}

function isNumber(value: GoValue): boolean {
  return typeof value === "number" || integerOf(value) !== undefined;
}

function isNil(value: GoValue): boolean {
  return value === null || ((value instanceof List || value instanceof Dict) && value.isNil);
}

function equal(a: GoValue, b: GoValue): boolean {
  if (a === null || b === null) return isNil(a) && isNil(b);
  if (integerOf(a) !== undefined && integerOf(b) !== undefined) return integerOf(a) === integerOf(b);
  if (goKindOf(a) !== goKindOf(b)) throw incomparable(a, b);
  if (isNil(a) || isNil(b)) return isNil(a) && isNil(b);
  if (a instanceof List || a instanceof Dict) throw new TemplateError("lists and dicts are compared with deepEqual");
  if (a instanceof GoStruct) throw unsupported(`comparing two values of type ${a.type}`);
  return deepEqual(a, b);
}

function less(a: GoValue, b: GoValue): boolean {
  const [x, y] = [integerOf(a) ?? a, integerOf(b) ?? b];
  const isOrdered = typeof x === "bigint" || typeof x === "number" || typeof x === "string";
  if (!isOrdered || typeof x !== typeof y) throw incomparable(a, b);
  return x < (y as typeof x);
}

export const comparisons: Functions = {
  eq: variadic(["any", "any"], "any", (a, b, others) => [b, ...others].some((other) => equal(a, other))),
  ne: fn(["any", "any"], (a, b) => !equal(a, b)),
  lt: fn(["any", "any"], less),
  le: fn(["any", "any"], (a, b) => less(a, b) || equal(a, b)),
  // Go negates here instead of swapping, which shows with NaN.
  gt: fn(["any", "any"], (a, b) => !less(a, b) && !equal(a, b)),
  ge: fn(["any", "any"], (a, b) => !less(a, b)),
};
