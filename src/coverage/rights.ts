// Compares the rights that a controller was granted with those that it used.

import type { GrantCoverage, ResourceRights, RightsCoverage } from "../record/coverage.ts";
import type { GrantedRule, Permission } from "../record/events.ts";
import { groupBy } from "../util/collections.ts";

/** `namespace` is that of its first use. */
export type Use = Permission & { namespace?: string };

/** As the RBAC authorizer matches, but for names and namespaces, which the record does not hold for every request. */
function allows({ group, resource, verbs }: ResourceRights, used: Permission): boolean {
  const subresource = used.resource.split("/")[1];
  return (
    (group === "*" || group === used.group) &&
    (resource === "*" || resource === used.resource || (!!subresource && resource === `*/${subresource}`)) &&
    (verbs.includes("*") || verbs.includes(used.verb))
  );
}

export function rightsCoverage(controller: string, rules: GrantedRule[] | undefined, requests: Use[]): RightsCoverage {
  // An informer that streams its first list through a watch falls back to a list where the server cannot do that.
  const used = requests.flatMap((one) => (one.verb === "watch" ? [one, { ...one, verb: "list" }] : one));
  const granted = rules?.flatMap(({ apiGroups, resources, verbs, ...rule }) =>
    apiGroups.flatMap((group) =>
      resources.map((resource): GrantCoverage => {
        const isUsed = (verb: string) => used.some((one) => allows({ group, resource, verbs: [verb] }, one));
        return { ...rule, group, resource, verbs, unused: verbs.filter((verb) => !isUsed(verb)) };
      }),
    ),
  );
  const scoped = used.flatMap((one) => scopesFor(one, granted ?? []).map((scope) => ({ ...one, ...scope })));
  const byScope = groupBy(scoped, (one) => JSON.stringify([one.namespace, one.group, one.resource, one.resourceNames]));
  const needed = [...byScope.values()].flatMap((same) =>
    same.slice(0, 1).map(({ group, resource, namespace, resourceNames }) => {
      return { group, resource, namespace, resourceNames, verbs: [...new Set(same.map(({ verb }) => verb))].sort() };
    }),
  );
  // A rule that is bound in several namespaces is still one rule.
  const distinct = granted && new Map(granted.map(({ namespace: _, ...grant }) => [JSON.stringify(grant), grant]));
  return { controller, granted: distinct && [...distinct.values()], needed };
}

/** A right is needed no more widely than it was granted. */
function scopesFor(used: Use, granted: GrantCoverage[]): Pick<ResourceRights, "namespace" | "resourceNames">[] {
  const allowing = granted.filter((grant) => allows(grant, used));
  // A Role is granted in each namespace that a local process may take for its own, and one of them is enough.
  const isCopy = ({ role, source, namespace }: GrantCoverage) => {
    const copies = allowing.filter(
      (other) => other.role === role && other.source?.file === source?.file && other.source?.line === source?.line,
    );
    const kept = copies.find((copy) => copy.namespace === used.namespace) ?? copies[0];
    return role.startsWith("Role ") && namespace !== kept?.namespace;
  };
  const scopes = allowing
    .filter((grant) => !isCopy(grant))
    .map(({ namespace, resourceNames }) => ({
      namespace,
      resourceNames: resourceNames?.length ? resourceNames : undefined,
    }));
  const isEverywhere = scopes.length === 0 || scopes.some((scope) => !scope.namespace && !scope.resourceNames);
  return isEverywhere ? [{ namespace: undefined, resourceNames: undefined }] : scopes;
}

/** The API server lets nobody grant a right that they do not hold, though no request of theirs may use it. */
export function grantsRights({ needed }: RightsCoverage): boolean {
  return needed.some(
    ({ group, resource, verbs }) =>
      group === "rbac.authorization.k8s.io" &&
      /^(cluster)?role(binding)?s$/.test(resource) &&
      verbs.some((verb) => ["create", "update", "patch"].includes(verb)),
  );
}

export const hasWildcard = ({ group, resource, verbs }: ResourceRights): boolean =>
  [group, resource, ...verbs].some((text) => text.includes("*"));
