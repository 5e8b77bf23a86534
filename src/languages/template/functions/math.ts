// Integer arithmetic, which wraps at 64 bits; rounding; and sequences.

import { withinInt64 } from "../../go/parse-number.ts";
import { TemplateError, unsupported } from "../errors.ts";
import { type GoValue, int64, List } from "../go/values.ts";
import { checkItems } from "../limits.ts";
import { toFloat, toInteger } from "./conversions.ts";
import { type Functions, fn, variadic } from "./signature.ts";

type Operation = (a: bigint, b: bigint) => bigint;

function fold(operate: Operation, first: GoValue, others: GoValue[]): GoValue {
  return int64(
    others.reduce<bigint>((sum, next) => BigInt.asIntN(64, operate(sum, toInteger(next))), toInteger(first)),
  );
}

const ofTwo = (operate: Operation) => fn(["any", "any"], (a, b) => fold(operate, a, [b]));
const ofMany = (operate: Operation) => variadic(["any"], "any", (first, others) => fold(operate, first, others));

function divisor(value: bigint): bigint {
  if (value === 0n) throw new TemplateError("division by zero");
  return value;
}

/** In Go an infinity wins even over NaN. */
const floatExtreme = (pick: (a: number, b: number) => number, winner: number) =>
  variadic(["any"], "any", (first, others) => {
    const numbers = [first, ...others].map(toFloat);
    return numbers.includes(winner) ? winner : numbers.reduce((a, b) => pick(a, b));
  });

function round(value: GoValue, places: number, [threshold = 0.5]: number[]): number {
  // Greater powers of ten are not exact, and Go and JavaScript round them differently.
  if (Math.abs(places) > 22) throw unsupported("more than 22 places");
  const power = Number(`1e${Math.abs(places)}`);
  const scale = places < 0 ? 1 / power : power;
  const shifted = scale * toFloat(value);
  return (shifted % 1 >= threshold ? Math.ceil(shifted) : Math.floor(shifted)) / scale;
}

/** From `start` up to but without `stop`; empty if `step` leads away from it. */
function progression(start: bigint, stop: bigint, step: bigint): bigint[] {
  if ((stop - start) * step <= 0n) return [];
  const length = (stop - start - (step > 0n ? 1n : -1n)) / step + 1n;
  checkItems(Number(length));
  if (withinInt64(start + length * step) === undefined) throw unsupported("a sequence that overflows 64 bits");
  return Array.from({ length: Number(length) }, (_, i) => start + BigInt(i) * step);
}

/** Like the command: `seq last`, `seq first last` or `seq first step last`. */
function sequence(numbers: bigint[]): string {
  const last = numbers.at(-1);
  if (last === undefined || numbers.length > 3) return "";
  const [first = 1n, step] = numbers.slice(0, -1);
  const direction = last < first ? -1n : 1n;
  return progression(first, BigInt.asIntN(64, last + direction), step ?? direction).join(" ");
}

const max = ofMany((a, b) => (a - b > 0n ? a : b));

export const math: Functions = {
  add: variadic([], "any", (values) => fold((a, b) => a + b, 0n, values)),
  add1: fn(["any"], (value) => int64(toInteger(value) + 1n)),
  sub: ofTwo((a, b) => a - b),
  mul: ofMany((a, b) => a * b),
  div: ofTwo((a, b) => a / divisor(b)),
  mod: ofTwo((a, b) => a % divisor(b)),
  max,
  biggest: max,
  min: ofMany((a, b) => (a - b < 0n ? a : b)),
  maxf: floatExtreme(Math.max, Infinity),
  minf: floatExtreme(Math.min, -Infinity),
  floor: fn(["any"], (value) => Math.floor(toFloat(value))),
  ceil: fn(["any"], (value) => Math.ceil(toFloat(value))),
  round: variadic(["any", "int"], "float64", round),
  until: fn(["exactInt"], (stop) => new List(progression(0n, stop, stop < 0n ? -1n : 1n), "int")),
  untilStep: fn(["exactInt", "exactInt", "exactInt"], (...bounds) => new List(progression(...bounds), "int")),
  seq: variadic([], "exactInt", sequence),
};
