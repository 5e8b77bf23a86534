// What compiled modules define and refer to, from opa's syntax trees, in which imports are already resolved.
import { getKey, getList, getString, isMap, type Json, type JsonMap } from "../../data/json.ts";

/** A reference such as `data.resources[x].pods`. A part that only evaluation knows is missing. */
export type RegoRef = (string | undefined)[];

export interface RegoRule {
  name: string;
  /** From `data` to the name. */
  path: string[];
  isFunction: boolean;
  /** It builds an object key by key, as `error[key] := value` and `error.key := value` do. */
  isKeyed: boolean;
  references: RegoRef[];
  /** Their syntax trees. */
  definitions: Json[];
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

export function toReference(terms: Json[]): RegoRef {
  return terms.map((term, i) => (i === 0 || getKey(term, "type") === "string" ? getString(term, "value") : undefined));
}

/** Every map in a tree, outermost first. */
export function* nodesIn(node: Json | undefined): Generator<JsonMap> {
  if (isMap(node)) yield node;
  if (typeof node === "object" && node !== null) for (const inner of Object.values(node)) yield* nodesIn(inner);
}

const valuesOfType = (tree: Json | undefined, type: string) =>
  [...nodesIn(tree)].flatMap((node) => (node.type === type ? [node.value ?? null] : []));

/** The name of the function that these terms call. */
export const operatorOf = (terms: Json[]): string => toReference(getList(terms[0], "value")).join(".");

/** One for each name, however many definitions it has. */
export function rulesIn(tree: Json | undefined): RegoRule[] {
  const packagePath = toReference(getList(tree, "package", "path")).map(String);
  const rules = new Map<string, RegoRule>();
  for (const definition of getList(tree, "rules")) {
    const head = getKey(definition, "head");
    const name = getString(head, "ref", 0, "value") ?? "";
    const rule = rules.get(name) ?? {
      name,
      path: [...packagePath, name],
      isFunction: getList(head, "args").length > 0,
      isKeyed: getList(head, "ref").length > 1 || (!!getKey(head, "key") && !!getKey(head, "value")),
      references: [],
      definitions: [],
    };
    rule.definitions.push(definition);
    for (const terms of valuesOfType(definition, "ref")) rule.references.push(toReference(getList(terms)));
    rules.set(name, rule);
  }
  return [...rules.values()];
}

/** Whether the reference may lead to the path, into it, or to something that holds it. */
export function mayReach(reference: RegoRef, path: readonly string[]): boolean {
  return path.every((part, i) => (reference[i] ?? part) === part);
}

/** These rules, and all that evaluating them may need. */
export function rulesFrom(start: readonly RegoRule[], all: readonly RegoRule[]): RegoRule[] {
  const reached = new Set(start);
  for (const { references } of reached) {
    const intoData = references.filter(([root]) => root === "data");
    for (const rule of all) if (intoData.some((reference) => mayReach(reference, rule.path))) reached.add(rule);
  }
  return [...reached];
}

export const stringsIn = (rules: readonly RegoRule[]): Set<string> =>
  new Set(rules.flatMap(({ definitions }) => valuesOfType(definitions, "string").map(String)));

export const callsAny = (rules: readonly RegoRule[], functions: ReadonlySet<string>): boolean =>
  rules.some(({ references }) => references.some((reference) => functions.has(reference.join("."))));

/** The paths that `with` gives another value. */
export function replacedIn(rules: readonly RegoRule[]): string[][] {
  return [...nodesIn(rules.flatMap(({ definitions }) => definitions))]
    .flatMap((node) => getList(node, "with"))
    .map((modifier) => toReference(getList(modifier, "target", "value")).map(String))
    .filter((path) => path.length > 0);
}
