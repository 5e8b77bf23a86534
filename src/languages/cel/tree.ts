// An expression as its author wrote it: macros are not expanded, and each node knows its place in the text.

import type { parse } from "@bufbuild/cel";
import { ExpressionSyntaxError } from "../errors.ts";
import { maxExpressionDepth } from "../limits.ts";

/** The library's own tree, which its parser gives and its interpreter takes. */
export type Expr = ReturnType<typeof parse>["expr"];
export type Constant = Extract<Expr["exprKind"], { case: "constExpr" }>["value"];

export const macroNames = ["all", "exists", "exists_one", "filter", "map"] as const;
export const optionalMacroNames = ["optMap", "optFlatMap"] as const;
export type MacroName = (typeof macroNames | typeof optionalMacroNames)[number];

/** `at` is an offset in the text. Operators are calls, under CEL's names for them: `_+_`, `!_`, `_[_]`, `@in`. */
export type Node = { at: number } & (
  | { kind: "literal"; value: Constant }
  | { kind: "variable" | "local" | "type"; name: string }
  | { kind: "select" | "has"; operand: Node; field: string; isOptional?: boolean }
  | { kind: "call"; name: string; isMethod: boolean; args: Node[] }
  | { kind: "list"; items: Node[] }
  | { kind: "map"; entries: [key: Node, value: Node][] }
  | { kind: "macro"; name: MacroName; range: Node; local: string; predicate?: Node; transform?: Node }
);
export type NodeOf<Kind extends Node["kind"]> = Node & { kind: Kind };

/** The call that stands for the `?` before an item of a list or a key of a map. */
export const optionalMark = "@?";

export function withoutMark(node: Node): Node | undefined {
  return node.kind === "call" && node.name === optionalMark ? node.args[0] : undefined;
}

export function childrenOf(node: Node): Node[] {
  switch (node.kind) {
    case "select":
    case "has":
      return [node.operand];
    case "call":
      return node.args;
    case "list":
      return node.items;
    case "map":
      return node.entries.flat();
    case "macro":
      return [node.range, node.predicate, node.transform].filter((child) => child !== undefined);
    default:
      return [];
  }
}

export function operatorSymbol(name: string): string | undefined {
  return /^\w+(\.\w+)?$/.test(name) ? undefined : name.replace(/[_@]/g, "");
}

export function tooDeep(at: number): ExpressionSyntaxError {
  return new ExpressionSyntaxError(`nested too deeply; the limit is ${maxExpressionDepth} levels`, at);
}
