// A place in a custom resource, with all that is known about what may stand there.
import { createHash } from "node:crypto";
import { formatPath, getKey, getString, type Json, type JsonMap, type JsonPath } from "../../data/json.ts";
import { freeForm, isIntOrString, schemaOfField, schemaOfItem, typeOf } from "./schema.ts";

export interface Property {
  path: JsonPath;
  schema: JsonMap;
  /** What is written there before any change. */
  value: Json | undefined;
  /** What the server puts there if nothing is written. */
  byDefault: Json | undefined;
  /** What the project's other objects have there. */
  examples: Json[];
  /** The words of its name in lower case, such as `storage class name`. A list's item has those of the list. */
  words: string;
  parentWords: string;
  description: string;
  seed: string;
}

const maxExamples = 50;

export const wordsOf = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .replace(/([A-Z])([A-Z][a-z]{2})/g, "$1 $2")
    .replace(/[^A-Za-z\d]+/g, " ")
    .toLowerCase();

export const currentOf = ({ value, byDefault }: Property): Json | undefined => value ?? byDefault;

/** Where the schema allows anything, it goes by what is written. */
export function typeAt(property: Property): string | undefined {
  const { schema, examples } = property;
  if (isIntOrString(schema)) return "int-or-string";
  return getString(schema, "type") ?? (schema.properties ? "object" : typeOf(currentOf(property) ?? examples[0]));
}

export function rootOf(schema: JsonMap, value: JsonMap, examples: Json[], seed: string): Property {
  return { path: [], schema, value, byDefault: undefined, examples, words: "", parentWords: "", description: "", seed };
}

export function fieldOf(parent: Property, name: string): Property {
  const schema = schemaOfField(parent.schema, name) ?? freeForm;
  const inherited = parent.value === undefined ? getKey(parent.byDefault, name) : undefined;
  return {
    path: [...parent.path, name],
    schema,
    value: getKey(parent.value, name) ?? undefined,
    byDefault: inherited ?? schema.default ?? undefined,
    examples: parent.examples.map((one) => getKey(one, name) ?? null).filter((one) => one !== null),
    words: wordsOf(name),
    parentWords: parent.words,
    description: getString(schema, "description") ?? "",
    seed: parent.seed,
  };
}

export function itemOf(list: Property, index: number): Property {
  const schema = schemaOfItem(list.schema);
  return {
    ...list,
    path: [...list.path, index],
    schema,
    value: (Array.isArray(list.value) ? list.value[index] : undefined) ?? undefined,
    byDefault: undefined,
    examples: list.examples.flatMap((one) => (Array.isArray(one) ? one : [])).slice(0, maxExamples),
    description: getString(schema, "description") ?? list.description,
  };
}

export const hashOf = (...parts: (string | number)[]): string =>
  createHash("sha256").update(JSON.stringify(parts)).digest("hex");

/** Two DNS labels that no other property has, so that a search of the children finds where each went. */
export function markersOf({ seed, path }: Property): [string, string] {
  const hash = hashOf(seed, formatPath(path));
  return [`try-${hash.slice(0, 5)}a`, `try-${hash.slice(5, 10)}b`];
}
