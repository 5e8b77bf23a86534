import { maxUint64, parseFloat64, parseIntegerLiteral, withinInt64 } from "../go/parse-number.ts";
import { codePoint, controlLetters, fromCodePoint, quote, runes } from "../go/text.ts";
import { TemplateError } from "./errors.ts";
import { Complex } from "./go/values.ts";
import type { NumberConstant } from "./syntax.ts";

const escapes = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-3][0-7]{2}|.)/gs;

export function readString(literal: string): string {
  const [mark, body] = [literal.charAt(0), literal.slice(1, -1)];
  if (mark === "`") return body.replaceAll("\r", "");
  return body.replace(escapes, (sequence) => readEscape(sequence, mark));
}

function readEscape(sequence: string, mark: string): string {
  const letter = sequence.charAt(1);
  if (sequence.length === 2) {
    if (letter === mark || letter === "\\") return letter;
    for (const [control, name] of controlLetters) if (name === letter) return control;
  } else if (letter === "u" || letter === "U") {
    const code = BigInt(`0x${sequence.slice(2)}`);
    if (code < 0xd800n || (code > 0xdfffn && code <= 0x10ffffn)) return fromCodePoint(code);
  } else {
    return String.fromCharCode(Number(letter === "x" ? `0x${sequence.slice(2)}` : `0o${sequence.slice(1)}`));
  }
  const shown = quote(sequence.slice(1)).slice(1, -1);
  throw new TemplateError(`\\${shown} is not a valid escape; double the backslash, or quote with backticks`);
}

export function readCharacter(literal: string): NumberConstant {
  const bytes = readString(literal);
  if (runes(literal.slice(1, -1).replace(escapes, "?")).length !== 1) {
    throw new TemplateError("single quotes hold one character; a string takes double quotes");
  }
  const code = bytes.length === 1 ? bytes.charCodeAt(0) : codePoint(bytes);
  return { kind: "constant", value: BigInt(code), asInteger: BigInt(code), asFloat: code };
}

export function readNumber(literal: string): NumberConstant {
  const constant = literal.endsWith("i") ? readComplex(literal) : (readInteger(literal) ?? readFloat(literal));
  if (!constant) throw new TemplateError(`${quote(literal.slice(0, 80))} is not a valid number`);
  return constant;
}

function readInteger(literal: string): NumberConstant | undefined {
  const integer = parseIntegerLiteral(literal);
  if (integer === undefined) return undefined;
  const asInteger = withinInt64(integer);
  if (asInteger === undefined && (/^[+-]/.test(literal) || integer > maxUint64)) return undefined;
  const asFloat = Number(integer);
  // Go takes the E of a signed hexadecimal for an exponent.
  return { kind: "constant", value: /^[+-].*e/i.test(literal) ? asFloat : asInteger, asInteger, asFloat };
}

function readFloat(literal: string): NumberConstant | undefined {
  const value = /[.ep]/i.test(literal) ? finiteFloat(literal) : undefined;
  return value === undefined ? undefined : { ...realUses(value), value };
}

function readComplex(literal: string): NumberConstant | undefined {
  const [, first = "0", second = literal.slice(0, -1)] = /^(.+?)(?<![eEpP])([+-].*)$/.exec(literal.slice(0, -1)) ?? [];
  const [real, imaginary] = [finiteFloat(first), finiteFloat(second)];
  if (real === undefined || imaginary === undefined) return undefined;
  return { ...(imaginary === 0 && realUses(real)), kind: "constant", value: new Complex(real, imaginary) };
}

function finiteFloat(text: string): number | undefined {
  const value = parseFloat64(text);
  return Number.isFinite(value) ? value : undefined;
}

function realUses(asFloat: number): NumberConstant {
  return { kind: "constant", asFloat, asInteger: Number.isInteger(asFloat) ? withinInt64(BigInt(asFloat)) : undefined };
}
