// Walks a tree over a value. It goes on after a mismatch, since an error anywhere outranks one.
import { spend } from "../../languages/jmespath/limits.ts";
import type { JpSession } from "../../languages/jmespath/run.ts";
import { goInt, isIdentical, type JpValue, jpTypeOf, Named, numberOf } from "../../languages/jmespath/values.ts";
import type { Bindings, Bound } from "./bindings.ts";
import { Evaluation } from "./evaluation.ts";
import type { TreeEntry, TreeNode } from "./nodes.ts";
import { BoundChild } from "./secrets.ts";

/** A place where the tree does not hold. */
export interface TreeMismatch {
  node: TreeNode;
  /** Undefined if the field is absent; `missing` then says which. */
  actual?: Bound;
  missing?: { container: Bound; key: string };
  /** The node's own expression, or the one that failed. */
  evaluation?: Evaluation;
  /** Why the two cannot be compared. That is an error, not a mismatch. */
  typeError?: string;
}

export const isError = ({ typeError, evaluation }: TreeMismatch) =>
  typeError !== undefined || evaluation?.error !== undefined;

export class TreeMatcher {
  readonly findings: TreeMismatch[] = [];
  /** The subtrees of each `~` that had no item to judge. */
  readonly idle: TreeNode[] = [];

  constructor(readonly run: JpSession) {}

  judge(node: TreeNode, actual: Bound, bindings: Bindings): void {
    spend(1);
    const { value } = actual;
    if (node.kind === "literal") {
      this.#note(compare(node.value, value), { node, actual });
    } else if (node.kind === "expression") {
      const evaluation = new Evaluation(node.expression, actual, bindings, this.run);
      this.#note(evaluation.error ? false : compare(evaluation.value, value), { node, actual, evaluation });
    } else if (node.kind === "map") {
      if (node.entries.length === 0) this.#note(value !== null, { node, actual });
      node.entries.reduce((scope, entry) => this.#entry(node, entry, actual, scope), bindings);
    } else if (!Array.isArray(value)) {
      this.#note(value === null ? false : `a list cannot be compared with ${jpTypeOf(value)}`, { node, actual });
    } else if (value.length !== node.items.length) {
      this.#note(false, { node, actual });
    } else {
      for (const [i, item] of node.items.entries())
        this.judge(item, new BoundChild(value[i] ?? null, actual, i), bindings);
    }
  }

  /** Gives the bindings for the entries that follow. */
  #entry(parent: TreeNode, { key, each, binds, node }: TreeEntry, container: Bound, outer: Bindings): Bindings {
    const actual =
      typeof key === "string"
        ? this.#field(parent, node, container, key)
        : new Evaluation(key, container, outer, this.run);
    if (!actual) return outer;
    if (actual instanceof Evaluation && actual.error) {
      this.findings.push({ node, evaluation: actual });
      return outer;
    }
    const bindings = binds ? outer.with(binds, actual) : outer;
    const { value } = actual;
    if (each === undefined) {
      this.judge(node, actual, bindings);
    } else if (Array.isArray(value) || value instanceof Map) {
      if (value.keys().next().done) this.idle.push(node);
      for (const [index, item] of value.entries()) {
        const position = { value: typeof index === "number" ? goInt(index) : index, isSecret: false };
        this.judge(node, new BoundChild(item, actual, index), each ? bindings.with(each, position) : bindings);
      }
    } else {
      this.#note(`"~" needs a list or a map, not ${jpTypeOf(value)}`, { node, actual });
    }
    return bindings;
  }

  #field(parent: TreeNode, node: TreeNode, container: Bound, key: string): Bound | undefined {
    const { value } = container;
    const found = value instanceof Map ? value.get(key) : undefined;
    if (found !== undefined) return new BoundChild(found, container, key);
    if (value === null || value instanceof Map) this.findings.push({ node, missing: { container, key } });
    else if (this.findings.at(-1)?.actual !== container) {
      this.#note(`a key cannot be looked up in ${jpTypeOf(value)}`, { node: parent, actual: container });
    }
    return undefined;
  }

  #note(result: boolean | string, finding: TreeMismatch): void {
    if (result !== true) this.findings.push(result === false ? finding : { ...finding, typeError: result });
  }
}

/** Maps as subsets, lists by position, and numbers of any type. Text says why the two cannot be compared. */
function compare(expected: JpValue, actual: JpValue): boolean | string {
  spend(1);
  const typeError = () => `${jpTypeOf(expected)} cannot be compared with ${jpTypeOf(actual)}`;
  if (Array.isArray(expected)) {
    if (!Array.isArray(actual)) return typeError();
    if (expected.length !== actual.length) return false;
    for (const [i, item] of expected.entries()) {
      const result = compare(item, actual[i] ?? null);
      if (result !== true) return result;
    }
    return true;
  }
  if (expected instanceof Map) {
    if (!(actual instanceof Map)) return typeError();
    const results = [...expected].map(([key, item]) => actual.has(key) && compare(item, actual.get(key) ?? null));
    return results.find((result) => typeof result === "string") ?? results.every(Boolean);
  }
  if (expected === null || actual === null) return expected === actual;
  if (jpTypeOf(expected) === jpTypeOf(actual)) return isIdentical(expected, actual);
  const [a, b] = [expected, actual].map((value) => (value instanceof Named ? value.value : value));
  if (typeof a === "bigint" && typeof b === "bigint") return a === b;
  return numberOf(expected) === undefined || numberOf(actual) === undefined ? typeError() : Number(a) === Number(b);
}
