// What a project's RBAC manifests grant to its operator's ServiceAccount.
import { join } from "node:path";
import { getKey, getList, getPath, getString, isMap, type Json, type JsonMap } from "../../data/json.ts";
import { groupOf, kindOf, labelsOf, nameOf, queryFor } from "../../data/objects.ts";
import { kustomizationAt } from "../../formats/common/kustomize.ts";
import { readYamlFile } from "../../languages/yaml/read.ts";
import type { Controller } from "../../plan/controllers.ts";
import { type Source, UserError } from "../../util/errors.ts";
import { didYouMean } from "../../util/spelling.ts";

interface Manifest {
  object: JsonMap;
  source: Source;
}

export interface Account {
  name: string;
  namespace?: string;
}

/** One binding. */
export interface Grant {
  role: { kind: string; name: string };
  /** Missing for a role that the manifests leave to the cluster, such as `view`. */
  rules?: Json[];
  /** Missing for a ClusterRoleBinding, and "" for the namespace that the operator is deployed to. */
  namespace?: string;
  source: Source;
}

export const rbacGroup = "rbac.authorization.k8s.io";

// kubebuilder writes these for the people who use the operator.
const forPeople = /(admin|editor|viewer|reader)(-role)?$/;

export function grantsIn(manifests: Manifest[], rbac: NonNullable<Controller["rbac"]>) {
  const ofKind = (kind: RegExp) =>
    manifests.filter(
      ({ object }) => kind.test(kindOf(object)) && [rbacGroup, ""].includes(groupOf(queryFor(object).apiVersion)),
    );
  const [roles, bindings] = [ofKind(/^(Cluster)?Role$/), ofKind(/^(Cluster)?RoleBinding$/)];
  const declared = ofKind(/^ServiceAccount$/).map(({ object }) => queryFor(object) as Account);
  const account = chooseAccount(bindings, declared, rbac);
  const placeOf = (object: JsonMap) => {
    const { namespace } = queryFor(object);
    if (kindOf(object).startsWith("Cluster")) return undefined;
    return namespace === undefined || namespace === account.namespace ? "" : namespace;
  };
  const bound = bindings
    .filter(({ object }) => getList(object, "subjects").some((subject) => covers(subject, account)))
    // A marker may give a Role a namespace that its binding lacks. Deploying puts both beside the operator.
    .map(({ object, source }): Grant => {
      const role = {
        kind: getString(object, "roleRef", "kind") ?? "",
        name: getString(object, "roleRef", "name") ?? "",
      };
      const named = rolesNamed(role, roles, rbac.path);
      const found =
        named.find((one) => placeOf(one.object) === placeOf(object)) ??
        (placeOf(object) === "" || role.kind !== "Role" ? named[0] : undefined);
      return {
        role,
        rules: found && rulesOf(found, roles),
        namespace: placeOf(object),
        source: found?.source ?? source,
      };
    });
  // controller-gen writes only the role, and a chart often does the binding.
  const unbound = roles
    .filter(({ object }) => !forPeople.test(nameOf(object)))
    .map((found): Grant => {
      const { object, source } = found;
      const role = { kind: kindOf(object), name: nameOf(object) };
      return { role, rules: rulesOf(found, roles), namespace: placeOf(object), source };
    });
  const grants = bound.length > 0 ? bound : unbound;
  if (grants.length > 0) return { account, grants };
  throw new UserError(
    `${rbac.path} holds no Role or ClusterRole; name the right files in rbac, or say rbac: admin`,
    rbac.source,
  );
}

/** A binding may name a role as it is once deployed, with the `namePrefix` of the kustomization `default`. */
function rolesNamed({ kind, name }: Grant["role"], roles: Manifest[], path: string): Manifest[] {
  const named = (prefix: string) =>
    roles.filter(({ object }) => kindOf(object) === kind && prefix + nameOf(object) === name);
  const exact = named("");
  if (exact.length > 0) return exact;
  const deployed = kustomizationAt(join(path, "../default"));
  const [kustomization] = deployed ? readYamlFile(deployed, { lenient: true }) : [];
  return named(getString(kustomization?.value, "namePrefix") ?? "");
}

function chooseAccount(bindings: Manifest[], declared: Account[], rbac: NonNullable<Controller["rbac"]>): Account {
  const subjects = bindings.flatMap(({ object }) =>
    getList(object, "subjects")
      .filter((subject) => getKey(subject, "kind") === "ServiceAccount")
      .map((subject) => ({
        name: getString(subject, "name") ?? "",
        namespace: getString(subject, "namespace"),
        role: getString(object, "roleRef", "name") ?? "",
      })),
  );
  const all: Account[] = subjects.length > 0 ? subjects : declared;
  const namesOf = (accounts: Account[]) => [...new Set(accounts.map(({ name }) => name))];
  const candidates = [
    all,
    subjects.filter(({ name }) => namesOf(declared).includes(name)),
    subjects.filter(({ role }) => /(^|-)manager-role$/.test(role)),
  ];
  const name = rbac.serviceAccount ?? candidates.map(namesOf).find((names) => names.length === 1)?.[0];
  const found = all.find((one) => one.name === name);
  if (found || all.length === 0) return { name: name ?? "default", namespace: found?.namespace };
  const choices = namesOf(all).join(", ");
  const problem = name
    ? `binds no ServiceAccount ${name}${didYouMean(name, namesOf(all)) || `, only ${choices}`}`
    : `binds several ServiceAccounts (${choices}); say which is the controller's with serviceAccount`;
  throw new UserError(`${rbac.path} ${problem}`, rbac.source);
}

export const groupsOf = (namespace: string) => ["system:serviceaccounts", `system:serviceaccounts:${namespace}`];

function covers(subject: Json, { name, namespace = "" }: Account): boolean {
  const names: Record<string, string[]> = {
    ServiceAccount: [name],
    User: [`system:serviceaccount:${namespace}:${name}`],
    Group: [...groupsOf(namespace), "system:authenticated"],
  };
  return names[getString(subject, "kind") ?? ""]?.includes(getString(subject, "name") ?? "") ?? false;
}

/** An aggregated role has the rules of the ClusterRoles that its selectors match. */
function rulesOf(role: Manifest, roles: Manifest[], seen = new Set<Manifest>()): Json[] {
  const selectors = getList(role.object, "aggregationRule", "clusterRoleSelectors");
  if (selectors.length === 0) return getList(role.object, "rules");
  seen.add(role);
  const selects = (selector: Json, { object }: Manifest) => {
    const labels = getPath(selector, "matchLabels");
    if (getList(selector, "matchExpressions").length > 0)
      throw new UserError("an aggregationRule with matchExpressions cannot be followed; use matchLabels", role.source);
    return Object.entries(isMap(labels) ? labels : {}).every(([key, value]) => labelsOf(object)?.[key] === value);
  };
  return roles
    .filter((one) => !seen.has(one) && kindOf(one.object) === "ClusterRole" && selectors.some((s) => selects(s, one)))
    .flatMap((one) => rulesOf(one, roles, seen));
}
