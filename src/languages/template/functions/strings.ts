// Sprig's string functions. Lengths and positions count bytes.

import { decodeUtf8, encodeUtf8, quote, runes, trimRunes, trimSpace } from "../../go/text.ts";
import { TemplateError, unsupported } from "../errors.ts";
import { show } from "../go/print.ts";
import { Dict, type GoValue, List } from "../go/values.ts";
import { checkBytes, checkItems, joinWithin } from "../limits.ts";
import { toStrings } from "./conversions.ts";
import { type Functions, fn, variadic } from "./signature.ts";

function repeat(count: number, text: string): string {
  if (count < 0) throw new TemplateError("the count is negative");
  checkBytes(count * text.length);
  return text === "" ? "" : text.repeat(count);
}

function join(parts: string[], separator: string): string {
  return joinWithin(parts, separator, (part) => part);
}

function indent(width: number, text: string): string {
  const margin = repeat(width, " ");
  return margin + join(text.split("\n"), `\n${margin}`);
}

/** With `max` above zero, the last part is all that remains. */
function split(separator: string, text: string, max = -1): string[] {
  if (max === 0) return [];
  const parts = separator === "" ? runes(text) : text.split(separator);
  if (max < 0 || parts.length <= max) return parts;
  return [...parts.slice(0, max - 1), parts.slice(max - 1).join(separator)];
}

function numbered(parts: string[]): Dict {
  checkItems(parts.length);
  return new Dict(
    parts.map((part, i) => [`_${i}`, part]),
    "string",
  );
}

function substring(start: number, end: number, text: string): string {
  const from = Math.max(start, 0);
  const to = start >= 0 && (end < 0 || end > text.length) ? text.length : end;
  if (from > to || to > text.length)
    throw new TemplateError(`${start} to ${end} is out of range for length ${text.length}`);
  return text.slice(from, to);
}

/** At most `width` bytes from near `offset`, with dots for what is left out. */
function abbreviate(offset: number, width: number, text: string): string {
  if (width < (offset > 0 ? 7 : 4) || text.length <= width) return text;
  if (offset < Number.MIN_SAFE_INTEGER) throw unsupported("an offset this far below zero, which overflows in Go");
  const room = width - 3;
  const start = Math.min(offset, text.length - room);
  if (start <= 4) return `${text.slice(0, room)}...`;
  return `...${abbreviate(0, room, text.slice(start))}`;
}

function wrap(text: string, columns: number, newline: string, breaksWords: boolean): string {
  const width = Math.max(columns, 1);
  const lines: string[] = [];
  let at = 0;
  while (text.length - at > width) {
    const lastSpace = text.slice(at, at + width + 1).lastIndexOf(" ");
    if (text[at] === " ") {
      at++;
    } else if (lastSpace < 0 && breaksWords) {
      lines.push(text.slice(at, at + width));
      at += width;
    } else {
      const space = lastSpace < 0 ? text.indexOf(" ", at) : at + lastSpace;
      if (space < 0) break;
      lines.push(text.slice(at, space));
      at = space + 1;
    }
  }
  return join([...lines, text.slice(at)], newline || "\n");
}

// `nospace` and `initials` read each byte as a Latin-1 character, and so garble other text. Ours do the same.
const latin1Spaces = /[\t-\r \x85\xa0]+/;

const eachPresent = (write: (text: string) => string) =>
  variadic([], "any", (values) => {
    const present: GoValue[] = values.filter((value) => value !== null);
    return joinWithin(present, " ", (value) => write(show(value)));
  });

const trimAll = fn(["string", "string"], (unwanted, text) => {
  const characters = new Set(decodeUtf8(unwanted));
  return trimRunes(text, (character) => characters.has(character));
});

export const strings: Functions = {
  hello: fn([], () => "Hello!"),
  trim: fn(["string"], trimSpace),
  trimAll,
  trimall: trimAll,
  trimPrefix: fn(["string", "string"], (prefix, text) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  trimSuffix: fn(["string", "string"], (suffix, text) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  contains: fn(["string", "string"], (part, text) => text.includes(part)),
  hasPrefix: fn(["string", "string"], (prefix, text) => text.startsWith(prefix)),
  hasSuffix: fn(["string", "string"], (suffix, text) => text.endsWith(suffix)),
  repeat: fn(["int", "string"], repeat),
  substr: fn(["int", "int", "string"], substring),
  trunc: fn(["int", "string"], (count, text) => (count < 0 ? text.slice(count) : text.slice(0, count))),
  abbrev: fn(["int", "string"], (width, text) => abbreviate(0, width, text)),
  abbrevboth: fn(["int", "int", "string"], abbreviate),
  nospace: fn(["string"], (text) => (latin1Spaces.test(text) ? encodeUtf8(text.split(latin1Spaces).join("")) : text)),
  initials: fn(["string"], (text) => encodeUtf8(joinWithin(text.split(latin1Spaces), "", (word) => word.charAt(0)))),
  wrap: fn(["int", "string"], (columns, text) => wrap(text, columns, "\n", false)),
  wrapWith: fn(["int", "string", "string"], (columns, newline, text) => wrap(text, columns, newline, true)),
  quote: eachPresent(quote),
  squote: eachPresent((text) => `'${text}'`),
  cat: eachPresent((text) => text),
  indent: fn(["int", "string"], indent),
  nindent: fn(["int", "string"], (width, text) => `\n${indent(width, text)}`),
  replace: fn(["string", "string", "string"], (old, fresh, text) =>
    join(old === "" ? ["", ...runes(text), ""] : text.split(old), fresh),
  ),
  plural: fn(["string", "string", "int"], (one, many, count) => (count === 1 ? one : many)),
  join: fn(["string", "any"], (separator, list) => join(toStrings(list), separator)),
  split: fn(["string", "string"], (separator, text) => numbered(split(separator, text))),
  splitn: fn(["string", "int", "string"], (separator, max, text) => numbered(split(separator, text, max))),
  splitList: fn(["string", "string"], (separator, text) => new List(split(separator, text), "string")),
};
