// Refuses what cel-go's type checker refuses. The library has no checker, and without one `size(a) != "3"` or
// `true || misspelt` would pass here and fail to load in kuttl.

import { didYouMean } from "../../util/spelling.ts";
import { ExpressionSyntaxError } from "../errors.ts";
import { type Dialect, extensionFunctions, extensionPrefixes } from "./signatures.ts";
import { type CelNode, type CelNodeOf, macroNames, operatorSymbol, withoutMark } from "./tree.ts";
import { bool, dyn, Inference, moreGeneral, Type, TypeTooLarge } from "./types.ts";

const macroForms = new Map([
  ["has", "has(a.b)"],
  ...macroNames.map((name): [string, string] => [name, `list.${name}(item, ...)`]),
]);

export function checkTypes(tree: CelNode, variables: readonly string[], dialect: Dialect): void {
  new Checker(variables, dialect).check(tree);
}

class Checker {
  readonly #inference = new Inference();
  readonly #locals: { name: string; type: Type }[] = [];
  readonly #localsRead: { name: string; type: Type; at: number }[] = [];
  /** The items, keys or values of each literal, except the arguments of `format`. */
  readonly #siblings: { type: Type; at: number }[][] = [];
  #formatDepth = 0;

  constructor(
    private readonly variables: readonly string[],
    private readonly dialect: Dialect,
  ) {}

  check(tree: CelNode): void {
    this.#typeOf(tree);
    // cel-go looks such a name up among the types, and fails.
    const read = this.#localsRead.find(({ type }) => this.#inference.lookUp(type).name === "type");
    if (read) throw new ExpressionSyntaxError(`"${read.name}" cannot hold a type; use "in" on the list`, read.at);
    if (this.dialect.isExtended) for (const siblings of this.#siblings) this.#needOneType(siblings);
  }

  #needOneType(siblings: { type: Type; at: number }[]): void {
    const names = siblings.map(({ type }) => String(this.#inference.resolve(type)));
    const odd = names.findIndex((name) => name !== names[0]);
    if (odd < 0) return;
    throw new ExpressionSyntaxError(
      `a literal cannot mix ${names[0]} and ${names[odd]}; put each in dyn()`,
      siblings[odd]?.at ?? 0,
    );
  }

  #typeOf(node: CelNode): Type {
    try {
      return this.#infer(node);
    } catch (error) {
      throw error instanceof TypeTooLarge ? new ExpressionSyntaxError(error.message, node.at) : error;
    }
  }

  #infer(node: CelNode): Type {
    switch (node.kind) {
      case "literal":
        return new Type(node.value.constantKind.case?.replace(/(64)?Value$/, "") ?? "null");
      case "variable":
        if (!this.variables.includes(node.name)) throw new ExpressionSyntaxError(this.#undeclared(node.name), node.at);
        return this.dialect.variableTypes?.get(node.name) ?? dyn;
      case "local": {
        const type = this.#locals.findLast(({ name }) => name === node.name)?.type ?? dyn;
        this.#localsRead.push({ name: node.name, type, at: node.at });
        return type;
      }
      case "type":
        return new Type("type", new Type(node.name));
      case "select":
      case "has": {
        const operand = this.#inference.resolve(this.#typeOf(node.operand));
        const inner = operand.name === "optional" ? operand.params[0] : undefined;
        const complaint = `${operand} has no field "${node.field}"`;
        const [, value = dyn] = this.#partsOf(inner ?? operand, ["map"], complaint, node.at);
        if (node.kind === "has") return bool;
        return inner || node.isOptional ? new Type("optional", value) : value;
      }
      case "list":
        return new Type(
          "list",
          this.#common(node.items.map((item) => [withoutMark(item) ?? item, !!withoutMark(item)])),
        );
      case "map":
        return new Type(
          "map",
          this.#common(node.entries.map(([key]) => [withoutMark(key) ?? key, false])),
          this.#common(node.entries.map(([key, value]) => [value, !!withoutMark(key)])),
        );
      case "macro":
        return this.#macro(node);
      case "call":
        return this.#call(node);
    }
  }

  /** The parameters of a list's or map's type, or none if only evaluation can tell. */
  #partsOf(type: Type, kinds: string[], complaint: string, at: number): readonly Type[] {
    if (kinds.includes(type.name)) return type.params;
    if (type.isOpen && this.#inference.fit([dyn], [type])) return [];
    throw new ExpressionSyntaxError(complaint, at);
  }

  #contentOf(node: CelNode, user: string): Type {
    const type = this.#inference.resolve(this.#typeOf(node));
    return this.#partsOf(type, ["optional"], `${user} needs an optional, not ${type}`, node.at)[0] ?? dyn;
  }

  #common(nodes: [node: CelNode, isOptional: boolean][]): Type {
    let common: Type | undefined;
    const siblings: { type: Type; at: number }[] = [];
    if (this.#formatDepth === 0) this.#siblings.push(siblings);
    for (const [node, isOptional] of nodes) {
      const type = isOptional ? this.#contentOf(node, '"?"') : this.#typeOf(node);
      siblings.push({ type, at: node.at });
      common = !common ? type : this.#inference.fit([common], [type]) ? moreGeneral(common, type) : dyn;
    }
    return common ?? Type.unknown();
  }

