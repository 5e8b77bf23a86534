// Finds the parts of a partial object that no object of its kind can have, going by the kind's OpenAPI schema.

import { formatPath, getKey, getList, isMap, type Json, type JsonMap, type JsonPath } from "../data/json.ts";
import { kindOf } from "../data/objects.ts";
import { dereference, referenceOf, type Schema } from "../data/openapi.ts";
import { didYouMean } from "../util/spelling.ts";
import { listSome } from "../util/words.ts";

export type { Schema };

export interface SchemaFault {
  path: JsonPath;
  message: string;
  /** For a field or an enum value that the schema lacks, and that a later version of it might have. */
  unknown?: { what: "field" | "value"; isMisspelt: boolean };
}

export interface SchemaRules {
  /** Expressions are passed over, and null matches a missing field. */
  isTree?: boolean;
  /** It is sent, and not compared with what is read back: null removes a field, and a quantity may be a number. */
  isWritten?: boolean;
  /** The schema of the object's own metadata, which is otherwise passed over. */
  metadata?: JsonMap;
}

export const neverMatches = "this can never match, so it checks nothing";

/** Whether a key or a text in an assertion tree is an expression, an iteration, a binding or an escape. */
export const isTreeSyntax = (text: string): boolean => /^\(.*\)$|^~\w*\.|->\s*\w+$|^\\.*\\$/s.test(text);

/**
 * The fields that a key of a tree leads to, if it does no more than follow, filter, index or loop over them.
 * `picksItem` says that the value below it is about one item of that list or map.
 */
export function followTreeKey(key: string): { fields: string[]; picksItem: boolean } | undefined {
  const [, each, plain, dotted, filter, index] =
    /^(~\w*\.)?(?:(\w+)|\( *([A-Za-z]\w*(?:\.[A-Za-z]\w*)*)(\[\?[^\]]*\])?(?: *\| *(?=\[))?(\[\d+\])? *\))(?: *-> *\w+)?$/.exec(
      key,
    ) ?? [];
  const fields = (plain ?? dotted)?.split(".");
  // An index straight after a filter applies to each item that passes.
  if (!fields || (index && (each || (filter && !key.includes("|"))))) return undefined;
  return { fields, picksItem: !!(each || index) };
}

const typeNames: Record<string, string> = {
  string: "text",
  integer: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
};

function typeOf(value: Json): string {
  if (Array.isArray(value)) return "array";
  return typeof value === "bigint" || Number.isInteger(value) ? "integer" : typeof value;
}

function typeAdvice(type: string, value: Json): string {
  if (type === "string" && typeof value !== "object") return "; put it in quotes";
  if (type === "array") return '; start each item with "- "';
  if (type === "object" && Array.isArray(value)) return '; remove the "- "';
  const unquoted = type === "boolean" ? /^(true|false)$/i : /^-?\d+(\.\d+)?$/;
  return typeof value === "string" && type !== "object" && unquoted.test(value) ? "; remove the quotes" : "";
}

