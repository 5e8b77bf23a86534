// Reads one of kuttl's own documents against its schema.
import type * as z from "zod";
import type { Manifest } from "../../checks/differences.ts";
import { type Source, UserError, type Warn } from "../../data/errors.ts";
import { formatPath, type JsonPath } from "../../data/json.ts";
import { kindOf } from "../../data/objects.ts";
import { didYouMean } from "../../data/spelling.ts";
import { readFields, type Walk } from "../common/fields.ts";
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
  const isBarred: Walk["isBarred"] = (field) => !isExtended(manifest) && extensions.has(field);
  const fields = readFields(manifest, schema, { isBarred, onUnknown });
  return { fields, manifest, ignored, at: (...path) => manifest.sourceOf(path) };
}
