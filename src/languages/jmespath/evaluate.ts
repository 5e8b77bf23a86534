// JMESPath with Chainsaw's meaning.
import { EvaluationError, FatalError } from "./errors.ts";
import { type Builtin, call } from "./functions/signature.ts";
import { spend } from "./limits.ts";
import { resolve, type VariableScope } from "./program.ts";
import type { JpSession } from "./run.ts";
import type { Items, JpNode, JpNodeOf } from "./syntax.ts";
import { charactersOf } from "./text.ts";
import { ExpressionRef, isIdentical, isPlainMap, isTruthy, JpStruct, type JpValue, Named, numberOf } from "./values.ts";

const numeric: Record<string, (left: number, right: number) => JpValue> = {
  "<": (left, right) => left < right,
  "<=": (left, right) => left <= right,
  ">": (left, right) => left > right,
  ">=": (left, right) => left >= right,
  "+": (left, right) => left + right,
  "-": (left, right) => left - right,
  "*": (left, right) => left * right,
  "×": (left, right) => left * right,
  "/": (left, right) => left / right,
  "//": (left, right) => Math.floor(left / right),
  "%": (left, right) => left % right,
};

export function readField(value: JpValue, name: string): JpValue {
  if (value instanceof Map) return value.get(name) ?? null;
  return value instanceof JpStruct ? value.field(name) : null;
}

export class Evaluator {
  constructor(
    readonly functions: ReadonlyMap<string, Builtin>,
    readonly scope: VariableScope,
    readonly run: JpSession,
  ) {}

  evaluate(node: JpNode, current: JpValue): JpValue {
    spend(1);
    switch (node.kind) {
      case "current":
        return current;
      case "literal":
        return node.value;
      case "field":
        return readField(current, node.name);
      case "variable":
        return resolve(this.scope, node.name);
      case "index": {
        const list = this.evaluate(node.left, current);
        return Array.isArray(list) ? (list.at(node.index) ?? null) : null;
      }
      case "unary":
        return this.#unary(node, current);
      case "binary":
        return this.#binary(node, current);
      case "projection":
        return this.#project(node, current);
      case "list":
        return node.items.map((item) => this.evaluate(item, current));
      case "map":
        return this.#entries(node.entries, current);
      case "let": {
        const locals = this.#entries(node.entries, current);
        const scope: VariableScope = {
          lookUp: (name) => (locals.has(name) ? locals.get(name) : this.scope.lookUp(name)),
          names: () => [...locals.keys(), ...this.scope.names()],
        };
        return new Evaluator(this.functions, scope, this.run).evaluate(node.body, current);
      }
      case "call": {
        const builtin = this.functions.get(node.name);
        if (!builtin) throw new Error(`${node.name} was not loaded`);
        const args = node.args.map((arg) => this.evaluate(arg, current));
        return call(node.name, builtin, args, this.run);
      }
    }
  }

  #entries(entries: [string, JpNode][], current: JpValue): Map<string, JpValue> {
    return new Map(entries.map(([key, value]) => [key, this.evaluate(value, current)]));
  }

  #unary({ operator, operand }: JpNodeOf<"unary">, current: JpValue): JpValue {
    if (operator === "&") return new ExpressionRef((item) => this.evaluate(operand, item));
    const value = this.evaluate(operand, current);
    if (operator === "!") return !isTruthy(value);
    const number = numberOf(value);
    return number === undefined ? null : operator === "-" ? -number : number;
  }

  #binary(node: JpNodeOf<"binary">, current: JpValue): JpValue {
    const { operator } = node;
    const left = this.evaluate(node.left, current);
    if (operator === ".") return left === null ? null : this.evaluate(node.right, left);
    if (operator === "|") return this.evaluate(node.right, left);
    if (operator === "||") return isTruthy(left) ? left : this.evaluate(node.right, current);
    if (operator === "&&") return isTruthy(left) ? this.evaluate(node.right, current) : left;
    const right = this.evaluate(node.right, current);
    if (operator === "==" || operator === "!=") return jpEquals(left, right, this.run) === (operator === "==");
    const [a, b] = [numberOf(left), numberOf(right)];
    if (a !== undefined && b !== undefined) return numeric[operator]?.(a, b) ?? null;
    if (typeof left === "string" || typeof right === "string") this.run.hint(`"${operator}" gives null for text`);
    return null;
  }

  #project({ left, items, right }: JpNodeOf<"projection">, current: JpValue): JpValue {
    const isStrict = items.from === "list" || items.from === "slice";
    const source = isStrict ? this.evaluate(left, current) : this.#leniently(left, current);
    if (items.from === "slice" && typeof source === "string") {
      return items.bounds[2] === 0 ? null : slice(charactersOf(source), items.bounds).join("");
    }
    const all = itemsOf(source, items);
    if (!all) return null;
    const results: JpValue[] = [];
    for (const item of all) {
      if (items.from === "filter" && !isTruthy(this.evaluate(items.condition, item))) continue;
      const result = this.evaluate(right, item);
      if (result !== null) results.push(result);
    }
    return results;
  }

  #leniently(node: JpNode, current: JpValue): JpValue {
    try {
      return this.evaluate(node, current);
    } catch (error) {
      if (!(error instanceof EvaluationError) || error instanceof FatalError) throw error;
      if (this.run.hints.length < 5) this.run.hint(`an error before a projection counts as null: ${error.message}`);
      return null;
    }
  }
}

export function jpEquals(left: JpValue, right: JpValue, run: JpSession): boolean {
  if (isIdentical(left, right)) return true;
  const number = numberOf(left);
  if (number !== undefined && number === numberOf(right)) {
    run.hint("an integer never equals a literal or computed number; put it through to_number()");
  } else if ((left instanceof Named && left.value === right) || (right instanceof Named && right.value === left)) {
    run.hint("a metric's label never equals a string; put it through as_string()");
  }
  return false;
}

function itemsOf(source: JpValue, items: Items): Iterable<JpValue> | undefined {
  if (items.from === "values") return isPlainMap(source) ? source.values() : undefined;
  if (!Array.isArray(source)) return undefined;
  if (items.from === "slice") return slice(source, items.bounds);
  return items.from === "flattened" ? flatten(source) : source;
}

function* flatten(list: JpValue[]): Iterable<JpValue> {
  for (const item of list) {
    spend(1);
    yield* Array.isArray(item) ? item : [item];
  }
}

function slice<T>(list: T[], [start, stop, step = 1]: (number | undefined)[]): T[] {
  if (step === 0) throw new EvaluationError("a slice's step cannot be 0");
  const [lowest, highest] = step > 0 ? [0, list.length] : [-1, list.length - 1];
  const clamp = (bound: number) => Math.min(Math.max(bound < 0 ? bound + list.length : bound, lowest), highest);
  const first = start === undefined ? (step > 0 ? lowest : highest) : clamp(start);
  const end = stop === undefined ? (step > 0 ? highest : lowest) : clamp(stop);
  const length = Math.max(0, Math.ceil((end - first) / step));
  return Array.from({ length }, (_, i) => list[first + i * step] as T);
}
