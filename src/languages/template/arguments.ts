// Go's rules for what may be passed to a parameter. Only constants are ever converted.
import { TemplateError } from "./errors.ts";
import type { Parameter } from "./functions/signature.ts";
import { anyType, Dict, type GoValue, typeOf } from "./go/values.ts";
import type { NumberConstant } from "./syntax.ts";

const goTypes: Partial<Record<Parameter, string>> = {
  exactInt: "int",
  dict: `map[string]${anyType}`,
  time: "time.Time",
  duration: "time.Duration",
  version: "*semver.Version",
};

export function constantValue({ value }: NumberConstant): GoValue {
  if (value === undefined) throw new TemplateError("this number is too large for an int");
  return value;
}

export function passConstant(constant: NumberConstant, parameter: Parameter, place: string): GoValue {
  const { asInteger, asFloat } = constant;
  if (asInteger !== undefined) {
    if (parameter === "int") return Number(asInteger);
    if (parameter === "exactInt" || parameter === "duration") return asInteger;
    if (parameter === "uint32" && asInteger >= 0n) return Number(BigInt.asUintN(32, asInteger));
  }
  if (parameter === "float64" && asFloat !== undefined) return asFloat;
  return passValue(constantValue(constant), parameter, place);
}

/** `place` names the argument in a message. */
export function passValue(value: GoValue | undefined, parameter: Parameter, place: string): GoValue {
  if (parameter === "any") return value ?? null;
  if (parameter === "dict" && value === undefined) return new Dict([], anyType, true);
  const wanted = goTypes[parameter] ?? parameter;
  if (value === undefined || value === null)
    throw new TemplateError(`${place} must be of type ${wanted}, but has no value`);
  const actual = typeOf(value);
  if (actual === wanted) return parameter === "int" ? Number(value) : value;
  const converter = { int: "int", string: "toString", float64: "float64" }[wanted];
  const hint = converter ? `; convert it with ${converter}` : "";
  throw new TemplateError(`${place} must be of type ${wanted}, not ${actual}${hint}`);
}
