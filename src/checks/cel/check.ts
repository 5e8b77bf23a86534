// Refuses what cel-go's type checker refuses. The library has no checker, and without one `size(a) != "3"` or
// `true || misspelt` would pass here and fail to load in kuttl.
import { didYouMean } from "../../data/spelling.ts";
import { extensionFunctions, extensionPrefixes, functionsInMacros, standardFunctions } from "./signatures.ts";
import { macroNames, type Node, type NodeOf, operatorSymbol, Refusal } from "./tree.ts";
import { bool, dyn, Inference, moreGeneral, Type, TypeTooLarge } from "./types.ts";

const macroForms = new Map([
  ["has", "has(a.b)"],
  ...macroNames.map((name): [string, string] => [name, `list.${name}(item, ...)`]),
]);

export function checkTypes(tree: Node, variables: readonly string[]): void {
  new Checker(variables).check(tree);
}

class Checker {
  readonly #variables: readonly string[];
  readonly #inference = new Inference();
  readonly #locals: { name: string; type: Type }[] = [];
  readonly #localsRead: { name: string; type: Type; at: number }[] = [];

  constructor(variables: readonly string[]) {
    this.#variables = variables;
  }

  check(tree: Node): void {
    this.#typeOf(tree);
    // cel-go looks such a name up among the types, and fails.
    const read = this.#localsRead.find(({ type }) => this.#inference.lookUp(type).name === "type");
    if (read) throw new Refusal(`"${read.name}" cannot hold a type; use "in" on the list`, read.at);
  }

