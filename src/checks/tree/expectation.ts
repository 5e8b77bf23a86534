// A document of `assert` or `error`: a tree that also says which objects to judge. Its apiVersion, kind, name,
// namespace and labels are filled in once, before the wait, and the rest is evaluated on each candidate.
import { getKey, getPath, getString, isMap, type JsonMap } from "../../data/json.ts";
import { type Query, queryFor } from "../../data/objects.ts";
import type { ClusterAccess } from "../jmespath/run.ts";
import type { Bindings } from "./bindings.ts";
import type { Compiler, Needs, SourceOf } from "./expression.ts";
import { compileTemplate, merge } from "./template.ts";
import { compileTree, type Tree } from "./tree.ts";

export interface Target {
  /** Without a namespace it looks in the case's. Undefined without an apiVersion or a kind: judge null instead. */
  query?: Query;
  tree: Tree;
}

export interface Expectation extends Needs {
  /** The target, if no expression decides it. */
  constant?: Target;
  /** Throws a Failure or a UserError. */
  resolve(bindings: Bindings, access?: ClusterAccess): Promise<Target>;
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
  const needs = { isConstant, isVolatile, variables };
  const identity =
    template && target.query ? await compileTemplate(identityOf(written), sourceOf, compiler) : undefined;
  if (!identity || identity.isConstant) return { ...needs, constant: target, resolve: async () => target };
  return {
    ...needs,
    resolve: async (bindings, access) =>
      targetOf(merge(written, await identity.renderManifest(bindings, access)), sourceOf, compiler),
  };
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

async function targetOf(written: JsonMap, sourceOf: SourceOf, compiler: Compiler): Promise<Target> {
  if (!getString(written, "apiVersion") || !getString(written, "kind")) {
    return { tree: await compileTree(written, sourceOf, compiler) };
  }
  const query = queryFor(written);
  // The tree judges every label anyway, so one that no selector can hold is only left out of the query.
  const selectable = Object.entries(query.labels ?? {}).filter((pair) => pair.every((text) => /^[\w./-]*$/.test(text)));
  // A blank namespace means the case's, so any will do.
  const isBlank = query.namespace === undefined && getPath(written, "metadata", "namespace") !== undefined;
  const expected = isBlank ? merge(written, { metadata: { namespace: {} } }) : written;
  return {
    query: { ...query, labels: selectable.length > 0 ? Object.fromEntries(selectable) : undefined },
    tree: await compileTree(expected, sourceOf, compiler),
  };
}
