// Functions on text. Positions and widths count bytes, as in Chainsaw; lengths count characters.
import { posix } from "node:path";
import { matchesWildcards as matchesCharacters } from "../../../util/wildcards.ts";
import { lowerText, upperText } from "../../go/letter-case.ts";
import { spend, spendOnText } from "../limits.ts";
import { charactersOf, compareUtf8, isSpace, replace, split, toBytes, trimWhere, wellFormed } from "../text.ts";
import { goInt } from "../values.ts";
import { scalarText } from "./conversions.ts";
import { BadArgument, type Builtins, fn, requireInteger, toInt64 } from "./signature.ts";

const find = (method: "indexOf" | "lastIndexOf") =>
  fn(["string", "string", "number?", "number?"], (text, part, start = 0, end) => {
    if (text === "" || part === "") return null;
    const bytes = toBytes(text);
    const from = Math.max(0, requireInteger(start, "the start"));
    const to = Math.min(bytes.length, requireInteger(end ?? bytes.length, "the end"));
    if (from > to) throw new BadArgument("the start is past the end");
    const offset = bytes.subarray(from, to)[method](toBytes(part));
    return offset < 0 ? null : from + offset;
  });

const pad = (join: (text: string, padding: string) => string) =>
  fn(["string", "number", "string?"], (text, width, filler = " ") => {
    if (requireInteger(width, "the width") < 0) throw new BadArgument("the width is negative");
    if (toBytes(filler).length > 1) throw new BadArgument("the padding must be one ASCII character");
    spendOnText(width);
    return join(text, filler.repeat(Math.max(0, width - toBytes(text).length)));
  });

function among(characters: string): (character: string) => boolean {
  const set = new Set(wellFormed(characters));
  return (character) => set.has(wellFormed(character));
}

const trimSide = (side: "left" | "right") =>
  fn(["string", "string?"], (text, unwanted) => trimWhere(text, side, unwanted ? among(unwanted) : isSpace));

const matchesWildcards = (pattern: string, text: string) =>
  matchesCharacters(charactersOf(pattern), charactersOf(text), () => spend(1));

/** The Turkish İ and ı fold to nothing but themselves. */
const folded = (text: string) => wellFormed(text).replace(/[^İı]+/g, (run) => lowerText(upperText(run)));

const lower = fn(["string"], (text) => lowerText(wellFormed(text)));
const upper = fn(["string"], (text) => upperText(wellFormed(text)));

export const strings: Builtins = {
  concat: fn(["string", "string"], (left, right) => left + right),
  join: fn(["string", "strings"], (separator, parts) => {
    spendOnText(parts.reduce((length, part) => length + part.length + separator.length, 0));
    return parts.join(separator);
  }),
  split: fn(["string", "string"], (text, separator) => {
    spend(separator === "" ? text.length : 0);
    return split(text, separator);
  }),
  starts_with: fn(["string", "string"], (text, part) => text.startsWith(part)),
  ends_with: fn(["string", "string"], (text, part) => text.endsWith(part)),
  find_first: find("indexOf"),
  find_last: find("lastIndexOf"),
  lower,
  upper,
  to_lower: lower,
  to_upper: upper,
  compare: fn(["string", "string"], (left, right) => goInt(compareUtf8(left, right))),
  equal_fold: fn(["string", "string"], (left, right) => folded(left) === folded(right)),
  pad_left: pad((text, padding) => padding + text),
  pad_right: pad((text, padding) => text + padding),
  replace: fn(["string", "string", "string", "number"], (text, old, fresh, max) =>
    replace(text, old, fresh, Number(toInt64(max)), spendOnText),
  ),
  replace_all: fn(["string", "string", "string"], (text, old, fresh) => replace(text, old, fresh, -1, spendOnText)),
  trim: fn(["string", "string"], (text, unwanted) => trimWhere(text, "both", among(unwanted))),
  trim_left: trimSide("left"),
  trim_right: trimSide("right"),
  trim_space: fn(["string"], (text) => trimWhere(text, "both", isSpace)),
  trim_prefix: fn(["string", "string"], (text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
  truncate: fn(["string", "number"], (text, length) => {
    const characters = charactersOf(text);
    const kept = Math.max(0, Number(toInt64(length)));
    return kept >= characters.length ? text : characters.slice(0, kept).join("");
  }),
  wildcard: fn(["string", "string"], matchesWildcards),
  pattern_match: fn(["string", "string|number"], (pattern, text) => matchesWildcards(pattern, scalarText(text))),
  path_canonicalize: fn(["string"], (path) => path && posix.normalize(path).replace(/(?<=.)\/$/s, "")),
  env: fn(["string"], (name) => (Object.hasOwn(process.env, name) ? (process.env[name] ?? "") : "")),
};
