// Any value under one printf directive, and Go's default printing, which is `%v`.
import { unsupported } from "../errors.ts";
import { joinWithin, visit } from "../limits.ts";
import { anyType, Complex, Dict, Integer, List, Struct, typeOf, type Value } from "./values.ts";
import { type Directive, formatFloat, formatInteger, formatString, pad, truncate } from "./verbs.ts";

export function show(value: Value): string {
  return typeof value === "string" ? value : formatValue(value, { verb: "v", flags: "" });
}

/** Go's `print`: a space goes between two values when neither is a string. */
export function showAll(values: readonly Value[]): string {
  return joinWithin(values, "", (value, i) => {
    const spaced = i > 0 && typeof value !== "string" && typeof values[i - 1] !== "string";
    return spaced ? ` ${show(value)}` : show(value);
  });
}

export function formatValue(value: Value, directive: Directive): string {
  const { verb } = directive;
  if (value === null) return verb === "v" || verb === "T" ? pad("<nil>", directive) : `%!${verb}(<nil>)`;
  if (verb === "T") return pad(truncate(typeOf(value), directive), directive);
  if (verb === "p" || verb === "w") throw unsupported(`%${verb}`);
  return formatNested(value, directive, 0);
}

function formatNested(value: Value, directive: Directive, depth: number): string {
  visit(depth);
  const { verb, goSyntax } = directive;
  if (value === null) return goSyntax ? `${anyType}(nil)` : "<nil>";
  if (value instanceof List || value instanceof Dict) return formatCollection(value, directive, depth);
  if (value instanceof Struct) return formatStruct(value, directive, depth);
  if (value instanceof Integer && value.name !== undefined && !goSyntax) {
    const named = formatString(value.name, directive);
    if (named !== undefined) return named;
  }
  const fitting = formatScalar(value, directive);
  return fitting ?? `%!${verb}(${typeOf(value)}=${formatScalar(value, { ...directive, verb: "v" })})`;
}

function formatScalar(value: Exclude<Value, null | List | Dict | Struct>, directive: Directive): string | undefined {
  const { verb, flags, goSyntax } = directive;
  if (typeof value === "string") return formatString(value, directive);
  if (typeof value === "number") return formatFloat(value, directive);
  if (typeof value === "bigint") return formatInteger(value, directive);
  if (typeof value === "boolean") return verb === "v" || verb === "t" ? pad(String(value), directive) : undefined;
  if (value instanceof Complex) {
    const real = formatFloat(value.real, directive);
    return real && `(${real}${formatFloat(value.imaginary, { ...directive, flags: `${flags}+` })}i)`;
  }
  const asHex = goSyntax && value.type.startsWith("uint");
  return formatInteger(value.value, asHex ? { ...directive, verb: "x", flags: `${flags}#` } : directive);
}

function formatCollection(value: List | Dict, directive: Directive, depth: number): string {
  const inner = (item: Value) => formatNested(item, directive, depth + 1);
  const separator = directive.goSyntax ? ", " : " ";
  const body =
    value instanceof List
      ? joinWithin(value.items, separator, inner)
      : joinWithin(value.sorted(), separator, ([key, item]) => `${inner(key)}:${inner(item)}`);
  if (directive.goSyntax) return value.isNil ? `${value.type}(nil)` : `${value.type}{${body}}`;
  return value instanceof List ? `[${body}]` : `map[${body}]`;
}

function formatStruct(value: Struct, directive: Directive, depth: number): string {
  const { verb, goSyntax, fieldNames } = directive;
  const text = value.text();
  if (text !== undefined) {
    const formatted = goSyntax ? undefined : formatString(text, directive);
    // Go would show the private fields.
    if (formatted === undefined) throw unsupported(`%${goSyntax ? "#" : ""}${verb} for a ${value.type}`);
    return formatted;
  }
  const body = joinWithin([...value.fields], goSyntax ? ", " : " ", ([name, field]) => {
    return (goSyntax || fieldNames ? `${name}:` : "") + formatNested(field, directive, depth + 1);
  });
  return `${goSyntax ? value.type : ""}{${body}}`;
}
