// An expression as its author wrote it: macros are not expanded, and each node knows its place in the text.

import type { parse } from "@bufbuild/cel";

/** The library's own tree, which its parser gives and its interpreter takes. */
export type Expr = ReturnType<typeof parse>["expr"];
export type CelConstant = Extract<Expr["exprKind"], { case: "constExpr" }>["value"];

export const macroNames = ["all", "exists", "exists_one", "filter", "map"] as const;
export const optionalMacroNames = ["optMap", "optFlatMap"] as const;
export type MacroName = (typeof macroNames | typeof optionalMacroNames)[number];

/** `at` is an offset in the text. Operators are calls, under CEL's names for them: `_+_`, `!_`, `_[_]`, `@in`. */
export type CelNode = { at: number } & (
  | { kind: "literal"; value: CelConstant }
  | { kind: "variable" | "local" | "type"; name: string }
  | { kind: "select" | "has"; operand: CelNode; field: string; isOptional?: boolean }
  | { kind: "call"; name: string; isMethod: boolean; args: CelNode[] }
  | { kind: "list"; items: CelNode[] }
  | { kind: "map"; entries: [key: CelNode, value: CelNode][] }
  | { kind: "macro"; name: MacroName; range: CelNode; local: string; predicate?: CelNode; transform?: CelNode }
);
export type CelNodeOf<Kind extends CelNode["kind"]> = CelNode & { kind: Kind };

/** The call that stands for the `?` before an item of a list or a key of a map. */
export const optionalMark = "@?";

export function withoutMark(node: CelNode): CelNode | undefined {
  return node.kind === "call" && node.name === optionalMark ? node.args[0] : undefined;
}

export function childNodes(node: CelNode): CelNode[] {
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
