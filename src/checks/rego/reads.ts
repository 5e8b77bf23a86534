// The paths of `data` and `input` that a rule may read, followed through variables, other rules and function calls.

import { getKey, getList, getPath, getString, type Json } from "../../data/json.ts";
import { groupBy } from "../../util/collections.ts";
import { UserError } from "../../util/errors.ts";
import { mayReach, nodesIn, operatorOf, type RegoRule } from "./outline.ts";

/** A key that a loop takes from what is there. */
export const each = Symbol("each");
/** A key that only evaluation knows. */
export const computed = Symbol("computed");
export type Key = string | typeof each | typeof computed;

export interface RegoRead {
  /** From `data` or `input`. */
  keys: Key[];
  /** Whether it is only given a name, asked whether it is there, compared by size, or otherwise needed for its value. */
  use: "named" | "tested" | "ordered" | "value";
  /** No function added a key. A function may serve many callers, and have branches that this one never takes. */
  isDirect: boolean;
  /** The Rego provides for its absence, with `not`, `else`, `default` or `object.get`. */
  isOptional: boolean;
  /** The rule may have a result because it is there, as opposed to because it is not. */
  isPositive: boolean;
}

/** With `hasDefault` it comes from `object.get`, so giving it a name does not ask whether it is there. */
type Path = { type: "path"; hasDefault?: boolean } & Pick<RegoRead, "keys" | "isDirect" | "isOptional">;
type Option =
  | Path
  | { type: "text"; text: string }
  | { type: "collection"; id: number; entries: [key: Value, value: Value][] }
  | { type: "key"; key: typeof each | typeof computed };
/** All that a term may be. With nothing, it is undefined. */
type Value = Option[];

interface Scope {
  variables: Map<string, Value>;
  isInFunction: boolean;
  isOptional: boolean;
  isPositive: boolean;
}

const unknown: Value = [{ type: "key", key: computed }];
const text = (value: unknown): Value => [{ type: "text", text: String(value) }];
const maxOptions = 1000;
const maxSteps = 1_000_000;

export const literalsOf = (keys: readonly Key[]) => keys.map((key) => (typeof key === "string" ? key : undefined));

export function formatKeys([root, ...keys]: readonly Key[]): string {
  const format = (key: Key) =>
    typeof key !== "string" ? "[_]" : /^[A-Za-z_]\w*$/.test(key) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return `${String(root)}${keys.map(format).join("")}`;
}

function idOf(option: Option): string {
  if (option.type === "path")
    return JSON.stringify([option.keys.map(String), option.isDirect, option.isOptional, option.hasDefault]);
  return option.type === "text" ? `"${option.text}` : String(option.type === "key" ? option.key : option.id);
}

const distinct = (value: Value): Value => [...new Map(value.map((option) => [idOf(option), option])).values()];

/** `known` holds what is fixed before evaluation under `data` and `input`, such as the params. */
export function ruleReads(rule: RegoRule, all: readonly RegoRule[], known: Json = {}): RegoRead[] {
  return new Reader(all, known).read(rule);
}

class Reader {
  readonly #rules: Map<string, RegoRule[]>;
  readonly #known: Json;
  readonly #reads = new Map<string, RegoRead>();
  readonly #results = new Map<string, Value>();
  readonly #used = new Set<string>();
  #steps = 0;

  constructor(all: readonly RegoRule[], known: Json) {
    this.#rules = groupBy(all, (rule) => rule.path.join("."));
    this.#known = known;
  }