export function schemaFaults(written: JsonMap, { root, definitions }: Schema, rules: SchemaRules = {}): SchemaFault[] {
  const { isTree, isWritten, metadata } = rules;
  const faults: SchemaFault[] = [];
  const resolve = (schema: Json | undefined) => dereference(schema, definitions);
  const elementOf = (schema: Json | undefined) => resolve(schema)?.items ?? resolve(schema)?.additionalProperties;

  /** `holders` are the schemas of the maps around the value, outermost first. */
  const visit = (value: Json, given: Json | undefined, path: JsonPath, holders: JsonMap[]): undefined => {
    // A quantity is accepted as a number too, but always read back as text.
    const isQuantity = referenceOf(given)?.endsWith("resource.Quantity") || getKey(given, "format") === "quantity";
    const schema: JsonMap | undefined = isQuantity ? { type: "string" } : resolve(given);
    const fault = (message: string, unknown?: SchemaFault["unknown"]) =>
      void faults.push({ path, message: `${formatPath(path)} ${message}`, unknown });
    if (!schema || getKey(value, "$absent") !== undefined) return;
    if (isTree && typeof value === "string" && isTreeSyntax(value)) return;
    const { type } = schema;
    if (value === null) {
      // Go writes a time that is not set as null.
      const mayBeNull = isTree || isWritten || type === undefined || schema.nullable || schema.format === "date-time";
      return mayBeNull ? undefined : fault("is never null; remove it");
    }
    const found = typeOf(value);
    const isNumber = found === "integer" || found === "number";
    const isQuery = isTree && isMap(value) && Object.keys(value).every(isTreeSyntax);
    const isEither = schema.format === "int-or-string" || schema["x-kubernetes-int-or-string"] === true;
    if (isEither) {
      const isWrong = !isQuery && !isNumber && found !== "string";
      return isWrong ? fault(`is a whole number or text, not ${typeNames[found]}`) : undefined;
    }
    if (typeof type === "string" && type !== found && !(isNumber && type === "number")) {
      if (isQuery || (isQuantity && isWritten && isNumber)) return;
      return fault(`is ${typeNames[type] ?? type}, not ${typeNames[found]}${typeAdvice(type, value)}`);
    }
    const allowed = getList(schema, "enum");
    if (typeof value !== "object" && allowed.length > 0 && !allowed.includes(value)) {
      const names = allowed.map(String);
      const shown = typeof value === "string" ? JSON.stringify(value) : String(value);
      const hint = typeof value === "string" ? didYouMean(value, names) : "";
      const unknown = { what: "value", isMisspelt: hint !== "" } as const;
      return fault(`is never ${shown}${hint || `; it is one of ${listSome(names, 10)}`}`, unknown);
    }
    if (Array.isArray(value)) for (const [i, item] of value.entries()) visit(item, schema.items, [...path, i], holders);
    if (isMap(value)) visitMap(value, schema, path, holders);
  };

  /** Gives the field's schema. If the map can have no such field, that is a fault unless its absence is what is asked. */
  const fieldOf = (schema: JsonMap, name: string, value: Json, path: JsonPath, holders: JsonMap[]) => {
    const { properties, additionalProperties: others } = schema;
    const known = getKey(properties, name) ?? others;
    if (known || !isMap(properties) || schema["x-kubernetes-preserve-unknown-fields"] === true) return known;
    if (getKey(value, "$absent") !== undefined || ((isTree || isWritten) && value === null)) return undefined;
    const holder = path.length > 1 ? formatPath(path.slice(0, -1)) : `a ${kindOf(written)}`;
    const spelling = didYouMean(name, Object.keys(properties));
    const hint = spelling || placeAdvice(name, properties, holders) || "; remove it, or correct its indentation";
    const unknown = { what: "field", isMisspelt: spelling !== "" } as const;
    faults.push({ path, message: `${holder} has no field "${name}"${hint}`, unknown });
    return undefined;
  };

  const placeAdvice = (name: string, siblings: JsonMap, holders: JsonMap[]): string => {
    const has = (schema: Json | undefined) => getKey(resolve(schema)?.properties, name) !== undefined;
    const below = Object.entries(siblings).filter(([, schema]) => has(schema) || has(elementOf(schema)));
    if (below.length === 1) return `; it belongs in "${below[0]?.[0]}"`;
    return has(holders.at(-1)) ? "; it belongs one level up" : "";
  };

  const visitMap = (value: JsonMap, schema: JsonMap, path: JsonPath, holders: JsonMap[]): void => {
    const isResource = path.length === 0 || schema["x-kubernetes-embedded-resource"] === true;
    const around = [...holders, schema];
    for (const [key, inner] of Object.entries(value)) {
      const own = [...path, key];
      if (path.length === 0 && key === "metadata") visit(inner, metadata, own, around);
      // A strategic merge patch has directives, such as $patch, among its fields.
      if ((isResource && identity.includes(key)) || (isWritten && key.startsWith("$") && key !== "$ref")) continue;
      if (!(isTree && isTreeSyntax(key))) {
        visit(inner, fieldOf(schema, key, inner, own, holders), own, around);
        continue;
      }
      const { fields = [], picksItem } = followTreeKey(key) ?? {};
      const [first] = fields;
      if (first === undefined || (isResource && identity.includes(first))) continue;
      // In CEL a bare name is a variable, so only a filter or a loop shows that it must be a field.
      const isField = key.includes("[?") || !key.includes("(");
      let found = isField ? fieldOf(schema, first, inner, own, holders) : getKey(schema.properties, first);
      for (const name of fields.slice(1)) found = getKey(resolve(found)?.properties, name);
      visit(inner, picksItem ? elementOf(found) : found, own, around);
    }
  };

  visitMap(written, root, [], []);
  return faults;
}

const identity = ["apiVersion", "kind", "metadata"];
