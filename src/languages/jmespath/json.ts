// Values to and from JSON. Where a whole number came from decides whether it is an integer or a float.

import { fromInteger, type Json, type JsonMap, setKey } from "../../data/json.ts";
import { attempt } from "../../util/errors.ts";
import { maxValueDepth } from "../limits.ts";
import { EvaluationError, FatalError } from "./errors.ts";
import { spend, spendOnText } from "./limits.ts";
import { compareUtf8, wellFormed } from "./text.ts";
import { ExpressionRef, JpStruct, type JpValue, jpTypeOf, Named, nilList } from "./values.ts";

function convert(
  json: Json,
  scalar: (leaf: string | number) => JpValue,
  key = (name: string) => name,
  depth = 0,
): JpValue {
  if (typeof json === "string" || typeof json === "number") return scalar(json);
  if (typeof json !== "object" || json === null) return json;
  if (depth >= maxValueDepth) throw new FatalError(`a value is nested more than ${maxValueDepth} deep`);
  if (Array.isArray(json)) return json.map((item) => convert(item, scalar, key, depth + 1));
  return new Map(Object.entries(json).map(([name, item]) => [key(name), convert(item, scalar, key, depth + 1)]));
}

const wholeAsInteger = (leaf: string | number) => (Number.isSafeInteger(leaf) ? BigInt(leaf) : leaf);

/** Whole numbers are integers, as in a live object. */
export const withIntegers = (json: Json): JpValue => convert(json, wholeAsInteger);

/** Every `number` is a float, as in a values file. */
export const withFloats = (json: Json): JpValue => convert(json, (leaf) => leaf);

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** With `integers`, a number written without a point or an exponent is one. Undefined if the text is not JSON. */
export function readJpJson(text: string, { integers }: { integers: boolean }): JpValue | undefined {
  if (attempt(() => JSON.parse(text)) === undefined) return undefined;
  // Node 20 gives JSON's reviver no source text, so numbers cross as strings, and strings get a mark.
  const marked = text.replace(stringOrNumber, (token) => (token[0] === '"' ? `"s${token.slice(1)}` : `"${token}"`));
  const unmarked = (token: string) => wellFormed(token.slice(1));
  let inRange = true;
  const scalar = (leaf: string | number) => {
    const token = String(leaf);
    if (token[0] === "s") return unmarked(token);
    if (integers && /^-?\d{1,19}$/.test(token) && BigInt.asIntN(64, BigInt(token)) === BigInt(token))
      return BigInt(token);
    inRange &&= Number.isFinite(Number(token));
    return Number(token);
  };
  const value = convert(JSON.parse(marked), scalar, unmarked);
  return inRange ? value : undefined;
}

function unwritable(value: JpValue): EvaluationError {
  return new EvaluationError(`JSON cannot hold ${typeof value === "number" ? value : jpTypeOf(value)}`);
}

export function toJson(value: JpValue): Json {
  spend(1);
  if (typeof value === "string") return wellFormed(value);
  if (typeof value === "bigint") return fromInteger(value);
  if (value instanceof ExpressionRef || (typeof value === "number" && !Number.isFinite(value))) throw unwritable(value);
  if (typeof value !== "object" || value === null) return value;
  if (value instanceof Named) return toJson(value.written.json ?? value.value);
  if (Array.isArray(value)) return value.map(toJson);
  const map: JsonMap = {};
  for (const [key, item] of value instanceof JpStruct ? Object.entries(value.members) : value) {
    setKey(map, wellFormed(key), toJson(item));
  }
  return map;
}

/** As Go writes it: keys in order, and `<`, `>` and `&` escaped. */
export function writeJpJson(value: JpValue): string {
  spend(1);
  if (typeof value === "string") return writeString(value);
  if (value instanceof ExpressionRef || (typeof value === "number" && !Number.isFinite(value))) throw unwritable(value);
  if (typeof value !== "object" || value === null) return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof Named) return writeJpJson(value.written.json ?? value.value);
  if (Array.isArray(value)) return value === nilList ? "null" : `[${value.map(writeJpJson).join(",")}]`;
  if (value instanceof Map && "type" in value && value.type === "written") throw unwritable(value);
  const members =
    value instanceof JpStruct ? Object.entries(value.members) : [...value].sort(([a], [b]) => compareUtf8(a, b));
  return `{${members.map(([key, item]) => `${writeString(key)}:${writeJpJson(item)}`).join(",")}}`;
}

function writeString(text: string): string {
  spendOnText(text.length);
  const escaped = text.replace(/[^ -~]|["\\<>&]/gu, (character) => {
    if (/\p{Surrogate}/u.test(character)) return "\\ufffd";
    if (/[<>&\u2028\u2029]/.test(character)) return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
    return JSON.stringify(character).slice(1, -1);
  });
  return `"${escaped}"`;
}
