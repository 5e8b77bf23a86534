// Which cases a change to a CRD or a role can affect, by what the proxy saw the controllers do in each.
import { getList, getMap, getString, isMap, type Json, type JsonMap, stringifyJson } from "../../data/json.ts";
import { isCrd, queryFor } from "../../data/objects.ts";
import type { Reach } from "../../history/coverage.ts";
import { parseYaml } from "../../languages/yaml/read.ts";
import { attempt } from "../../util/errors.ts";
import { doubtful, type Effect, type Recording } from "./effects.ts";

/** Gives nothing for a file that holds anything else. `before` is missing if the earlier text is not known. */
export function manifestEffects(
  recording: Recording,
  path: string,
  before: string | undefined,
  after: string,
): Effect[] | undefined {
  const [old, now] = [before ?? after, after].map((text) =>
    attempt(() => parseYaml(text, path).map(({ value }) => value)),
  );
  const all = [...(old ?? []), ...(now ?? [])];
  if (!old || !now || all.length === 0 || !all.every((one) => definesKind(one) || isRole(one))) return undefined;
  const nameOf = (one: Json) => `${getString(one, "kind")} ${getString(one, "metadata", "name")}`;
  return [...new Set(all.map(nameOf))].flatMap((name) => {
    const [was, is] = [old, now].map((objects) => objects.filter((one) => nameOf(one) === name).filter(isMap)) as [
      JsonMap[],
      JsonMap[],
    ];
    const what = `the ${name.replace("CustomResourceDefinition", "CRD")} in ${path}`;
    if (before !== undefined && stringifyJson(was) === stringifyJson(is)) return [];
    if (!was[0] || !is[0] || was.length + is.length > 2) return doubtful(what, "it comes or goes as a whole");
    if (isRole(is[0]) && recording.data.files.some((file) => file.path === path))
      return doubtful(what, "the set-up applies it, so more than a controller may hold it");
    const effect = definesKind(is[0])
      ? ofCrd(recording, what, was[0], is[0])
      : before === undefined
        ? doubtful(what, "its earlier rules are not known")
        : ofRole(recording, what, was[0], is[0]);
    return effect.reasons.size > 0 || effect.doubt
      ? effect
      : { ...effect, doubt: "no case used what changed", isUnmet: true };
  });
}

const definesKind = (object: Json) =>
  isMap(object) && isCrd(queryFor(object)) && !!getString(object, "spec", "names", "kind");
const isRole = (object: Json) => /^(Cluster)?Role$/.test(getString(object, "kind") ?? "");

function requestsOf({ requests }: Reach) {
  return requests.map((request) => {
    const [verb = "", group = "", resource = ""] = request.split(" ");
    return { verb, group, resource, plural: resource.split("/")[0] };
  });
}

function ofCrd({ cases, data }: Recording, what: string, was: JsonMap, is: JsonMap): Effect {
  const { kind, plural } = getMap(is, "spec", "names");
  const group = getString(is, "spec", "group");
  // To watch a kind that has no objects is not to meet its schema.
  const touches = (reach: Reach) =>
    reach.kinds.includes(`${kind}`) ||
    requestsOf(reach).some((one) => one.group === group && one.plural === plural && !/^(list|watch)$/.test(one.verb));
  const frameOf = (crd: JsonMap) => {
    const versions = getList(crd, "spec", "versions").map((one) => ({
      ...getMap(one),
      schema: null,
      additionalPrinterColumns: null,
    }));
    return stringifyJson({ ...getMap(crd, "spec"), versions });
  };
  const reasons = new Map(cases.filter(touches).map((one) => [one, `it touches the kind ${kind}, of ${what}`]));
  if (frameOf(was) !== frameOf(is)) return { what, reasons, doubt: "more than its schema changed" };
  return { what, reasons, doubt: touches(data.idle) ? "such objects exist even with no case" : undefined };
}

function grantsOf(role: JsonMap): Set<string> {
  const grants = getList(role, "rules").flatMap((rule) => {
    const each = (field: string) => getList(rule, field).map(String);
    const names = each("resourceNames").sort().join();
    const targets = each("apiGroups").flatMap((group) =>
      each("resources").map((resource) => `${group} ${resource} ${names}`),
    );
    return each("verbs").flatMap((verb) =>
      [...targets, ...each("nonResourceURLs").map((url) => `* * ${url}`)].map((target) => `${verb} ${target}`),
    );
  });
  return new Set(grants);
}

function ofRole({ cases, data }: Recording, what: string, was: JsonMap, is: JsonMap): Effect {
  const [old, now] = [grantsOf(was), grantsOf(is)];
  const changed = [...old, ...now].filter((one) => old.has(one) !== now.has(one)).map((one) => one.split(" "));
  const fits = (granted: string | undefined, asked: string | undefined) => granted === "*" || granted === asked;
  const used = (reach: Reach, isExact: boolean) =>
    requestsOf(reach).find((one) =>
      changed.some(([verb = "", group, resource = ""]) => {
        if (!fits(group, one.group) || !fits(resource.split("/")[0], one.plural)) return false;
        // The API server checks some rights by itself, so for a case any use of the resource counts.
        return !isExact || fits(verb, one.verb) || (/^(list|watch)$/.test(verb) && /^(list|watch)$/.test(one.verb));
      }),
    );
  // To grant a right, a controller must hold it.
  const grants = (reach: Reach) =>
    requestsOf(reach).find(
      ({ verb, group }) => group === "rbac.authorization.k8s.io" && /^(create|update|patch)$/.test(verb),
    );
  const reasons: Effect["reasons"] = new Map();
  for (const one of cases) {
    const request = used(one, false) ?? grants(one);
    if (request) reasons.set(one, `in it a controller uses ${request.plural}, which ${what} bears on`);
  }
  if (stringifyJson({ ...was, rules: null }) !== stringifyJson({ ...is, rules: null }))
    return { what, reasons, doubt: "more than its rules changed" };
  return {
    what,
    reasons,
    doubt: (used(data.idle, true) ?? grants(data.idle)) && "a controller uses those rights even with no case",
  };
}
