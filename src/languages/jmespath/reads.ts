// What an expression reads from outside itself.
import type { ExpressionRead } from "./program.ts";
import type { JpNode } from "./syntax.ts";

/** The parts of a node, and whether each is evaluated on the same current value as the node. */
export function subexpressionsOf(node: JpNode): [part: JpNode, sharesCurrent: boolean][] {
  const sharing = (nodes: JpNode[]) => nodes.map((part): [JpNode, boolean] => [part, true]);
  switch (node.kind) {
    case "index":
      return [[node.left, true]];
    case "unary":
      return [[node.operand, node.operator !== "&"]];
    case "binary":
      return [...sharing([node.left]), [node.right, node.operator !== "." && node.operator !== "|"]];
    case "projection": {
      const inner = node.items.from === "filter" ? [node.items.condition, node.right] : [node.right];
      return [[node.left, true], ...inner.map((part): [JpNode, boolean] => [part, false])];
    }
    case "list":
      return sharing(node.items);
    case "map":
      return sharing(node.entries.map(([, value]) => value));
    case "let":
      return sharing([...node.entries.map(([, value]) => value), node.body]);
    case "call":
      return sharing(node.args);
    default:
      return [];
  }
}

export function expressionReads(tree: JpNode): ExpressionRead[] {
  const found = new Map<string, ExpressionRead>();
  const visit = (node: JpNode, isOnInput: boolean, locals: string[]) => {
    const read = constantPath(node);
    if (read) {
      const isOutside = read.variable === undefined ? isOnInput : !locals.includes(read.variable);
      if (isOutside) found.set(JSON.stringify([read.variable, read.path]), read);
      return;
    }
    for (const [part, sharesCurrent] of subexpressionsOf(node)) {
      const bound = node.kind === "let" && part === node.body ? node.entries.map(([name]) => name) : [];
      visit(part, isOnInput && sharesCurrent, bound.length > 0 ? [...locals, ...bound] : locals);
    }
  };
  visit(tree, true, []);
  return [...found.values()];
}

function constantPath(node: JpNode): ExpressionRead | undefined {
  if (node.kind === "current") return { path: [] };
  if (node.kind === "field") return { path: [node.name] };
  if (node.kind === "variable") return { variable: node.name, path: [] };
  if (node.kind !== "index" && (node.kind !== "binary" || node.operator !== ".")) return undefined;
  const outer = constantPath(node.left);
  const inner = node.kind === "index" ? { path: [node.index] } : constantPath(node.right);
  return outer && inner && !("variable" in inner) ? { ...outer, path: [...outer.path, ...inner.path] } : undefined;
}
