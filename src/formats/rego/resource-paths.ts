// What a path under `data.resources` means. Its first key may be a resource or a namespace.
import type { TestRule } from "../../checks/rego/program.ts";
import { computed, each, type Key, type RegoRead } from "../../checks/rego/reads.ts";
import type { Catalog } from "./catalog.ts";

export interface ResourcePath {
  rule: TestRule;
  read: RegoRead;
  /** Missing in a path that starts with the resource. */
  namespace?: Key;
  plural: Key;
  /** The object's name, and then its fields. */
  rest: Key[];
}

export const versionsKey = ".versions";

const commonFields = ["apiVersion", "kind", "metadata", "spec", "status", "data"];

export const isText = (key: Key | undefined): key is string => typeof key === "string";

/** `data.resources.applied.last` is no watched object, though a namespace may be named `applied`. */
export const isApplied = ({ keys: [root, top, first, second] }: RegoRead, plurals: Set<string>): boolean =>
  root === "data" && top === "resources" && first === "applied" && !(isText(second) && plurals.has(second));

export function readsResources({ keys: [root, top] }: RegoRead): boolean {
  return root === "data" && (top === "resources" || !isText(top));
}

/** It asks only whether the cluster serves the resource. */
export function isAboutServing({ namespace, plural, rest, read }: ResourcePath): boolean {
  if (namespace !== undefined) return false;
  return rest[0] === versionsKey || (rest.length === 0 && read.use === "tested" && isText(plural));
}

export function toResourcePath(rule: TestRule, read: RegoRead, catalog: Catalog, plurals: Set<string>): ResourcePath {
  const keys = read.keys.slice(2);
  const [first = each, second, third] = keys;
  const byResource: ResourcePath = { rule, read, plural: first, rest: keys.slice(1) };
  const byNamespace: ResourcePath = { rule, read, namespace: first, plural: second ?? each, rest: keys.slice(2) };
  const isPlural = (key: Key | undefined) => isText(key) && plurals.has(key);
  if (second === versionsKey) return byResource;
  if (isText(first)) {
    const isNamespace = catalog.namespaces.has(first);
    if (isPlural(first)) return isNamespace && isPlural(second) ? byNamespace : byResource;
    return isNamespace || isPlural(second) ? byNamespace : byResource;
  }
  if (!isText(second))
    return { ...byNamespace, plural: [first, second].includes(computed) ? computed : each, rest: [] };
  const isField = isText(third) && commonFields.includes(third);
  return isPlural(second) || catalog.meantBy(second) || (third !== undefined && !isField) ? byNamespace : byResource;
}
