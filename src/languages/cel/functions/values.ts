// The library's values: ints are bigints, doubles are numbers, and the rest are its own classes.

import { type CelValue, celList, celMap, celType } from "@bufbuild/cel";
import type { Json } from "../../../data/json.ts";
import { maxValueDepth } from "../../limits.ts";

export function celFromJson(value: Json, depth = 0): CelValue {
  // A whole number past this range is a bigint already, unless it is too large for an int.
  if (typeof value === "number") return Number.isSafeInteger(value) ? BigInt(value) : value;
  if (typeof value !== "object" || value === null) return value;
  if (depth >= maxValueDepth) throw new Error(`it is nested more than ${maxValueDepth} deep`);
  if (Array.isArray(value)) return celList(value.map((item) => celFromJson(item, depth + 1)));
  return celMap(new Map(Object.entries(value).map(([key, inner]) => [key, celFromJson(inner, depth + 1)])));
}

/** `a string`, `an int`, `null`: all that a message may say of a value that could be a secret. */
export function celTypeOf(value: CelValue): string {
  if (value === null) return "null";
  const name = celType(value).name.replace("google.protobuf.", "").toLowerCase();
  return name === "bytes" ? name : `${name === "int" ? "an" : "a"} ${name}`;
}
