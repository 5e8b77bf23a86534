import { getKey, isMap, type JsonMap } from "../data/json.ts";
import { type Query, queryFor, versionOf } from "../data/objects.ts";
import type { WriteMethod } from "../data/writes.ts";
import type { Client, WriteOptions } from "./client.ts";
import { ApiError, hasStatus, mayHaveLanded, notFound } from "./errors.ts";
import { FinalError, persist } from "./retry.ts";

export interface ApplyOptions extends WriteOptions {
  /** `merge` by default. */
  method?: WriteMethod;
  /** For a namespaced object that names none. */
  namespace: string;
  timeoutMs: number;
  /** Called once the object is ours. Without `object`, the reply was lost and it only may have been created. */
  onCreate?(query: Query, object?: JsonMap): void;
}

export interface Applied {
  /** Has a namespace only if the kind is namespaced. */
  query: Query;
  object: JsonMap;
  created: boolean;
}

/** Writes the manifest, and tries again for as long as the trouble may pass. Nothing is ever created twice. */
export function apply(client: Client, manifest: JsonMap, options: ApplyOptions): Promise<Applied> {
  const { method = "merge", namespace, timeoutMs, onCreate, ...sending } = options;
  let mayBeOurs = false;
  return persist(timeoutMs, options.signal, async (signal) => {
    const named = queryFor(manifest);
    const { namespaced } = await client.discovery.find(named, signal);
    const query = { ...named, namespace: namespaced ? (named.namespace ?? namespace) : undefined };
    const given = getKey(manifest, "metadata");
    // A version saved in a file would make every patch a conflict.
    const { resourceVersion: _version, namespace: _namespace, ...metadata } = isMap(given) ? given : {};
    const body = { ...manifest, metadata: query.namespace ? { ...metadata, namespace: query.namespace } : metadata };
    const write = { ...sending, signal };
    const found = (object: JsonMap | undefined): Applied => {
      if (!object) throw new ApiError(404, notFound(query));
      return { query, object, created: mayBeOurs };
    };

    if (method === "patch") return found(await client.patch(query, body, write));
    if (method === "strategic-patch") return found(await strategicPatch(client, query, body, write));
    if (method === "replace") {
      const resourceVersion = versionOf(found(await client.get(query, signal)).object) ?? null;
      return found(await client.replace(query, { ...body, metadata: { ...body.metadata, resourceVersion } }, write));
    }
    const patched = method === "merge" ? await patchIfPresent(client, query, body, write) : undefined;
    if (patched) return found(patched);
    try {
      const object = await client.create(query, body, signal, write);
      if (!mayBeOurs && !options.dryRun) onCreate?.(query, object);
      return { query, object, created: true };
    } catch (error) {
      if (hasStatus(error, 409) && error.reason === "AlreadyExists") {
        if (method === "strategic") return found(await strategicPatch(client, query, body, write));
        if (method === "create" && mayBeOurs) return found(await client.get(query, signal));
        if (method === "create") throw new FinalError(error.status, error.reply ?? null);
      }
      if (!mayBeOurs && !options.dryRun && (signal.aborted || mayHaveLanded(error))) {
        mayBeOurs = true;
        onCreate?.(query);
      }
      throw error;
    }
  });
}

async function patchIfPresent(client: Client, query: Query, body: JsonMap, options: WriteOptions) {
  try {
    return await client.patch(query, body, options);
  } catch (error) {
    // The right to create is enough for an object that does not exist yet.
    if (hasStatus(error, 403, 405) && !(await client.get(query, options.signal))) return undefined;
    throw error;
  }
}

function strategicPatch(client: Client, query: Query, body: JsonMap, options: WriteOptions) {
  return client
    .patch(query, body, { ...options, strategy: "strategic-merge" })
    .catch((error) => (hasStatus(error, 415) ? client.patch(query, body, options) : Promise.reject(error)));
}
