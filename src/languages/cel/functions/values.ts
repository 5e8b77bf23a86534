// The library's values: ints are bigints, doubles are numbers, and the rest are its own classes.

import {
  type CelInput,
  CelScalar,
  type CelType,
  type CelValue,
  celList,
  celMap,
  celMethod,
  celType,
  listType,
  objectType,
} from "@bufbuild/cel";
import type { DescMessage } from "@bufbuild/protobuf";
import { isReflectMessage, reflect } from "@bufbuild/protobuf/reflect";
import { EmptySchema } from "@bufbuild/protobuf/wkt";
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

export const LIST = listType(CelScalar.DYN);

// Values of the extensions' own types. The library has no opaque values, so each poses as an empty protobuf message.

export class Opaque<T> {
  constructor(
    readonly $typeName: string,
    readonly content: T,
    private readonly same: (left: T, right: T) => boolean,
  ) {}

  /** `other` is of the same type. */
  equals(other: unknown): boolean {
    return this.same(this.content, (other as Opaque<T>).content);
  }
}

export function opaqueType<T>(typeName: string, same: (left: T, right: T) => boolean) {
  const schema: DescMessage = { ...EmptySchema, typeName };
  const holds = (value: CelValue) => isReflectMessage(value) && value.desc === schema;
  return {
    type: objectType(schema),
    holds,
    wrap: (content: T) => reflect(schema, new Opaque(typeName, content, same)),
    unwrap(value: CelValue): T {
      if (isReflectMessage(value) && holds(value)) return (value.message as Opaque<T>).content;
      throw new Error(`this needs a value of type ${typeName}`);
    },
  };
}

type Arguments<Types extends readonly CelType[]> = { [I in keyof Types]: CelValue<Types[I]> };

/** A method whose body takes its receiver, the first of `types`, as an argument. */
export function method<const Types extends readonly [CelType, ...CelType[]]>(
  name: string,
  types: Types,
  body: (...args: Arguments<Types>) => CelInput,
) {
  const [receiver, ...parameters] = types;
  return celMethod(name, receiver, parameters, CelScalar.DYN, function (...args) {
    return body(...([this, ...args] as Arguments<Types>));
  });
}
