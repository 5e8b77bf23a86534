// Equality and order, where the library's differ from cel-go's.
import { CelScalar, type CelValue, celFunc, isCelList, isCelMap, isCelType, isCelUint } from "@bufbuild/cel";
import { isReflectMessage } from "@bufbuild/protobuf/reflect";
import { spend, spendOnText } from "../limits.ts";
import { nanosOf, type Time } from "./time.ts";

const { BOOL, DOUBLE, DYN, INT, STRING, UINT } = CelScalar;

function numberOf(value: CelValue): number | bigint | undefined {
  if (isCelUint(value)) return value.value;
  return typeof value === "number" || typeof value === "bigint" ? value : undefined;
}

export function equals(left: CelValue, right: CelValue | undefined): boolean {
  spend(1);
  if (right === undefined) return false;
  if (typeof left === "string") {
    spendOnText(typeof right === "string" && left.length === right.length ? left.length : 0);
    return left === right;
  }
  const [a, b] = [numberOf(left), numberOf(right)];
  // cel-go rounds an integer to a double before it compares the two.
  if (a !== undefined && b !== undefined) return typeof a === typeof b ? a === b : Number(a) === Number(b);
  if (isCelList(left) && isCelList(right)) {
    if (left.size !== right.size) return false;
    let i = 0;
    for (const item of left) if (!equals(item, right.get(i++))) return false;
    return true;
  }
  if (isCelMap(left) && isCelMap(right)) {
    if (left.size !== right.size) return false;
    for (const [key, value] of left) if (!equals(value, right.get(key))) return false;
    return true;
  }
  if (left instanceof Uint8Array && right instanceof Uint8Array) {
    spendOnText(Math.min(left.length, right.length));
    return Buffer.compare(left, right) === 0;
  }
  if (isCelType(left) && isCelType(right)) return left.name === right.name;
  if (isReflectMessage(left) && isReflectMessage(right)) {
    return left.desc.typeName === right.desc.typeName && nanosOf(left as Time) === nanosOf(right as Time);
  }
  return left === right;
}

/** By code point, as Go orders UTF-8. JavaScript would put an emoji before U+FFFD. */
function compareText(left: string, right: string): number {
  spendOnText(left.length + right.length);
  return Buffer.compare(Buffer.from(left), Buffer.from(right));
}

function compareNumbers(left: CelValue, right: CelValue): number {
  const [a, b] = [Number(numberOf(left)), Number(numberOf(right))];
  // cel-go takes NaN to be both <= and >= every number, which would pass a check on a broken value.
  if (Number.isNaN(a) || Number.isNaN(b)) throw new Error("NaN cannot be ordered");
  return a < b ? -1 : a > b ? 1 : 0;
}

const orderings: Record<string, (order: number) => boolean> = {
  "_<_": (order) => order < 0,
  "_<=_": (order) => order <= 0,
  "_>_": (order) => order > 0,
  "_>=_": (order) => order >= 0,
};

export const comparisonFunctions = [
  celFunc("_==_", [DYN, DYN], BOOL, equals),
  celFunc("_!=_", [DYN, DYN], BOOL, (left, right) => !equals(left, right)),
  ...Object.entries(orderings).flatMap(([name, holds]) => [
    celFunc(name, [STRING, STRING], BOOL, (left, right) => holds(compareText(left, right))),
    ...[DOUBLE, INT, UINT].flatMap((other) => [
      celFunc(name, [DOUBLE, other], BOOL, (left, right) => holds(compareNumbers(left, right))),
      celFunc(name, [other, DOUBLE], BOOL, (left, right) => holds(compareNumbers(left, right))),
    ]),
  ]),
];
