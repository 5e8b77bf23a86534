// What each printf verb makes of a scalar. A formatter gives undefined for a verb that its type does not take.

import { formatMagnitude } from "../../go/format-float.ts";
import { fromCodePoint, hex, isPrintable, isValid, quote, runes } from "../../go/text.ts";
import { unsupported } from "../errors.ts";
import { spend, spendInBulk } from "../limits.ts";

export interface Directive {
  verb: string;
  /** Any of `#0+- `. */
  flags: string;
  width?: number;
  precision?: number;
  /** Set by `%#v`, where the flag asks for source code and has none of its other effects. */
  goSyntax?: boolean;
  /** Set by `%+v`, likewise. */
  fieldNames?: boolean;
}

function padsWithZeros({ flags }: Directive): boolean {
  return flags.includes("0") && !flags.includes("-");
}

export function pad(text: string, directive: Directive, filler = padsWithZeros(directive) ? "0" : " "): string {
  if (!directive.width) return text;
  const padding = filler.repeat(Math.max(directive.width - runes(text).length, 0));
  return directive.flags.includes("-") ? text + padding : padding + text;
}

function signOf(negative: boolean, { flags }: Directive): string {
  if (negative) return "-";
  return ["+", " "].find((flag) => flags.includes(flag)) ?? "";
}

export function truncate(text: string, { precision }: Directive): string {
  return precision === undefined ? text : runes(text).slice(0, precision).join("");
}

export function printfString(text: string, directive: Directive): string | undefined {
  const { verb, flags, goSyntax } = directive;
  spendInBulk(text.length);
  if (verb === "x" || verb === "X") return pad(hexBytes(text, directive), directive);
  const shown = truncate(text, directive);
  if (verb === "q" || (verb === "v" && goSyntax)) {
    const raw = flags.includes("#") && isValid(shown) && !/[^\t -~\x80-\xff]|`|\xef\xbb\xbf/.test(shown);
    return pad(raw ? `\`${shown}\`` : quote(shown, { asciiOnly: flags.includes("+") }), directive);
  }
  return verb === "v" || verb === "s" ? pad(shown, directive) : undefined;
}

function hexBytes(text: string, { verb, flags, precision }: Directive): string {
  const pairs = Array.from(text.slice(0, precision), (byte) => hex(byte.charCodeAt(0), 2));
  const prefix = flags.includes("#") && pairs.length > 0 ? "0x" : "";
  const joined = prefix + pairs.join(flags.includes(" ") ? ` ${prefix}` : "");
  return verb === "X" ? joined.toUpperCase() : joined;
}

const radixes = new Map(Object.entries({ v: 10, d: 10, b: 2, o: 8, O: 8, x: 16, X: 16 }));

export function printfInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, flags, width = 0, precision } = directive;
  if (verb === "c") return pad(fromCodePoint(value), directive);
  if (verb === "q") return pad(quote(fromCodePoint(value), { mark: "'", asciiOnly: flags.includes("+") }), directive);
  if (verb === "U") return pad(unicodeName(value, directive), directive, " ");
  const radix = radixes.get(verb);
  if (radix === undefined) return undefined;
  if (precision === 0 && value === 0n) return pad("", directive, " ");

  const sign = signOf(value < 0n, directive);
  const minDigits = precision ?? (padsWithZeros(directive) ? width - sign.length : 0);
  const digits = (value < 0n ? -value : value).toString(radix).padStart(minDigits, "0");
  const basePrefix = { 2: "0b", 8: digits.startsWith("0") ? "" : "0", 16: "0x" }[radix] ?? "";
  const text = sign + (verb === "O" ? "0o" : "") + (flags.includes("#") ? basePrefix : "") + digits;
  return pad(verb === "X" ? text.toUpperCase() : text, directive, " ");
}

function unicodeName(value: bigint, { flags, precision = 0 }: Directive): string {
  const name = `U+${BigInt.asUintN(64, value).toString(16).toUpperCase().padStart(Math.max(precision, 4), "0")}`;
  const isCharacter = value >= 0n && value <= 0x10ffffn && (value < 0xd800n || value > 0xdfffn);
  const rune = fromCodePoint(value);
  return flags.includes("#") && isCharacter && isPrintable(rune) ? `${name} '${rune}'` : name;
}

export function printfFloat(value: number, directive: Directive): string | undefined {
  const { verb, flags, width = 0, precision } = directive;
  if (!/^[vbeEfFgGxX]$/.test(verb)) return undefined;
  if (/[bxX]/.test(verb)) throw unsupported(`%${verb} for a float64`);
  if (flags.includes("#")) throw unsupported("the # flag for a float64");

  const sign = signOf(value < 0 || Object.is(value, -0), directive);
  if (Number.isNaN(value)) return pad(`${sign}NaN`, directive, " ");
  if (!Number.isFinite(value)) return pad(`${sign || "+"}Inf`, directive, " ");
  const digits = formatMagnitude(Math.abs(value), verb === "v" ? "g" : verb.toLowerCase(), precision, spend);
  const text = verb === "E" || verb === "G" ? digits.toUpperCase() : digits;
  return pad(sign + (padsWithZeros(directive) ? text.padStart(width - sign.length, "0") : text), directive);
}
