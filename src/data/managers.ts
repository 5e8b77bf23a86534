// Who wrote a field, by the object's managedFields.
import {
  getKey,
  getList,
  getMap,
  getPath,
  getString,
  isMap,
  type Json,
  type JsonMap,
  type JsonPath,
  parseJson,
} from "./json.ts";

/** The manager that owns the field most specifically, and then the latest. An absent field has none. */
export function managerOf(object: JsonMap, path: JsonPath): string | undefined {
  if (getPath(object, ...path) === undefined) return undefined;
  const owners = getList(object, "metadata", "managedFields")
    .map((entry) => ({
      entry,
      depth: ownedDepth(getKey(entry, "fieldsV1"), object, path),
      time: getString(entry, "time") ?? "",
    }))
    .filter(({ depth }) => depth > 0)
    .sort((a, b) => a.depth - b.depth || a.time.localeCompare(b.time));
  return getString(owners.at(-1)?.entry, "manager");
}

/** How many keys of the path the field set covers, or 0 if it lacks the path. An atomic field ends it early. */
function ownedDepth(fields: Json | undefined, object: JsonMap, path: JsonPath): number {
  let owned = fields;
  for (const [depth, key] of path.entries()) {
    const names = Object.keys(getMap(owned));
    if (names.length === 0) return depth;
    const item = getPath(object, ...path.slice(0, depth + 1));
    const name = typeof key === "string" ? `f:${key}` : names.find((one) => namesItem(one, key, item));
    owned = getKey(owned, name ?? "");
    if (owned === undefined) return 0;
  }
  return path.length;
}

function namesItem(name: string, index: number, item: Json | undefined): boolean {
  if (name.startsWith("i:")) return name === `i:${index}`;
  if (!/^[kv]:/.test(name)) return false;
  const identity = parseJson(name.slice(2));
  return isMap(identity)
    ? Object.entries(identity).every(([key, value]) => getKey(item, key) === value)
    : identity === item;
}
