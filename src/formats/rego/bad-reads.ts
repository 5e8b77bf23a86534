// Paths that are never in the store. A rule that reads one is undefined, and so would pass whatever the cluster holds.
import type { BadRead } from "../../checks/rego/check.ts";
import { mayReach } from "../../checks/rego/outline.ts";
import type { TestRule } from "../../checks/rego/program.ts";
import { each, formatKeys, literalsOf, type RegoRead } from "../../checks/rego/reads.ts";
import { severityOf } from "../../checks/rego/results.ts";
import { getPath, getString, isMap, type JsonMap } from "../../data/json.ts";
import { didYouMean } from "../../util/spelling.ts";
import { listSome } from "../../util/words.ts";
import { type Catalog, isTypo } from "./catalog.ts";
import { isAboutServing, isText, type ResourcePath, versionsKey } from "./resource-paths.ts";

export interface RuleRead {
  rule: TestRule;
  read: RegoRead;
}

export interface ReadContext {
  catalog: Catalog;
  places: ResourcePath[];
  /** The namespace of a kuttl case. */
  caseNamespace?: string;
  brokenApis: readonly string[];
}

type Finding = Pick<BadRead, "key" | "message"> & { mayChange?: boolean };

export const isSkip = (rule: TestRule): boolean => severityOf(rule.name) === "Skip";

export const isReplaced = ({ rule, read }: RuleRead): boolean =>
  rule.replaced.some((path) => mayReach(literalsOf(read.keys), path));

/** A function may look up a namespace on a branch that is not taken, so an unfinished path is ignored. */
const isLeftOff = ({ read }: ResourcePath) => !read.isDirect && read.use === "named" && read.keys.length <= 4;

export function badPaths(context: ReadContext): BadRead[] {
  const plurals = context.catalog.plurals;
  return context.places.flatMap((place) => {
    const { rule, plural } = place;
    if (!isText(plural) || isReplaced(place) || isLeftOff(place)) return [];
    const finding = plurals.has(plural)
      ? (badScope(place, plural, context) ?? badNamespace(place, context) ?? badName(place, context))
      : unserved(place, plural, context);
    return finding ? { rule, key: finding.key, message: finding.message, isFinal: !finding.mayChange } : [];
  });
}

function unserved(place: ResourcePath, key: string, { catalog, places, brokenApis }: ReadContext): Finding | undefined {
  const meant = catalog.meantBy(key);
  if (meant) return { key, message: `the cluster has no resource "${key}"; did you mean "${meant}"?` };
  if (isAboutServing(place)) return undefined;
  if (brokenApis.length > 0) {
    return {
      key,
      message: `cannot tell whether the cluster has ${key}, since ${listSome(brokenApis)} does not answer`,
    };
  }
  const isAskedAbout = places.some((other) => isAboutServing(other) && (other.plural === key || !isText(other.plural)));
  if (isSkip(place.rule) || isAskedAbout || catalog.wasServed(key)) return undefined;
  const advice = `; if it may be missing, test for ${formatKeys(["data.resources", key, versionsKey])} first`;
  const message = `the cluster has no resource "${key}"${didYouMean(key, catalog.plurals) || advice}`;
  // An operator may yet install it.
  return { key, message, mayChange: true };
}

function badScope(
  place: ResourcePath,
  key: string,
  { catalog, places, caseNamespace }: ReadContext,
): Finding | undefined {
  const kinds = catalog.kindsOf(key);
  if (isAboutServing(place)) return undefined;
  if (kinds.length === 0) return { key, message: `${key} cannot be listed, so Rego never sees any` };
  const hasNamespace = place.namespace !== undefined;
  // A function that serves both scopes reads both paths.
  const readsOtherPath = places.some(
    (other) => other.plural === key && (other.namespace !== undefined) !== hasNamespace,
  );
  if (!place.read.isDirect && readsOtherPath) return undefined;
  if (hasNamespace && kinds.every(({ namespaced }) => !namespaced)) {
    return { key, message: `${key} are in no namespace; read data.resources.${key}` };
  }
  if (hasNamespace || (caseNamespace ?? "default") === "default" || kinds.some(({ namespaced }) => !namespaced))
    return undefined;
  const [own, other] = [`data.resources[data.test.params.namespace].${key}`, `data.resources["default"].${key}`];
  return { key, message: `data.resources.${key} is not the case's namespace; read ${own}, or else ${other}` };
}

