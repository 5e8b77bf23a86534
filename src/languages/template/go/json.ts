// JSON as Go reads and writes it: every number read is a float64, and keys are written in order.

import { isMap, type Json } from "../../../data/json.ts";
import { attempt } from "../../../util/errors.ts";
import { codePoint, decodeUtf8, encodeUtf8, escapeRunes, hex, isStrayByte } from "../../go/text.ts";
import { GoFailure, TemplateError } from "../errors.ts";
import { joinWithin, visit } from "../limits.ts";
import { show } from "./print.ts";
import { Complex, Dict, GoStruct, type GoValue, Integer, List } from "./values.ts";

export function fromJson(json: Json, depth = 0): GoValue {
  visit(depth);
  if (Array.isArray(json)) return new List(json.map((item) => fromJson(item, depth + 1)));
  if (isMap(json))
    return new Dict(Object.entries(json).map(([key, item]) => [encodeUtf8(key), fromJson(item, depth + 1)]));
  if (typeof json === "string") return encodeUtf8(json);
  if (typeof json === "number" && !Number.isFinite(json)) throw new TemplateError("a number is out of JSON's range");
  return typeof json === "bigint" ? Number(json) : json;
}

export function readGoJson(bytes: string): GoValue {
  // The parser's message quotes the text, which may be a secret.
  const json = attempt((): Json => JSON.parse(decodeUtf8(bytes)));
  if (json === undefined) throw new GoFailure("the text is not JSON");
  return fromJson(json);
}

export interface JsonStyle {
  indented?: boolean;
  /** Leaves `<`, `>` and `&` as they are. */
  raw?: boolean;
}

export function writeGoJson(value: GoValue, style: JsonStyle, depth = 0): string {
  visit(depth);
  if (typeof value === "string") return writeString(value, style);
  if (value instanceof Complex || (typeof value === "number" && !Number.isFinite(value))) {
    throw new GoFailure(`JSON cannot hold ${show(value)}`);
  }
  if (value === null || typeof value !== "object") return Object.is(value, -0) ? "-0" : String(value);
  if (value instanceof Integer) return String(value.value);

  const inner = (item: GoValue) => writeGoJson(item, style, depth + 1);
  const newline = (level: number) => (style.indented ? `\n${"  ".repeat(level)}` : "");
  const enclose = <T>(open: string, items: T[], write: (item: T) => string, close: string) => {
    const body = joinWithin(items, ",", (item) => newline(depth + 1) + write(item));
    return open + (body && body + newline(depth)) + close;
  };
  const member = ([key, item]: [string, GoValue]) => `${inner(key)}:${style.indented ? " " : ""}${inner(item)}`;
  if (value instanceof GoStruct) {
    const text = value.jsonText();
    return text === undefined ? enclose("{", [...value.fields], member, "}") : inner(text);
  }
  if (value.isNil) return "null";
  return value instanceof List ? enclose("[", value.items, inner, "]") : enclose("{", value.sorted(), member, "}");
}

function writeString(bytes: string, { raw }: JsonStyle): string {
  const escaped = escapeRunes(bytes, (rune) => {
    const code = codePoint(rune);
    if (isStrayByte(rune) || code === 0x2028 || code === 0x2029 || (!raw && "<>&".includes(rune))) {
      return `\\u${hex(code, 4)}`;
    }
    return rune.length === 1 ? JSON.stringify(rune).slice(1, -1) : rune;
  });
  return `"${escaped}"`;
}
