// The Go values that a template can hold. A bigint is an `int`, a number a `float64`, a string a byte string.
// `null` is a nil that is stored somewhere; `undefined` is Go's "no value", which a missing key gives.
import { unsupported } from "../errors.ts";
import { checkItems, spendInBulk, visit } from "../limits.ts";

export type GoValue = null | boolean | bigint | number | string | Integer | Complex | List | Dict | GoStruct;

export const anyType = "interface {}";

type IntegerType = "int64" | "uint8" | "uint64" | "time.Month" | "time.Weekday";

/** An integer of any type but `int`. The types of package time also have a name. */
export class Integer {
  constructor(
    readonly type: IntegerType,
    readonly value: bigint,
    readonly name?: string,
  ) {}
}

export function int64(value: bigint): Integer {
  return new Integer("int64", BigInt.asIntN(64, value));
}

export class Complex {
  readonly type = "complex128";

  constructor(
    readonly real: number,
    readonly imaginary: number,
  ) {}
}

export class List {
  /** Whether Go would keep these items and another list's in the same memory. */
  sharesItems = false;

  constructor(
    readonly items: GoValue[],
    readonly itemType: string = anyType,
    readonly isNil = false,
  ) {
    checkItems(items.length);
  }

  static nil(itemType = anyType): List {
    return new List([], itemType, true);
  }

  get type(): string {
    return `[]${this.itemType}`;
  }
}

export class Dict {
  readonly entries: Map<string, GoValue>;

  constructor(
    entries: Iterable<readonly [string, GoValue]> = [],
    readonly itemType: string = anyType,
    readonly isNil = false,
  ) {
    this.entries = new Map(entries);
  }

  get type(): string {
    return `map[string]${this.itemType}`;
  }

  sorted(): [string, GoValue][] {
    spendInBulk(this.entries.size * Math.log2(this.entries.size + 1));
    return [...this.entries].sort(([a], [b]) => (a < b ? -1 : 1));
  }
}

/** A struct, or a pointer to one. It has either public fields or a text form of its own. */
export abstract class GoStruct {
  abstract readonly type: string;
  readonly fields: ReadonlyMap<string, GoValue> = new Map();

  text(): string | undefined {
    return undefined;
  }

  jsonText(): string | undefined {
    return this.text();
  }
}

/** The value that `.` starts as. */
export class Environment extends GoStruct {
  readonly type = "template.Env";

  constructor(override readonly fields: ReadonlyMap<string, GoValue>) {
    super();
  }
}

export function typeOf(value: GoValue): string {
  if (value === null) return "<nil>";
  if (typeof value === "object") return value.type;
  if (typeof value === "string") return "string";
  if (typeof value === "boolean") return "bool";
  return typeof value === "bigint" ? "int" : "float64";
}

export function goKindOf(value: GoValue): string {
  if (value === null) return "invalid";
  if (value instanceof List) return "slice";
  if (value instanceof Dict) return "map";
  if (value instanceof GoStruct) return value.type.startsWith("*") ? "ptr" : "struct";
  return value instanceof Integer && value.name !== undefined ? "int" : typeOf(value);
}

export function integerOf(value: GoValue): bigint | undefined {
  if (value instanceof Integer) return value.value;
  return typeof value === "bigint" ? value : undefined;
}

export function lengthOf(value: GoValue): number | undefined {
  if (value instanceof List) return value.items.length;
  if (value instanceof Dict) return value.entries.size;
  return typeof value === "string" ? value.length : undefined;
}

export function isTrue(value: GoValue | undefined): boolean {
  if (value === null || value === undefined || value === false) return false;
  if (value instanceof Complex) return value.real !== 0 || value.imaginary !== 0;
  return value !== 0 && integerOf(value) !== 0n && lengthOf(value) !== 0;
}

/** Equal in type and content: the `int` 1 is neither the `int64` nor the `float64`. */
export function deepEqual(a: GoValue, b: GoValue, depth = 0): boolean {
  visit(depth);
  if (typeof a === "string" && typeof b === "string" && a.length === b.length) spendInBulk(a.length);
  if (a === b) return true;
  if (typeOf(a) !== typeOf(b) || lengthOf(a) !== lengthOf(b)) return false;
  const same = (x: GoValue, y: GoValue | undefined) => y !== undefined && deepEqual(x, y, depth + 1);
  if (a instanceof List && b instanceof List) {
    return a.isNil === b.isNil && a.items.every((item, i) => same(item, b.items[i]));
  }
  if (a instanceof Dict && b instanceof Dict) {
    return a.isNil === b.isNil && [...a.entries].every(([key, item]) => same(item, b.entries.get(key)));
  }
  if (a instanceof Complex && b instanceof Complex) return a.real === b.real && a.imaginary === b.imaginary;
  if (a instanceof GoStruct) throw unsupported(`comparing two values of type ${a.type}`);
  return a instanceof Integer && a.value === integerOf(b);
}
