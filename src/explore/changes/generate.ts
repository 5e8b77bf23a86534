// Plans changes to a sample, one property at a time, with those most likely to show a bug first.

import { formatPath, getKey, getPath, isMap, type Json, type JsonMap } from "../../data/json.ts";
import { compare } from "../../util/collections.ts";
import type { Change } from "./change.ts";
import { kubernetesTypeOf } from "./kubernetes-types.ts";

import { isReplicas } from "./numbers.ts";
import { currentOf, fieldOf, hashOf, markersOf, type Property, rootOf, typeAt } from "./property.ts";
import { fieldsOf, isFreeForm, requiredOf, satisfies } from "./schema.ts";
import { statesOf } from "./states.ts";
import { isQuantity } from "./strings.ts";
import { valuesFor } from "./values.ts";
import { type Place, placeOf, placesUnder } from "./walk.ts";

export { describeChange } from "./describe.ts";
export { statesOf };

export interface ChangeSources {
  /** The `openAPIV3Schema` of the sample's version. */
  schema: JsonMap;
  /** As the user wrote it, without the server's defaults. */
  sample: JsonMap;
  /** Other objects of its kind. */
  examples: JsonMap[];
  seed: string;
}

export const maxChanges = 1000;
const maxExamples = 200;

type Ends = Pick<Change, "from" | "to">;

export function generateChanges({ schema, sample, examples, seed }: ChangeSources): Change[] {
  const root = rootOf(schema, sample, examples.slice(0, maxExamples), seed);
  const spec = fieldOf(root, "spec");
  const changes = metadataChanges(root);
  for (const place of placesUnder(placeOf(spec))) {
    const { property, context, isSaidImmutable } = place;
    const weight = weightOf(place, sample);
    for (const [rank, ends] of endsFor(place).entries()) {
      // Both its ends are made up, so it waits with the second changes.
      const isMadeUp =
        ends.from !== undefined && getPath(sample, ...property.path) === undefined && !isStorage(property);
      const priority = priorityOf(weight, isMadeUp ? Math.max(rank, 1) : rank);
      changes.push({ path: property.path, ...ends, context, priority, ...(isSaidImmutable && { isSaidImmutable }) });
    }
  }
  // Only whole objects show a clash between neighbours, as under `oneOf`.
  const isValid = (object: JsonMap) => satisfies(spec.schema, object.spec ?? null);
  const canCheck = isValid(sample);
  return changes
    .map((change) => ({ change, lot: hashOf(seed, formatPath(change.path)) }))
    .sort((a, b) => b.change.priority - a.change.priority || compare(a.lot, b.lot))
    .slice(0, maxChanges)
    .map(({ change }) => change)
    .filter((change) => !canCheck || Object.values(statesOf(sample, change)).every(isValid));
}

/** The first change of a property is above one half, and each later one below. */
const priorityOf = (weight: number, rank: number) =>
  Math.max(1, Math.round(1000 * (rank === 0 ? 0.502 + weight * 0.498 : (weight * 0.5) / rank))) / 1000;

function metadataChanges(root: Property): Change[] {
  return ["labels", "annotations"].map((name) => {
    const path = ["metadata", name];
    const [marker] = markersOf({ ...root, path });
    return { path: [...path, `example.com/${marker}`], to: marker, context: [], priority: priorityOf(0.5, 0) };
  });
}

const isMapType = (property: Property) => typeAt(property) === "object" && isMap(property.schema.additionalProperties);

/** A change is also run backwards, so none here is the reverse of another. */
function endsFor({ property, isRequired }: Place): Ends[] {
  const { value: from, schema, byDefault } = property;
  const isPlainObject = typeAt(property) === "object" && schema.properties && !kubernetesTypeOf(property)?.make;
  // Setting any of its fields brings it into being, unless they all need a neighbour.
  const isCovered = isPlainObject && requiredOf(schema).length === 0 && Object.keys(fieldsOf(schema)).length > 0;
  const values = isCovered ? [] : valuesFor(property).slice(0, isPlainObject ? 1 : undefined);
  const [first, second] = values;
  if (from !== undefined) {
    const ends: Ends[] = values.slice(0, isVaried(property) ? undefined : 1).map((to) => ({ from, to }));
    if (!isRequired) ends.splice(1, 0, { from });
    return ends;
  }
  if (first === undefined) return [];
  const others = isVaried(property) && typeof first !== "object" && typeof first !== "boolean" ? values.slice(1) : [];
  const next = typeof first === "boolean" ? [] : valuesFor({ ...property, value: first, examples: [] });
  const edits = typeof first === "object" && next.length > 0 ? next : second === undefined ? [] : [second];
  // With a default, the first change is already one from a value to another. A nested one may also make its parent.
  const isFromDefault = byDefault !== undefined && typeof first !== "object" && property.path.length === 2;
  const later = isFromDefault ? [] : edits.slice(0, isMapType(property) ? 2 : 1);
  return [{ to: first }, ...others.map((to) => ({ to })), ...later.map((to) => ({ from: first, to }))];
}

/** Each of its values may take another path through the operator. */
const isVaried = (property: Property) =>
  property.schema.enum !== undefined ||
  ["boolean", "array", "object"].includes(typeAt(property) ?? "") ||
  (typeAt(property) === "integer" && isReplicas(property));

const isStorage = (property: Property) =>
  isQuantity(property) &&
  /\b(storage|volume|disk|persistence|capacity)\b/.test(`${property.parentWords} ${property.words}`);

function weightOf(place: Place, sample: JsonMap): number {
  const { property, context, depth } = place;
  const { path, words, schema } = property;
  const type = typeAt(property);
  const written: Json | undefined = getPath(sample, ...path) ?? undefined;

  let weight = 0.45;
  if (isStorage(property)) weight = currentOf(property) === undefined ? 0.8 : 1;
  else if (type === "integer" && isReplicas(property)) weight = 0.9;
  else if (type === "boolean" && /\benabled?\b|^disabled?$/.test(words)) weight = 0.8;
  else if (isMapType(property)) weight = 0.75;
  else if (/\b(image|tag|version|port)$/.test(words) || schema.enum || property.examples.length > 0) weight = 0.6;
  else if (type === "array" || kubernetesTypeOf(property) || property.byDefault !== undefined) weight = 0.55;
  if (written !== undefined) weight = Math.max(weight, type === "object" && !isMapType(property) ? 0.65 : 0.8);

  weight *= (isStorage(property) ? 0.97 : 0.85) ** (Math.max(1, depth) - 1);
  if (context.length > 0) weight *= 0.8;
  const isGuess = isFreeForm(schema) && getKey(schema, "properties") === undefined;
  if (isGuess || place.isSaidImmutable) weight *= 0.5;
  if (place.isDeprecated || place.needsObject) weight *= 0.3;
  return weight;
}
