// Keys of an object fragment that would be dropped, though they say what to do, to what, or how to check it.

import { getKey, getPath, isMap, type Json, type JsonPath } from "../../data/json.ts";
import { UserError, type Warn } from "../../util/errors.ts";
import { didYouMean, likelySpelling } from "../../util/spelling.ts";
import { holdsTestRule, type WrittenObject } from "./fragments.ts";

export const operations = ["update", "delete", "fixture"];
export const specialKeys = ["$apply", "$check"];

const identityKeys = ["name", "namespace", "generateName", "labels"];
const otherMetadata =
  /^(annotations|uid|resourceVersion|generation|selfLink|finalizers|ownerReferences|managedFields|(creation|deletion)[A-Z]\w+)$/;
const instructions = /^\$(delete|patch|update|fixture|assert|expect|error|fatal|skip|rego)/i;

const keysOf = (value: Json | undefined) => (isMap(value) ? Object.keys(value) : []);

export function checkSpecialKeys({ value, at }: WrittenObject, warn: Warn): void {
  for (const [key, inner] of Object.entries(value)) {
    if (specialKeys.includes(key)) continue;
    const text = typeof inner === "string" ? inner : "";
    const byValue = holdsTestRule(text) ? "$check" : operations.includes(text) ? "$apply" : undefined;
    const byName = likelySpelling(`$${key.replace(/^\W+/, "")}`, specialKeys);
    if (key.startsWith("$")) {
      const meant = byName ?? byValue;
      if (meant) throw new UserError(`there is no key "${key}"; did you mean "${meant}"?`, at(key));
      if (text === "" || instructions.test(key))
        throw new UserError(`there is no key "${key}", only $apply and $check`, at(key));
      warn(`"${key}" is ignored`, at(key));
    } else if (byName && (byValue || getKey(inner, "fixture") !== undefined)) {
      throw new UserError(`"${key}" would be sent as a field; did you mean "${byName}"?`, at(key));
    } else if (/[\s[{]/.test(key)) {
      throw new UserError('this line is not a field of the object; if it is Rego, put "---" above it', at(key));
    }
    const nested = nestedSpecialKey(inner, [key]);
    if (nested)
      throw new UserError(
        `${nested.at(-1)} counts only at the top of an object; remove its indentation`,
        at(...nested),
      );
  }
}

function nestedSpecialKey(value: Json, path: JsonPath): JsonPath | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  for (const [key, inner] of Object.entries(value)) {
    const own = [...path, Array.isArray(value) ? Number(key) : key];
    const found = specialKeys.includes(key) ? own : nestedSpecialKey(inner, own);
    if (found) return found;
  }
  return undefined;
}

/** Without its name or namespace, a fragment would be about some other object. */
export function checkIdentity({ value, at }: WrittenObject, isDeletion: boolean): void {
  const { metadata = {} } = value;
  if (!isMap(metadata)) throw new UserError("metadata must hold a name or labels, indented below it", at("metadata"));
  for (const key of Object.keys(value)) {
    const meant = value.metadata === undefined && likelySpelling(key, ["metadata"]);
    if (meant) throw new UserError(`there is no field "${key}"; did you mean "${meant}"?`, at(key));
    const isLost = key === "labels" ? !metadata.name : key === "name" || key === "namespace";
    if (isLost && metadata[key] === undefined)
      throw new UserError(`"${key}" belongs in metadata; indent it there`, at(key));
  }
  const isSelector = !metadata.name && (isDeletion || !metadata.generateName);
  for (const key of Object.keys(metadata)) {
    const where = at("metadata", key);
    const hint = identityKeys.includes(key) || otherMetadata.test(key) ? undefined : didYouMean(key, identityKeys);
    if (hint || (hint === "" && (isDeletion || isSelector)))
      throw new UserError(`metadata has no field "${key}"${hint}`, where);
    if (key !== "name" && key !== "namespace") continue;
    if (typeof (metadata[key] ?? "") !== "string")
      throw new UserError(`metadata.${key} must be text; put it in quotes`, where);
    if (!metadata[key] && (isSelector || isDeletion))
      throw new UserError(`metadata.${key} is blank; fill it in`, where);
  }
  if (isSelector) checkSelector({ value, at }, isDeletion);
}

function checkSelector({ value, at }: WrittenObject, isDeletion: boolean): void {
  const labels = getPath(value, "metadata", "labels");
  if (labels !== undefined && keysOf(labels).length === 0) {
    throw new UserError("metadata.labels must hold labels, as KEY: VALUE", at("metadata", "labels"));
  }
  for (const key of keysOf(labels)) {
    if (typeof getKey(labels, key) === "string") continue;
    throw new UserError(`the label ${key} must be text; put it in quotes`, at("metadata", "labels", key));
  }
  if (!isDeletion) return;
  const [unused] = [
    ...keysOf(value.metadata).flatMap((key) => (key === "labels" || key === "namespace" ? [] : [["metadata", key]])),
    ...keysOf(value).flatMap((key) => (/^(apiVersion|kind|metadata|\$.*)$/.test(key) ? [] : [[key]])),
  ];
  if (!unused) return;
  const message = `only a name or labels choose what to delete, and not ${unused.join(".")}; add metadata.name, or remove this`;
  throw new UserError(message, at(...unused));
}
