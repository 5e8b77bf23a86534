import { CelScalar, type CelValue, celFunc } from "@bufbuild/cel";
import {
  addQuantities,
  approximate,
  compareQuantities,
  exactInteger,
  negated,
  parseQuantity,
  type Quantity,
} from "../../jmespath/quantity.ts";
import { method } from "../functions/method.ts";
import { opaqueType } from "../functions/opaque.ts";

const { BOOL, DYN, INT, STRING } = CelScalar;
const { type, wrap, unwrap } = opaqueType<Quantity>("kubernetes.Quantity", (a, b) => compareQuantities(a, b) === 0);

const compare = (left: CelValue, right: CelValue) => compareQuantities(unwrap(left), unwrap(right));
const operand = (value: CelValue): Quantity =>
  typeof value === "bigint" ? { digits: value, exponent: 0, style: "exponent", isBig: false } : unwrap(value);

export const quantityFunctions = [
  celFunc("isQuantity", [STRING], BOOL, (text) => parseQuantity(text) !== undefined),
  celFunc("quantity", [STRING], DYN, (text) => {
    const quantity = parseQuantity(text);
    if (!quantity) throw new Error('quantity() needs a string such as "500m" or "2Gi"');
    return wrap(quantity);
  }),
  celFunc("sign", [type], INT, (quantity) => BigInt(Math.sign(Number(unwrap(quantity).digits)))),
  method("isGreaterThan", [type, type], (left, right) => compare(left, right) > 0),
  method("isLessThan", [type, type], (left, right) => compare(left, right) < 0),
  method("compareTo", [type, type], (left, right) => BigInt(compare(left, right))),
  method("asApproximateFloat", [type], (quantity) => approximate(unwrap(quantity))),
  method("isInteger", [type], (quantity) => exactInteger(unwrap(quantity)) !== undefined),
  method("asInteger", [type], (quantity) => {
    const integer = exactInteger(unwrap(quantity));
    if (integer === undefined) throw new Error("asInteger() cannot convert this quantity");
    return integer;
  }),
  method("add", [type, DYN], (left, right) => wrap(addQuantities(unwrap(left), operand(right)))),
  method("sub", [type, DYN], (left, right) => wrap(addQuantities(unwrap(left), negated(operand(right))))),
];
