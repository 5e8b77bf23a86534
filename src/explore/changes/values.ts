// Values for a property that satisfy its schema and differ from the present one, the likeliest first.
import { getKey, getList, isMap, type Json, type JsonMap, setKey } from "../../data/json.ts";
import { saidDefault } from "./descriptions.ts";
import { type KubernetesType, kubernetesTypeOf } from "./kubernetes-types.ts";
import { dependsOnCluster, isLeftOut, isLeftOutValue } from "./left-out.ts";
import { isReplicas, numbersFor } from "./numbers.ts";
import { currentOf, fieldOf, itemOf, markersOf, type Property, typeAt } from "./property.ts";
import { fieldsOf, isSame, keyOf, numberIn, requiredOf, satisfies, schemaOfField, schemaOfItem } from "./schema.ts";
import { isQuantity, stringsFor } from "./strings.ts";

const maxValues = 3;
const maxExampleLength = 2000;
const maxReplicas = 7;

export const blank = (property: Property): Property => ({ ...property, value: undefined, byDefault: undefined });

export function valuesFor(property: Property, max = maxValues): Json[] {
  const now = currentOf(property);
  const seen = new Set(now === undefined ? [] : [keyOf(now)]);
  const found: Json[] = [];
  for (const value of [...examplesFor(property), ...madeFor(property, max)]) {
    const key = keyOf(value);
    if (!seen.has(key) && satisfies(property.schema, value) && found.push(value) === max) break;
    seen.add(key);
  }
  return found;
}

function examplesFor(property: Property): Json[] {
  const type = typeAt(property);
  const now = currentOf(property);
  // Growing comes first for these, whatever other objects hold.
  if (type === "boolean" || dependsOnCluster(property) || (now !== undefined && isQuantity(property))) return [];
  const isFit = (value: Json) => {
    if (typeof value === "number" && isReplicas(property)) return value > Number(now ?? 1) && value <= maxReplicas;
    return !isLeftOutValue(value) && keyOf(value).length <= maxExampleLength && isPortable(property, value);
  };
  const written = property.schema.example ?? undefined;
  // A map or list that is there is edited, so that the change stays small.
  if (typeof now === "object") return [];
  return [...property.examples, ...(written === undefined ? [] : [written])].filter(isFit).slice(0, 2);
}

