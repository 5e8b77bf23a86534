// cel-go's string extension, and Kubernetes' regular expressions. Positions count characters.

import { type CelList, CelScalar, celFunc, listType } from "@bufbuild/cel";
import { matchesOf } from "../../go/regex.ts";
import { isSpace, replace, split, trimWhere } from "../../jmespath/text.ts";
import { method } from "../functions/method.ts";
import { paidFor, patternFor } from "../functions/text.ts";
import { celTypeOf } from "../functions/values.ts";
import { spend, spendOnText } from "../limits.ts";
import { interpolate } from "./interpolate.ts";

const { DYN, INT, STRING } = CelScalar;
const LIST = listType(DYN);

const charactersOf = (text: string) => [...paidFor(text)];

function positionIn(characters: string[], position: bigint): number {
  if (position < 0n || position > characters.length) throw new Error(`position ${position} is outside the string`);
  return Number(position);
}

function substring(text: string, start: bigint, end?: bigint): string {
  const characters = charactersOf(text);
  if (end !== undefined && start > end) throw new Error("substring() starts after its end");
  return characters
    .slice(positionIn(characters, start), end === undefined ? end : positionIn(characters, end))
    .join("");
}

function search(direction: "indexOf" | "lastIndexOf", text: string, part: string, from?: bigint): bigint {
  const characters = charactersOf(text);
  if (from !== undefined && part === "") return from;
  if (from !== undefined && from < 0n) throw new Error(`position ${from} is outside the string`);
  if (from !== undefined && from >= characters.length) return -1n;
  const found = text[direction](part, from === undefined ? from : characters.slice(0, Number(from)).join("").length);
  return BigInt(found < 0 ? found : [...text.slice(0, found)].length);
}

function splitInto(text: string, separator: string, max = -1n): string[] {
  const parts = split(paidFor(text), separator);
  spend(parts.length);
  if (max < 0n || max >= parts.length) return parts;
  return max === 0n ? [] : [...parts.slice(0, Number(max) - 1), parts.slice(Number(max) - 1).join(separator)];
}

function join(list: CelList, separator = ""): string {
  const parts = [...list].map((part) => {
    if (typeof part !== "string") throw new Error(`join() needs strings, not ${celTypeOf(part)}`);
    spendOnText(16 + part.length + separator.length);
    return part;
  });
  return parts.join(separator);
}

const replaceSome = (text: string, old: string, fresh: string, max = -1n) =>
  replace(text, old, fresh, Number(max), spendOnText);

function findAll(text: string, pattern: string, max = -1n): string[] {
  return Array.from(matchesOf(patternFor(text, pattern), text, spend, Number(max)), (at) =>
    text.slice(at.start, at.end),
  );
}

function quote(text: string): string {
  const escaped = charactersOf(text).map((character) => {
    const letter = "abtnvfr"[character.charCodeAt(0) - 7] ?? ('"\\'.includes(character) ? character : undefined);
    return letter ? `\\${letter}` : character;
  });
  return `"${escaped.join("")}"`;
}

export const stringFunctions = [
  method("charAt", [STRING, INT], (text, at) => {
    const characters = charactersOf(text);
    return characters[positionIn(characters, at)] ?? "";
  }),
  ...(["indexOf", "lastIndexOf"] as const).flatMap((name) => [
    method(name, [STRING, STRING], (text, part) => search(name, text, part)),
    method(name, [STRING, STRING, INT], (text, part, from) => search(name, text, part, from)),
  ]),
  method("lowerAscii", [STRING], (text) => paidFor(text).replace(/[A-Z]+/g, (run) => run.toLowerCase())),
  method("upperAscii", [STRING], (text) => paidFor(text).replace(/[a-z]+/g, (run) => run.toUpperCase())),
  method("replace", [STRING, STRING, STRING], replaceSome),
  method("replace", [STRING, STRING, STRING, INT], replaceSome),
  method("split", [STRING, STRING], splitInto),
  method("split", [STRING, STRING, INT], splitInto),
  method("substring", [STRING, INT], substring),
  method("substring", [STRING, INT, INT], substring),
  method("trim", [STRING], (text) => trimWhere(paidFor(text), "both", isSpace)),
  method("reverse", [STRING], (text) => charactersOf(text).reverse().join("")),
  method("join", [LIST], join),
  method("join", [LIST, STRING], join),
  method("format", [STRING, LIST], interpolate),
  celFunc("strings.quote", [STRING], STRING, quote),
  method("find", [STRING, STRING], (text, pattern) => findAll(text, pattern, 1n)[0] ?? ""),
  method("findAll", [STRING, STRING], findAll),
  method("findAll", [STRING, STRING, INT], findAll),
];
