// Whether an apiVersion and a kind can be served, going by the kinds that are known.

import { getKey, getList, getPath, getString, isMap, type JsonMap } from "../data/json.ts";
import { groupOf, type Query } from "../data/objects.ts";
import { isOneTypoFrom, likelySpelling } from "../util/spelling.ts";

type Kind = Pick<Query, "apiVersion" | "kind">;

export interface KnownKind extends Kind {
  /** Missing if it may have any field. */
  root?: JsonMap;
  isBuiltIn?: boolean;
}

export interface KindFault {
  field: keyof Kind;
  message: string;
  /** A later Kubernetes might serve it. */
  mayBeNewer?: boolean;
}

/** One for each version that it serves. */
export function kindsOfCrd(crd: JsonMap): KnownKind[] {
  const [group, kind] = [getString(crd, "spec", "group"), getString(crd, "spec", "names", "kind")];
  if (!group || !kind) return [];
  const served = getList(crd, "spec", "versions").filter((version) => getKey(version, "served") === true);
  return served.map((version) => {
    const root = getPath(version, "schema", "openAPIV3Schema");
    const prunes = isMap(root) && !getPath(crd, "spec", "preserveUnknownFields");
    return { apiVersion: `${group}/${getString(version, "name")}`, kind, root: prunes ? root : undefined };
  });
}

/** As in client-go, a kind may be written in lower case. */
export const isNamed = (known: Kind, kind: string): boolean => known.kind === kind || known.kind.toLowerCase() === kind;

const versionsOf = (kinds: Kind[]) => [...new Set(kinds.map(({ apiVersion }) => apiVersion))].join(" or ");

/** For a kind that is not among the known ones. Gives nothing if it may well have a CRD that we do not have. */
export function kindFault({ apiVersion, kind }: Kind, known: KnownKind[]): KindFault | undefined {
  const group = groupOf(apiVersion);
  const inGroup = known.filter((one) => groupOf(one.apiVersion) === group);
  const namesakes = known.filter((one) => isNamed(one, kind));
  const useInstead = (kinds: Kind[]): KindFault => ({
    field: "apiVersion",
    message: `${kind} is not served in ${apiVersion}; use ${versionsOf(kinds)}`,
  });
  // A CRD's group must have a dot.
  const isReserved = !group.includes(".");
  const isPrerelease = /\/v\d+(alpha|beta)\d+$/.test(apiVersion);

  const otherVersions = inGroup.filter((one) => isNamed(one, kind));
  if (otherVersions.length > 0) {
    // Feature gates and older clusters serve versions that we know nothing of.
    return otherVersions[0]?.isBuiltIn && isPrerelease && !isReserved ? undefined : useInstead(otherVersions);
  }
  const inLikeGroup = namesakes.filter((one) => isReserved || isOneTypoFrom(group, groupOf(one.apiVersion)));
  if (inLikeGroup.length > 0) return useInstead(inLikeGroup);

  // The CRDs of one group may differ by little, as TCPRoute and TLSRoute do, and we may have only some of them.
  const isBuiltIn = inGroup.some((one) => one.isBuiltIn);
  const names = inGroup.map((one) => one.kind);
  const meant = isBuiltIn ? likelySpelling(kind, names) : names.find((name) => isOneTypoFrom(kind, name));
  const message = `${apiVersion} has no kind ${kind}`;
  if (meant) return { field: "kind", message: `${message}; did you mean "${meant}"?` };
  if (!isBuiltIn || isPrerelease) return undefined;
  const elsewhere = namesakes.filter((one) => one.isBuiltIn);
  return elsewhere.length > 0 ? useInstead(elsewhere) : { field: "kind", message, mayBeNewer: true };
}
