// Fields that a rule reads, and that no object of the kind can have, by the cluster's OpenAPI schemas.

import type { BadRead } from "../../checks/rego/check.ts";
import { formatKeys, type Key } from "../../checks/rego/reads.ts";
import { getKey, getString, isMap, type Json, type JsonMap } from "../../data/json.ts";
import { groupOf, isBuiltIn, type Kind } from "../../data/objects.ts";
import { dereference, schemaIn } from "../../data/openapi.ts";
import type { Runtime } from "../../plan/runtime.ts";
import { groupBy } from "../../util/collections.ts";
import { didYouMean } from "../../util/spelling.ts";
import { listSome } from "../../util/words.ts";
import { isReplaced, isSkip, type RuleRead } from "./bad-reads.ts";
import { isText } from "./resource-paths.ts";

export interface FieldRead extends RuleRead {
  /** The kinds that the object may have. */
  kinds: Kind[];
  /** Some objects of these kinds. */
  examples: readonly JsonMap[];
  fields: Key[];
}

interface MissingField {
  at: number;
  known: string[];
}

/** By server and API version. A CRD may change, so the cache is trusted only when it says that a field exists. */
const kept = new Map<string, Json | undefined>();

function has(value: Json | undefined, [key, ...rest]: Key[]): boolean {
  if (key === undefined || typeof value !== "object" || value === null) return key === undefined && value !== undefined;
  if (!isText(key)) return Object.values(value).some((inner) => has(inner, rest));
  return has(Array.isArray(value) ? value[Number(key)] : getKey(value, key), rest);
}

function missingIn(document: Json | undefined, kind: Kind, fields: Key[]): MissingField | undefined {
  const { root, definitions } = schemaIn(document, kind) ?? {};
  let schema: Json | undefined = root;
  for (const [at, key] of fields.entries()) {
    schema = dereference(schema, definitions);
    const type = getString(schema, "type");
    const properties = getKey(schema, "properties");
    const own = isText(key) ? getKey(properties, key) : undefined;
    if (own) schema = own;
    else if (type === "array" && (!isText(key) || /^\d+$/.test(key))) schema = getKey(schema, "items");
    else if (getKey(schema, "additionalProperties")) schema = getKey(schema, "additionalProperties");
    else if (!isText(key) || !type || getKey(schema, "x-kubernetes-preserve-unknown-fields")) return undefined;
    else if (type === "object" && !properties) return undefined;
    else return { at, known: isMap(properties) ? Object.keys(properties) : [] };
  }
  return undefined;
}

/** Without a schema, as from a server before Kubernetes 1.24, every field may exist. */
async function findMissing(
  kind: Kind,
  fields: Key[],
  fetched: Set<string>,
  runtime: Runtime,
): Promise<MissingField | undefined> {
  const { apiVersion } = kind;
  const id = `${runtime.server()} ${apiVersion}`;
  if (kept.get(id) && !missingIn(kept.get(id), kind, fields)) return undefined;
  if (!fetched.has(id)) {
    fetched.add(id);
    const reply = await runtime
      .get(`/openapi/v3/${groupOf(apiVersion) ? "apis" : "api"}/${apiVersion}`)
      .catch(() => null);
    runtime.signal.throwIfAborted();
    kept.set(id, reply && { components: reply.components ?? null });
  }
  return missingIn(kept.get(id), kind, fields);
}

export async function unknownFields(reads: FieldRead[], runtime: Runtime): Promise<BadRead[]> {
  const fetched = new Set<string>();
  const found: BadRead[] = [];
  const checked = reads.filter((read) => read.fields.length > 0 && read.kinds.length > 0 && !isReplaced(read));
  const byFields = groupBy(checked, ({ rule, fields }) => `${rule.name} ${formatKeys(["", ...fields])}`);
  // One line may be meant for several kinds, and needs only one of them to have the field.
  for (const group of byFields.values()) {
    const { rule, fields, kinds } = group[0] as FieldRead;
    const [kind] = kinds;
    if (!kind || group.some(({ examples }) => examples.some((object) => has(object, fields)))) continue;
    const results = [];
    for (const one of group.flatMap((read) => read.kinds))
      results.push(await findMissing(one, fields, fetched, runtime));
    const [missing] = results;
    if (!missing || results.includes(undefined)) continue;
    const key = String(fields[missing.at]);
    const hint = didYouMean(key, missing.known);
    // A function may serve other kinds too, and a skip may ask for a field of a later version.
    if (!hint && (isSkip(rule) || !group.some(({ read }) => read.isDirect))) continue;
    const path = formatKeys(["", ...fields.slice(0, missing.at + 1)]).replace(/^\./, "");
    const others =
      missing.known.length > 0 ? `; there are ${listSome(missing.known, 12)}` : "; its parent has no fields";
    // A CRD's schema is published a moment after it changes.
    found.push({
      rule,
      key,
      message: `a ${kind.kind} has no field ${path}${hint || others}`,
      isFinal: isBuiltIn(kind.apiVersion),
    });
  }
  return found;
}
