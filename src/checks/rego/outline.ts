// What compiled modules define and refer to, from opa's syntax trees, in which imports are already resolved.
import { getKey, getList, getString, isMap, type Json } from "../../data/json.ts";

/** A reference such as `data.resources[x].pods`. A part that only evaluation knows is missing. */
export type Reference = (string | undefined)[];

export interface Rule {
  name: string;
  /** From `data` to the name. */
  path: string[];
  isFunction: boolean;
  /** It builds an object key by key, as `error[key] := value` and `error.key := value` do. */
  isKeyed: boolean;
  references: Reference[];
}

/** Those that `opa capabilities` marks as nondeterministic. */
export const volatileFunctions = new Set([
  "http.send",
  "io.jwt.decode_verify",
  "io.jwt.encode_sign",
  "io.jwt.encode_sign_raw",
  "net.lookup_ip_addr",
  "opa.runtime",
  "rand.intn",
  "time.now_ns",
  "uuid.rfc4122",
]);

function toReference(terms: Json[]): Reference {
  return terms.map((term, i) => (i === 0 || getKey(term, "type") === "string" ? getString(term, "value") : undefined));
}

function collectReferences(node: Json, into: Reference[]): Reference[] {
  if (isMap(node) && node.type === "ref") into.push(toReference(getList(node, "value")));
  if (typeof node === "object" && node !== null)
    for (const inner of Object.values(node)) collectReferences(inner, into);
  return into;
}

/** One for each name, however many definitions it has. */
export function rulesIn(tree: Json | undefined): Rule[] {
  const packagePath = toReference(getList(tree, "package", "path")).map(String);
  const rules = new Map<string, Rule>();
  for (const definition of getList(tree, "rules")) {
    const head = getKey(definition, "head");
    const name = getString(head, "ref", 0, "value") ?? "";
    const rule = rules.get(name) ?? {
      name,
      path: [...packagePath, name],
      isFunction: getList(head, "args").length > 0,
      isKeyed: getList(head, "ref").length > 1 || (!!getKey(head, "key") && !!getKey(head, "value")),
      references: [],
    };
    collectReferences(definition, rule.references);
    rules.set(name, rule);
  }
  return [...rules.values()];
}

/** Whether the reference may lead to the path, into it, or to something that holds it. */
export function mayReach(reference: Reference, path: readonly string[]): boolean {
  return path.every((part, i) => (reference[i] ?? part) === part);
}

/** All that evaluating these rules may refer to, through any other rules. */
export function referencesFrom(start: readonly Rule[], all: readonly Rule[]): Reference[] {
  const reached = new Set(start);
  for (const { references } of reached) {
    const intoData = references.filter(([root]) => root === "data");
    for (const rule of all) if (intoData.some((reference) => mayReach(reference, rule.path))) reached.add(rule);
  }
  return [...reached].flatMap(({ references }) => references);
}

/** The keys under `data.resources` of each reference that may read objects. */
export function objectReads(references: readonly Reference[]): Reference[] {
  return references
    .filter((reference) => mayReach(reference, ["data", "resources"]))
    .map((reference) => reference.slice(2))
    .filter(([first, second]) => second !== ".versions" && !(first === "applied" && (second ?? "last") === "last"));
}

/** Every string in a tree. */
export function stringsIn(node: Json | undefined, into = new Set<string>()): Set<string> {
  if (isMap(node) && node.type === "string") into.add(String(node.value));
  if (typeof node === "object" && node !== null) for (const inner of Object.values(node)) stringsIn(inner, into);
  return into;
}
