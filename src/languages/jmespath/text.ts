// Go's strings are bytes. One that is not UTF-8, as base64_decode may give, is held with a lone surrogate for each
// stray byte, so that different bytes stay different.

import { isUtf8 } from "node:buffer";
import { compare } from "../../util/collections.ts";
import { formatMagnitude, plain, shortestDigits, withSign } from "../go/format-float.ts";
import { decodeUtf8, isStrayByte, runes } from "../go/text.ts";
import { spend } from "./limits.ts";

const loneSurrogate = /\p{Surrogate}/gu;
const strayBase = 0xdc00;

export function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  const held = (rune: string) =>
    isStrayByte(rune) ? String.fromCharCode(strayBase + rune.charCodeAt(0)) : decodeUtf8(rune);
  return runes(bytes.toString("latin1")).map(held).join("");
}

export function toBytes(text: string): Buffer {
  const parts = text.split(/(\p{Surrogate})/u);
  return Buffer.concat(parts.map((part, i) => (i % 2 ? Buffer.of(part.charCodeAt(0) & 0xff) : Buffer.from(part))));
}

export function wellFormed(text: string): string {
  return text.replace(loneSurrogate, "\ufffd");
}

export function charactersOf(text: string): string[] {
  spend(text.length / 2);
  return [...wellFormed(text)];
}

/** In the order of their bytes. JavaScript's own would put an emoji before U+FFFD. */
export function compareUtf8(left: string, right: string): number {
  if (/[\ud800-\udfff]/.test(left + right)) return Buffer.compare(toBytes(left), toBytes(right));
  return compare(left, right);
}

export const isSpace = (character: string) => /\p{White_Space}/u.test(character);

export function trimWhere(text: string, side: "left" | "right" | "both", unwanted: (character: string) => boolean) {
  spend(text.length / 2);
  const characters = [...text];
  const first = characters.findIndex((character) => !unwanted(character));
  if (first < 0) return "";
  const end = side === "left" ? undefined : characters.findLastIndex((character) => !unwanted(character)) + 1;
  return characters.slice(side === "right" ? 0 : first, end).join("");
}

/** Go's `strings.Split`. */
export function split(text: string, separator: string): string[] {
  return separator === "" ? [...text] : text.split(separator);
}

/** Go's `strings.Replace`: a negative `max` means all. `charge` gets the result's length before it is built. */
export function replace(text: string, old: string, fresh: string, max: number, charge: (length: number) => void) {
  spend(old === "" ? text.length : 0);
  const parts = old === "" ? ["", ...text, ""] : text.split(old);
  const replaced = max < 0 ? parts.length : Math.min(max + 1, parts.length);
  charge(text.length + replaced * fresh.length);
  return [parts.slice(0, replaced).join(fresh), ...parts.slice(replaced)].join(old);
}

/** By default Go's `%v`. */
export function formatFloat(value: number, style = "g", precision?: number): string {
  return withSign(value, (magnitude) => formatMagnitude(magnitude, style, precision, spend));
}

/** The shortest digits, with no exponent. */
export function formatPlainFloat(value: number): string {
  return withSign(value, (magnitude) => plain(shortestDigits(magnitude)));
}
