// Reads one of kuttl's own documents against its schema.
import * as z from "zod";
import type { Manifest } from "../../checks/differences.ts";
import { type Source, UserError, type Warn } from "../../data/errors.ts";
import { formatPath, getPath, isMap, type Json, type JsonMap, type JsonPath, setKey } from "../../data/json.ts";
import { kindOf } from "../../data/objects.ts";
import { didYouMean } from "../../data/spelling.ts";
import { formatValue } from "../../data/values.ts";
import { extendedVersion, isExtended } from "./documents.ts";
import { extensions } from "./schema-parts.ts";

export interface Decoded<Fields> {
  fields: Fields;
  manifest: Manifest;
  /** The paths of its unknown fields. */
  ignored: JsonPath[];
  at(...path: JsonPath): Source;
}

// Slips that no spelling distance finds, by the kind and the path of the map that holds them.
const advice: Record<string, string> = {
  "TestStep timeout": "set it on a command, or on the step's TestAssert",
  "TestStep collectors": "collectors belong in a TestAssert",
  "TestAssert namespaced": "set it on a command",
  "TestAssert commands.timeout": "these commands share the timeout of the TestAssert",
  "TestAssert commands.ignoreFailure": "a command that may fail asserts nothing",
  "TestStep delete.metadata": "name, namespace and labels go directly in the entry",
};

/** An unknown field is an error if the suite is strict or the document is of seatrial/v1. */
export function decode<Fields>(
  manifest: Manifest,
  schema: z.ZodType<Fields>,
  warn: Warn,
  strict = false,
): Decoded<Fields> {
  const kind = kindOf(manifest.value);
  const ignored: JsonPath[] = [];
  const onUnknown: Walk["onUnknown"] = (path, fields, isExtension) => {
    const key = String(path.at(-1));
    const tip = isExtension
      ? `it needs apiVersion ${extendedVersion}`
      : advice[`${kind} ${path.filter((part) => typeof part === "string").join(".")}`];
    const holder = path.length > 1 ? `${formatPath(path.slice(0, -1))} of a ${kind}` : `a ${kind}`;
    const [fault, hint] = [`${holder} has no field ${JSON.stringify(key)}`, tip ? `; ${tip}` : didYouMean(key, fields)];
    if (strict || isExtended(manifest)) throw new UserError(fault + hint, manifest.sourceOf(path));
    warn(`${fault}, so it is ignored${hint}`, manifest.sourceOf(path));
    ignored.push(path);
  };
  const known = withoutUnknown(schema, manifest.value, [], { allowsExtensions: isExtended(manifest), onUnknown });
  const result = schema.safeParse(known);
  if (result.success) return { fields: result.data, manifest, ignored, at: (...path) => manifest.sourceOf(path) };
  const [issue] = result.error.issues;
  const path = (issue?.path ?? []) as JsonPath;
  throw new UserError(`${formatPath(path)} ${complaint(issue, getPath(known, ...path))}`, manifest.sourceOf(path));
}

interface Walk {
  allowsExtensions: boolean;
  onUnknown(path: JsonPath, known: string[], isExtension: boolean): void;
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
    const isBarred = !walk.allowsExtensions && field instanceof z.ZodOptional && extensions.has(field.unwrap());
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
