import { UserError } from "../../data/errors.ts";
import type { JsonMap } from "../../data/json.ts";
import { formatQuery, isTerminating, type Query, queryFor, uidOf } from "../../data/objects.ts";
import { apply } from "../../kube/apply.ts";
import type { Apply } from "../../plan/plan.ts";
import { clusterOf, log, type Scope } from "../scope.ts";

export async function applyObject({ object, source, timeoutMs }: Apply, scope: Scope): Promise<JsonMap> {
  const { namespace, signal, run } = scope;
  const cluster = clusterOf(scope);
  const named = queryFor(object);
  run.secrets.learnFrom(object);
  if (named.kind === "Pod") await run.serviceAccounts.ready(scope);
  const onCreate = (query: Query, created?: JsonMap) => {
    const shared = scope.namespaceIsShared || query.namespace !== namespace;
    scope.created.push({ type: "object", cluster, query, uid: created && uidOf(created), shared, source });
  };
  try {
    const applied = await apply(cluster.client, object, { namespace, timeoutMs, signal, onCreate });
    const aside = isTerminating(applied.object) ? ", which is being deleted" : "";
    log(scope, `${applied.created ? "created" : "updated"} ${formatQuery(named)}${aside}`);
    return applied.object;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new UserError(`cannot apply ${formatQuery(named)}: ${error.message}`, source);
  }
}