  #needBool(node: CelNode, type: Type, user: string): void {
    if (this.#inference.fit([type], [bool])) return;
    throw new ExpressionSyntaxError(`${user} needs a bool, not ${this.#inference.resolve(type)}`, node.at);
  }

  #macro(node: CelNodeOf<"macro">): Type {
    const { name, range, local, predicate, transform } = node;
    if (transform && (name === "optMap" || name === "optFlatMap")) {
      this.#locals.push({ name: local, type: this.#contentOf(range, `${name}()`) });
      const content = name === "optMap" ? this.#typeOf(transform) : this.#contentOf(transform, `${name}()`);
      this.#locals.pop();
      return new Type("optional", content);
    }
    const type = this.#inference.resolve(this.#typeOf(range));
    const [item = dyn] = this.#partsOf(type, ["list", "map"], `${name}() needs a list or a map, not ${type}`, node.at);
    this.#locals.push({ name: local, type: item });
    const predicateType = predicate && this.#typeOf(predicate);
    const kept = transform ? this.#typeOf(transform) : item;
    if (predicate && predicateType) this.#needBool(predicate, predicateType, `${name}()`);
    if (name === "filter") this.#localsRead.push({ name: local, type: item, at: node.at });
    this.#locals.pop();
    return name === "map" || name === "filter" ? this.#inference.resolve(new Type("list", kept)) : bool;
  }

  #call(node: CelNodeOf<"call">): Type {
    const { name, isMethod, args, at } = node;
    if (name === "_&&_" || name === "_||_") {
      const operands = args.map((arg) => [arg, this.#typeOf(arg)] as const);
      for (const [arg, type] of operands) this.#needBool(arg, type, `"${operatorSymbol(name)}"`);
      return bool;
    }
    const signatures = this.dialect[this.#locals.length > 0 ? "functionsInMacros" : "functions"].get(name);
    if (!signatures || this.#extensionPrefix(node)) throw new ExpressionSyntaxError(this.#unknownFunction(node), at);
    if (name === "format") this.#formatDepth++;
    const given = args.map((arg) => this.#typeOf(arg));
    if (name === "format") this.#formatDepth--;
    let result: Type | undefined;
    for (const signature of signatures) {
      const types = signature.instantiate();
      if (signature.isMethod !== isMethod || !this.#inference.fit(given, types.slice(0, -1))) continue;
      const possible = this.#inference.resolve(types.at(-1) ?? dyn);
      result = !result || result.equals(possible) ? possible : dyn;
    }
    if (!result) {
      const types = given.map((type) => String(this.#inference.resolve(type)));
      throw new ExpressionSyntaxError(noOverload(name, isMethod, types), at);
    }
    const key =
      name === "_[_]" && (args[1]?.kind === "literal" || args[1]?.kind === "type") ? given[1]?.name : undefined;
    if (key === "null" || key === "bytes" || key === "type")
      throw new ExpressionSyntaxError(`${key} cannot be a key or an index`, at);
    return result;
  }

  #undeclared(name: string): string {
    const known = [...this.#locals.map((local) => local.name), ...this.variables];
    const unwritable = known.find((variable) => variable.startsWith(`${name}-`));
    if (unwritable) return `unknown variable "${name}": CEL reads the "-" in "${unwritable}" as a minus, so rename it`;
    const declared = known.length > 0 ? `; there is only ${known.join(", ")}` : "; none is declared";
    return `unknown variable "${name}"${didYouMean(name, [...known, "true", "false", "null"]) || declared}`;
  }

  /** `math.` in `math.abs(n)`, unless `math` is a variable. */
  #extensionPrefix({ isMethod, args: [receiver] }: CelNodeOf<"call">): string {
    if (!isMethod || receiver?.kind !== "variable" || this.variables.includes(receiver.name)) return "";
    return extensionPrefixes.has(receiver.name) ? `${receiver.name}.` : "";
  }

  #unknownFunction(node: CelNodeOf<"call">): string {
    const { name } = node;
    const prefix = this.#extensionPrefix(node);
    if (prefix || extensionFunctions.has(name)) return `${prefix}${name}() ${this.dialect.lacks}`;
    if (macroForms.has(name)) return `${name}() is written ${macroForms.get(name)}`;
    const known = [...this.dialect.functions.keys(), ...macroForms.keys()].filter((word) => !operatorSymbol(word));
    return `unknown function "${name}"${didYouMean(name, known)}`;
  }
}

function noOverload(name: string, isMethod: boolean, types: string[]): string {
  const symbol = operatorSymbol(name);
  if (symbol) return `"${symbol}" does not apply to ${types.join(" and ")}`;
  return `there is no ${isMethod ? `${types[0]}.` : ""}${name}(${types.slice(isMethod ? 1 : 0).join(", ")})`;
}
