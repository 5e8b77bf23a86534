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
}

export const neverMatches = "this can never match, so it checks nothing";

/** Whether a key or a text in an assertion tree is an expression, an iteration, a binding or an escape. */
export const isTreeSyntax = (text: string): boolean => /^\(.*\)$|^~\w*\.|->\s*\w+$|^\\.*\\$/s.test(text);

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

/** In a tree, expressions are passed over, and null matches a missing field. */
export function schemaFaults(written: JsonMap, { root, definitions }: Schema, isTree = false): SchemaFault[] {
  const faults: SchemaFault[] = [];

  const visit = (value: Json, given: Json | undefined, path: JsonPath): undefined => {
    // A quantity is accepted as a number too, but always read back as text.
    const isQuantity = referenceOf(given)?.endsWith("resource.Quantity");
    const schema: JsonMap | undefined = isQuantity ? { type: "string" } : dereference(given, definitions);
    const fault = (message: string) => void faults.push({ path, message: `${formatPath(path)} ${message}` });
    if (!schema || getKey(value, "$absent") !== undefined) return;
    if (isTree && (value === null || (typeof value === "string" && isTreeSyntax(value)))) return;
    const { type } = schema;
    if (value === null) {
      // Go writes a time that is not set as null.
      if (type !== undefined && !schema.nullable && schema.format !== "date-time") fault("is never null; remove it");
      return;
    }
    const found = typeOf(value);
    const isQuery = isTree && isMap(value) && Object.keys(value).every(isTreeSyntax);
    const isEither = schema.format === "int-or-string" || schema["x-kubernetes-int-or-string"] === true;
    if (typeof type === "string" && type !== found && !(type === "number" && found === "integer")) {
      if (isQuery || (isEither && found !== "object")) return;
      const quotes =
        type === "string" && typeof value !== "object"
          ? "; put it in quotes"
          : found === "string" && /integer|number|boolean/.test(type)
            ? "; remove the quotes"
            : "";
      return fault(`is ${typeNames[type] ?? type}, not ${typeNames[found]}${quotes}`);
    }
    const allowed = getList(schema, "enum");
    if (typeof value === "string" && allowed.length > 0 && !allowed.includes(value)) {
      const names = allowed.map(String);
      return fault(
        `is never ${JSON.stringify(value)}${didYouMean(value, names) || `; it is one of ${listSome(names, 10)}`}`,
      );
    }
    if (Array.isArray(value)) for (const [i, item] of value.entries()) visit(item, schema.items, [...path, i]);
    if (isMap(value)) visitMap(value, schema, path);
  };

  const visitMap = (value: JsonMap, schema: JsonMap, path: JsonPath): void => {
    const { properties, additionalProperties: others } = schema;
    const isResource = path.length === 0 || schema["x-kubernetes-embedded-resource"] === true;
    const isOpen = !isMap(properties) || !!others || schema["x-kubernetes-preserve-unknown-fields"] === true;
    for (const [key, inner] of Object.entries(value)) {
      if ((isTree && isTreeSyntax(key)) || (isResource && ["apiVersion", "kind", "metadata"].includes(key))) continue;
      const known = getKey(properties, key);
      if (known !== undefined || isOpen) visit(inner, known ?? others, [...path, key]);
      else if (getKey(inner, "$absent") === undefined && !(isTree && inner === null)) {
        const holder = path.length > 0 ? formatPath(path) : `a ${kindOf(written)}`;
        const hint = didYouMean(key, Object.keys(properties)) || "; remove it, or correct its indentation";
        faults.push({ path: [...path, key], message: `${holder} has no field "${key}"${hint}` });
      }
    }
  };

  visitMap(written, root, []);
  return faults;
}
