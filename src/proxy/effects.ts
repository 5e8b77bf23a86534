// What a write changed, and what it asked for in vain.
import { differencesBetween, type FieldDifference } from "../data/differences.ts";
import { formatPath, getKey, getList, getPath, isMap, type Json, type JsonMap, type JsonPath } from "../data/json.ts";
import { formatField } from "../data/values.ts";
import type { Permission } from "../record/events.ts";
import type { RequestInfo } from "./request-info.ts";
import type { FieldChanges } from "./traffic.ts";

const maxFields = 25;

export const isSecrets = ({ group, plural }: RequestInfo): boolean => group === "" && plural === "secrets";

/** The URL says what is a Secret, since an answer may hold only its metadata, under another kind. */
function format(info: RequestInfo, differences: FieldDifference[]): FieldChanges {
  const kind = { apiVersion: info.apiVersion, kind: isSecrets(info) ? "Secret" : "" };
  return differences.map(([path, before, after]) => ({
    path: formatPath(path),
    before: formatField(kind, path, before),
    after: formatField(kind, path, after),
  }));
}

/** Without `before`, the fields of a new object. */
export function changesOf(info: RequestInfo, before: JsonMap | undefined, after: JsonMap): FieldChanges {
  const { apiVersion = null, kind = null, metadata } = after;
  const identity = ["name", "namespace", "uid", "creationTimestamp"].map((key) => [key, getKey(metadata, key)]);
  const base = { ...(before ?? { metadata: Object.fromEntries(identity) }), apiVersion, kind };
  return format(info, differencesBetween(base, { ...after, apiVersion, kind }, maxFields));
}

/** A patch may follow a write by others that the controller has yet to be shown. Most of those are to the status. */
export function ownChanges({ verb, subresource }: RequestInfo, body: Json, changes: FieldChanges): FieldChanges {
  if (verb !== "patch") return changes;
  const isStatus = ({ path }: FieldChanges[number]) => /^status\b/.test(path);
  if (subresource === "status") return changes.filter(isStatus);
  const sendsStatus = body === null || fieldsSent(body).some(([[top]]) => top === "status");
  return sendsStatus ? changes : changes.filter((change) => !isStatus(change));
}

// Go writes these for fields that were never set.
const isZero = (value: Json) => !value || (typeof value === "object" && Object.keys(value).length === 0);

function* leavesOf(value: Json, path: JsonPath): Generator<[JsonPath, Json]> {
  if (isZero(value)) return;
  if (isMap(value)) for (const [key, inner] of Object.entries(value)) yield* leavesOf(inner, [...path, key]);
  else if (Array.isArray(value)) for (const [i, item] of value.entries()) yield* leavesOf(item, [...path, i]);
  else yield [path, value];
}

function fieldsSent(body: Json): [JsonPath, Json][] {
  if (!Array.isArray(body)) return [...leavesOf(body, [])];
  return body.flatMap((operation) => {
    const keys = String(getKey(operation, "path")).split("/").slice(1);
    const path = keys.map((key) => (/^\d+$/.test(key) ? Number(key) : key.replace(/~1/g, "/").replace(/~0/g, "~")));
    const isSet = ["add", "replace"].includes(String(getKey(operation, "op"))) && !keys.includes("-");
    return isSet ? [...leavesOf(getKey(operation, "value") ?? null, path)] : [];
  });
}

/** Those that the server's warnings say it dropped. */
export const unknownFields = (warnings: string[]): string[] =>
  warnings.flatMap((text) => /^unknown field "(.+)"$/.exec(text)?.[1] ?? []);

/**
 * The fields of a JSON body that the server dropped: a status sent to the main resource, anything else sent to the
 * status, and what a warning calls unknown. Other differences are the work of defaults and webhooks.
 */
export function ignoredFields(info: RequestInfo, body: Json, stored: JsonMap, warnings: string[]): FieldChanges {
  if (info.subresource !== undefined && info.subresource !== "status") return [];
  const unknown = unknownFields(warnings);
  const isUnknown = (path: JsonPath) => {
    const dotted = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key}`)).join("");
    return unknown.some((field) => `${dotted.replaceAll("[", ".[")}.`.startsWith(`.${field.replaceAll("[", ".[")}.`));
  };
  const isMisdirected = ([top]: JsonPath) =>
    info.subresource ? !["status", "apiVersion", "kind", "metadata"].includes(String(top)) : top === "status";
  const dropped = fieldsSent(body)
    .map(([path, sent]): FieldDifference => [path, getPath(stored, ...path), sent])
    .filter(([path, kept, sent]) => kept !== sent && (isMisdirected(path) || isUnknown(path)));
  return format(info, dropped.slice(0, maxFields));
}

/** What a refused write would have changed. */
export function attemptedChanges(info: RequestInfo, body: Json, before: JsonMap): FieldChanges {
  const wanted = fieldsSent(body)
    .map(([path, sent]): FieldDifference => [path, getPath(before, ...path), sent])
    .filter(([path, was, sent]) => was !== sent && !/^(resourceVersion|generation|managedFields)$/.test(`${path[1]}`))
    .filter(([path]) => path.length > 1);
  return format(info, wanted.slice(0, maxFields));
}

/** The owners whose `finalizers` a write needs the right to update, where the server enforces that. */
export function blockedOwners(before: JsonMap | undefined, after: JsonMap): Json[] {
  const blocking = (object?: JsonMap) =>
    getList(object, "metadata", "ownerReferences").filter((owner) => getKey(owner, "blockOwnerDeletion") === true);
  const earlier = blocking(before).map((owner) => getKey(owner, "uid"));
  return blocking(after).filter((owner) => !earlier.includes(getKey(owner, "uid")));
}

/** The permission that RBAC's refusal names. It may not be the request's own: an apply that creates needs `create`. */
export function missingPermission(message: string): Permission | undefined {
  const [, verb, resource, group] = /cannot (\w+) resource "([^"]+)" in API group "([^"]*)"/.exec(message) ?? [];
  return verb && resource && group !== undefined ? { verb, resource, group } : undefined;
}
