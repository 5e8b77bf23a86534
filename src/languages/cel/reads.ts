// What an expression reads, to show beside its failure.
import { getKey, type Json, type JsonPath } from "../../data/json.ts";
import { type CelNode, childNodes } from "./tree.ts";

export interface FieldPath {
  variable: string;
  path: JsonPath;
}

export const plainVariable = (node: CelNode) => (node.kind === "variable" ? node.name : undefined);

/** Each longest run of constant fields and indexes from a variable, once, in the order written. */
export function pathsRead(tree: CelNode, variableOf = plainVariable): FieldPath[] {
  const found = new Map<string, FieldPath>();
  const visit = (node: CelNode) => {
    const read = constantPath(node.kind === "has" ? { ...node, kind: "select" } : node, variableOf);
    if (read) found.set(JSON.stringify(read), read);
    else childNodes(node).forEach(visit);
  };
  visit(tree);
  return [...found.values()];
}

function constantPath(node: CelNode, variableOf: typeof plainVariable): FieldPath | undefined {
  const variable = variableOf(node);
  if (variable !== undefined) return { variable, path: [] };
  const isIndex = node.kind === "call" && (node.name === "_[_]" || node.name === "_[?_]");
  const key = node.kind === "select" ? node.field : isIndex ? constantKey(node.args[1]) : undefined;
  const [operand] = childNodes(node);
  if (key === undefined || !operand) return undefined;
  const outer = constantPath(operand, variableOf);
  return outer && { variable: outer.variable, path: [...outer.path, key] };
}

export function constantKey(node: CelNode | undefined): string | number | undefined {
  if (node?.kind !== "literal") return undefined;
  const { case: kind, value } = node.value.constantKind;
  if (kind === "stringValue") return value;
  return kind === "int64Value" || kind === "uint64Value" ? Number(value) : undefined;
}

/** Unlike `getPath`, a number never finds a map's key, as in CEL. */
export function valueAt(root: Json | undefined, path: JsonPath): Json | undefined {
  return path.reduce<Json | undefined>((inner, key) => {
    if (typeof key === "string") return getKey(inner, key);
    return Array.isArray(inner) ? inner[key] : undefined;
  }, root);
}
