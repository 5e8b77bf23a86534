// Reading and building lists and maps.

import {
  type CelList,
  CelScalar,
  type CelUint,
  type CelValue,
  celFunc,
  celList,
  celMap,
  isCelList,
  isCelMap,
  isCelUint,
} from "@bufbuild/cel";
import { giveUp, spend } from "../limits.ts";
import { equals } from "./comparisons.ts";
import { celTypeOf, LIST } from "./values.ts";

const { BOOL, DYN, INT, STRING } = CelScalar;

type Key = string | boolean | bigint | CelUint;

function isKey(value: CelValue): value is Key {
  return typeof value === "string" || typeof value === "boolean" || typeof value === "bigint" || isCelUint(value);
}

/** cel-go panics on such a key, which ends the whole evaluation. */
function refuseBytes(key: CelValue): void {
  if (key instanceof Uint8Array) giveUp("a map's key cannot be bytes");
}

const plain = (value: CelValue) => (isCelUint(value) ? value.value : value);

export function find(container: CelValue, key: CelValue): CelValue | undefined {
  if (isCelMap(container)) {
    // The library scans the whole map for a number that it does not find at once.
    if (typeof key !== "string") spend(container.size);
    return isKey(key) || typeof key === "number" ? container.get(key) : undefined;
  }
  if (!isCelList(container)) return undefined;
  const index = plain(key);
  if (typeof index === "bigint" || Number.isInteger(index)) return container.get(Number(index));
  throw new Error(`a list's index is a whole number, not ${celTypeOf(key)}`);
}

/** A key that the expression spells out can be named. A computed one could be a secret. */
export function read(container: CelValue, key: CelValue, isWritten: boolean): CelValue {
  const found = find(container, key);
  if (found !== undefined) return found;
  const value = plain(key);
  const shown = typeof value === "object" || (typeof value === "string" && !isWritten) ? `(${celTypeOf(key)})` : value;
  if (isCelList(container)) throw new Error(`no index ${shown} in a list of ${container.size}`);
  throw new Error(`no such key: ${shown}${isCelMap(container) ? "" : ` (in ${celTypeOf(container)})`}`);
}

function contains(value: CelValue, container: CelValue): boolean {
  if (isCelMap(container)) {
    refuseBytes(value);
    return find(container, value) !== undefined;
  }
  if (!isCelList(container)) throw new Error(`"in" needs a list or a map, not ${celTypeOf(container)}`);
  for (const item of container) if (equals(value, item)) return true;
  return false;
}

/** As in cel-go, the last of two equal keys wins. */
export function buildMap(pairs: CelList): CelValue {
  const firstKeys = new Map<unknown, Key>();
  const entries = new Map<Key, CelValue>();
  for (const pair of pairs) {
    const [key = null, value = null] = pair as CelList;
    refuseBytes(key);
    if (!isKey(key)) throw new Error(`a map's key cannot be ${celTypeOf(key)}`);
    const first = firstKeys.get(plain(key)) ?? key;
    if (typeof first !== typeof key) throw new Error("a map cannot have one number as both an int and a uint key");
    firstKeys.set(plain(key), first);
    entries.set(first, value);
  }
  return celMap(entries);
}

// The library joins lists by nesting them, so `map` or `filter` over thousands of items would overflow the stack.
const growing = new WeakMap<CelList, CelValue[]>();

function growingList(items: CelValue[]): CelList {
  const list = celList(items);
  growing.set(list, items);
  return list;
}

export const collectionFunctions = [
  celFunc("@field", [DYN, DYN], DYN, (container, key) => read(container, key, true)),
  celFunc("@index", [DYN, DYN], DYN, (container, key) => read(container, key, false)),
  celFunc("@has", [DYN, STRING], BOOL, (container, field) => find(container, field) !== undefined),
  celFunc("@contains", [DYN, DYN], BOOL, contains),
  celFunc("@map", [LIST], DYN, buildMap),
  celFunc("@range", [DYN, INT], DYN, (range, stepsPerItem) => {
    if (!isCelList(range) && !isCelMap(range)) throw new Error(`cannot go through the items of ${celTypeOf(range)}`);
    spend(range.size * Number(stepsPerItem));
    return range;
  }),
  celFunc("@newList", [], LIST, () => growingList([])),
  celFunc("@append", [LIST, DYN], LIST, (list, item) => {
    const items = growing.get(list) ?? [...list];
    items.push(item);
    return growingList(items);
  }),
  celFunc("_+_", [LIST, LIST], LIST, (left, right) => {
    spend(left.size + right.size);
    return celList([...left, ...right]);
  }),
];
