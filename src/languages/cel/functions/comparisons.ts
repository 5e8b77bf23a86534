// Equality and order, where the library's differ from cel-go's.
import { CelScalar, type CelValue, celFunc, isCelList, isCelMap, isCelType, isCelUint } from "@bufbuild/cel";
import { isReflectMessage } from "@bufbuild/protobuf/reflect";
import { spend, spendOnText } from "../limits.ts";
import { type CelTime, nanosOf } from "./time.ts";
import { Opaque } from "./values.ts";

const { BOOL, BYTES, DYN, STRING } = CelScalar;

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
  if (left instanceof Uint8Array && right instanceof Uint8Array) return compareBytes(left, right) === 0;
  if (isCelType(left) && isCelType(right)) return left.name === right.name;
  if (isReflectMessage(left) && isReflectMessage(right)) {
    if (left.desc.typeName !== right.desc.typeName) return false;
    if (left.message instanceof Opaque) return left.message.equals(right.message);
    return nanosOf(left as CelTime) === nanosOf(right as CelTime);
  }
  return left === right;
}

function compareBytes(left: Uint8Array, right: Uint8Array): number {
  spendOnText(left.length + right.length);
  return Buffer.compare(left, right);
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
    celFunc(name, [BYTES, BYTES], BOOL, (left, right) => holds(compareBytes(left, right))),
    // As UTF-8. JavaScript's own order would put an emoji before U+FFFD.
    celFunc(name, [STRING, STRING], BOOL, (left, right) => holds(compareBytes(Buffer.from(left), Buffer.from(right)))),
  ]),
];
