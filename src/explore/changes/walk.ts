// Lists the properties under `spec`, each with what else must be set for it to be valid and to have an effect.
import { getKey, getList, getMap, getString, isMap, type JsonPath } from "../../data/json.ts";
import type { Change } from "./change.ts";
import { saysDeprecated, saysImmutable } from "./descriptions.ts";
import { kubernetesTypeOf } from "./kubernetes-types.ts";
import { isLeftOut, isReference } from "./left-out.ts";
import { currentOf, fieldOf, itemOf, type Property, typeAt } from "./property.ts";
import { fieldsOf, isSame, requiredOf, schemaOfField } from "./schema.ts";
import { completed, valuesFor } from "./values.ts";

export interface Place {
  property: Property;
  context: Change["context"];
  isRequired: boolean;
  /** These three hold for all that is inside it too. */
  isSaidImmutable: boolean;
  isDeprecated: boolean;
  /** It needs an object that the sample does not name, and that nobody will create. */
  needsObject: boolean;
  /** The levels of an embedded type count as one. */
  depth: number;
}

const maxDepth = 8;
/** Of the entries that the sample has in one map or list, and of the flags in one object. */
const maxEntries = 20;
const maxItems = 2;

export function* placesUnder(place: Place): Generator<Place> {
  if (place.depth >= maxDepth) return;
  for (const inner of placesIn(place)) {
    if (isLeftOut(inner.property)) continue;
    yield inner;
    yield* placesUnder(inner);
  }
}

export const placeOf = (property: Property): Place => ({
  property,
  context: [],
  isRequired: false,
  isSaidImmutable: false,
  isDeprecated: false,
  needsObject: false,
  depth: 0,
});

function enter(parent: Place, property: Property, isRequired: boolean): Place {
  const rules = getList(property.schema, "x-kubernetes-validations").map((one) => getString(one, "rule") ?? "");
  const isFixed = rules.some((rule) => /^\s*(self\s*==\s*oldSelf|oldSelf\s*==\s*self)\s*$/.test(rule));
  return {
    property,
    context: parent.context,
    isRequired,
    isSaidImmutable: parent.isSaidImmutable || isFixed || saysImmutable(property.description),
    isDeprecated: parent.isDeprecated || saysDeprecated(property.description),
    needsObject: parent.needsObject || needsObject(property),
    depth: parent.depth + 1,
  };
}

function needsObject(property: Property): boolean {
  const whole = typeAt(property) === "array" ? itemOf(property, 0) : property;
  if (typeof property.value === "object") return false;
  return isReference(property) || requiredOf(whole.schema).some((name) => isReference(fieldOf(whole, name)));
}

function placesIn(place: Place): Place[] {
  const { property } = place;
  if (typeAt(property) === "array") return itemsIn(place);
  if (typeAt(property) !== "object") return [];
  const type = property.path.length > 1 ? kubernetesTypeOf(property) : undefined;
  if (!type) return fieldsIn(place);
  // An absent one is covered by its whole values, except that a claim's storage must also grow.
  const isAbsent = currentOf(property) === undefined && type.make !== undefined;
  const parts = (type.parts ?? []).filter((part) => !isAbsent || part.at(-1) === "storage" || part[0] === "spec");
  const whole = parts.length === 0 ? undefined : isAbsent ? withValue(place) : opened(place);
  return whole ? parts.flatMap((part) => partOf(whole, part) ?? []) : [];
}

function partOf(whole: Place, part: JsonPath): Place | undefined {
  let place = whole;
  for (const name of part.map(String)) {
    const { schema, value } = place.property;
    // A variable takes its value from one or the other.
    if (!schemaOfField(schema, name) || (name === "value" && getKey(value, "valueFrom"))) return undefined;
    const isRequired = requiredOf(schema).includes(name) || /^(storage|image|accessModes|spec)$/.test(name);
    place = enter(place, fieldOf(place.property, name), isRequired && getKey(value, name) !== undefined);
  }
  return { ...place, depth: whole.depth + (part.at(-1) === "storage" || part[0] === "spec" ? 0 : 1) };
}

/** The same place, with its default or a first value written there. */
function withValue(place: Place): Place | undefined {
  const { property, context } = place;
  const value = property.byDefault ?? valuesFor(property)[0];
  if (value === undefined) return undefined;
  return { ...place, property: { ...property, value }, context: [...context, { path: property.path, value }] };
}

function itemsIn(place: Place): Place[] {
  const first = itemOf(place.property, 0);
  const isWritten = getList(place.property.value).length > 0;
  if (typeAt({ ...first, value: getList(currentOf(place.property))[0] }) !== "object") return [];
  if (!isWritten && kubernetesTypeOf(first)) return [];
  const list = isWritten ? place : withValue(place);
  if (!list) return [];
  return getList(list.property.value)
    .slice(0, maxItems)
    .map((_, i) => ({ ...enter(list, itemOf(list.property, i), true), depth: list.depth + (isWritten ? 0 : 1) }));
}

/**
 * An absent object, ready for one of its fields to be set. That needs the required fields, and those of its own
 * default, which the server applies only while it is absent.
 */
function opened(place: Place): Place | undefined {
  const { property } = place;
  if (property.value !== undefined) return place;
  const fields = fieldsOf(property.schema);
  const lost = Object.entries(getMap(property.byDefault)).filter(
    ([name, value]) => !isSame(value, getKey(getKey(fields, name), "default")),
  );
  const value = completed(property, Object.fromEntries(lost));
  if (!value) return undefined;
  if (Object.keys(value).length === 0) return place;
  return { ...place, property: { ...property, value }, context: [...place.context, { path: property.path, value }] };
}

function fieldsIn(closed: Place): Place[] {
  const { schema, value } = closed.property;
  const declared = Object.keys(fieldsOf(schema));
  const isNested = (name: string) => typeof getKey(value, name) === "object" || !schema.additionalProperties;
  const written = Object.keys(isMap(value) ? value : {}).filter(
    (name) => !Object.hasOwn(fieldsOf(schema), name) && schemaOfField(schema, name) && isNested(name),
  );
  const names = [...declared, ...written.slice(0, maxEntries)];
  const place = names.length > 0 ? opened(closed) : undefined;
  if (!place) return [];
  const required = new Set(requiredOf(schema));
  const fields = names.map((name) => enter(place, fieldOf(place.property, name), required.has(name)));
  const flags = fields.flatMap(({ property }) => flagOf(property) ?? []).slice(0, maxEntries);
  return fields.map((field) => {
    const { words } = field.property;
    const own = flags.filter(
      ({ subject, path }) => path !== field.property.path && (subject === "" || `${words} `.startsWith(`${subject} `)),
    );
    return { ...field, context: [...field.context, ...own.map(({ path, value }) => ({ path, value }))] };
  });
}

/** A flag that is off, and switches its neighbours: all of them, as `enabled` does, or some, as `tlsEnabled` does. */
function flagOf(property: Property): { path: JsonPath; value: boolean; subject: string } | undefined {
  if (typeAt(property) !== "boolean" || isLeftOut(property)) return undefined;
  const { words } = property;
  const verb = /^(en|dis)abled?\b|\b(en|dis)abled?$/.exec(words)?.[0];
  if (verb === undefined) return undefined;
  const value = verb.startsWith("en");
  const isOn = (currentOf(property) ?? false) === value;
  return isOn ? undefined : { path: property.path, value, subject: words.replace(verb, "").trim() };
}
