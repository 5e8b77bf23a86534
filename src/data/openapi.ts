// Finds schemas in an OpenAPI v3 document of the API server.

import { getKey, getList, getPath, getString, isMap, type Json, type JsonMap } from "./json.ts";
import type { Kind } from "./objects.ts";

export interface Schema {
  root: JsonMap;
  /** What `$ref` may name. */
  definitions?: JsonMap;
}

export function schemaIn(document: Json | undefined, { apiVersion, kind }: Kind): Schema | undefined {
  const definitions = getPath(document, "components", "schemas");
  if (!isMap(definitions)) return undefined;
  const isOurs = (one: Json) =>
    getString(one, "kind") === kind &&
    [getString(one, "group"), getString(one, "version")].filter(Boolean).join("/") === apiVersion;
  const root = Object.values(definitions).find((one) => getList(one, "x-kubernetes-group-version-kind").some(isOurs));
  return isMap(root) ? { root, definitions } : undefined;
}

/** The name of the definition that a schema refers to, if it is a reference. */
export function referenceOf(schema: Json | undefined): string | undefined {
  return (getString(schema, "$ref") ?? getString(schema, "allOf", 0, "$ref"))?.split("/").at(-1);
}

export function dereference(schema: Json | undefined, definitions: JsonMap | undefined): JsonMap | undefined {
  const name = referenceOf(schema);
  const found = name === undefined ? schema : getKey(definitions, name);
  return isMap(found) ? found : undefined;
}
