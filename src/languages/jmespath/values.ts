// Values as Chainsaw holds them. They are Go values, and their Go types decide what is equal and what a function
// accepts: a `number` is a float64, a `bigint` is an int64, and the classes here stand for the rest.
import { spend, spendOnText } from "./limits.ts";

export type JpValue =
  null | boolean | string | number | bigint | JpValue[] | ValueMap | Named | JpStruct | ExpressionRef;
export type ValueMap = Map<string, JpValue>;

/** A scalar of a type of its own, such as a metric's label. It equals no literal. */
export class Named {
  constructor(
    readonly type: string,
    readonly value: string | number | bigint,
    /** Its text and JSON in Go, if the type defines its own. */
    readonly written: { text?: string; json?: JpValue } = {},
  ) {}
}

/** Go's `int`, which ids and `~` indexes are. It is not the int64 of a live object. */
export const goInt = (value: number) => new Named("int", BigInt(value));

/** A map whose fields can be read, but which is no `object` to a function. */
export class TypedMap extends Map<string, JpValue> {
  constructor(
    readonly type: "written" | "labels" | "metric",
    entries: Iterable<readonly [string, JpValue]>,
  ) {
    super(entries);
  }
}

/** Only an expression can read its fields, whose names start with a capital that may be left out. */
export class JpStruct {
  constructor(
    readonly type: string,
    readonly fields: Readonly<Record<string, JpValue>>,
    /** Its members in JSON, in order. */
    readonly members: Readonly<Record<string, JpValue>> = fields,
  ) {}

  field(name: string): JpValue {
    const key = name.charAt(0).toUpperCase() + name.slice(1);
    return Object.hasOwn(this.fields, key) ? (this.fields[key] ?? null) : null;
  }
}

/** `&expression`. */
export class ExpressionRef {
  constructor(readonly apply: (current: JpValue) => JpValue) {}
}

const typedLists = new WeakSet<JpValue[]>();

/** Marks a list, such as the result of `items`, that equals no other kind of list and that few functions take. */
export function typedList(items: JpValue[]): JpValue[] {
  typedLists.add(items);
  return items;
}

/** What `[]` becomes in a binding: it equals only itself, and its JSON is `null`. */
export const nilList: JpValue[] = [];

export const isPlainList = (value: JpValue): value is JpValue[] => Array.isArray(value) && !typedLists.has(value);
export const isPlainMap = (value: JpValue): value is ValueMap => value instanceof Map && !(value instanceof TypedMap);
const mapType = (map: ValueMap) => (map instanceof TypedMap ? map.type : "plain");

export function isTruthy(value: JpValue): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (value instanceof Map) return value.size > 0;
  return value !== null && value !== false && value !== "";
}

/** A number of any type, as ordering and arithmetic take it. */
export function numberOf(value: JpValue): number | undefined {
  const plain = value instanceof Named ? value.value : value;
  return typeof plain === "number" || typeof plain === "bigint" ? Number(plain) : undefined;
}

/** Go's deep equality: the types must agree too. */
export function isIdentical(left: JpValue, right: JpValue | undefined): boolean {
  spend(1);
  if (typeof left === "string") spendOnText(left.length);
  if (Array.isArray(left) && Array.isArray(right)) {
    if (isPlainList(left) !== isPlainList(right) || (left === nilList) !== (right === nilList)) return false;
    return left.length === right.length && left.every((item, i) => isIdentical(item, right[i]));
  }
  if (left instanceof Map && right instanceof Map) {
    if (mapType(left) !== mapType(right) || left.size !== right.size) return false;
    return [...left].every(([key, item]) => isIdentical(item, right.get(key)));
  }
  if (left instanceof Named && right instanceof Named) return left.type === right.type && left.value === right.value;
  if (left instanceof JpStruct && right instanceof JpStruct && left.type === right.type) {
    return Object.entries(left.fields).every(([key, item]) => isIdentical(item, right.fields[key]));
  }
  return left === right && !(left instanceof ExpressionRef);
}

const mapKinds = { plain: "an object", written: "a map written in a binding", labels: "labels", metric: "labels" };

/** Its type alone, because the value could be a secret. */
export function jpTypeOf(value: JpValue): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return isPlainList(value) ? "a list" : "a typed list";
  if (value instanceof Map) return mapKinds[mapType(value)];
  if (value instanceof Named || value instanceof JpStruct) return `a Go ${value.type}`;
  if (value instanceof ExpressionRef) return "an &expression";
  return typeof value === "bigint" ? "an integer" : `a ${typeof value}`;
}
