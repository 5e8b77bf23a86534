// Values of objects as a failure shows them: on one line, short, and hidden where they are a Secret's.
import { getMap, isMap, type Json, type JsonMap, type JsonPath } from "./json.ts";
import { isSecret, type Kind, queryFor } from "./objects.ts";

const maxValue = 400;
export const lastApplied = "kubectl.kubernetes.io/last-applied-configuration";

export const hidden = "(secret, hidden)";

export const absent = "(absent)";

export function isSecretField(kind: Kind, path: JsonPath): boolean {
  if (!isSecret(kind)) return false;
  const [top] = path;
  const leadsToLastApplied = ["metadata", "annotations", lastApplied].every((key, i) => (path[i] ?? key) === key);
  return top === "data" || top === "stringData" || leadsToLastApplied;
}

/** In YAML's flow style, with text always quoted so that `"1"` and `1` look different. */
export function formatValue(value: Json | undefined): string {
  if (value === undefined) return absent;
  const text = flow(value);
  if (text.length <= maxValue) return text;
  // Cut between words only: part of a secret value would escape masking.
  return `${text.slice(0, maxValue).replace(/[^\s"]*$/, "")}… (${text.length} characters)`;
}

export function formatField(kind: Kind, path: JsonPath, value: Json | undefined): string {
  return value !== undefined && isSecretField(kind, path) ? hidden : formatValue(value);
}

/** A copy that is safe to store: without a Secret's values, and without managedFields. */
export function withoutSecrets(object: JsonMap): JsonMap {
  const { managedFields: _bulk, ...metadata } = getMap(object.metadata);
  if (!isSecret(queryFor(object))) return { ...object, metadata };
  const hide = (map: Json | undefined, isHidden: (key: string) => boolean) =>
    Object.fromEntries(Object.entries(getMap(map)).map(([key, value]) => [key, isHidden(key) ? hidden : value]));
  const annotations = hide(metadata.annotations, (key) => key === lastApplied);
  return { ...object, metadata: { ...metadata, annotations }, data: hide(object.data, () => true) };
}

function flow(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(flow).join(", ")}]`;
  if (!isMap(value)) return typeof value === "string" ? JSON.stringify(value) : String(value);
  const entries = Object.entries(value).map(
    ([key, inner]) => `${/^[\w./-]+$/.test(key) ? key : JSON.stringify(key)}: ${flow(inner)}`,
  );
  return `{${entries.join(", ")}}`;
}
