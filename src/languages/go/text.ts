// Go's strings are bytes: `len`, `trunc` and `lt` all see UTF-8. So this folder holds byte strings, one character for
// each byte, and decodes them only where a function works on characters.
import { isUtf8 } from "node:buffer";
import { isNewerThanGo } from "./unicode-age.ts";

const nonAscii = /[^\0-\x7f]/;
const tail = String.raw`[\x80-\xbf]`;
const multibyte = [
  String.raw`[\xc2-\xdf]${tail}`,
  String.raw`(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef]${tail})${tail}`,
  String.raw`(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3]${tail})${tail}{2}`,
].join("|");
const anyRune = new RegExp(`${multibyte}|[^]`, "g");
const unusualRune = new RegExp(String.raw`${multibyte}|[^\w ]`, "g");

export const printableAscii = Array.from({ length: 95 }, (_, i) => String.fromCharCode(32 + i));

export function toBuffer(bytes: string): Buffer {
  return Buffer.from(bytes, "latin1");
}

export function encodeUtf8(text: string): string {
  return nonAscii.test(text) ? Buffer.from(text).toString("latin1") : text;
}

/** Each byte that is not UTF-8 becomes one U+FFFD, as in Go. */
export function decodeUtf8(bytes: string): string {
  if (!nonAscii.test(bytes)) return bytes;
  const valid = isValid(bytes) ? bytes : escapeRunes(bytes, (rune) => (isStrayByte(rune) ? "\xef\xbf\xbd" : rune));
  return toBuffer(valid).toString();
}

export function isValid(bytes: string): boolean {
  return isUtf8(toBuffer(bytes));
}

export function isStrayByte(rune: string): boolean {
  return rune.length === 1 && rune >= "\x80";
}

/** The bytes of each character. A stray byte stands alone. */
export function runes(bytes: string): string[] {
  return bytes.match(anyRune) ?? [];
}

/** Rewrites every character but ASCII letters, digits, `_` and the space. */
export function escapeRunes(bytes: string, rewrite: (rune: string) => string): string {
  return bytes.replace(unusualRune, rewrite);
}

export function codePoint(rune: string): number {
  return decodeUtf8(rune).codePointAt(0) ?? 0;
}

export function fromCodePoint(code: bigint): string {
  return encodeUtf8(code >= 0n && code <= 0x10ffffn ? String.fromCodePoint(Number(code)) : "\ufffd");
}

export function isPrintable(rune: string): boolean {
  const character = decodeUtf8(rune);
  return /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u.test(character) && !isNewerThanGo(character);
}

export function hex(code: number, width: number): string {
  return code.toString(16).padStart(width, "0");
}

export function trimRunes(bytes: string, unwanted: (character: string) => boolean): string {
  const all = runes(bytes);
  const wanted = (rune: string) => !unwanted(decodeUtf8(rune));
  const first = all.findIndex(wanted);
  return first < 0 ? "" : all.slice(first, all.findLastIndex(wanted) + 1).join("");
}

export function trimSpace(bytes: string): string {
  return trimRunes(bytes, (character) => /\p{White_Space}/u.test(character));
}

/** The parts before and after the first `separator`. */
export function cut(text: string, separator: string): [string, string | undefined] {
  const at = text.indexOf(separator);
  return at < 0 ? [text, undefined] : [text.slice(0, at), text.slice(at + separator.length)];
}

/** Control characters that Go source writes as a backslash and a letter. */
export const controlLetters = new Map([..."abtnvfr"].map((letter, i) => [String.fromCharCode(7 + i), letter]));

/** Writes a Go literal. */
export function quote(bytes: string, { mark = '"', asciiOnly = false } = {}): string {
  const escaped = escapeRunes(bytes, (rune) => {
    if (rune === mark || rune === "\\") return `\\${rune}`;
    if (rune.length === 1) {
      if (rune >= " " && rune <= "~") return rune;
      return `\\${controlLetters.get(rune) ?? `x${hex(rune.charCodeAt(0), 2)}`}`;
    }
    if (!asciiOnly && isPrintable(rune)) return rune;
    const code = codePoint(rune);
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
  return mark + escaped + mark;
}
