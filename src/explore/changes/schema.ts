// Reads a CRD's schema. CEL rules and most formats are left to the API server's dry run.
import { RE2JS } from "re2js";
import { getKey, getList, getMap, isMap, type Json, type JsonMap, stringifyJson } from "../../data/json.ts";
import { BoundedMap, getOrInsert } from "../../util/collections.ts";

export const isFreeForm = (schema: JsonMap): boolean => schema["x-kubernetes-preserve-unknown-fields"] === true;
export const isIntOrString = (schema: JsonMap): boolean => schema["x-kubernetes-int-or-string"] === true;
export const fieldsOf = (schema: JsonMap): JsonMap => getMap(schema, "properties");
export const isSame = (a: Json | undefined, b: Json | undefined): boolean =>
  a === undefined || b === undefined ? a === b : a === b || keyOf(a) === keyOf(b);

/** The same text for equal values, in whatever order their keys are. */
export function keyOf(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(keyOf)}]`;
  if (!isMap(value)) return stringifyJson(value);
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${keyOf(value[key] as Json)}`)}}`;
}

export function numberIn(schema: JsonMap, keyword: string): number | undefined {
  const value = schema[keyword];
  return typeof value === "number" || typeof value === "bigint" ? Number(value) : undefined;
}

/** Those that the user must write: the server fills in the ones with a default. */
export const requiredOf = (schema: JsonMap): string[] =>
  getList(schema, "required")
    .map(String)
    .filter((name) => getKey(getKey(fieldsOf(schema), name), "default") === undefined);

export const freeForm: JsonMap = { "x-kubernetes-preserve-unknown-fields": true };

/** Nothing, if the server would prune the field. */
export function schemaOfField(schema: JsonMap, name: string): JsonMap | undefined {
  const own = getKey(fieldsOf(schema), name) ?? schema.additionalProperties;
  if (isMap(own)) return own;
  return own === true || isFreeForm(schema) ? freeForm : undefined;
}

export const schemaOfItem = (schema: JsonMap): JsonMap => (isMap(schema.items) ? schema.items : freeForm);

export function typeOf(value: Json | undefined): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" || Number.isInteger(value) ? "integer" : typeof value;
}

const patterns = new BoundedMap<string, (text: string) => boolean>(500);

export function matches(pattern: string, text: string): boolean {
  return getOrInsert(patterns, pattern, () => {
    try {
      const regex = RE2JS.compile(pattern);
      return (text) => regex.matcher(text).find();
    } catch {
      // The server takes no CRD with such a pattern.
      return () => false;
    }
  })(text);
}

const isWithin = (size: number, schema: JsonMap, what: string) =>
  size >= (numberIn(schema, `min${what}`) ?? 0) && size <= (numberIn(schema, `max${what}`) ?? Infinity);

export function satisfies(schema: JsonMap, value: Json): boolean {
  // The server drops a null, or keeps it where it is allowed.
  if (value === null) return true;
  const type = typeOf(value);
  const holds = (part: Json) => isMap(part) && satisfies(part, value);
  if (isIntOrString(schema) && type !== "integer" && type !== "string") return false;
  if (schema.type && schema.type !== type && !(schema.type === "number" && type === "integer")) return false;
  if (schema.enum && !getList(schema, "enum").some((one) => isSame(one, value))) return false;
  if (!getList(schema, "allOf").every(holds) || (schema.not && holds(schema.not))) return false;
  if (schema.anyOf && !getList(schema, "anyOf").some(holds)) return false;
  if (schema.oneOf && getList(schema, "oneOf").filter(holds).length !== 1) return false;
  if (typeof value === "boolean") return true;
  if (typeof value === "string") {
    const { pattern } = schema;
    return isWithin([...value].length, schema, "Length") && (typeof pattern !== "string" || matches(pattern, value));
  }
  if (typeof value !== "object") return numberSatisfies(schema, Number(value));
  if (Array.isArray(value)) {
    const item = schemaOfItem(schema);
    return isWithin(value.length, schema, "Items") && isUnique(schema, value) && value.every((v) => satisfies(item, v));
  }
  return (
    isWithin(Object.keys(value).length, schema, "Properties") &&
    requiredOf(schema).every((name) => Object.hasOwn(value, name)) &&
    Object.entries(value).every(([name, inner]) => satisfies(schemaOfField(schema, name) ?? freeForm, inner))
  );
}

function numberSatisfies(schema: JsonMap, value: number): boolean {
  const [min, max] = [numberIn(schema, "minimum") ?? -Infinity, numberIn(schema, "maximum") ?? Infinity];
  if (schema.format === "int32" && (value | 0) !== value) return false;
  if (!Number.isInteger(value / (numberIn(schema, "multipleOf") ?? (value || 1)))) return false;
  return (
    (schema.exclusiveMinimum ? value > min : value >= min) && (schema.exclusiveMaximum ? value < max : value <= max)
  );
}

function isUnique(schema: JsonMap, items: Json[]): boolean {
  const keys = getList(schema, "x-kubernetes-list-map-keys").map(String);
  if (keys.length === 0 && schema["x-kubernetes-list-type"] !== "set") return true;
  const identity = (item: Json) => (keys.length > 0 ? keys.map((key) => getKey(item, key) ?? null) : item);
  return new Set(items.map((item) => keyOf(identity(item)))).size === items.length;
}
