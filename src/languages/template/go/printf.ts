// Reads a printf format. Like Go, it writes most mistakes into the result, as in `%!d(MISSING)`.

import { decodeUtf8, encodeUtf8 } from "../../go/text.ts";
import { unsupported } from "../errors.ts";
import { checkBytes, joinWithin } from "../limits.ts";
import { printfValue, show } from "./print.ts";
import { type GoValue, integerOf, typeOf } from "./values.ts";
import type { Directive } from "./verbs.ts";

const position = String.raw`(?:\[(\d{1,6})\])?`;
const size = String.raw`(?:${position}(\*)|(\d+))?`;
const directivePattern = new RegExp(
  String.raw`%([-+# 0]*)${size}(?:(\.)(?!$)${size})?${position}([\xc2-\xf4][\x80-\xbf]{1,3}|[^]|$)`,
  "g",
);
const largestSize = 1_000_000;

export function sprintf(format: string, values: readonly GoValue[]): string {
  let next = 0;
  let reordered = false;
  let written = 0;

  /** Moves to the value that `[n]` names, and says whether there is one. */
  function seek(place: string | undefined): boolean {
    if (place === undefined) return true;
    reordered = true;
    const exists = Number(place) >= 1 && Number(place) <= values.length;
    if (exists) next = Number(place) - 1;
    return exists;
  }

  function takeSize(): number | undefined {
    const taken = next < values.length ? Number(integerOf(values[next++] ?? null)) : Number.NaN;
    return Math.abs(taken) <= largestSize ? taken : undefined;
  }

  function expand(parts: (string | undefined)[]): string {
    const [flags = "", widthPlace, widthStar, width, dot, precisionPlace, precisionStar, precision, place] = parts;
    const verb = parts[9] ?? "";
    if (verb === "[" || (place !== undefined && /[\d.*]/.test(verb)) || encodeUtf8(decodeUtf8(verb)) !== verb) {
      throw unsupported("a malformed verb or [index] in a format");
    }
    if (Number(width) > largestSize || Number(precision) > largestSize) {
      throw unsupported(`a width or precision above ${largestSize}`);
    }
    const directive: Directive = { verb, flags };
    let complaints = "";
    let placesExist = seek(widthPlace);
    if (width !== undefined) directive.width = Number(width);
    if (widthStar) {
      const taken = takeSize();
      if (taken === undefined) complaints += "%!(BADWIDTH)";
      else directive.width = Math.abs(taken);
      if (taken !== undefined && taken < 0) directive.flags += "-";
    }
    placesExist = seek(precisionPlace) && placesExist;
    if (precisionStar) {
      const taken = takeSize();
      if (taken === undefined || taken < 0) complaints += "%!(BADPREC)";
      else directive.precision = taken;
    } else if (dot) {
      directive.precision = Number(precision ?? 0);
    }
    placesExist = seek(place) && placesExist;

    if (verb === "") return `${complaints}%!(NOVERB)`;
    if (verb === "%") return `${complaints}%`;
    if (!placesExist) return `${complaints}%!${verb}(BADINDEX)`;
    if (next >= values.length) return `${complaints}%!${verb}(MISSING)`;
    return complaints + printfValue(values[next++] ?? null, verb === "v" ? asDefaultVerb(directive) : directive);
  }

  const text = format.replace(directivePattern, (_whole, ...parts) => {
    const piece = expand(parts);
    written += piece.length;
    checkBytes(written);
    return piece;
  });
  if (reordered || next >= values.length) return text;
  const describe = (value: GoValue) => (value === null ? "<nil>" : `${typeOf(value)}=${show(value)}`);
  return `${text}%!(EXTRA ${joinWithin(values.slice(next), ", ", describe)})`;
}

function asDefaultVerb(directive: Directive): Directive {
  const { flags } = directive;
  return {
    ...directive,
    flags: flags.replace(/[#+]/g, ""),
    goSyntax: flags.includes("#"),
    fieldNames: flags.includes("+"),
  };
}
