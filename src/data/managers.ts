// Who wrote a field, by the object's managedFields.
import {
  getKey,
  getList,
  getPath,
  getString,
  isMap,
  type Json,
  type JsonMap,
  type JsonPath,
  parseJson,
} from "./json.ts";

/** Of several that share the field, the one that wrote last. Nobody owns a field that is absent. */
export function managerOf(object: JsonMap, path: JsonPath): string | undefined {
  if (getPath(object, ...path) === undefined) return undefined;
  const owners = getList(object, "metadata", "managedFields")
    .filter((entry) => owns(getKey(entry, "fieldsV1"), object, path))
    .sort((a, b) => (getString(a, "time") ?? "").localeCompare(getString(b, "time") ?? ""));
  return getString(owners.at(-1), "manager");
}

function owns(fields: Json | undefined, value: Json | undefined, [key, ...rest]: JsonPath): boolean {
  if (!isMap(fields)) return false;
  if (key === undefined) return true;
  const inner = getPath(value, key);
  const entry = typeof key === "string" ? `f:${key}` : Object.keys(fields).find((name) => namesItem(name, key, inner));
  const owned = entry === undefined ? undefined : getKey(fields, entry);
  // A list or map that is owned whole has nothing listed inside it.
  return isMap(owned) && (Object.keys(owned).length === 0 || owns(owned, inner, rest));
}

function namesItem(name: string, index: number, item: Json | undefined): boolean {
  if (name.startsWith("i:")) return name === `i:${index}`;
  if (!/^[kv]:/.test(name)) return false;
  const identity = parseJson(name.slice(2));
  return isMap(identity)
    ? Object.entries(identity).every(([key, value]) => getKey(item, key) === value)
    : identity === item;
}
