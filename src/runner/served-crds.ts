// The API server stores a changed CRD a moment before it validates and prunes by it, and no status says when.
// But it then drops the kind's old storage, which ends the watches that were opened before the change.
import { getKey, getList, getPath, getString, type JsonMap } from "../data/json.ts";
import { nameOf, queryFor, versionOf } from "../data/objects.ts";
import type { Client } from "../kube/client.ts";
import { retry } from "../kube/retry.ts";
import { watch } from "../kube/watch.ts";
import { UserError } from "../util/errors.ts";
import { formatDuration, unlessAborted, withTimeout } from "../util/time.ts";

const openMs = 5000;
// The old storage waits up to a minute for the requests that it is serving.
const endMs = 70_000;

const generationOf = (crd: JsonMap | undefined) => getPath(crd, "metadata", "generation");

/** Runs `apply`, and resolves once each of the CRDs that it changed is served as it now is. */
export function untilServedAnew(client: Client, crds: JsonMap[], parent: AbortSignal, apply: () => Promise<void>) {
  return withTimeout(Infinity, parent, async (signal) => {
    // With no right to watch the kind there is no telling, and any other trouble shows when the CRD is applied.
    const opened = await Promise.all(crds.map((crd) => watchIfChanging(client, crd, signal).catch(() => undefined)));
    await apply();
    for (const { live, ended } of opened.flatMap((one) => one ?? [])) {
      const current = await retry(openMs, signal, (bounded) => client.get(queryFor(live), bounded));
      if (generationOf(current) === generationOf(live)) continue;
      await withTimeout(endMs, signal, (bounded) => unlessAborted(ended, bounded)).catch(() => {
        signal.throwIfAborted();
        throw new UserError(`after ${formatDuration(endMs)}, the API server still serves the old CRD ${nameOf(live)}`);
      });
    }
  });
}

async function watchIfChanging(client: Client, crd: JsonMap, signal: AbortSignal) {
  const query = queryFor(crd);
  const live = await retry(openMs, signal, (bounded) => client.get(query, bounded));
  if (!live) return undefined;
  const tried = await retry(openMs, signal, (bounded) =>
    client.patch(query, { spec: crd.spec ?? {} }, { dryRun: true, signal: bounded, onWarning: () => {} }),
  );
  if (generationOf(tried) === generationOf(live)) return undefined;
  const served = getList(live, "spec", "versions").filter((version) => getKey(version, "served") === true);
  // The stored version needs no conversion webhook, which may not be running.
  const version = served.find((one) => getKey(one, "storage") === true) ?? served[0];
  const kind = {
    apiVersion: `${getString(live, "spec", "group")}/${getString(version, "name")}`,
    kind: getString(live, "spec", "names", "kind") ?? "",
  };
  const from = await retry(openMs, signal, (bounded) => client.list(kind, bounded, 1));
  return new Promise<{ live: JsonMap; ended: Promise<void> } | undefined>((resolve) => {
    const onOpen = () => resolve({ live, ended });
    const ended: Promise<void> = (async () => {
      for await (const _event of watch(client, kind, from.version ?? versionOf(live) ?? "", signal, { onOpen }));
    })()
      .catch(() => {})
      .finally(() => resolve(undefined));
  });
}