  read(rule: RegoRule): RegoRead[] {
    const scope = { variables: new Map(), isInFunction: false, isOptional: false, isPositive: true };
    this.#use(this.#call(rule.path.join("."), [], scope), "value", scope);
    const reads = [...this.#reads.values()];
    // A path that only leads to a longer one does not count as a read.
    const passed = new Set(reads.flatMap(({ keys }) => keys.map((_, i) => formatKeys(keys.slice(0, i)))));
    return reads.filter(({ use, keys }) => use !== "named" || !passed.has(formatKeys(keys)));
  }

  #use(value: Value, use: RegoRead["use"], scope: Scope): void {
    for (const option of value) {
      const id = `${idOf(option)} ${use} ${scope.isOptional} ${scope.isPositive}`;
      if (this.#used.has(id)) continue;
      this.#used.add(id);
      if (option.type === "collection" && use === "value") this.#use(option.entries.flat(2), use, scope);
      if (option.type !== "path" || (option.hasDefault && use === "named")) continue;
      const { keys, isDirect } = option;
      const isOptional = option.isOptional || scope.isOptional;
      this.#reads.set(id, { keys, use, isDirect, isOptional, isPositive: scope.isPositive });
      if (keys[0] !== "data" || keys[1] === "resources") continue;
      // A whole package, or a rule that is picked at run time.
      for (const [name, [rule]] of this.#rules) {
        if (rule && mayReach(literalsOf(keys), rule.path)) this.#use(this.#call(name, [], scope), "value", scope);
      }
    }
  }

  /** The value of a rule, or of a function for these arguments. */
  #call(name: string, args: Value[], outer: Scope): Value {
    const rules = this.#rules.get(name) ?? [];
    const definitions = rules.flatMap((rule) => rule.definitions);
    const hasFallback = definitions.some((one) => getKey(one, "default") || getKey(one, "else"));
    const isInFunction = rules.some((rule) => rule.isFunction);
    const flags = { isInFunction, isOptional: outer.isOptional || hasFallback, isPositive: outer.isPositive };
    const id = JSON.stringify([name, flags, args.map((value) => value.map(idOf))]);
    const earlier = this.#results.get(id);
    if (earlier) return earlier;
    const result: Value = [];
    for (const first of definitions) {
      for (let branch: Json | undefined = first; branch; branch = getKey(branch, "else")) {
        const scope = { ...flags, variables: new Map() };
        const head = getKey(branch, "head");
        for (const [i, term] of getList(head, "args").entries()) this.#bind(term, args[i] ?? unknown, scope);
        this.#body(getList(branch, "body"), scope);
        result.push(...this.#head(head, scope));
      }
    }
    this.#results.set(id, distinct(result));
    return distinct(result);
  }

  #head(head: Json | undefined, scope: Scope): Value {
    const value = this.#term(getKey(head, "value") ?? getKey(head, "key"), scope);
    this.#use(value, "named", scope);
    const inner = getKey(head, "value") ? value : this.#collection([[value, value]]);
    const keys = getList(head, "ref").slice(1);
    return keys.reduceRight((held: Value, key) => this.#collection([[this.#term(key, scope), held]]), inner);
  }

  #collection(entries: [Value, Value][]): Value {
    return [{ type: "collection", id: this.#steps++, entries }];
  }

  #body(expressions: Json[], outer: Scope): void {
    for (const expression of expressions) {
      const isNegated = getKey(expression, "negated") === true;
      const scope = isNegated ? { ...outer, isOptional: true, isPositive: !outer.isPositive } : outer;
      for (const one of getList(expression, "with")) this.#use(this.#term(getKey(one, "value"), scope), "value", scope);
      const terms = getKey(expression, "terms");
      if (Array.isArray(terms)) this.#operation(terms, scope);
      else if (getKey(terms, "domain")) this.#every(terms, scope);
      else this.#use(this.#term(terms, scope), "tested", scope);
    }
  }

  #every(terms: Json | undefined, outer: Scope): void {
    const scope = { ...outer, variables: new Map(outer.variables) };
    const domain = this.#term(getKey(terms, "domain"), scope);
    this.#use(domain, "tested", scope);
    this.#bind(getKey(terms, "value"), this.#iterate(domain, getKey(terms, "key"), scope), scope);
    this.#body(getList(terms, "body"), scope);
  }

  #operation(terms: Json[], scope: Scope): void {
    const [operator, args] = [operatorOf(terms), terms.slice(1)];
    if (operator === "eq") {
      const [pattern, other] = this.#isPattern(args[0], scope) ? args : args.toReversed();
      this.#bind(pattern, this.#term(other, scope), scope);
      return;
    }
    const arity = getList(this.#rules.get(operator)?.[0]?.definitions[0], "head", "args").length;
    const inputs = arity || { "object.get": 3, split: 2 }[operator] || args.length;
    const values = args.slice(0, inputs).map((term) => this.#term(term, scope));
    const result = arity ? this.#call(operator, values, scope) : this.#builtin(operator, values, scope);
    if (args.length > inputs) this.#bind(args[inputs], result, scope);
    else this.#use(result, "tested", scope);
  }

  #builtin(operator: string, args: Value[], scope: Scope): Value {
    const [first = [], second = [], fallback = []] = args;
    if (operator === "object.get") {
      const steps = (key: Option) => (key.type === "collection" ? key.entries.map(([, step]) => step) : [[key]]);
      const found = second.flatMap((key) => steps(key).reduce((at, step) => this.#index(at, step, scope), first));
      return [
        ...found.map((one) => (one.type === "path" ? { ...one, isOptional: true, hasDefault: true } : one)),
        ...fallback,
      ];
    }
    for (const value of args) this.#use(value, "value", scope);
    if (/^[lg]te?$/.test(operator)) this.#use([...first, ...second], "ordered", scope);
    if (operator !== "split") return unknown;
    // Policies use `split` to take "namespace/name" apart.
    const [separator, ...others] = this.#keys(second, scope);
    return this.#keys(first, scope).flatMap((whole) =>
      typeof whole === "string" && typeof separator === "string" && others.length === 0
        ? this.#collection(whole.split(separator).map((part, i) => [text(i), text(part)]))
        : unknown,
    );
  }

  #isUnbound(term: Json | undefined, { variables }: Scope): boolean {
    const name = getString(term, "value") ?? "";
    return getKey(term, "type") === "var" && !variables.has(name) && name !== "data" && name !== "input";
  }