function badNamespace(
  { namespace: key, plural }: ResourcePath,
  { catalog, caseNamespace }: ReadContext,
): Finding | undefined {
  if (!isText(key) || catalog.namespaces.has(key)) return undefined;
  const apiWords = catalog.kindsOf(String(plural)).flatMap(({ apiVersion }) => apiVersion.split("/"));
  if (apiWords.includes(key)) {
    return { key, message: `there is no namespace "${key}", and paths leave out the API's group and version` };
  }
  if (!/^[a-z0-9]([a-z0-9-]*[a-z0-9])?$/.test(key)) {
    const hint =
      caseNamespace && key.includes("$")
        ? "; the case's is data.test.params.namespace"
        : didYouMean(key, catalog.namespaces);
    return { key, message: `"${key}" cannot be the name of a namespace${hint}` };
  }
  // `tenant-a` and `tenant-b` are two namespaces, of which one may rightly be missing.
  const stem = (name: string) => name.replace(/\d+|\b[a-z]\b/g, "");
  const meant = [...catalog.namespaces].find((name) => isTypo(key, name) && stem(name) !== stem(key));
  return meant ? { key, message: `there is no namespace "${key}"; did you mean "${meant}"?` } : undefined;
}

function badName(place: ResourcePath, { places }: ReadContext): Finding | undefined {
  const { rule, plural, namespace, read } = place;
  const [key] = place.rest;
  const path = formatKeys(read.keys.slice(0, namespace === undefined ? 3 : 4));
  if (key === undefined && namespace === undefined && read.use === "value") {
    const isVersioned = (other: ResourcePath) =>
      other.rule === rule && other.rest[0] === versionsKey && [plural, each].includes(other.plural);
    const message = `this rule would count "${versionsKey}" among ${path}; read that key in a rule of its own`;
    return places.some(isVersioned) ? { key: String(plural), message } : undefined;
  }
  if (!isText(key) || (key === versionsKey && namespace === undefined)) return undefined;
  if (key.startsWith(".")) {
    return {
      key,
      message: `${path} has no "${key}"; did you mean data.resources.${String(plural)}["${versionsKey}"]?`,
    };
  }
  if (!key.includes("/") || !read.isDirect) return undefined;
  const [prefix = "", name = ""] = key.split("/");
  const meant = formatKeys(["data.resources", prefix, plural, name]);
  return { key, message: `a name cannot contain a slash; read ${meant}` };
}

/** `reads` are those of `data.resources.applied`. */
export function badApplied(reads: RuleRead[], last: JsonMap | undefined): BadRead[] {
  return reads.flatMap(({ rule, read }) => {
    const key = read.keys[3];
    if (isReplaced({ rule, read })) return [];
    if (isText(key) && key !== "last") {
      return { rule, key, message: `data.resources.applied has no "${key}", only "last"`, isFinal: true };
    }
    const message =
      "data.resources.applied.last is set only in a document, after its first object; read the object by name";
    return last ? [] : { rule, key: "applied", message, isFinal: true };
  });
}

/** Rego puts every number before every text, so such a comparison has one answer whatever the numbers are. */
export function paramsAsNumbers(all: RuleRead[], params: JsonMap): BadRead[] {
  return all.flatMap(({ rule, read: { keys, use } }) => {
    const value = getString({ data: { test: { params } } }, ...keys.map(String));
    if (use !== "ordered" || !/^-?\d+$/.test(value ?? "")) return [];
    const message = `a param is text; compare to_number(${formatKeys(keys)})`;
    return { rule, key: String(keys.at(-1)), message, isFinal: true };
  });
}

/** A param may be left out if any rule of the check provides for that. */
export function badParams(all: RuleRead[], params: JsonMap, canBeGiven: boolean): BadRead[] {
  const missing = all.flatMap(({ rule, read }) => {
    const keys = literalsOf(read.keys).slice(3);
    if (formatKeys(read.keys.slice(0, 3)) !== "data.test.params" || isReplaced({ rule, read })) return [];
    const end = keys.includes(undefined) ? keys.indexOf(undefined) : keys.length;
    const path = keys.slice(0, end).map(String);
    return getPath(params, ...path) === undefined ? { rule, path, isOptional: read.isOptional || isSkip(rule) } : [];
  });
  const optional = missing.filter(({ isOptional }) => isOptional).map(({ path }) => path);
  return missing.flatMap(({ rule, path }) => {
    if (optional.some((start) => start.every((key, i) => path[i] === key))) return [];
    const at = path.findIndex((_, i) => getPath(params, ...path.slice(0, i + 1)) === undefined);
    const [key = "", holder] = [path[at], getPath(params, ...path.slice(0, at))];
    const advice = canBeGiven ? `; pass --param ${path.join(".")}=VALUE` : "; a kuttl step has only namespace";
    const message = `there is no param ${path.join(".")}${didYouMean(key, isMap(holder) ? Object.keys(holder) : []) || advice}`;
    return { rule, key, message, isFinal: true };
  });
}
