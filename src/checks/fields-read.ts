// The fields that a partial object speaks of.

import { isMap, type Json, type JsonMap, type JsonPath, stringifyJson } from "../data/json.ts";
import { queryFor } from "../data/objects.ts";
import type { FieldRead } from "../plan/checks.ts";
import { followTreeKey, isTreeSyntax } from "./schema.ts";

export function fieldsRead(written: JsonMap, isTree = false): FieldRead[] {
  const { apiVersion, kind } = queryFor(written);
  const walk = (value: Json, path: JsonPath): Pick<FieldRead, "path" | "expression">[] => {
    if (Array.isArray(value)) return [{ path }, ...value.flatMap((item, i) => walk(item, [...path, i]))];
    if (!isMap(value)) return [{ path, expression: isTree && isExpression(value) ? value : undefined }];
    return Object.entries(value).flatMap(([key, inner]) => {
      if (!(isTree && isTreeSyntax(key))) return walk(inner, [...path, key]);
      const { fields, picksItem } = followTreeKey(key) ?? {};
      if (!fields) return [{ path, expression: `${key} ${stringifyJson(inner)}` }];
      const target = [...path, ...fields];
      return [
        { path: target, expression: /\[\?.*/s.exec(key)?.[0] },
        ...walk(inner, picksItem ? [...target, 0] : target),
      ];
    });
  };
  return walk(written, []).map((read) => ({ apiVersion, kind, ...read }));
}

const isExpression = (value: Json): value is string => typeof value === "string" && isTreeSyntax(value);