  #isPattern(term: Json | undefined, scope: Scope): boolean {
    const isComposite = ["array", "object"].includes(getString(term, "type") ?? "");
    const parts = isComposite ? getList(term, "value").flat() : [];
    return this.#isUnbound(term, scope) || parts.some((part) => this.#isPattern(part, scope));
  }

  #bind(term: Json | undefined, value: Value, scope: Scope): void {
    if (this.#isUnbound(term, scope)) {
      scope.variables.set(getString(term, "value") ?? "", value);
      this.#use(value, "named", scope);
    } else if (this.#isPattern(term, scope)) {
      for (const [i, part] of getList(term, "value").entries()) {
        const [key, inner] = Array.isArray(part) ? [this.#term(part[0], scope), part[1]] : [text(i), part];
        this.#bind(inner, this.#index(value, key, scope), scope);
      }
    } else this.#use([...value, ...this.#term(term, scope)], "value", scope);
  }

  #term(term: Json | undefined, scope: Scope): Value {
    if (++this.#steps > maxSteps) throw new UserError("this Rego is too complex to tell what it reads");
    const [type, value] = [getString(term, "type") ?? "", getKey(term, "value")];
    const inner = (one: Json | undefined) => this.#term(one, scope);
    const parts = getList(value);
    if (type === "string" || type === "number") return text(value);
    if (type === "array") return this.#collection(parts.map((item, i) => [text(i), inner(item)]));
    if (type === "set") return this.#collection(parts.map(inner).map((item) => [item, item]));
    if (type === "object")
      return this.#collection(parts.map((one) => [inner(getPath(one, 0)), inner(getPath(one, 1))]));
    if (type.endsWith("comprehension")) return this.#comprehension(type, value, scope);
    if (type === "ref") {
      const step = (at: Value, key: Json) =>
        this.#isPattern(key, scope) ? this.#iterate(at, key, scope) : this.#index(at, inner(key), scope);
      return parts.slice(1).reduce(step, inner(parts[0]));
    }
    if (type === "var") {
      if (value === "data" || value === "input")
        return [{ type: "path", keys: [value], isDirect: true, isOptional: false }];
      // One that is still unbound is the output of a built-in.
      if (this.#isUnbound(term, scope)) scope.variables.set(String(value), unknown);
      return scope.variables.get(String(value)) ?? unknown;
    }
    // Any other term needs the values of the references in it.
    for (const node of nodesIn(value ?? getKey(term, "body")))
      if (node.type === "ref") this.#use(inner(node), "value", scope);
    return unknown;
  }

  #comprehension(type: string, node: Json | undefined, outer: Scope): Value {
    const scope = { ...outer, variables: new Map(outer.variables) };
    this.#body(getList(node, "body"), scope);
    const item = this.#term(getKey(node, "term") ?? getKey(node, "value"), scope);
    const key = getKey(node, "key");
    return this.#collection([[key ? this.#term(key, scope) : type === "setcomprehension" ? item : unknown, item]]);
  }

  #iterate(value: Value, pattern: Json | undefined, scope: Scope): Value {
    const eachKey: Value = [{ type: "key", key: each }];
    const keysOf = (option: Option): Value => {
      if (option.type === "collection") return option.entries.flatMap(([key]) => key);
      return option.type === "path" && option.keys[1] === "resources" && option.keys.length <= 3 ? eachKey : unknown;
    };
    this.#bind(pattern, distinct(value.flatMap(keysOf)), scope);
    return this.#index(value, eachKey, scope);
  }

  #keys(value: Value, scope: Scope): Key[] {
    this.#use(value, "value", scope);
    const keyOf = (option: Option): Key => {
      if (option.type !== "path")
        return option.type === "text" ? option.text : option.type === "key" ? option.key : computed;
      const fixed = getPath(this.#known, ...option.keys.map(String));
      return typeof fixed === "string" ? fixed : computed;
    };
    return [...new Set(value.map(keyOf))];
  }

  #index(value: Value, by: Value, scope: Scope): Value {
    const given = this.#keys(by, scope);
    const keys: Key[] = given.length * value.length > maxOptions ? [computed] : given;
    const step = (option: Option, key: Key): Value => {
      this.#steps++;
      if (option.type === "collection") {
        const mayMatch = (own: Option) => typeof key !== "string" || own.type !== "text" || own.text === key;
        return option.entries.flatMap(([own, inner]) => (own.some(mayMatch) ? inner : []));
      }
      if (option.type !== "path") return unknown;
      const longer: Key[] = [...option.keys, key];
      const name = longer.map(String).join(".");
      if (this.#rules.has(name)) return this.#call(name, [], scope);
      return [{ ...option, keys: longer, hasDefault: false, isDirect: option.isDirect && !scope.isInFunction }];
    };
    return distinct(value.flatMap((option) => keys.flatMap((key) => step(option, key))));
  }
}
