// A Pod is refused until a controller has put the account `default` in its new namespace.

import type { Query } from "../data/objects.ts";
import type { Client } from "../kube/client.ts";
import { isOutage } from "../kube/errors.ts";
import { retry } from "../kube/retry.ts";
import type { ObjectCheck } from "../plan/checks.ts";
import { someObject } from "../plan/checks.ts";
import { getOrInsert } from "../util/collections.ts";
import type { Warn } from "../util/errors.ts";
import { formatDuration, unlessAborted } from "../util/time.ts";
import type { Created } from "./cleanup/created.ts";
import type { Cluster } from "./clusters.ts";
import type { NamespaceUse } from "./namespace-uses.ts";
import { waitFor } from "./wait/waiter.ts";

const retryForMs = 10_000;

const accountIn = (namespace: string): Query => ({
  apiVersion: "v1",
  kind: "ServiceAccount",
  name: "default",
  namespace,
});

export function accountExists(namespace: string): ObjectCheck {
  return someObject(accountIn(namespace), () => true, {
    message: `the namespace ${namespace} has no ServiceAccount default`,
  });
}

export class ServiceAccounts {
  readonly #worthWaiting = new WeakMap<Client, Promise<boolean>>();
  readonly #awaited = new WeakSet<NamespaceUse>();

  /** Waits once in a namespace that we created, and only on a cluster that makes such accounts. */
  async ready(scope: { created: Created[]; namespace: string; signal: AbortSignal }, cluster: Cluster, warn: Warn) {
    const { client, server } = cluster;
    const fresh = scope.created
      .filter((entry) => entry.type === "namespace")
      .filter(({ name, use }) => use.ours && name === scope.namespace);
    if (fresh.every(({ use }) => this.#awaited.has(use))) return;
    const use = fresh.find(({ cluster }) => cluster.server === server)?.use;
    if (!use || this.#awaited.has(use)) return;
    if (await unlessAborted(this.#makesAccounts(client, scope.namespace), scope.signal)) {
      const { namespace, signal } = scope;
      const problems = await waitFor([accountExists(namespace)], { client, namespace, timeoutMs: retryForMs, signal });
      if (problems.length > 0) {
        this.#worthWaiting.set(client, Promise.resolve(false));
        warn(`a new namespace had no ServiceAccount after ${formatDuration(retryForMs)}; no longer waiting`);
      }
    }
    this.#awaited.add(use);
  }

  #makesAccounts(client: Client, namespace: string): Promise<boolean> {
    const ask = () => retry(retryForMs, undefined, (signal) => probe(client, namespace, signal)).catch(() => false);
    return getOrInsert(this.#worthWaiting, client, ask);
  }
}

async function probe(client: Client, namespace: string, signal: AbortSignal): Promise<boolean> {
  try {
    // People add default/default by hand to a bare API server, but nobody adds this one.
    return (await client.get(accountIn("kube-public"), signal)) !== undefined;
  } catch (error) {
    if (isOutage(error)) throw error;
    // Not knowing, we wait, provided that we may look in our own namespace.
    await client.get(accountIn(namespace), signal);
    return true;
  }
}
