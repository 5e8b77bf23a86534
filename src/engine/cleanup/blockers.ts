// Finds what keeps a namespace from going away.
import { describeFinalizers } from "../../checks/gone.ts";
import { getList, getString, type JsonMap } from "../../data/json.ts";
import { groupOf, hasOthersFinalizer, nameOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { inUndeprecatedVersions } from "../../kube/deprecation.ts";
import { withTimeout } from "../../util/time.ts";

const readTimeoutMs = 5000;
const maxNamed = 10;

export async function describeBlockers(client: Client, namespace: JsonMap, signal: AbortSignal): Promise<string[]> {
  const conditions = getList(namespace, "status", "conditions");
  if (conditions.length === 0) {
    const unbegun = "no controller has begun to empty it; that takes at least 5 s";
    if (await hasControllers(client, namespace, signal)) return [unbegun];
    return [unbegun, "a bare API server never removes a namespace: pass --skip-delete there"];
  }
  const troubles = problemsOf(namespace, "message");
  const remaining = await remainingObjects(client, namespace, signal).catch(() => []);
  const holdsFinalizers = (object: JsonMap) => Number(getList(object, "metadata", "finalizers").length > 0);
  const named = remaining.sort((a, b) => holdsFinalizers(b) - holdsFinalizers(a)).slice(0, maxNamed);
  if (named.length === 0) return troubles.length > 0 ? troubles : [describeFinalizers(namespace)];
  const more = remaining.length - named.length;
  return [...named.map(describeFinalizers), ...(more > 0 ? [`and ${more} more objects`] : [])];
}

/** kube-controller-manager puts this ConfigMap in every namespace, unless that is deleted first. */
async function hasControllers(client: Client, namespace: JsonMap, parent: AbortSignal): Promise<boolean> {
  const looks = [nameOf(namespace), "default"].map((where) => {
    const query = { apiVersion: "v1", kind: "ConfigMap", name: "kube-root-ca.crt", namespace: where };
    return withTimeout(readTimeoutMs, parent, (signal) => client.get(query, signal)).catch(() => undefined);
  });
  return (await Promise.all(looks)).some(Boolean);
}

/** True if nothing blocks the namespace, and Kubernetes has only not started or finished deleting it. */
export async function isOnlyQueued(client: Client, namespace: JsonMap, signal: AbortSignal): Promise<boolean> {
  const finalizers = [...getList(namespace, "metadata", "finalizers"), ...getList(namespace, "spec", "finalizers")];
  if (finalizers.some((finalizer) => finalizer !== "kubernetes")) return false;
  const troubles = problemsOf(namespace, "type");
  if (troubles.length === 0) return true;
  if (troubles.some((type) => type.endsWith("Failure"))) return false;
  const remaining = await remainingObjects(client, namespace, signal).catch(() => undefined);
  return remaining !== undefined && !remaining.some(hasOthersFinalizer);
}

function problemsOf(namespace: JsonMap, field: "type" | "message"): string[] {
  return getList(namespace, "status", "conditions")
    .filter((condition) => getString(condition, "status") === "True")
    .map((condition) => getString(condition, field) ?? "");
}

/** The controller names what is left as `configmaps. has 1 resource instances`. */
function remainingObjects(client: Client, namespace: JsonMap, parent: AbortSignal): Promise<JsonMap[]> {
  const said = problemsOf(namespace, "message").join(" ");
  const left = new Set([...said.matchAll(/(\S+) has \d+ resource instances/g)].map(([, name]) => name));
  return withTimeout(readTimeoutMs, parent, async (signal) => {
    const resources = (await client.discovery.allResources(signal)).filter(({ plural, apiVersion }) =>
      left.has(`${plural}.${groupOf(apiVersion)}`),
    );
    const lists = await Promise.all(
      (await inUndeprecatedVersions(client, resources, signal)).map(({ apiVersion, kind }) =>
        client.list({ apiVersion, kind, namespace: nameOf(namespace) }, signal, 500),
      ),
    );
    return lists.flatMap(({ objects }) => objects);
  });
}
