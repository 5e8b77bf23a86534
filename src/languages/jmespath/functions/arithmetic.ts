// Arithmetic on numbers, and on quantities and durations written as text. Text that could be either, such as `5m`,
// is a quantity.

import { second } from "../../../util/duration.ts";
import { formatGoDuration } from "../../go/duration.ts";
import { decodeUtf8 } from "../../go/text.ts";
import {
  addQuantities,
  approximate,
  divideQuantities,
  formatQuantity,
  multiplyQuantities,
  negated,
  parseQuantity,
  type Quantity,
} from "../quantity.ts";
import { formatFloat } from "../text.ts";
import { type JpValue, jpTypeOf, Named } from "../values.ts";
import { BadArgument, type Builtins, fn, requireInteger, toInt64 } from "./signature.ts";
import { readDuration } from "./time.ts";

/** A duration is a bigint of nanoseconds. */
type Operand = number | Quantity | bigint;

interface Operation {
  numbers(left: number, right: number): Operand;
  quantities?(left: Quantity, right: Quantity): Operand;
  durations?(left: bigint, right: bigint): Operand;
  scaleQuantity?(quantity: Quantity, by: number): Operand;
  scaleDuration?(duration: bigint, by: number): Operand;
}

function operandOf(given: JpValue): Operand {
  const value = given instanceof Named ? given.value : given;
  const operand = typeof value === "string" ? (parseQuantity(value) ?? readDuration(value)) : undefined;
  if (operand !== undefined) return operand;
  if (typeof value === "number") return value;
  const advice = typeof value === "bigint" ? "; use to_number()" : "";
  throw new BadArgument(
    `${typeof value === "string" ? "the text" : jpTypeOf(value)} is not a number, quantity or duration${advice}`,
  );
}

const describe = (operand: Operand) =>
  typeof operand === "number" ? "a number" : typeof operand === "bigint" ? "a duration" : "a quantity";

function combine(operation: Operation, left: Operand, right: Operand): Operand | undefined {
  if (typeof right === "number") {
    if (typeof left === "number") return operation.numbers(left, right);
    return typeof left === "bigint" ? operation.scaleDuration?.(left, right) : operation.scaleQuantity?.(left, right);
  }
  if (typeof left === "bigint" && typeof right === "bigint") return operation.durations?.(left, right);
  if (typeof left === "object" && typeof right === "object") return operation.quantities?.(left, right);
  return operation === multiply && typeof left === "number" ? combine(operation, right, left) : undefined;
}

function apply(operation: Operation, leftValue: JpValue, rightValue: JpValue): JpValue {
  const [left, right] = [operandOf(leftValue), operandOf(rightValue)];
  const result = combine(operation, left, right);
  if (result === undefined) throw new BadArgument(`it does not apply to ${describe(left)} and ${describe(right)}`);
  if (typeof result === "number") return result;
  return typeof result === "bigint" ? decodeUtf8(formatGoDuration(BigInt.asIntN(64, result))) : formatQuantity(result);
}

function divisor<T extends number | bigint>(value: T): T {
  if (Number(value) === 0) throw new BadArgument("the divisor is zero");
  return value;
}

function asQuantity(number: number): Quantity {
  const quantity = parseQuantity(formatFloat(number));
  if (!quantity) throw new BadArgument(`a quantity cannot be scaled by ${number}`);
  return quantity;
}

function remainder(left: number, right: number): bigint {
  const [a, b] = [toInt64(left), toInt64(right)];
  if (Number(a) !== left || Number(b) !== right) throw new BadArgument("it needs whole numbers");
  return a % divisor(b);
}

const inSeconds = (duration: bigint) => Number(duration / second) + Number(duration % second) / 1e9;

const add: Operation = { numbers: (a, b) => a + b, quantities: addQuantities, durations: (a, b) => a + b };
const subtract: Operation = {
  numbers: (a, b) => a - b,
  quantities: (a, b) => addQuantities(a, negated(b)),
  durations: (a, b) => a - b,
};
const multiply: Operation = {
  numbers: (a, b) => a * b,
  scaleQuantity: (quantity, by) => multiplyQuantities(quantity, asQuantity(by)),
  scaleDuration: (duration, by) => toInt64(inSeconds(duration) * by * 1e9),
};
const divide: Operation = {
  numbers: (a, b) => a / divisor(b),
  quantities: (a, b) => approximate(a) / divisor(approximate(b)),
  durations: (a, b) => inSeconds(a) / divisor(inSeconds(b)),
  scaleQuantity: (quantity, by) => divideQuantities(quantity, asQuantity(divisor(by))),
  scaleDuration: (duration, by) => toInt64((inSeconds(duration) / divisor(by)) * 1e9),
};
const modulo: Operation = {
  numbers: (a, b) => Number(remainder(a, b)),
  quantities: (a, b) => ({ ...a, digits: remainder(approximate(a), approximate(b)), exponent: 0 }),
  durations: (a, b) => a % divisor(b),
};

function round(number: number, places: number): number {
  if (requireInteger(places, "the number of places") < 0) throw new BadArgument("the number of places is negative");
  const scale = Number(`1e${Math.min(places, 400)}`);
  return (Math.sign(number) * Math.round(Math.abs(number * scale))) / scale;
}

const binary = (operation: Operation) => fn(["any", "any"], (left, right) => apply(operation, left, right));

export const arithmetic: Builtins = {
  abs: fn(["number"], Math.abs),
  ceil: fn(["number"], Math.ceil),
  floor: fn(["number"], Math.floor),
  round: fn(["number", "number"], round),
  avg: fn(["numbers"], (list) => (list.length === 0 ? null : list.reduce((a, b) => a + b, 0) / list.length)),
  sum: fn(["plainList"], (list) => {
    if (list.length === 0) throw new BadArgument("the list is empty");
    return list.reduce((total, item) => apply(add, total, item));
  }),
  add: binary(add),
  subtract: binary(subtract),
  multiply: binary(multiply),
  divide: binary(divide),
  modulo: binary(modulo),
};
