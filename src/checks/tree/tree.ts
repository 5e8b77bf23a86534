// Assertion trees: a partial value whose keys and strings may be expressions.

import { isMap, type Json } from "../../data/json.ts";
import { formatObject, kindOf, queryFor } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import { EvaluationError, UndefinedVariable } from "../../languages/jmespath/errors.ts";
import { type ClusterAccess, JpSession } from "../../languages/jmespath/run.ts";
import { getOrInsert } from "../../util/collections.ts";
import type { Source } from "../../util/errors.ts";
import { type Bindings, type Bound, fromCluster } from "./bindings.ts";
import { explainFindings } from "./explain.ts";
import type { Compiler, ExpressionUsage, SourceOf } from "./expression.ts";
import { isError, TreeMatcher, type TreeMismatch } from "./judge.ts";
import { NodeCompiler } from "./nodes.ts";

/** `explain` describes this very evaluation, and costs nothing until it is called. */
export type TreeResult =
  | {
      verdict: "matches";
      /** A `~` that held only because it had no item. */
      idle?: Source;
    }
  | {
      verdict: "mismatch";
      /** How many places differ, to find the closest of several candidates. */
      differences: number;
      explain(): Problem[];
    }
  | {
      /** Neither a match nor a mismatch, so it satisfies no check, positive or negative. */
      verdict: "error";
      /** No change in the cluster can fix it: a variable is not defined. */
      isPermanent: boolean;
      explain(): Problem[];
    };

export interface Tree extends ExpressionUsage {
  /** `actual` is a live object, or null if there is none to judge. A call to the cluster is an error here. */
  match(actual: Json, bindings: Bindings): TreeResult;
  /** For a volatile tree. It asks each question once in each call. */
  matchWith(actual: Json, bindings: Bindings, access?: ClusterAccess): Promise<TreeResult>;
}

// The waiter judges every object again when one of them changes.
const converted = new WeakMap<object, Bound>();

function subjectOf(actual: Json): Bound {
  if (!isMap(actual)) return fromCluster(actual);
  return getOrInsert(converted, actual, () => fromCluster(actual));
}

export async function compileTree(value: Json, sourceOf: SourceOf, compiler: Compiler): Promise<Tree> {
  const compilation = new NodeCompiler(sourceOf, compiler);
  const root = await compilation.node(value);
  const judging = (actual: Json, bindings: Bindings) => (run: JpSession) => {
    const judge = new TreeMatcher(run);
    judge.judge(root, subjectOf(actual), bindings);
    const [idle] = judge.idle;
    if (idle && judge.findings.length === 0) return { verdict: "matches" as const, idle: sourceOf(idle.path) };
    return outcomeOf(judge.findings, actual, sourceOf);
  };
  const refusal = (error: unknown): TreeResult => {
    if (!(error instanceof EvaluationError)) throw error;
    const message = `cannot judge this: ${error.message}`;
    return { verdict: "error", isPermanent: false, explain: () => [{ message, source: sourceOf([]) }] };
  };
  return {
    ...compilation.usage,
    match(actual, bindings) {
      try {
        return new JpSession().now(judging(actual, bindings));
      } catch (error) {
        return refusal(error);
      }
    },
    matchWith: (actual, bindings, access) => new JpSession(access).settle(judging(actual, bindings)).catch(refusal),
  };
}

function outcomeOf(findings: TreeMismatch[], actual: Json, sourceOf: SourceOf): TreeResult {
  if (findings.length === 0) return { verdict: "matches" };
  const errors = findings.filter(isError);
  const explain = () => {
    const object = isMap(actual) && kindOf(actual) ? queryFor(actual) : undefined;
    const ordered = [...errors, ...findings.filter((finding) => !isError(finding))];
    const problems = explainFindings(ordered, sourceOf, object ? formatObject(actual) : "the value");
    return problems.map((problem) => ({ ...problem, object }));
  };
  if (errors.length === 0) return { verdict: "mismatch", differences: findings.length, explain };
  // After any other finding, the variable may be missing only because the key that binds it is.
  const isPermanent = findings[0]?.evaluation?.error instanceof UndefinedVariable;
  return { verdict: "error", isPermanent, explain };
}
