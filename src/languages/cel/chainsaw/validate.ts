// Calls that can never succeed, though their types fit.

import { messageOf } from "../../../util/errors.ts";
import { count } from "../../../util/words.ts";
import { ExpressionSyntaxError } from "../../errors.ts";
import { patternFor } from "../functions/text.ts";
import { withinLimits } from "../limits.ts";
import { constantKey } from "../reads.ts";
import { type CelNode, type CelNodeOf, childNodes, withoutMark } from "../tree.ts";
import { countClauses } from "./interpolate.ts";

/** Chainsaw declares these, but provides no authorizer to call them on. */
const authorizationFunctions: ReadonlySet<string> = new Set(
  `path group serviceAccount resource subresource namespace name check errored error allowed reason
   fieldSelector labelSelector`.split(/\s+/),
);

export function validateCalls(node: CelNode): void {
  try {
    if (node.kind === "call") withinLimits(() => vetCall(node));
  } catch (error) {
    throw new ExpressionSyntaxError(messageOf(error), node.at);
  }
  childNodes(node).forEach(validateCalls);
}

function vetCall({ name, args }: CelNodeOf<"call">): void {
  if (authorizationFunctions.has(name)) {
    throw new Error(`seatrial does not support ${name}(), of Kubernetes' authorization library`);
  }
  const [first, second] = args.map(constantKey);
  if (["matches", "find", "findAll"].includes(name) && typeof second === "string") patternFor("", second);
  const values = args[1];
  if (name !== "format" || typeof first !== "string" || values?.kind !== "list" || values.items.some(withoutMark))
    return;
  const clauses = countClauses(first);
  if (clauses !== values.items.length) {
    throw new Error(`format() has ${count(clauses, "clause")} and ${count(values.items.length, "value")}`);
  }
}