/** Whether the server would keep all of it, and it holds nothing that we would not set ourselves. */
function isPortable(property: Property, value: Json): boolean {
  if (typeof value === "string") return !/\$\{|\{\{|^\(.*\)$|\$[A-Z]{2}/.test(value);
  if (Array.isArray(value)) return value.length > 0 && value.every((item) => isPortable(itemOf(property, 0), item));
  if (!isMap(value)) return value !== null;
  return Object.entries(value).every(([name, inner]) => {
    const field = fieldOf({ ...property, examples: [] }, name);
    const isKept = schemaOfField(property.schema, name) !== undefined;
    return isKept && !isLeftOut(field) && !dependsOnCluster(field) && isPortable(field, inner);
  });
}

function madeFor(property: Property, max: number): Json[] {
  const { schema, description } = property;
  if (schema.enum) return getList(schema, "enum").filter((value) => value !== null && !isLeftOutValue(value));
  switch (typeAt(property)) {
    case "boolean":
      return saidDefault(description)?.toLowerCase() === "true" ? [false, true] : [true, false];
    case "integer":
    case "number":
      return numbersFor(property);
    case "int-or-string":
      return isQuantity(property) || typeof currentOf(property) === "string"
        ? amountsFor(property)
        : numbersFor(property);
    case "array":
      return listsFor(property, max);
    case "object":
      return objectsFor(property, max);
    case "string":
      return stringsFor(property).filter((value) => !isLeftOutValue(value));
    default:
      return [];
  }
}

const amountsFor = (property: Property) =>
  String(currentOf(property)).endsWith("%") ? ["50%", "30%"] : stringsFor(property);

function listsFor(list: Property, max: number): Json[] {
  const now = getList(currentOf(list));
  const item = blank(itemOf(list, now.length));
  const isTaken = (one: Json) => now.some((old) => isSame(getKey(old, "name") ?? old, getKey(one, "name") ?? one));

  const added = Math.max(1, (numberIn(list.schema, "minItems") ?? 0) - now.length);
  const fresh = valuesFor(item, Math.max(max, added)).filter((one) => !isTaken(one));
  const longer = fresh.length >= added ? [[...now, ...fresh.slice(0, added)]] : [];
  const replaced = fresh.slice(now.length > 0 ? 0 : 1).map((one) => [...now.slice(0, -1), one]);
  if (now.length === 0) return [...longer, ...replaced];
  // The fields of an object are changed one by one instead.
  return [...longer, ...(now.length > 1 ? [now.slice(0, -1)] : []), ...(isMap(now[0]) ? [] : replaced.slice(0, 1))];
}

function objectsFor(property: Property, max: number): Json[] {
  const type = kubernetesTypeOf(property);
  if (type) return kubernetesValues(property, type);
  if (schemaOfField(property.schema, "") && !property.schema.properties) return mapsFor(property, max);
  if (currentOf(property) !== undefined || /^(metadata|status)$/.test(property.words)) return [];
  // An item of a list needs something to tell it from the next.
  const fields = fieldsOf(property.schema);
  const isItem = typeof property.path.at(-1) === "number";
  const names = isItem ? ["name", "key", "value"].filter((name) => Object.hasOwn(fields, name)) : [];
  if (isItem && names.length + requiredOf(property.schema).length === 0) names.push(...Object.keys(fields).slice(0, 1));
  return [0, 1]
    .slice(0, max)
    .map((index) => completed(property, {}, names, index))
    .filter((one) => one !== undefined);
}

/** With its required fields, at any depth. Nothing, if one of them has no good value. */
export function completed(property: Property, start: JsonMap, wanted: string[] = [], index = 0): JsonMap | undefined {
  const made: JsonMap = {};
  for (const [name, value] of Object.entries(start)) {
    const inner = isMap(value) ? completed(blank(fieldOf(property, name)), value) : value;
    if (inner === undefined) return undefined;
    setKey(made, name, inner);
  }
  const required = new Set(requiredOf(property.schema));
  for (const name of new Set([...required, ...wanted])) {
    if (Object.hasOwn(made, name)) continue;
    const field = blank(fieldOf(property, name));
    const type = typeAt(field);
    // Two values at each level would double the work with each.
    const max = type === "object" || type === "array" ? 1 : 2;
    const values = type === "boolean" ? [/^enabled?$/.test(name)] : valuesFor(field, max);
    const value = values[index] ?? values[0] ?? (required.has(name) ? lastResort(field) : undefined);
    if (value !== undefined) setKey(made, name, value);
    else if (required.has(name)) return undefined;
  }
  return made;
}

function lastResort(field: Property): Json | undefined {
  const empty = typeAt(field) === "array" ? [] : kubernetesTypeOf(field) ? completed(field, {}) : {};
  return [...field.examples, empty].find((one) => one !== undefined && satisfies(field.schema, one));
}

function mapsFor(map: Property, max: number): Json[] {
  const now = currentOf(map);
  const old = isMap(now) ? now : {};
  if (/\bnode (selector|(affinity )?labels)$/.test(map.words)) return [{ ...old, "kubernetes.io/os": "linux" }];
  const entries = markersOf(map)
    .slice(0, max)
    .flatMap((marker) => {
      const key = keyFor(map, marker);
      const entry = blank(fieldOf(map, key));
      const value = typeAt(entry) === undefined ? marker : valuesFor(entry, 1)[0];
      return value === undefined ? [] : [{ [key]: value }];
    });
  const last = Object.keys(old).at(-1);
  if (last === undefined) return entries;
  const { [last]: _, ...rest } = old;
  const entry = fieldOf({ ...map, value: old }, last);
  const changed = typeof entry.value === "object" ? [] : valuesFor(entry).slice(0, 1);
  return [
    // The operator may need the keys of other maps.
    ...(isMetadata(map) ? entries.slice(0, 1).map((one) => ({ ...rest, ...one })) : []),
    ...changed.map((value) => ({ ...old, [last]: value })),
    ...entries.slice(0, 1).map((one) => ({ ...old, ...one })),
    ...entries.slice(0, 1).map((one) => ({ ...rest, ...one })),
  ];
}

const isMetadata = ({ words }: Property) => /\b(labels|annotations)$/.test(words);

function keyFor(map: Property, marker: string): string {
  if (isMetadata(map)) return `example.com/${marker}`;
  if (/^(limits|requests)$/.test(map.words)) return "memory";
  return /\benv(ironment)?\b/.test(map.words) ? marker.replace("-", "_").toUpperCase() : marker;
}

function kubernetesValues(property: Property, { make, edits }: KubernetesType): Json[] {
  const markers = markersOf(property);
  const made = make ? markers.map((marker, i) => make(marker, i > 0)) : [];
  const now = currentOf(property);
  const isEdit = isMap(now) && Object.keys(now).length > 0;
  return (isEdit ? (edits?.(now, markers[0]) ?? made) : made).flatMap((part) => {
    const kept = pruned(property.schema, part);
    if (!isMap(kept)) return [];
    const value = completed(property, isEdit ? merged(now, kept) : kept);
    return value ? [value] : [];
  });
}

/** Without the fields that this CRD's version of the type lacks. */
function pruned(schema: JsonMap, value: Json): Json | undefined {
  if (Array.isArray(value)) return value.flatMap((item) => [pruned(schemaOfItem(schema), item) ?? []].flat());
  if (!isMap(value) || Object.keys(value).length === 0) return value;
  const entries = Object.entries(value).flatMap(([name, inner]) => {
    const field = schemaOfField(schema, name);
    const kept = field && pruned(field, inner);
    return kept === undefined ? [] : [[name, kept] as const];
  });
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function merged(base: JsonMap, part: JsonMap): JsonMap {
  const result = { ...base };
  for (const [name, value] of Object.entries(part)) {
    const old = getKey(base, name);
    if (isMap(old) && isMap(value)) setKey(result, name, merged(old, value));
    else if (!isMap(value) || Object.keys(value).length > 0) setKey(result, name, value);
  }
  return result;
}
