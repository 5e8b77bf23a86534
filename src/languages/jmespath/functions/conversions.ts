// From one type or encoding to another.

import { UserError } from "../../../util/errors.ts";
import { shortestFloat32 } from "../../go/format-float.ts";
import { lowerText } from "../../go/letter-case.ts";
import { parseFloat64 } from "../../go/parse-number.ts";
import { parseYaml } from "../../yaml/read.ts";
import { readJpJson, withIntegers, writeJpJson } from "../json.ts";
import { spend } from "../limits.ts";
import { formatPlainFloat, fromBytes, toBytes } from "../text.ts";
import { isPlainList, isPlainMap, type JpValue, jpTypeOf, Named, numberOf } from "../values.ts";
import { BadArgument, type Builtins, fn } from "./signature.ts";

/** A scalar where a function wants text. Chainsaw rounds a number to 32 bits first. */
export function scalarText(value: JpValue): string {
  if (typeof value === "string" || typeof value === "boolean") return String(value);
  if (value instanceof Named && value.type === "int") return String(value.value);
  if (typeof value !== "number") throw new BadArgument(`${jpTypeOf(value)} cannot stand for text`);
  return formatPlainFloat(shortestFloat32(Math.fround(value)));
}

function typeName(value: JpValue): string {
  if (value === null) return "null";
  if (isPlainList(value)) return "array";
  if (isPlainMap(value)) return "object";
  if (typeof value !== "object" && typeof value !== "bigint") return typeof value;
  throw new BadArgument(`${jpTypeOf(value)} has no JMESPath type`);
}

function toNumber(value: JpValue): JpValue {
  if (typeof value === "string") return parseFloat64(value) ?? null;
  if (value === null || typeof value === "boolean" || isPlainList(value) || isPlainMap(value)) return null;
  const number = numberOf(value);
  if (number === undefined) throw new BadArgument(`${jpTypeOf(value)} cannot become a number`);
  return number;
}

const parseJson = fn(["string"], (text) => {
  spend(text.length / 4);
  const value = readJpJson(text, { integers: true });
  if (value === undefined) throw new BadArgument("the text is not JSON");
  return value;
});

function readYaml(text: string): JpValue {
  spend(text.length / 2);
  try {
    return withIntegers(parseYaml(text, "", { lenient: true })[0]?.value ?? null);
  } catch (error) {
    // The reader's message may quote the text.
    throw error instanceof UserError ? new BadArgument(`line ${error.source?.line} of the text is not YAML`) : error;
  }
}

function decodeBase64(text: string): string {
  const joined = text.replace(/[\r\n]/g, "");
  if (joined.length % 4 !== 0 || !/^[A-Za-z\d+/]*={0,2}$/.test(joined)) throw new BadArgument("the text is not base64");
  return fromBytes(Buffer.from(joined, "base64"));
}

export const conversions: Builtins = {
  type: fn(["any"], typeName),
  to_array: fn(["any"], (value) => (isPlainList(value) ? value : [value])),
  to_number: fn(["any"], toNumber),
  to_string: fn(["any"], (value) => (typeof value === "string" ? value : writeJpJson(value))),
  to_boolean: fn(["string"], (text) => {
    const word = lowerText(text);
    if (word !== "true" && word !== "false") throw new BadArgument('the text is neither "true" nor "false"');
    return word === "true";
  }),
  as_string: fn(["any"], (value) => {
    const plain = value instanceof Named ? value.value : value;
    return typeof plain === "string" ? plain : null;
  }),
  json_parse: parseJson,
  parse_json: parseJson,
  parse_yaml: fn(["string"], readYaml),
  base64_decode: fn(["string"], decodeBase64),
  base64_encode: fn(["string"], (text) => toBytes(text).toString("base64")),
};
