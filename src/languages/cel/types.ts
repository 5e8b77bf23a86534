// Static types, and when one may stand for another. `dyn` fits everything; an unknown, such as the type of the items
// in `[]`, becomes what it is first used as.
import { maxTypeSize } from "./limits.ts";

export class TypeTooLarge extends Error {}

export class Type {
  readonly name: string;
  readonly params: readonly Type[];
  readonly #size: number;

  constructor(name: string, ...params: Type[]) {
    this.name = name;
    this.params = params;
    this.#size = params.reduce((sum, param) => sum + param.#size, 1);
    if (this.#size > maxTypeSize) throw new TypeTooLarge(`this value's type has more than ${maxTypeSize} parts`);
  }

  /** Unknowns are told apart by identity. */
  static unknown(): Type {
    return new Type("?");
  }

  get isUnknown(): boolean {
    return this.name === "?";
  }

  get isOpen(): boolean {
    return this.isUnknown || this.name === "dyn";
  }

  equals(other: Type): boolean {
    if (this.isUnknown) return this === other;
    return this.name === other.name && pairwise(this.params, other.params, (a, b) => a.equals(b));
  }

  toString(): string {
    if (this.isUnknown) return "dyn";
    return this.params.length === 0 ? this.name : `${this.name}(${this.params.join(", ")})`;
  }
}

export const dyn = new Type("dyn");
export const bool = new Type("bool");

function pairwise(left: readonly Type[], right: readonly Type[], holds: (a: Type, b: Type) => boolean): boolean {
  return left.length === right.length && left.every((type, i) => holds(type, right[i] ?? dyn));
}

function coversType(a: Type, b: Type): boolean {
  if (a.isOpen || b.isOpen) return a.isOpen;
  return a.name === b.name && (a.name === "type" || pairwise(a.params, b.params, coversType));
}

export function moreGeneral(a: Type, b: Type): Type {
  return coversType(a, b) ? a : b;
}

// These are protobuf messages or opaque, and so may be null.
const nullable = new Set(["null", "timestamp", "duration", "optional", "URL", "Quantity", "IP", "CIDR", "Format"]);

/** What is known so far of one expression's unknowns. */
export class Inference {
  readonly #known = new Map<Type, Type>();
  #undo: (() => void)[] = [];

  /** Whether each given type fits the wanted one. Unknowns are bound only if all do. */
  fit(given: readonly Type[], wanted: readonly Type[]): boolean {
    this.#undo = [];
    if (pairwise(given, wanted, (a, b) => this.#fits(a, b))) return true;
    for (const undo of this.#undo.reverse()) undo();
    return false;
  }

  /** What an unknown has become. Its parameters may still be unknowns. */
  lookUp(type: Type): Type {
    const known = this.#known.get(type);
    return known ? this.lookUp(known) : type;
  }

  resolve(given: Type): Type {
    const type = this.lookUp(given);
    return type.params.length === 0 ? type : new Type(type.name, ...type.params.map((param) => this.resolve(param)));
  }

  #fits(a: Type, b: Type): boolean {
    if (b.isUnknown) {
      if (this.#learn(b, a)) return true;
      if (this.#known.has(b)) return false;
    }
    if (a.isUnknown) return this.#learn(a, b);
    if (a.name === "dyn" || b.name === "dyn") return true;
    if (a.name === "null" || b.name === "null") return nullable.has(a.name) && nullable.has(b.name);
    return a.name === b.name && (a.name === "type" || pairwise(a.params, b.params, (x, y) => this.#fits(x, y)));
  }

  #learn(unknown: Type, type: Type): boolean {
    const before = this.#known.get(unknown);
    if (unknown === type || before?.equals(type)) return true;
    if (before && !this.#fits(type, before)) return false;
    const after = before ? moreGeneral(type, before) : type;
    if (this.#mentions(after, unknown)) return before !== undefined;
    this.#known.set(unknown, after);
    this.#undo.push(() => (before ? this.#known.set(unknown, before) : this.#known.delete(unknown)));
    return true;
  }

  #mentions(type: Type, unknown: Type): boolean {
    if (type === unknown) return true;
    const known = this.#known.get(type);
    return (known ? [known] : type.params).some((inner) => this.#mentions(inner, unknown));
  }
}
