// An object as a flat set of fields, without what differs between any two runs.

import { createHash } from "node:crypto";
import type { Json, JsonMap, JsonPath } from "../../data/json.ts";
import { formatPath, getKey, getList, getMap, getPath, isMap, parseJson, stringifyJson } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import { isBuiltIn, isSecret, queryFor } from "../../data/objects.ts";
import { isGeneratedName } from "../../engine/namespace-names.ts";

/** A map's key, or the item of a list that has this value at that path. */
export type Segment = string | { by: JsonPath; is: Json };

export interface Field {
  path: Segment[];
  value: Json;
  /** Equal for equal values. The order of a list does not count. */
  text: string;
}

/** By the path as it is printed. */
export type Fields = Map<string, Field>;

export const namespaceToken = "<namespace>";
/** Set and removed again to wake a controller. */
export const touchAnnotation = "seatrial/touched";

const uid = /\b[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\b/g;
const time = /\b\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d+)?(Z| ?[+-]\d\d:?\d\d)?/g;
const kubernetesOwn =
  /^(deployment\.kubernetes\.io|(pv|volume|volume\.beta)\.kubernetes\.io)\/|^deprecated\.daemonset\.|^kubectl\.kubernetes\.io\/last-/;
const itemKeys: JsonPath[] = [["mountPath"], ["name"], ["type"], ["metadata", "name"], ["key"], ["port"]];

export function normalizeText(text: string, namespace: string): string {
  // A short name such as `default` is an ordinary word too, and is the same in every run anyway.
  const placed = isGeneratedName(namespace) ? text.replaceAll(namespace, namespaceToken) : text;
  return placed.replace(uid, "<uid>").replace(time, "<time>");
}

export const withNamespaceToken = (object: JsonMap, namespace: string): JsonMap =>
  isGeneratedName(namespace) ? getMap(parseJson(stringifyJson(object).replaceAll(namespace, namespaceToken))) : object;

export const withNamespace = (query: Query, namespace: string): Query => ({
  ...query,
  name: query.name?.replaceAll(namespaceToken, namespace),
  namespace: query.namespace?.replaceAll(namespaceToken, namespace),
});

/** Whether the value stands for something that no test could name. */
export const hasPlaceholder = (text: string): boolean => /<(uid|time|digest)\b/.test(text);

export function formatSegments(path: Segment[]): string {
  const parts = path.map((one) => (typeof one === "string" ? formatPath(["", one]) : `[${one.is}]`));
  return parts
    .map((part) => part.replace(/^\[""\]/, ""))
    .join("")
    .replace(/^\./, "");
}

/** A built-in kind's status is left out: Kubernetes writes it, and not the operator. */
export function fieldsOf(object: JsonMap, namespace: string): Fields {
  const fields: Fields = new Map();
  const { apiVersion: _version, kind: _kind, metadata, status, ...rest } = object;
  const query = queryFor(object);
  const add = (value: Json | undefined, path: Segment[]): void => {
    if (value === undefined || value === null) return;
    if (isMap(value)) {
      for (const [key, inner] of Object.entries(value)) {
        if (!isNoise(path, key)) add(inner, [...path, normalizeText(key, namespace)]);
      }
      return;
    }
    const by = Array.isArray(value) && itemKeys.find((key) => isKeyOf(value, key));
    if (by) {
      for (const item of value) add(item, [...path, { by, is: normalized(getPath(item, ...by) ?? null, namespace) }]);
    } else if (!Array.isArray(value) || value.length > 0) {
      const plain = normalized(value, namespace);
      fields.set(formatSegments(path), {
        path,
        value: plain,
        text: quantityText(plain, path.at(-1)) ?? canonical(plain),
      });
    }
  };
  const { labels, annotations, finalizers, deletionTimestamp } = getMap(metadata);
  const ownerReferences = getList(metadata, "ownerReferences").map((owner) => ({
    name: getKey(owner, "name") ?? null,
    kind: getKey(owner, "kind") ?? null,
  }));
  for (const [key, value] of Object.entries({ labels, annotations, finalizers, deletionTimestamp, ownerReferences }))
    add(value, ["metadata", key]);
  add(isSecret(query) ? { ...rest, data: digestsOf(getMap(rest.data), namespace) } : rest, []);
  if (!isBuiltIn(query.apiVersion) && isMap(status)) add(withoutGeneration(status, getMap(metadata)), ["status"]);
  return fields;
}

/** The number differs between an object that was updated and a new one. */
function withoutGeneration(status: JsonMap, { generation }: JsonMap): JsonMap {
  if (status.observedGeneration === undefined) return status;
  return { ...status, observedGeneration: status.observedGeneration === generation ? "current" : "behind" };
}

function isNoise(path: Segment[], key: string): boolean {
  if (path.at(-1) === "annotations") return key === touchAnnotation || kubernetesOwn.test(key);
  if (path[0] !== "status") return false;
  const isInCondition = path.at(-2) === "conditions";
  return isInCondition ? key !== "type" && key !== "status" : /^(message|reason)$/i.test(key);
}

function isKeyOf(list: Json[], key: JsonPath): boolean {
  const values = list.map((item) => (isMap(item) ? getPath(item, ...key) : undefined));
  const isScalar = (value?: Json) => typeof value === "string" || typeof value === "number";
  return list.length > 0 && values.every(isScalar) && new Set(values).size === list.length;
}

/** A Secret's values are compared, and never kept. */
function digestsOf(data: JsonMap, namespace: string): JsonMap {
  const digest = (value: Json) => {
    const text = normalizeText(Buffer.from(String(value), "base64").toString("latin1"), namespace);
    return `<digest ${createHash("sha256").update(text).digest("hex")}>`;
  };
  return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, digest(value)]));
}

function normalized(value: Json, namespace: string): Json {
  if (typeof value === "string") return normalizeText(value, namespace);
  if (Array.isArray(value)) return value.map((item) => normalized(item, namespace));
  if (!isMap(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, normalized(inner, namespace)]));
}

/** Go's maps have no order, and so neither have many lists that operators make from them. */
function canonical(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(canonical).sort().join(",")}]`;
  if (!isMap(value)) return stringifyJson(value);
  const entries = Object.entries(value).map(([key, inner]) => `${JSON.stringify(key)}:${canonical(inner)}`);
  return `{${entries.sort().join(",")}}`;
}

const quantitySuffixes = ["k", "M", "G", "T", "P"];

/** Go writes `2000m` back as `2`. A bare decimal is left alone unless it is a CPU's, since it may be a version. */
function quantityText(value: Json, key?: Segment): string | undefined {
  const [, digits, suffix = ""] = /^((?:0|[1-9]\d{0,14})(?:\.\d+)?)(m|k|[MGTP]|[KMGTP]i)?$/.exec(String(value)) ?? [];
  if (typeof value !== "string" || !digits || (!suffix && digits.includes(".") && key !== "cpu")) return undefined;
  const power = quantitySuffixes.indexOf(suffix.charAt(0).replace("K", "k")) + 1;
  return `"${suffix === "m" ? Number(digits) / 1000 : Number(digits) * (suffix.endsWith("i") ? 1024 : 1000) ** power}"`;
}
