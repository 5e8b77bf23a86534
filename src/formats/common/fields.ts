// Reads a document against a schema as Go would: a null field is an absent one.
import * as z from "zod";
import { formatPath, getPath, isMap, type Json, type JsonMap, type JsonPath, setKey } from "../../data/json.ts";
import { formatValue } from "../../data/values.ts";
import type { YamlDocument } from "../../languages/yaml/read.ts";
import { UserError } from "../../util/errors.ts";

export function readFields<Fields>({ value, sourceOf }: YamlDocument, schema: z.ZodType<Fields>, walk: Walk): Fields {
  const known = withoutUnknown(schema, value, [], walk);
  const result = schema.safeParse(known);
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const path = (issue?.path ?? []) as JsonPath;
  throw new UserError(`${formatPath(path)} ${complaint(issue, getPath(known, ...path))}`, sourceOf(path));
}

export interface Walk {
  /** A field that the schema has, but this document may not use. */
  isBarred?(field: z.core.$ZodType): boolean;
  /** Unless it throws, the field is left out. */
  onUnknown(path: JsonPath, known: string[], isBarred: boolean): void;
}

function withoutUnknown(schema: z.core.$ZodType, value: Json, path: JsonPath, walk: Walk): Json {
  if (schema instanceof z.ZodOptional) return withoutUnknown(schema.unwrap(), value, path, walk);
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item, i) => withoutUnknown(schema.element, item, [...path, i], walk));
  }
  if (schema instanceof z.ZodString && value === null) return "";
  if (schema instanceof z.ZodObject && value === null) return {};
  if (!isMap(value)) return value;
  const kept: JsonMap = {};
  if (schema instanceof z.ZodRecord) {
    for (const [key, inner] of Object.entries(value)) {
      setKey(kept, key, withoutUnknown(schema.valueType, inner, [...path, key], walk));
    }
    return kept;
  }
  if (!(schema instanceof z.ZodObject)) return value;
  for (const [key, inner] of Object.entries(value)) {
    const field = Object.hasOwn(schema.shape, key) ? schema.shape[key] : undefined;
    const isBarred = field instanceof z.ZodOptional && walk.isBarred?.(field.unwrap()) === true;
    if (!field || isBarred) walk.onUnknown([...path, key], Object.keys(schema.shape), isBarred);
    else if (inner !== null) kept[key] = withoutUnknown(field, inner, [...path, key], walk);
  }
  return kept;
}

const typeNames: Record<string, string> = {
  string: "text",
  number: "a whole number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
};

function complaint(issue: z.core.$ZodIssue | undefined, value: Json | undefined): string {
  if (value === undefined) return "is missing";
  const found = Array.isArray(value) ? "a list" : isMap(value) ? "a map" : formatValue(value);
  if (issue?.code === "invalid_value") {
    return `must be one of ${issue.values.filter((allowed) => allowed !== "").join(", ")}, not ${found}`;
  }
  if (issue?.code !== "invalid_type") return `cannot be ${found}: ${issue?.message}`;
  const needsQuotes = issue.expected === "string" && !Array.isArray(value);
  return `must be ${typeNames[issue.expected] ?? issue.expected}, not ${found}${needsQuotes ? "; put it in quotes" : ""}`;
}
