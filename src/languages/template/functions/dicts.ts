import { TemplateError, unsupported } from "../errors.ts";
import { show } from "../go/print.ts";
import { GoTime } from "../go/time.ts";
import { anyType, Complex, Dict, Environment, GoStruct, type GoValue, isTrue, List, typeOf } from "../go/values.ts";
import { visit } from "../limits.ts";
import { constantTime, type Functions, fn, variadic, withMustForms } from "./signature.ts";

const isPlainDict = (value: GoValue): value is Dict & { itemType: typeof anyType } =>
  value instanceof Dict && value.itemType === anyType;

function fromPairs(values: GoValue[]): Dict {
  const dict = new Dict();
  for (let i = 0; i < values.length; i += 2) {
    const [key = null, item = ""] = values.slice(i, i + 2);
    dict.entries.set(show(key), item);
  }
  return dict;
}

/** `dig key... fallback dict` */
function dig(values: GoValue[]): GoValue {
  const keys = values.slice(0, -2);
  const [fallback = null, root = null] = values.slice(-2);
  if (!keys.every((key) => typeof key === "string")) throw new TemplateError("every key must be a string");
  let found = root;
  for (const key of keys) {
    if (!isPlainDict(found)) throw new TemplateError(`expected a dict, not ${typeOf(found)}`);
    const inner = found.entries.get(key);
    if (inner === undefined) return fallback;
    found = inner;
  }
  return found;
}

/** Changes `target` and the dicts in it. Without `overwrites`, only missing and empty values give way. */
function mergeInto(target: Dict, source: Dict, overwrites: boolean, depth: number): void {
  for (const [key, incoming] of [...source.entries]) {
    visit(depth);
    const present = target.entries.get(key) ?? null;
    const isStructured = (value: GoValue) => value instanceof GoStruct || value instanceof Dict;
    if (isPlainDict(present) && isPlainDict(incoming)) {
      if (!present.isNil) mergeInto(present, incoming, overwrites, depth + 1);
      if (isTrue(present)) continue;
    } else if (isStructured(present) && isStructured(incoming)) {
      throw unsupported(`merging a ${typeOf(incoming)} into a ${typeOf(present)}`);
    }
    const isVacant = !isTrue(present) && !(present instanceof Complex);
    if (overwrites || (isVacant && incoming !== null)) target.entries.set(key, incoming);
  }
}

const merging = (overwrites: boolean) =>
  variadic(["dict"], "dict", (first, sources) => {
    const target = first.isNil && sources.some((source) => !source.isNil) ? new Dict() : first;
    for (const source of sources) mergeInto(target, source, overwrites, 0);
    return target;
  });

function deepCopy(value: GoValue, depth: number): GoValue {
  visit(depth);
  const copy = (item: GoValue) => deepCopy(item, depth + 1);
  const copyAll = (entries: ReadonlyMap<string, GoValue>) =>
    new Map(Array.from(entries, ([key, item]) => [key, copy(item)]));
  if (value instanceof List) return new List(value.items.map(copy), value.itemType, value.isNil);
  if (value instanceof Dict) return new Dict(copyAll(value.entries), value.itemType, value.isNil);
  if (value instanceof Environment) return new Environment(copyAll(value.fields));
  if (value instanceof GoStruct && !(value instanceof GoTime)) throw unsupported(`copying a ${value.type}`);
  return value;
}

const sortedKeys = (dict: Dict) => dict.sorted().map(([key]) => key);

function keeping(dict: Dict, keys: string[], listed: boolean): Dict {
  const names = new Set(keys);
  return new Dict([...dict.entries].filter(([key]) => names.has(key) === listed));
}

export const dicts: Functions = {
  ...constantTime({
    dict: variadic([], "any", fromPairs),
    get: fn(["dict", "string"], ({ entries }, key) => (entries.has(key) ? (entries.get(key) ?? null) : "")),
    hasKey: fn(["dict", "string"], ({ entries }, key) => entries.has(key)),
    set: fn(["dict", "string", "any"], (dict, key, item) => {
      if (dict.isNil) throw new TemplateError("the dict does not exist");
      dict.entries.set(key, item);
      return dict;
    }),
    unset: fn(["dict", "string"], (dict, key) => {
      dict.entries.delete(key);
      return dict;
    }),
    pluck: variadic(["string"], "dict", (key, all) => {
      return new List(all.map(({ entries }) => entries.get(key)).filter((item) => item !== undefined));
    }),
    dig: variadic(["any", "any", "any"], "any", (a, b, c, others) => dig([a, b, c, ...others])),
  }),
  // Go gives these two in a random order; key order is one of those.
  keys: variadic([], "dict", (all) => new List(all.flatMap(sortedKeys), "string")),
  values: fn(["dict"], (dict) => new List(dict.sorted().map(([, item]) => item))),
  pick: variadic(["dict"], "string", (dict, keys) => keeping(dict, keys, true)),
  omit: variadic(["dict"], "string", (dict, keys) => keeping(dict, keys, false)),
  ...withMustForms({
    merge: merging(false),
    mergeOverwrite: merging(true),
    deepCopy: fn(["any"], (value) => {
      if (value === null) throw new TemplateError("cannot copy nil");
      return deepCopy(value, 0);
    }),
  }),
};
