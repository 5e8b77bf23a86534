// A document of `assert` or `error`: a tree that also says which objects to judge. Its apiVersion, kind, name,
// namespace and labels are filled in once, before the wait, and the rest is evaluated on each candidate.

import { getKey, getPath, isMap, type JsonMap } from "../../data/json.ts";
import { type Query, queryFor, requireLabel } from "../../data/objects.ts";
import type { ClusterAccess } from "../../languages/jmespath/run.ts";
import { UserError } from "../../util/errors.ts";
import type { Manifest } from "../differences.ts";
import type { Bindings } from "./bindings.ts";
import type { Compiler, ExpressionUsage, SourceOf } from "./expression.ts";
import { compileTemplate, mergeMaps } from "./template.ts";
import { compileTree, type Tree } from "./tree.ts";

export interface AssertionTarget {
  /** Without a namespace it looks in the case's. Undefined without an apiVersion or a kind: judge null instead. */
  query?: Query;
  tree: Tree;
  /** With its identity filled in. */
  written: Manifest;
}

export interface Expectation extends ExpressionUsage {
  /** The target, if no expression decides it. */
  constant?: AssertionTarget;
  /** Throws a Failure or a UserError. */
  resolve(bindings: Bindings, access?: ClusterAccess): Promise<AssertionTarget>;
}

/** `template: false` leaves the identity as it is written. */
export async function compileExpectation(
  written: JsonMap,
  sourceOf: SourceOf,
  compiler: Compiler,
  { template = true } = {},
): Promise<Expectation> {
  const target = await targetOf(written, sourceOf, compiler);
  const { isConstant, isVolatile, variables } = target.tree;
  const usage = { isConstant, isVolatile, variables };
  const identity =
    template && target.query ? await compileTemplate(identityOf(written), sourceOf, compiler) : undefined;
  if (!identity || identity.isConstant) {
    requireSelector(target, sourceOf);
    return { ...usage, constant: target, resolve: async () => target };
  }
  return {
    ...usage,
    async resolve(bindings, access) {
      const filled = await targetOf(
        mergeMaps(written, await identity.renderManifest(bindings, access)),
        sourceOf,
        compiler,
      );
      requireSelector(filled, sourceOf);
      return filled;
    },
  };
}

/** No object can have such a label, so a check for absence would always pass. */
function requireSelector({ query }: AssertionTarget, sourceOf: SourceOf): void {
  for (const [key, value] of Object.entries(query?.labels ?? {})) {
    requireLabel(key, value, sourceOf(["metadata", "labels", key]));
  }
}

function textsOf(map: JsonMap, keys: string[]): JsonMap {
  return Object.fromEntries(
    Object.entries(map).filter(([key, value]) => keys.includes(key) && typeof value === "string"),
  );
}

function identityOf(written: JsonMap): JsonMap {
  const metadata = getKey(written, "metadata");
  const labels = getKey(metadata, "labels");
  const kind = textsOf(written, ["apiVersion", "kind"]);
  if (!isMap(metadata)) return kind;
  const labelled: JsonMap = isMap(labels) ? { labels: textsOf(labels, Object.keys(labels)) } : {};
  return { ...kind, metadata: { ...textsOf(metadata, ["name", "namespace"]), ...labelled } };
}

async function targetOf(written: JsonMap, sourceOf: SourceOf, compiler: Compiler): Promise<AssertionTarget> {
  const query = queryFor(written);
  if (query.kind && !query.apiVersion) throw new UserError("this object has no apiVersion", sourceOf(["kind"]));
  if (!query.kind)
    return { tree: await compileTree(written, sourceOf, compiler), written: { value: written, sourceOf } };
  // A blank namespace means the case's, so any will do.
  const isBlank = query.namespace === undefined && getPath(written, "metadata", "namespace") !== undefined;
  const placed = isBlank ? mergeMaps(written, { metadata: { namespace: {} } }) : written;
  // Go's client gives an object that it got by name the kind that it was asked for, in lower case too.
  const expected = query.name === undefined ? placed : { ...placed, kind: {} };
  return { query, tree: await compileTree(expected, sourceOf, compiler), written: { value: written, sourceOf } };
}
