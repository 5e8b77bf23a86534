// Reads one of kuttl's own documents against its schema. kuttl ignores unknown fields, so they only earn a warning.
import * as z from "zod";
import type { Manifest } from "../../checks/differences.ts";
import { type Source, UserError, type Warn } from "../../data/errors.ts";
import { formatPath, getPath, isMap, type Json, type JsonMap, type JsonPath, setKey } from "../../data/json.ts";
import { kindOf } from "../../data/objects.ts";
import { didYouMean } from "../../data/spelling.ts";
import { formatValue } from "../../data/values.ts";

export interface Decoded<Fields> {
  fields: Fields;
  manifest: Manifest;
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

export function decode<Fields>(manifest: Manifest, schema: z.ZodType<Fields>, warn: Warn): Decoded<Fields> {
  const kind = kindOf(manifest.value);
  const known = withoutUnknown(schema, manifest.value, [], (path, fields) => {
    const tip = advice[`${kind} ${path.filter((key) => typeof key === "string").join(".")}`];
    const key = String(path.at(-1));
    const holder = path.length > 1 ? `${formatPath(path.slice(0, -1))} of a ${kind}` : `a ${kind}`;
    warn(
      `${holder} has no field ${JSON.stringify(key)}, so it is ignored${tip ? `; ${tip}` : didYouMean(key, fields)}`,
      manifest.sourceOf(path),
    );
  });
  const result = schema.safeParse(known);
  if (result.success) return { fields: result.data, manifest, at: (...path) => manifest.sourceOf(path) };
  const [issue] = result.error.issues;
  const path = (issue?.path ?? []) as JsonPath;
  throw new UserError(`${formatPath(path)} ${complaint(issue, getPath(known, ...path))}`, manifest.sourceOf(path));
}

type OnUnknown = (path: JsonPath, known: string[]) => void;

function withoutUnknown(schema: z.core.$ZodType, value: Json, path: JsonPath, onUnknown: OnUnknown): Json {
  if (schema instanceof z.ZodOptional) return withoutUnknown(schema.unwrap(), value, path, onUnknown);
  if (schema instanceof z.ZodArray && Array.isArray(value)) {
    return value.map((item, i) => withoutUnknown(schema.element, item, [...path, i], onUnknown));
  }
  if (schema instanceof z.ZodString && value === null) return "";
  if (!isMap(value)) return value;
  const kept: JsonMap = {};
  if (schema instanceof z.ZodRecord) {
    for (const [key, inner] of Object.entries(value)) {
      setKey(kept, key, withoutUnknown(schema.valueType, inner, [...path, key], onUnknown));
    }
    return kept;
  }
  if (!(schema instanceof z.ZodObject)) return value;
  for (const [key, inner] of Object.entries(value)) {
    if (!Object.hasOwn(schema.shape, key)) onUnknown([...path, key], Object.keys(schema.shape));
    else if (inner !== null) kept[key] = withoutUnknown(schema.shape[key], inner, [...path, key], onUnknown);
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
