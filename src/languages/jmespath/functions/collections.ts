// Functions on lists and objects.
import { groupBy } from "../../../util/collections.ts";
import { jpEquals } from "../evaluate.ts";
import { spend, spendOnText } from "../limits.ts";
import { charactersOf, compareUtf8 } from "../text.ts";
import { type ExpressionRef, isPlainList, type JpValue, jpTypeOf, typedList, type ValueMap } from "../values.ts";
import { scalarText } from "./conversions.ts";
import { BadArgument, type Builtins, fn, requireInteger, toInt64, variadic } from "./signature.ts";

type Key = string | number;

function compareKeys(left: Key, right: Key): number {
  if (typeof left === "number" || typeof right === "number") return left < right ? -1 : Number(left > right);
  spendOnText(left.length + right.length);
  return compareUtf8(left, right);
}

/** The key is not evaluated for a list of one item. */
function keyed(items: JpValue[], by: ExpressionRef): { item: JpValue; key: Key }[] {
  if (items.length < 2) return items.map((item) => ({ item, key: 0 }));
  const keys = items.map(by.apply);
  return items.map((item, i) => {
    const key = keys[i] ?? null;
    if ((typeof key === "string" || typeof key === "number") && typeof key === typeof keys[0]) return { item, key };
    const advice = typeof key === "bigint" ? "; use to_number()" : "";
    throw new BadArgument(`the keys must be all strings or all numbers, and one is ${jpTypeOf(key)}${advice}`);
  });
}

function extreme(entries: { item: JpValue; key: Key }[], direction: 1 | -1): JpValue {
  if (entries.length === 0) return null;
  return entries.reduce((best, entry) => (compareKeys(entry.key, best.key) === direction ? entry : best)).item;
}

const ownKeys = (items: Key[]) => items.map((key) => ({ item: key, key }));
const nanFirst = (left: Key, right: Key) => Number(Number.isNaN(right)) - Number(Number.isNaN(left));

function groupByKey(items: JpValue[], by: ExpressionRef): JpValue {
  if (items.length === 0) return null;
  return groupBy(items, (item) => {
    const key = by.apply(item);
    if (typeof key !== "string") throw new BadArgument(`a key must be a string, not ${jpTypeOf(key)}`);
    return key;
  });
}

function pairOf(item: JpValue): [string, JpValue] {
  const [key, value, extra] = isPlainList(item) ? item : [];
  if (typeof key === "string" && value !== undefined && extra === undefined) return [key, value];
  throw new BadArgument("each item must be a pair of a string and a value");
}

function lookup(container: ValueMap | JpValue[], key: Key): JpValue {
  if (container instanceof Map && typeof key === "string") return container.get(key) ?? null;
  if (Array.isArray(container) && typeof key === "number") {
    if (requireInteger(key, "the index") !== key) throw new BadArgument("the index is out of range");
    return container[key] ?? null;
  }
  throw new BadArgument(`${jpTypeOf(key)} is not a key of ${jpTypeOf(container)}`);
}

function items(container: ValueMap | JpValue[], keyName: string, valueName: string): JpValue {
  const entries = [...container.entries()].sort(([a], [b]) => compareKeys(a, b));
  return typedList(entries.map(([key, value]) => new Map<string, JpValue>().set(keyName, key).set(valueName, value)));
}

function labelMatch(wanted: ValueMap, labels: ValueMap): boolean {
  return [...wanted].every(([key, value]) => {
    const other = labels.get(key);
    if (other === undefined || jpTypeOf(other) !== jpTypeOf(value)) return false;
    if (typeof value === "object" && value !== null) throw new BadArgument(`a label cannot be ${jpTypeOf(value)}`);
    return other === value;
  });
}

export const collections: Builtins = {
  length: fn(["string|list|object"], (value) => {
    if (typeof value === "string") return value.replace(/[\u{10000}-\u{10ffff}]/gu, "_").length;
    return value instanceof Map ? value.size : value.length;
  }),
  contains: fn(["list|string", "any"], function (whole, part) {
    if (typeof whole === "string") return typeof part === "string" && whole.includes(part);
    return whole.some((item) => jpEquals(item, part, this));
  }),
  reverse: fn(["list|string"], (value) =>
    typeof value === "string" ? charactersOf(value).reverse().join("") : value.toReversed(),
  ),
  keys: fn(["object"], (map) => [...map.keys()]),
  values: fn(["object"], (map) => [...map.values()]),
  items: fn(["object|plainList", "string", "string"], items),
  from_items: fn(["plainList"], (pairs) => new Map(pairs.map(pairOf))),
  object_from_lists: fn(
    ["plainList", "plainList"],
    (keys, values) => new Map(keys.map((key, i) => [scalarText(key), values[i] ?? null])),
  ),
  merge: variadic("object", 1, (maps) => new Map(maps.flatMap((map) => [...map]))),
  lookup: fn(["object|plainList", "string|number"], lookup),
  at: fn(["plainList", "number"], (list, index) => {
    const item = list[Number(toInt64(index))];
    if (item === undefined) throw new BadArgument(`the index is outside a list of ${list.length}`);
    return item;
  }),
  map: fn(["reference", "list"], (each, list) => list.map(each.apply)),
  zip: variadic("list", 2, (lists) => {
    const length = Math.min(...lists.map((list) => list.length));
    spend(length * lists.length);
    return Array.from({ length }, (_, i) => lists.map((list) => list[i] ?? null));
  }),
  group_by: fn(["list", "reference"], groupByKey),
  sort: fn(["strings|numbers"], (list) => {
    spend(list.length);
    return (list as Key[]).toSorted((a, b) => nanFirst(a, b) || compareKeys(a, b));
  }),
  sort_by: fn(["list", "reference"], (list, by) => {
    const sorted = keyed(list, by).sort((a, b) => compareKeys(a.key, b.key));
    return list.length < 2 ? list : sorted.map(({ item }) => item);
  }),
  max: fn(["numbers|strings"], (list) => extreme(ownKeys(list), 1)),
  min: fn(["numbers|strings"], (list) => extreme(ownKeys(list), -1)),
  max_by: fn(["list", "reference"], (list, by) => extreme(keyed(list, by), 1)),
  min_by: fn(["list", "reference"], (list, by) => extreme(keyed(list, by), -1)),
  not_null: variadic("any", 1, (values) => values.find((value) => value !== null) ?? null),
  label_match: fn(["object", "object"], labelMatch),
};
