// JMESPath as Chainsaw runs it. docs/reference/expressions.md describes the dialect.

import { didYouMean } from "../../util/spelling.ts";
import { count } from "../../util/words.ts";
import { ExpressionSyntaxError } from "../errors.ts";
import { EvaluationError } from "./errors.ts";
import { Evaluator } from "./evaluate.ts";
import { arithmetic } from "./functions/arithmetic.ts";
import { cluster } from "./functions/cluster.ts";
import { collections } from "./functions/collections.ts";
import { conversions } from "./functions/conversions.ts";
import { metrics } from "./functions/metrics.ts";
import { semver } from "./functions/semver.ts";
import type { Builtin, Builtins } from "./functions/signature.ts";
import { strings } from "./functions/strings.ts";
import { time } from "./functions/time.ts";
import { withinLimits } from "./limits.ts";
import type { CompiledExpression, ExpressionRead } from "./program.ts";
import { type JpNode, type JpNodeOf, parseJmesPath } from "./syntax.ts";

const functions = new Map(
  Object.entries({
    ...arithmetic,
    ...cluster,
    ...collections,
    ...conversions,
    ...metrics,
    ...semver,
    ...strings,
    ...time,
  }),
);

/** Loaded in turn, until one has the name that is looked for. */
const heavyFunctions: (() => Promise<Builtins>)[] = [
  async () => (await import("./functions/regexes.ts")).regexes,
  async () => (await import("./functions/certificates.ts")).certificates,
];

/** Throws `ExpressionSyntaxError`. */
export async function compileJmesPath(expression: string): Promise<CompiledExpression> {
  const tree = parseJmesPath(expression);
  let isVolatile = false;
  for (const node of callsIn(tree)) {
    const builtin = await findFunction(node);
    checkArguments(node, builtin);
    isVolatile ||= builtin.isVolatile ?? false;
  }
  return {
    reads: expressionReads(tree),
    isVolatile,
    evaluate: (current, scope, run) => new Evaluator(functions, scope, run).evaluate(tree, current),
  };
}

function callsIn(node: JpNode): JpNodeOf<"call">[] {
  const inner = subexpressionsOf(node).flatMap(([part]) => callsIn(part));
  return node.kind === "call" ? [node, ...inner] : inner;
}

async function findFunction({ name, at }: JpNodeOf<"call">): Promise<Builtin> {
  for (const load of heavyFunctions) {
    if (functions.has(name)) break;
    for (const [key, builtin] of Object.entries(await load())) functions.set(key, builtin);
  }
  const builtin = functions.get(name);
  if (!builtin) throw new ExpressionSyntaxError(`unknown function "${name}"${didYouMean(name, functions.keys())}`, at);
  return builtin;
}

function checkArguments({ name, args, at }: JpNodeOf<"call">, { min, max, validate }: Builtin): void {
  if (args.length < min || args.length > max) {
    const wanted = min === max ? "" : max === Infinity ? "at least " : `${min} to `;
    const takes = wanted + count(max === Infinity ? min : max, "argument");
    throw new ExpressionSyntaxError(`${name}() takes ${takes}, not ${args.length}`, at);
  }
  try {
    withinLimits(() => validate?.(args.map((arg) => (arg.kind === "literal" ? arg.value : undefined))));
  } catch (error) {
    throw error instanceof EvaluationError ? new ExpressionSyntaxError(`${name}(): ${error.message}`, at) : error;
  }
}

// What an expression reads from outside itself.

/** The parts of a node, and whether each is evaluated on the same current value as the node. */
function subexpressionsOf(node: JpNode): [part: JpNode, sharesCurrent: boolean][] {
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

function expressionReads(tree: JpNode): ExpressionRead[] {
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
