// What an expression reads, to show beside its failure.
import { getKey, type Json, type JsonPath } from "../../data/json.ts";
import { childrenOf, type Node } from "./tree.ts";

export interface FieldPath {
  variable: string;
  path: JsonPath;
}

/** Each longest run of constant fields and indexes from a variable, once, in the order written. */
export function pathsRead(tree: Node): FieldPath[] {
  const found = new Map<string, FieldPath>();
  const visit = (node: Node) => {
    const read = constantPath(node.kind === "has" ? { ...node, kind: "select" } : node);
    if (read) found.set(JSON.stringify(read), read);
    else childrenOf(node).forEach(visit);
  };
  visit(tree);
  return [...found.values()];
}

function constantPath(node: Node): FieldPath | undefined {
  if (node.kind === "variable") return { variable: node.name, path: [] };
  const isIndex = node.kind === "call" && node.name === "_[_]";
  const key = node.kind === "select" ? node.field : isIndex ? constantKey(node.args[1]) : undefined;
  const [operand] = childrenOf(node);
  if (key === undefined || !operand) return undefined;
  const outer = constantPath(operand);
  return outer && { variable: outer.variable, path: [...outer.path, key] };
}

function constantKey(node: Node | undefined): string | number | undefined {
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
