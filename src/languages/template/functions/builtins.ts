// text/template's own functions, apart from comparisons. Sprig replaces its `slice`.

import { codePoint, encodeUtf8, escapeRunes, hex, isPrintable } from "../../go/text.ts";
import { escapeQuery } from "../../go/url.ts";
import { TemplateError } from "../errors.ts";
import { show, showAll } from "../go/print.ts";
import { sprintf } from "../go/printf.ts";
import { anyType, Dict, type GoValue, Integer, integerOf, isTrue, List, lengthOf, typeOf } from "../go/values.ts";
import { joinWithin } from "../limits.ts";
import { constantTime, type Functions, fn, variadic } from "./signature.ts";

function element(owner: GoValue, key: GoValue): GoValue {
  if (owner instanceof Dict) {
    if (typeof key !== "string") throw new TemplateError(`a key must be a string, not ${typeOf(key)}`);
    return owner.entries.get(key) ?? (owner.itemType === anyType ? null : "");
  }
  if (!(owner instanceof List) && typeof owner !== "string") throw new TemplateError(`cannot index ${typeOf(owner)}`);
  const position = integerOf(key);
  if (position === undefined) throw new TemplateError(`a position must be an integer, not ${typeOf(key)}`);
  const item = (owner instanceof List ? owner.items : owner)[Number(position)];
  if (item === undefined) throw new TemplateError(`position ${position} is out of range for length ${lengthOf(owner)}`);
  return owner instanceof List ? item : new Integer("uint8", BigInt(owner.charCodeAt(Number(position))));
}

const htmlEntities: Record<string, string> = {
  "\0": encodeUtf8("\ufffd"),
  '"': "&#34;",
  "'": "&#39;",
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
};

function escapeJs(rune: string): string {
  if (/[\\'"]/.test(rune)) return `\\${rune}`;
  const isPlain = !/[<>&=]/.test(rune) && (rune === "\x7f" || isPrintable(rune));
  return isPlain ? rune : `\\u${hex(codePoint(rune), 4).toUpperCase()}`;
}

const escaper = (rewrite: (text: string) => string) =>
  variadic([], "any", (values) => rewrite(showAll(values.map((value) => value ?? "<no value>"))));

const lastEvaluated = variadic(["any"], "any", (first, others) =>
  others.length > 0 ? (others.at(-1) ?? null) : first,
);

export const builtins: Functions = {
  ...constantTime({
    and: { ...lastEvaluated, stopsAt: false },
    or: { ...lastEvaluated, stopsAt: true },
    not: fn(["any"], (value) => !isTrue(value)),
    len: fn(["any"], (value) => {
      const length = lengthOf(value);
      if (length === undefined) throw new TemplateError(`${typeOf(value)} has no length`);
      return BigInt(length);
    }),
    index: variadic(["any"], "any", (owner, keys) => {
      if (owner === null) throw new TemplateError("cannot index nil");
      return keys.reduce(element, owner);
    }),
  }),
  // Nothing in a template's data or results is a function.
  call: variadic(["any"], "any", (callee) => {
    throw new TemplateError(`${typeOf(callee)} is not a function`);
  }),
  print: variadic([], "any", showAll),
  println: variadic([], "any", (values) => `${joinWithin(values, " ", show)}\n`),
  printf: variadic(["string"], "any", sprintf),
  html: escaper((text) => escapeRunes(text, (rune) => htmlEntities[rune] ?? rune)),
  js: escaper((text) => escapeRunes(text, escapeJs)),
  urlquery: escaper(escapeQuery),
};
