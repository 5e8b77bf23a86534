// How a function declares its parameters, and the check of its arguments.
import { GoError } from "../../go/errors.ts";
import { EvaluationError, FatalError } from "../errors.ts";
import { spend, spendOnText } from "../limits.ts";
import type { JpSession } from "../run.ts";
import {
  ExpressionRef,
  isPlainList,
  isPlainMap,
  type JpValue,
  jpTypeOf,
  Named,
  TypedMap,
  type ValueMap,
} from "../values.ts";

interface Types {
  any: JpValue;
  string: string;
  number: number;
  list: JpValue[];
  /** Not a typed list. */
  plainList: JpValue[];
  strings: string[];
  numbers: number[];
  object: ValueMap;
  reference: ExpressionRef;
}

const listOf = (type: string) => (value: JpValue) => isPlainList(value) && value.every((item) => typeof item === type);

const types: Record<keyof Types, [description: string, accepts: (value: JpValue) => boolean]> = {
  any: ["anything", () => true],
  string: ["a string", (value) => typeof value === "string"],
  number: ["a number", (value) => typeof value === "number"],
  list: ["a list", Array.isArray],
  plainList: ["a plain list", isPlainList],
  strings: ["a list of strings", listOf("string")],
  numbers: ["a list of numbers", listOf("number")],
  object: ["an object", isPlainMap],
  reference: ["an &expression", (value) => value instanceof ExpressionRef],
};

/** `string|list` takes either, and `number?` may be left out. */
type Argument<Written> = Written extends `${infer Required}?`
  ? Argument<Required> | undefined
  : Written extends `${infer First}|${infer Rest}`
    ? Argument<First> | Argument<Rest>
    : Written extends keyof Types
      ? Types[Written]
      : never;

export interface Builtin {
  parameters: (keyof Types)[][];
  min: number;
  max: number;
  isVolatile?: boolean;
  /** Gets the arguments that are literals, when the expression is compiled. */
  validate?(literals: (JpValue | undefined)[]): void;
  body(this: JpSession, ...args: JpValue[]): JpValue;
}
export type Builtins = Record<string, Builtin>;

export function fn<const Written extends readonly string[]>(
  written: Written,
  body: (this: JpSession, ...args: { -readonly [I in keyof Written]: Argument<Written[I]> }) => JpValue,
): Builtin {
  return {
    parameters: written.map((parameter) => parameter.replace("?", "").split("|") as (keyof Types)[]),
    min: written.filter((parameter) => !parameter.endsWith("?")).length,
    max: written.length,
    body: body as Builtin["body"],
  };
}

export function variadic<Type extends keyof Types>(type: Type, min: number, body: (args: Types[Type][]) => JpValue) {
  const spread = (...args: JpValue[]) => body(args as Types[Type][]);
  return { parameters: [[type]], min, max: Infinity, body: spread } satisfies Builtin;
}

/** For a function that asks the cluster, the clock or chance. */
export const volatile: typeof fn = (written, body) => ({ ...fn(written, body), isVolatile: true });

/** Thrown by a function's body, which need not know its own name. */
export class BadArgument extends EvaluationError {}

export function call(name: string, { parameters, body }: Builtin, args: JpValue[], run: JpSession): JpValue {
  for (const [i, arg] of args.entries()) {
    spendOnSize(arg);
    const allowed = (parameters[i] ?? parameters.at(-1) ?? []).map((type) => types[type]);
    if (allowed.some(([, accepts]) => accepts(arg))) continue;
    const wanted = allowed.map(([description]) => description).join(" or ");
    const place = args.length > 1 ? ` as argument ${i + 1}` : "";
    throw new EvaluationError(`${name}() needs ${wanted}${place}, not ${describeMisfit(arg, wanted)}`);
  }
  try {
    const result = body.apply(run, args);
    spendOnSize(result);
    return result;
  } catch (error) {
    if (error instanceof GoError) throw new FatalError(`${name}(): ${error.message}`);
    throw error instanceof BadArgument ? new EvaluationError(`${name}(): ${error.message}`) : error;
  }
}

/** Most functions make one quick pass over what they take and give. */
function spendOnSize(value: JpValue): void {
  if (typeof value === "string") spendOnText(value.length);
  else if (Array.isArray(value)) spend(value.length / 8);
  else spend(value instanceof Map ? value.size : 0);
}

function describeMisfit(value: JpValue, wanted: string): string {
  if (isPlainList(value) && wanted.includes("list of")) {
    const kinds = [...new Set(value.map(jpTypeOf))].slice(0, 3).join(" and ");
    return `a list with ${kinds}${value.some((item) => typeof item === "bigint") ? "; use to_number()" : ""}`;
  }
  const plain = value instanceof Named ? value.value : value;
  if (typeof plain === "bigint" && wanted.includes("number")) return `${jpTypeOf(value)}; use to_number()`;
  if (value instanceof Named && typeof plain === "string") return `${jpTypeOf(value)}; use as_string()`;
  return value instanceof TypedMap && value.type !== "written" ? "a typed map of labels" : jpTypeOf(value);
}

/** Go's conversion of a float, which gives the least int64 for whatever does not fit. */
export function toInt64(number: number): bigint {
  return Math.abs(number) < 2 ** 63 ? BigInt(Math.trunc(number)) : -(2n ** 63n);
}

export function requireInteger(number: number, what: string): number {
  if (Math.floor(number) !== number) throw new BadArgument(`${what} is not a whole number`);
  return Number(toInt64(number));
}