  #typeOf(node: Node): Type {
    try {
      return this.#infer(node);
    } catch (error) {
      throw error instanceof TypeTooLarge ? new Refusal(error.message, node.at) : error;
    }
  }

  #infer(node: Node): Type {
    switch (node.kind) {
      case "literal":
        return new Type(node.value.constantKind.case?.replace(/(64)?Value$/, "") ?? "null");
      case "variable":
        if (!this.#variables.includes(node.name)) throw new Refusal(this.#undeclared(node.name), node.at);
        return dyn;
      case "local": {
        const type = this.#locals.findLast(({ name }) => name === node.name)?.type ?? dyn;
        this.#localsRead.push({ name: node.name, type, at: node.at });
        return type;
      }
      case "type":
        return new Type("type", new Type(node.name));
      case "select":
      case "has": {
        const [, value] = this.#partsOf(node.operand, ["map"], (type) => [
          `${type} has no field "${node.field}"`,
          node,
        ]);
        return node.kind === "has" ? bool : (value ?? dyn);
      }
      case "list":
        return new Type("list", this.#common(node.items));
      case "map":
        return new Type(
          "map",
          this.#common(node.entries.map(([key]) => key)),
          this.#common(node.entries.map(([, value]) => value)),
        );
      case "macro":
        return this.#macro(node);
      case "call":
        return this.#call(node);
    }
  }

  /** The parameters of a list's or map's type, or none if only evaluation can tell. */
  #partsOf(node: Node, kinds: string[], complain: (type: Type) => [string, Node]): readonly Type[] {
    const type = this.#inference.resolve(this.#typeOf(node));
    if (kinds.includes(type.name)) return type.params;
    if (type.isOpen && this.#inference.fit([dyn], [type])) return [];
    const [message, { at }] = complain(type);
    throw new Refusal(message, at);
  }

  #common(nodes: Node[]): Type {
    let common: Type | undefined;
    for (const node of nodes) {
      const type = this.#typeOf(node);
      common = !common ? type : this.#inference.fit([common], [type]) ? moreGeneral(common, type) : dyn;
    }
    return common ?? Type.unknown();
  }

  #needBool(node: Node, type: Type, user: string): void {
    if (this.#inference.fit([type], [bool])) return;
    throw new Refusal(`${user} needs a bool, not ${this.#inference.resolve(type)}`, node.at);
  }

  #macro(node: NodeOf<"macro">): Type {
    const { name, range, local, predicate, transform } = node;
    const [item = dyn] = this.#partsOf(range, ["list", "map"], (type) => [
      `${name}() needs a list or a map, not ${type}`,
      node,
    ]);
    this.#locals.push({ name: local, type: item });
    const predicateType = predicate && this.#typeOf(predicate);
    const kept = transform ? this.#typeOf(transform) : item;
    if (predicate && predicateType) this.#needBool(predicate, predicateType, `${name}()`);
    if (name === "filter") this.#localsRead.push({ name: local, type: item, at: node.at });
    this.#locals.pop();
    return name === "map" || name === "filter" ? this.#inference.resolve(new Type("list", kept)) : bool;
  }

  #call(node: NodeOf<"call">): Type {
    const { name, isMethod, args, at } = node;
    if (name === "_&&_" || name === "_||_") {
      const operands = args.map((arg) => [arg, this.#typeOf(arg)] as const);
      for (const [arg, type] of operands) this.#needBool(arg, type, `"${operatorSymbol(name)}"`);
      return bool;
    }
    const signatures = (this.#locals.length > 0 ? functionsInMacros : standardFunctions).get(name);
    if (!signatures || this.#extensionPrefix(node)) throw new Refusal(this.#unknownFunction(node), at);
    const given = args.map((arg) => this.#typeOf(arg));
    let result: Type | undefined;
    for (const signature of signatures) {
      const types = signature.instantiate();
      if (signature.isMethod !== isMethod || !this.#inference.fit(given, types.slice(0, -1))) continue;
      const possible = this.#inference.resolve(types.at(-1) ?? dyn);
      result = !result || result.equals(possible) ? possible : dyn;
    }
    if (!result) {
      const types = given.map((type) => String(this.#inference.resolve(type)));
      throw new Refusal(noOverload(name, isMethod, types), at);
    }
    const key =
      name === "_[_]" && (args[1]?.kind === "literal" || args[1]?.kind === "type") ? given[1]?.name : undefined;
    if (key === "null" || key === "bytes" || key === "type")
      throw new Refusal(`${key} cannot be a key or an index`, at);
    return result;
  }

  #undeclared(name: string): string {
    const known = [...this.#locals.map((local) => local.name), ...this.#variables];
    const unwritable = known.find((variable) => variable.startsWith(`${name}-`));
    if (unwritable) return `unknown variable "${name}": CEL reads the "-" in "${unwritable}" as a minus, so rename it`;
    const declared = known.length > 0 ? `; there is only ${known.join(", ")}` : "; none is declared";
    return `unknown variable "${name}"${didYouMean(name, [...known, "true", "false", "null"]) || declared}`;
  }

  /** `math.` in `math.abs(n)`, unless `math` is a variable. */
  #extensionPrefix({ isMethod, args: [receiver] }: NodeOf<"call">): string {
    if (!isMethod || receiver?.kind !== "variable" || this.#variables.includes(receiver.name)) return "";
    return extensionPrefixes.has(receiver.name) ? `${receiver.name}.` : "";
  }

  #unknownFunction(node: NodeOf<"call">): string {
    const { name } = node;
    const prefix = this.#extensionPrefix(node);
    if (prefix || extensionFunctions.has(name))
      return `${prefix}${name}() is a CEL extension that kuttl suites cannot use`;
    if (macroForms.has(name)) return `${name}() is written ${macroForms.get(name)}`;
    const known = [...standardFunctions.keys(), ...macroForms.keys()].filter((word) => !operatorSymbol(word));
    return `unknown function "${name}"${didYouMean(name, known)}`;
  }
}

function noOverload(name: string, isMethod: boolean, types: string[]): string {
  const symbol = operatorSymbol(name);
  if (symbol) return `"${symbol}" does not apply to ${types.join(" and ")}`;
  return `there is no ${isMethod ? `${types[0]}.` : ""}${name}(${types.slice(isMethod ? 1 : 0).join(", ")})`;
}
