// Asks the API server what an account may do.
import { getList, getPath, type JsonMap } from "../../data/json.ts";
import { Client } from "../../kube/client.ts";
import type { Access } from "../../kube/connection/access.ts";
import { Connection } from "../../kube/connection/connection.ts";
import { hasStatus } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import { UserError } from "../../util/errors.ts";
import { Backoff, sleep } from "../../util/time.ts";
import type { Grant } from "./grants.ts";

const reviewMs = 30_000;
const optOut = "to run it with your own rights, say rbac: admin";

export function impersonating(access: Access, user: string, groups: string[]): Access {
  const { "as-uid": _uid, "as-user-extra": _extra, ...own } = access.user;
  return { ...access, user: { ...own, as: user, "as-groups": groups } };
}

async function withReviews<T>(
  access: Access,
  signal: AbortSignal,
  work: (may: (attributes: JsonMap) => Promise<boolean>) => Promise<T>,
): Promise<T> {
  const client = new Client(new Connection(access));
  const path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews";
  const may = async (resourceAttributes: JsonMap) => {
    const body = { spec: { resourceAttributes } };
    const review = await retry(reviewMs, signal, (bounded) => client.send("POST", path, { body, signal: bounded }));
    return getPath(review, "status", "allowed") === true;
  };
  return work(may).finally(() => client.connection.close());
}

/** Before anything is granted. A cluster without RBAC, or a gateway that drops impersonation, would allow all. */
export async function requireEnforcement(access: Access, signal: AbortSignal): Promise<void> {
  const mayDoAll = await withReviews(access, signal, (may) => may({ verb: "delete", resource: "secrets" })).catch(
    (error) => {
      throw hasStatus(error, 403)
        ? new UserError(`it cannot be given its own rights: ${error.message}; ${optOut}`)
        : error;
    },
  );
  if (mayDoAll) throw new UserError(`this cluster gives every ServiceAccount more than its roles do; ${optOut}`);
}

/** The server's authorizer learns of a new binding a moment after it is stored. */
export function untilGranted(access: Access, grants: Grant[], signal: AbortSignal): Promise<unknown> {
  const deadline = performance.now() + reviewMs;
  return withReviews(access, signal, (may) =>
    Promise.all(
      grants.map(async ({ role, rules = [], namespace = "", source }) => {
        const rule = rules.findLast((one) => getList(one, "resources").length > 0);
        if (!rule) return;
        const [verb, group, whole, name] = ["verbs", "apiGroups", "resources", "resourceNames"].map(
          (field) => `${getList(rule, field)[0] ?? ""}`,
        );
        const [resource = "", subresource = ""] = whole?.split("/") ?? [];
        const attributes = { verb, group, resource, subresource, name, namespace } as JsonMap;
        for (const backoff = new Backoff(5, 200); !(await may(attributes)); await sleep(backoff.next(), signal)) {
          if (performance.now() > deadline)
            throw new UserError(`the cluster does not honour ${role.kind} ${role.name}`, source);
        }
      }),
    ),
  );
}
