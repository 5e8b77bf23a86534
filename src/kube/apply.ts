import { getKey, isMap, type JsonMap } from "../data/json.ts";
import { type Query, queryFor } from "../data/objects.ts";
import type { Client } from "./client.ts";
import { hasStatus, mayHaveLanded } from "./errors.ts";
import { persist } from "./retry.ts";

export interface ApplyOptions {
  /** For a namespaced object that names none. */
  namespace: string;
  timeoutMs: number;
  signal?: AbortSignal;
  /** Called once the object is ours. Without `object`, the reply was lost and it only may have been created. */
  onCreate?(query: Query, object?: JsonMap): void;
}

export interface Applied {
  /** Has a namespace only if the kind is namespaced. */
  query: Query;
  object: JsonMap;
  created: boolean;
}

/** Merges the manifest into its object as a JSON merge patch, or creates the object if there is none. */
export function apply(client: Client, manifest: JsonMap, options: ApplyOptions): Promise<Applied> {
  let mayBeOurs = false;
  return persist(options.timeoutMs, options.signal, async (signal) => {
    const named = queryFor(manifest);
    const { namespaced } = await client.discovery.find(named, signal);
    const query = { ...named, namespace: namespaced ? (named.namespace ?? options.namespace) : undefined };
    const given = getKey(manifest, "metadata");
    // A version saved in a file would make every patch a conflict.
    const { resourceVersion: _version, namespace: _namespace, ...metadata } = isMap(given) ? given : {};
    const body = { ...manifest, metadata: query.namespace ? { ...metadata, namespace: query.namespace } : metadata };

    const patched = await patchIfPresent(client, query, body, signal);
    if (patched) return { query, object: patched, created: mayBeOurs };
    try {
      const object = await client.create(query, body, signal);
      if (!mayBeOurs) options.onCreate?.(query, object);
      return { query, object, created: true };
    } catch (error) {
      if (!mayBeOurs && (signal.aborted || mayHaveLanded(error))) {
        mayBeOurs = true;
        options.onCreate?.(query);
      }
      throw error;
    }
  });
}

async function patchIfPresent(client: Client, query: Query, body: JsonMap, signal: AbortSignal) {
  try {
    return await client.patch(query, body, { signal });
  } catch (error) {
    // The right to create is enough for an object that does not exist yet.
    if (hasStatus(error, 403, 405) && !(await client.get(query, signal))) return undefined;
    throw error;
  }
}
