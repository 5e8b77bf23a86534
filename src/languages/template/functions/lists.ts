import { TemplateError, unsupported } from "../errors.ts";
import { show } from "../go/print.ts";
import { anyType, deepEqual, type GoValue, isTrue, List, typeOf } from "../go/values.ts";
import { checkItems, spend } from "../limits.ts";
import { isStringList, toInteger, toStrings } from "./conversions.ts";
import { constantTime, type Functions, fn, variadic, withMustForms } from "./signature.ts";

function asList(value: GoValue): List {
  if (value instanceof List) return value;
  throw new TemplateError(`expected a list, not ${typeOf(value)}`);
}

function includes(items: GoValue[], wanted: GoValue): boolean {
  return items.some((item) => deepEqual(item, wanted));
}

function unique(items: GoValue[]): GoValue[] {
  const scalars = new Set<GoValue>();
  const others: GoValue[] = [];
  return items.filter((item) => {
    const isScalar = typeof item !== "object" && !Number.isNaN(item);
    if (isScalar ? scalars.has(item) : includes(others, item)) return false;
    if (isScalar) scalars.add(item);
    else others.push(item);
    return true;
  });
}

function slice(value: GoValue, bounds: GoValue[]): GoValue {
  const list = asList(value);
  const { length } = list.items;
  if (length === 0) return null;
  const [start = 0, end = length] = bounds.slice(0, 2).map((bound) => Number(toInteger(bound)));
  // Past the end, Go either fails or shows the list's spare memory.
  if (start < 0 || start > end || end > length) {
    throw new TemplateError(`${start} to ${end} is out of range for length ${length}`);
  }
  const part = new List(list.items.slice(start, end), list.itemType);
  list.sharesItems = true;
  part.sharesItems = true;
  return part;
}

function chunk(size: number, value: GoValue): List {
  const { items } = asList(value);
  if (size < 1) throw new TemplateError("the size must be at least 1");
  const length = Math.ceil(items.length / size);
  spend(length);
  return new List(
    Array.from({ length }, (_, i) => new List(items.slice(i * size, (i + 1) * size))),
    `[]${anyType}`,
  );
}

/** Sprig sorts a list of type []string in place, which the variable that holds it then shows. */
function sortAlpha(value: GoValue): List {
  const sorted = value instanceof List ? toStrings(value).sort() : [show(value)];
  spend(sorted.length);
  if (!isStringList(value)) return new List(sorted, "string");
  if (value.sharesItems && sorted.some((item, i) => item !== value.items[i])) {
    throw unsupported("sorting a []string that slice has cut or made; copy it first with concat");
  }
  for (const [i, item] of sorted.entries()) value.items[i] = item;
  return value;
}

function concat(values: GoValue[]): List {
  const parts = values.map((value) => asList(value).items);
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  checkItems(length);
  return length === 0 ? List.nil() : new List(parts.flat());
}

const rearranging = (change: (items: GoValue[]) => GoValue[]) =>
  fn(["any"], (list) => new List(change(asList(list).items)));

const shortening = (start: number, end?: number) =>
  fn(["any"], (list) => {
    const { items } = asList(list);
    return items.length === 0 ? List.nil() : new List(items.slice(start, end));
  });

const list = variadic([], "any", (items) => new List(items));
const append = fn(["any", "any"], (value, item) => new List([...asList(value).items, item]));

export const lists: Functions = {
  ...constantTime({ list, tuple: list }),
  concat: variadic([], "any", concat),
  sortAlpha: fn(["any"], sortAlpha),
  ...withMustForms({
    ...constantTime({
      first: fn(["any"], (value) => asList(value).items[0] ?? null),
      last: fn(["any"], (value) => asList(value).items.at(-1) ?? null),
    }),
    append,
    push: append,
    prepend: fn(["any", "any"], (value, item) => new List([item, ...asList(value).items])),
    rest: shortening(1),
    initial: shortening(0, -1),
    reverse: rearranging((items) => items.toReversed()),
    compact: rearranging((items) => items.filter(isTrue)),
    uniq: rearranging(unique),
    without: variadic(["any"], "any", (value, unwanted) => {
      return new List(asList(value).items.filter((item) => !includes(unwanted, item)));
    }),
    has: fn(["any", "any"], (item, value) => value !== null && includes(asList(value).items, item)),
    slice: variadic(["any"], "any", slice),
    chunk: fn(["int", "any"], chunk),
  }),
};
