// Between the values of bindings and trees, and the interpreter's.
import { type CelValue, celList, celMap, isCelList, isCelMap, isCelUint } from "@bufbuild/cel";
import { EvaluationError } from "../../jmespath/errors.ts";
import { spend } from "../../jmespath/limits.ts";
import { type JpValue, jpTypeOf, Named } from "../../jmespath/values.ts";
import { celTypeOf } from "../functions/values.ts";
import { optional } from "./optionals.ts";

// A list or map is converted once, and converting it back gives the original.
const converted = new WeakMap<object, CelValue>();
const originals = new WeakMap<object, JpValue>();

export function toCel(value: JpValue): CelValue {
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Named) return value.value;
  const known = converted.get(value);
  if (known !== undefined) return known;
  if (!Array.isArray(value) && !(value instanceof Map)) throw new Error(`CEL cannot read ${jpTypeOf(value)}`);
  const result = Array.isArray(value)
    ? celList(value.map(toCel))
    : celMap(new Map([...value].map(([key, item]) => [key, toCel(item)])));
  converted.set(value, result);
  originals.set(result, value);
  return result;
}

export function fromCel(value: CelValue): JpValue {
  spend(1);
  if (typeof value !== "object" || value === null) return value;
  const original = originals.get(value);
  if (original !== undefined) return original;
  if (isCelUint(value)) return new Named("uint64", value.value);
  if (isCelList(value)) return [...value].map(fromCel);
  if (optional.holds(value)) return fromCel(optional.unwrap(value) ?? null);
  if (!isCelMap(value)) throw new EvaluationError(`it gave ${celTypeOf(value)}, which has no form in JSON; convert it`);
  return new Map(
    [...value].map(([key, item]) => {
      if (typeof key !== "string") throw new EvaluationError(`it gave a map with ${celTypeOf(key)} for a key`);
      return [key, fromCel(item)];
    }),
  );
}
