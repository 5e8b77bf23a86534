// What a scalar's text means to go-yaml. Kubernetes reads with its version 2; kuttl's variables use version 3.

import { fromInteger } from "../../data/json.ts";
import { formatShortest, shortestFloat32 } from "../go/format-float.ts";

export type GoYaml = "v2" | "v3";

/** As in Go, integers and floats are told apart: every integer is a bigint here. */
export type Scalar = null | boolean | bigint | number | string;

function spellings(value: Scalar, words: string): [string, Scalar][] {
  return words.split(" ").map((word) => [word, value]);
}

const commonWords: [string, Scalar][] = [
  ["", null],
  ...spellings(null, "~ null Null NULL"),
  ...spellings(true, "true True TRUE"),
  ...spellings(false, "false False FALSE"),
  ...spellings(Number.NaN, ".nan .NaN .NAN"),
  ...spellings(Infinity, ".inf .Inf .INF +.inf +.Inf +.INF"),
  ...spellings(-Infinity, "-.inf -.Inf -.INF"),
];

const words: Record<GoYaml, Map<string, Scalar>> = {
  v2: new Map([
    ...commonWords,
    ...spellings(true, "y Y yes Yes YES on On ON"),
    ...spellings(false, "n N no No NO off Off OFF"),
  ]),
  v3: new Map(commonWords),
};

const integer = /^([-+]?)(0x[\da-f]+|0o?[0-7]+|0b[01]+|0|[1-9]\d{0,19})$/i;
const float = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:e[-+]?\d+)?$/i;
// go-yaml parses what follows these prefixes once more, sign and all.
const signAfterPrefix: Record<GoYaml, RegExp> = { v2: /^(0b)([-+])/, v3: /^(0[bo])([-+])/ };
const misplacedUnderscore = /(?<!\d)_|_(?!\d)/;

/** Resolves an unquoted scalar. */
export function resolvePlain(text: string, version: GoYaml): Scalar {
  const word = text.length <= 5 ? words[version].get(text) : undefined;
  if (word !== undefined) return word;
  if (!/^[-+.\d]/.test(text) || (text[0] === "." && misplacedUnderscore.test(text))) return text;
  const digits = text.replaceAll("_", "");
  const number = parseInteger(digits.replace(signAfterPrefix[version], "$2$1")) ?? parseFinite(digits);
  return number ?? (version === "v3" ? toRfc3339(text) : undefined) ?? text;
}

function parseInteger(text: string): bigint | undefined {
  const [, sign, digits] = integer.exec(text) ?? [];
  if (digits === undefined) return undefined;
  const size = BigInt(digits.replace(/^0(?=\d)/, "0o"));
  const value = sign === "-" ? -size : size;
  // Go tries int64, then uint64, which takes no sign.
  return (sign ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value)) === value ? value : undefined;
}

function parseFinite(text: string): number | undefined {
  return float.test(text) && Number.isFinite(Number(text)) ? Number(text) : undefined;
}

const base64 = /^[A-Za-z\d+/]*={0,2}$/;

/** Resolves a scalar with a tag such as `!!int`. Returns undefined if the text does not fit the tag. */
export function resolveTagged(text: string, tag: string, version: GoYaml): Scalar | undefined {
  const plain = resolvePlain(text, version);
  switch (tag) {
    case "!!null":
      return plain === null ? plain : undefined;
    case "!!bool":
      return typeof plain === "boolean" ? plain : undefined;
    case "!!int":
      return typeof plain === "bigint" ? plain : undefined;
    case "!!float":
      return typeof plain === "bigint" || typeof plain === "number" ? Number(plain) : undefined;
    case "!!timestamp":
      return version === "v2" && toRfc3339(text) ? text : toRfc3339(text);
    case "!!binary": {
      const encoded = text.replaceAll("\n", "");
      return base64.test(encoded) && encoded.length % 4 === 0 ? Buffer.from(encoded, "base64").toString() : undefined;
    }
    default:
      return text;
  }
}

/** A finite number after a round trip through JSON, where a whole float becomes an integer. */
export function toJsonNumber(value: bigint | number, version: GoYaml): bigint | number {
  if (version === "v3") return Number(value);
  if (typeof value === "bigint") return fromInteger(value);
  return Number.isInteger(value) && Math.abs(value) < 1e21 ? fromInteger(BigInt(String(value))) : value;
}

/** The name that Kubernetes gives a key that is not a string. */
export function toKeyName(key: Exclude<Scalar, null>): string {
  return typeof key === "number" ? formatFloat32(Math.fround(key)) : String(key);
}

/** Go's `strconv.FormatFloat(value, 'g', -1, 32)`, with YAML's names for what is not finite. */
function formatFloat32(value: number): string {
  if (Number.isNaN(value)) return ".nan";
  if (!Number.isFinite(value)) return value > 0 ? ".inf" : "-.inf";
  return formatShortest(shortestFloat32(value));
}

const date = /^(\d{4})-(\d\d?)-(\d\d?)(?:([Tt]| +)(\d\d?):(\d\d?):(\d\d?)(?:[.,](\d+))?(Z|[-+]\d\d:\d\d)?)?$/;

/** A timestamp in one of go-yaml's layouts, as Go writes it in JSON; undefined for any other text. */
function toRfc3339(text: string): string | undefined {
  const match = date.exec(text);
  if (!match) return undefined;
  const [, year, month, day, separator = " ", hour, minute, second, fraction = "", zone] = match;
  // A `T` needs a zone, and a space forbids one.
  if (separator.startsWith(" ") === (zone !== undefined)) return undefined;
  const two = (digits = "0") => digits.padStart(2, "0");
  const clock = `${year}-${two(month)}-${two(day)}T${two(hour)}:${two(minute)}:${two(second)}`;
  if (!new Date(`${clock}Z`).toJSON()?.startsWith(clock)) return undefined;
  const nanoseconds = `.${fraction.slice(0, 9)}`.replace(/\.?0*$/, "");
  return clock + nanoseconds + (zone === undefined || zone.endsWith("00:00") ? "Z" : zone);
}
