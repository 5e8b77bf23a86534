// Reads one of kuttl's own documents against its schema.

import type { z } from "zod";
import type { Manifest } from "../../checks/differences.ts";
import type { Json, JsonPath } from "../../data/json.ts";
import { getPath } from "../../data/json.ts";
import { kindOf } from "../../data/objects.ts";
import type { Source, Warn } from "../../util/errors.ts";
import { UserError } from "../../util/errors.ts";
import { didYouMean, likelySpelling } from "../../util/spelling.ts";
import type { Walk } from "../common/fields.ts";
import { readFields } from "../common/fields.ts";
import { extensions } from "../common/schema-parts.ts";
import { extendedVersion, isExtended } from "./documents.ts";

export interface Decoded<Fields> {
  fields: Fields;
  manifest: Manifest;
  at(...path: JsonPath): Source;
}

// Mistakes that no spelling distance finds, by the kind and the path of the map that holds them.
const advice: Record<string, string> = {
  "TestStep timeout": "set it on a command, or on the step's TestAssert",
  "TestStep collectors": "collectors belong in a TestAssert",
  "TestStep resourceRefs": "move it to a TestAssert in the step's assert file",
  "TestStep assertAll": "move it to a TestAssert in the step's assert file",
  "TestStep assertAny": "move it to a TestAssert in the step's assert file",
  "TestStep script": 'make it an entry of "commands"',
  "TestAssert script": 'make it an entry of "commands"',
  "TestAssert assert": "move it to a TestStep",
  "TestAssert error": "move it to a TestStep",
  "TestAssert namespaced": "set it on a command",
  "TestAssert commands.timeout": "these commands share the timeout of the TestAssert",
  "TestAssert commands.ignoreFailure": "a command that may fail asserts nothing",
};

// Ignoring one of these, or a misspelling of one, loses no check and changes no target.
const descriptive = ["name", "description", "message", "comment", "comments", "note", "notes", "title", "summary"];
const tuning = [
  "timeout",
  "timeouts",
  "collectors",
  "index",
  "parallel",
  "suppress",
  "reportName",
  "reportGranularity",
];

/** An unknown field is an error unless nothing is lost with it. Under strict rules or seatrial/v1, it always is. */
export function decode<Fields>(
  manifest: Manifest,
  schema: z.ZodType<Fields>,
  warn: Warn,
  strict = false,
): Decoded<Fields> {
  const kind = kindOf(manifest.value);
  const onUnknown: Walk["onUnknown"] = (path, known, isExtension) => {
    const key = String(path.at(-1));
    const place = path.filter((part) => typeof part === "string");
    const tip = isExtension ? `it needs apiVersion ${extendedVersion}` : advice[`${kind} ${place.join(".")}`];
    const holder = place.length > 1 ? `${place.slice(0, -1).join(".")} of a ${kind}` : `a ${kind}`;
    const fault = `${holder} has no field ${JSON.stringify(key)}`;
    const hint = tip ? `; ${tip}` : didYouMean(key, known);
    const value = getPath(manifest.value, ...path) ?? null;
    if (strict || isExtended(manifest) || !isSafeToIgnore(kind, place, value, isExtension ? [key] : known)) {
      throw new UserError(fault + (hint || "; remove it"), manifest.sourceOf(path));
    }
    warn(`${fault}, so it is ignored${hint}`, manifest.sourceOf(path), { folded: true });
  };
  const isBarred: Walk["isBarred"] = (field) => !isExtended(manifest) && extensions.has(field);
  const fields = readFields(manifest, schema, { isBarred, onUnknown });
  return { fields, manifest, at: (...path) => manifest.sourceOf(path) };
}

function isSafeToIgnore(kind: string, place: string[], value: Json, known: string[]): boolean {
  const [top = ""] = place;
  const key = place.at(-1) ?? "";
  const meant = likelySpelling(key, known);
  if (top === "delete") return !meant && ["timeout", ...descriptive].includes(key);
  if (top === "collectors" || /^(x-|[._])/.test(key)) return true;
  // Indented too far, a field of the document lands in its metadata.
  if (top === "metadata" && place.length > 1)
    return !/^(commands?|script|assert.*|errors?|apply|delete|resourceRefs|kubeconfig|context|start.*)$/.test(key);
  if (meant) return tuning.includes(meant);
  if (value === null || descriptive.includes(key) || tuning.includes(key)) return true;
  if (key === "namespaced") return place.length === 1;
  // Without these an assert command is only judged more strictly.
  return kind === "TestAssert" && (key === "ignoreFailure" || key === "background");
}
