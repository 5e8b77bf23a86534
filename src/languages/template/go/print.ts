// Any value under one printf directive, and Go's default printing, which is `%v`.
import { unsupported } from "../errors.ts";
import { joinWithin, visit } from "../limits.ts";
import { anyType, Complex, Dict, GoStruct, type GoValue, Integer, List, typeOf } from "./values.ts";
import { type Directive, pad, printfFloat, printfInteger, printfString, truncate } from "./verbs.ts";

export function show(value: GoValue): string {
  return typeof value === "string" ? value : printfValue(value, { verb: "v", flags: "" });
}

/** Go's `print`: a space goes between two values when neither is a string. */
export function showAll(values: readonly GoValue[]): string {
  return joinWithin(values, "", (value, i) => {
    const spaced = i > 0 && typeof value !== "string" && typeof values[i - 1] !== "string";
    return spaced ? ` ${show(value)}` : show(value);
  });
}

export function printfValue(value: GoValue, directive: Directive): string {
  const { verb } = directive;
  if (value === null) return verb === "v" || verb === "T" ? pad("<nil>", directive) : `%!${verb}(<nil>)`;
  if (verb === "T") return pad(truncate(typeOf(value), directive), directive);
  if (verb === "p" || verb === "w") throw unsupported(`%${verb}`);
  return formatNested(value, directive, 0);
}

function formatNested(value: GoValue, directive: Directive, depth: number): string {
  visit(depth);
  const { verb, goSyntax } = directive;
  if (value === null) return goSyntax ? `${anyType}(nil)` : "<nil>";
  if (value instanceof List || value instanceof Dict) return formatCollection(value, directive, depth);
  if (value instanceof GoStruct) return formatStruct(value, directive, depth);
  if (value instanceof Integer && value.name !== undefined && !goSyntax) {
    const named = printfString(value.name, directive);
    if (named !== undefined) return named;
  }
  const fitting = formatScalar(value, directive);
  return fitting ?? `%!${verb}(${typeOf(value)}=${formatScalar(value, { ...directive, verb: "v" })})`;
}

function formatScalar(
  value: Exclude<GoValue, null | List | Dict | GoStruct>,
  directive: Directive,
): string | undefined {
  const { verb, flags, goSyntax } = directive;
  if (typeof value === "string") return printfString(value, directive);
  if (typeof value === "number") return printfFloat(value, directive);
  if (typeof value === "bigint") return printfInteger(value, directive);
  if (typeof value === "boolean") return verb === "v" || verb === "t" ? pad(String(value), directive) : undefined;
  if (value instanceof Complex) {
    const real = printfFloat(value.real, directive);
    return real && `(${real}${printfFloat(value.imaginary, { ...directive, flags: `${flags}+` })}i)`;
  }
  const asHex = goSyntax && value.type.startsWith("uint");
  return printfInteger(value.value, asHex ? { ...directive, verb: "x", flags: `${flags}#` } : directive);
}

function formatCollection(value: List | Dict, directive: Directive, depth: number): string {
  const inner = (item: GoValue) => formatNested(item, directive, depth + 1);
  const separator = directive.goSyntax ? ", " : " ";
  const body =
    value instanceof List
      ? joinWithin(value.items, separator, inner)
      : joinWithin(value.sorted(), separator, ([key, item]) => `${inner(key)}:${inner(item)}`);
  if (directive.goSyntax) return value.isNil ? `${value.type}(nil)` : `${value.type}{${body}}`;
  return value instanceof List ? `[${body}]` : `map[${body}]`;
}

function formatStruct(value: GoStruct, directive: Directive, depth: number): string {
  const { verb, goSyntax, fieldNames } = directive;
  const text = value.text();
  if (text !== undefined) {
    const formatted = goSyntax ? undefined : printfString(text, directive);
    // Go would show the private fields.
    if (formatted === undefined) throw unsupported(`%${goSyntax ? "#" : ""}${verb} for a ${value.type}`);
    return formatted;
  }
  const body = joinWithin([...value.fields], goSyntax ? ", " : " ", ([name, field]) => {
    return (goSyntax || fieldNames ? `${name}:` : "") + formatNested(field, directive, depth + 1);
  });
  return `${goSyntax ? value.type : ""}{${body}}`;
}
