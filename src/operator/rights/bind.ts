// Gives a controller its manifests' rights on the cluster.
//
// The roles are copied under names of our own, and bound to a group that only this controller is in. So two runs on one
// cluster share no object and no right, and nothing of a deployed copy of the operator is changed.
import { randomBytes } from "node:crypto";
import { getKey, getList, getPath, getString, isMap, type Json, type JsonMap } from "../../data/json.ts";
import { type Query, uidOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import type { Access } from "../../kube/connection/access.ts";
import { hasStatus } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import type { GrantedRule } from "../../record/events.ts";
import { messageOf, UserError, type Warn } from "../../util/errors.ts";
import { type Account, type Grant, groupsOf, rbacGroup } from "./grants.ts";
import { impersonating, requireEnforcement, untilGranted } from "./review.ts";

export interface BindOptions {
  client: Client;
  access: Access;
  /** The controller's `$NAMESPACE`. */
  namespace: string;
  /** Other namespaces that its settings name. */
  homes: string[];
  /** Whether the cases run in `namespace`. */
  isCasesNamespace: boolean;
  /** Journals an object before it is created, so that a killed run's can be removed. */
  creating(query: Query): { created(uid: string | undefined): void; gone(): void };
  warn: Warn;
}

const requestMs = 30_000;
const apiVersion = `${rbacGroup}/v1`;

export class Binding {
  readonly #id = `seatrial-${randomBytes(6).toString("hex")}`;
  readonly #created: { query: Query; gone(): void }[] = [];

  constructor(private readonly options: BindOptions) {}

  /** Gives the access that has exactly these rights. `remove` must follow, even if this fails. */
  async create(
    account: Account,
    grants: Grant[],
    signal: AbortSignal,
  ): Promise<{ access: Access; rules: GrantedRule[] }> {
    const { namespace } = this.options;
    const home = account.namespace ?? namespace;
    // The true name serves webhooks that check it, but must not bring the rights of a deployed copy.
    const name = (await this.#isBound(home, account.name, signal)) ? `${account.name}-${this.#id}` : account.name;
    const access = impersonating(this.options.access, `system:serviceaccount:${home}:${name}`, [
      ...groupsOf(home),
      this.#id,
    ]);
    await requireEnforcement(access, signal);
    const placed = (await Promise.all(grants.map((grant) => this.#place(grant, home, signal)))).flat();
    await settleAll(placed.map((grant, i) => this.#grant(grant, `${this.#id}-${i}`, signal)));
    await untilGranted(access, placed, signal);
    return { access, rules: placed.flatMap(describeRules) };
  }

  async remove(): Promise<void> {
    const { client, warn } = this.options;
    const removals = this.#created
      .splice(0)
      .map(({ query, gone }) =>
        retry(requestMs / 3, undefined, (signal) => client.delete(query, {}, signal)).then(gone, (error) =>
          warn(`cannot delete ${query.kind} ${query.name}: ${messageOf(error)}`),
        ),
      );
    await Promise.all(removals);
  }

  async #isBound(namespace: string, name: string, signal: AbortSignal): Promise<boolean> {
    const names = (subject: Json, binding: JsonMap) =>
      getKey(subject, "kind") === "ServiceAccount"
        ? getKey(subject, "name") === name &&
          (getString(subject, "namespace") ?? getString(binding, "metadata", "namespace")) === namespace
        : getKey(subject, "name") === `system:serviceaccount:${namespace}:${name}`;
    const looks = ["ClusterRoleBinding", "RoleBinding"].map((kind) =>
      retry(requestMs, signal, (bounded) => this.options.client.list({ apiVersion, kind }, bounded)).then(
        ({ objects }) => objects.some((one) => getList(one, "subjects").some((subject) => names(subject, one))),
        (error) => hasStatus(error, 403) || Promise.reject(error),
      ),
    );
    return (await Promise.all(looks)).includes(true);
  }

  /** A local process has no namespace of its own, so each that it may take for its own stands for that one. */
  async #place(grant: Grant, home: string, signal: AbortSignal): Promise<Grant[]> {
    const { client, namespace, homes, isCasesNamespace, warn } = this.options;
    if (grant.namespace === undefined) return [grant];
    const wanted = grant.namespace === "" ? [...new Set([namespace, home, ...homes])] : [grant.namespace];
    const exists = (name: string) =>
      retry(requestMs, signal, (bounded) => client.get({ apiVersion: "v1", kind: "Namespace", name }, bounded)).catch(
        (error) => hasStatus(error, 403) || Promise.reject(error),
      );
    const found = await Promise.all(wanted.map(exists));
    if (!found[0])
      warn(`${grant.role.kind} ${grant.role.name} is not granted: there is no namespace ${wanted[0]}`, grant.source);
    // kubebuilder's role for leader election also covers ConfigMaps, which must not stand in for a missing rule.
    const isElection = (rule: Json) => !getList(rule, "resources").includes("configmaps");
    const narrows = (name: string) =>
      isCasesNamespace && name === namespace && /leader-?election/.test(grant.role.name);
    return wanted
      .filter((_, i) => found[i])
      .map((name) => ({
        ...grant,
        namespace: name,
        rules: narrows(name) ? grant.rules?.filter(isElection) : grant.rules,
      }));
  }

  async #grant({ role, rules, namespace, source }: Grant, name: string, signal: AbortSignal): Promise<void> {
    const prefix = namespace === undefined ? "Cluster" : "";
    const roleRef = { apiGroup: rbacGroup, ...(rules ? { kind: `${prefix}Role`, name } : role) };
    const subjects = [{ apiGroup: rbacGroup, kind: "Group", name: this.#id }];
    try {
      // The server takes a binding to a role that does not exist, and it grants nothing.
      const find = (bounded: AbortSignal) => this.options.client.get({ apiVersion, ...role, namespace }, bounded);
      if (!rules && !(await retry(requestMs, signal, find).catch(() => true)))
        this.options.warn(`${role.kind} ${role.name} is neither in the manifests nor in the cluster`, source);
      if (rules) await this.#create({ apiVersion, kind: `${prefix}Role`, name, namespace }, { rules }, signal);
      await this.#create({ apiVersion, kind: `${prefix}RoleBinding`, name, namespace }, { roleRef, subjects }, signal);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const way = hasStatus(error, 403) ? "; to run it with your own rights, say rbac: admin" : "";
      throw new UserError(`cannot grant ${role.kind} ${role.name}: ${error.message}${way}`, source);
    }
  }

  async #create(query: Query, fields: JsonMap, signal: AbortSignal): Promise<void> {
    const { client, creating } = this.options;
    const entry = creating(query);
    const created = { query, gone: entry.gone };
    this.#created.push(created);
    const body = { apiVersion, kind: query.kind, metadata: { name: query.name ?? "" }, ...fields };
    const object = await retry(requestMs, signal, (bounded) =>
      client.create(query, body, bounded, { strictFields: true }).catch((error) => {
        // The name is ours alone, so it exists only if the reply to an earlier try was lost.
        if (hasStatus(error, 409)) return client.get(query, bounded);
        if (hasStatus(error, 400, 403, 422)) this.#created.splice(this.#created.indexOf(created), 1)[0]?.gone();
        throw error;
      }),
    );
    entry.created(uidOf(object ?? {}));
  }
}

/** Nothing may still be under way when the first failure leads to `remove`. */
async function settleAll(work: Promise<void>[]): Promise<void> {
  await Promise.allSettled(work);
  await Promise.all(work);
}

function describeRules({ role, rules = [], namespace, source }: Grant): GrantedRule[] {
  const texts = (rule: Json, field: string) => getList(rule, field).map(String);
  return rules
    .filter((rule) => isMap(rule) && getPath(rule, "resources"))
    .map((rule) => ({
      verbs: texts(rule, "verbs"),
      apiGroups: texts(rule, "apiGroups"),
      resources: texts(rule, "resources"),
      ...(getPath(rule, "resourceNames") && { resourceNames: texts(rule, "resourceNames") }),
      ...{ role: `${role.kind} ${role.name}`, namespace, source },
    }));
}
