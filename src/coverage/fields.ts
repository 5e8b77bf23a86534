// The fields of a CRD's schema that coverage counts, and their values in an object.

import { formatPath, getKey, getList, isMap, type Json, type JsonPath } from "../data/json.ts";
import { isKubernetesType } from "./embedded.ts";

/** Each item of a list, or each value of a map. */
export const items = Symbol("items");
export const values = Symbol("values");

/** A scalar, a list or map of scalars, or an embedded Kubernetes type. */
export interface Field {
  /** As reports give it. */
  path: string;
  keys: (string | typeof items | typeof values)[];
  /** Of the field itself, or of its items. */
  enum: Json[];
  /** What the server puts there if nobody does. */
  default?: Json;
  isImmutable: boolean;
  /** It, or something that holds it, is optional and has no default. */
  canBeAbsent: boolean;
}

const isImmutable = (schema: Json) =>
  getList(schema, "x-kubernetes-validations").some((one) =>
    /^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/.test(String(getKey(one, "rule"))),
  );

function elementOf(schema: Json): [typeof items | typeof values, Json] | undefined {
  const [item, value] = [getKey(schema, "items"), getKey(schema, "additionalProperties")];
  return isMap(item) ? [items, item] : isMap(value) ? [values, value] : undefined;
}

function hasOwnFields(schema: Json): boolean {
  const element = elementOf(schema);
  if (element) return hasOwnFields(element[1]);
  return Object.keys(getKey(schema, "properties") ?? {}).length > 0 && !isKubernetesType(schema);
}

/** The fields below `spec` or `status`. */
export function fieldsUnder(root: Json | undefined, top: string): Field[] {
  const walk = (schema: Json, outer: Omit<Field, "enum">): Field[] => {
    const field = {
      ...outer,
      default: outer.default ?? getKey(schema, "default"),
      isImmutable: outer.isImmutable || isImmutable(schema),
    };
    const { path, keys } = field;
    const [element, properties] = [elementOf(schema), getKey(schema, "properties")];
    if (keys.length === 1 ? !isMap(properties) : !hasOwnFields(schema))
      return [{ ...field, enum: getList(element?.[1] ?? schema, "enum").filter((value) => value !== null) }];
    if (element && !isMap(properties)) {
      const [key, inner] = element;
      return walk(inner, {
        ...field,
        path: path + (key === items ? "[]" : ".*"),
        keys: [...keys, key],
        default: Object.values(field.default ?? [])[0],
      });
    }
    return Object.entries(isMap(properties) ? properties : {}).flatMap(([name, inner]) =>
      walk(inner, {
        ...field,
        path: path + formatPath(["_", name]).slice(1),
        keys: [...keys, name],
        default: getKey(field.default, name),
        canBeAbsent:
          field.canBeAbsent || (!getList(schema, "required").includes(name) && getKey(inner, "default") === undefined),
      }),
    );
  };
  const schema = getKey(getKey(root, "properties"), top);
  return schema ? walk(schema, { path: top, keys: [top], isImmutable: false, canBeAbsent: false }) : [];
}

export interface Occurrence {
  path: JsonPath;
  value: Json;
}

export function occurrences(object: Json | undefined, { keys }: Field): Occurrence[] {
  let found: Occurrence[] = object === undefined ? [] : [{ path: [], value: object }];
  for (const key of keys) {
    found = found.flatMap(({ path, value }) => {
      const parts: [string | number, Json | undefined][] =
        typeof key === "string"
          ? [[key, getKey(value, key)]]
          : Array.isArray(value)
            ? [...value.entries()]
            : Object.entries(isMap(value) ? value : {});
      return parts.flatMap(([name, inner]) =>
        inner === undefined || inner === null ? [] : { path: [...path, name], value: inner },
      );
    });
  }
  return found;
}
