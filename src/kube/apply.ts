import { getKey, getMap, type JsonMap } from "../data/json.ts";
import { isTerminating, type Query, queryFor, uidOf, versionOf } from "../data/objects.ts";
import type { WriteMethod } from "../data/writes.ts";
import type { Client, PatchOptions, WriteOptions } from "./client.ts";
import { ApiError, hasStatus, mayHaveTakenEffect, notFound } from "./errors.ts";
import { FinalError, retry } from "./retry.ts";

export interface ApplyOptions extends WriteOptions {
  /** `merge` by default. */
  method?: WriteMethod;
  /** For a namespaced object that names none. */
  namespace: string;
  timeoutMs: number;
  /** Called before each request that is likely to create the object. */
  onCreating?(query: Query): void;
  /** Called once we created it. After a lost reply it is called without `object`, and again once that is known. */
  onCreate?(query: Query, object?: JsonMap): void;
}

export interface Applied {
  /** Has a namespace only if the kind is namespaced. */
  query: Query;
  object: JsonMap;
  created: boolean;
}

/** Writes the manifest, and retries transient errors until the timeout. Nothing is ever created twice. */
export function apply(client: Client, manifest: JsonMap, options: ApplyOptions): Promise<Applied> {
  const write = new Write(client, manifest, options);
  return retry(options.timeoutMs, options.signal, (signal) => write.attempt(signal));
}

class Write {
  /** The object as it was before any of our requests could have changed it. */
  #before: JsonMap | undefined;
  #mayHaveWritten = false;
  #mayHaveCreated = false;
  /** These let a retry skip the requests that an earlier attempt has settled. */
  #isKnownToExist = false;
  #wasAbsent = false;
  #strategy: PatchOptions["strategy"] = "strategic-merge";

  constructor(
    private readonly client: Client,
    private readonly manifest: JsonMap,
    private readonly options: ApplyOptions,
  ) {}

  async attempt(signal: AbortSignal): Promise<Applied> {
    const { method = "merge", namespace, dryRun, onCreate } = this.options;
    const named = queryFor(this.manifest);
    const { namespaced } = await this.client.discovery.find(named, signal);
    const query = { ...named, namespace: namespaced ? (named.namespace ?? namespace) : undefined };
    const given = getKey(this.manifest, "metadata");
    // A version saved in a file would make every patch a conflict.
    const { resourceVersion: _version, namespace: _namespace, ...metadata } = getMap(given);
    const body = {
      ...this.manifest,
      metadata: { ...metadata, ...(query.namespace && { namespace: query.namespace }) },
    };

    // After a lost reply, only an earlier GET shows whether we created the object, or removed its last finalizer.
    const needsGet = method === "create" || method === "strategic" || method === "replace" || "finalizers" in metadata;
    const onlyPatches = this.#isKnownToExist && !isTerminating(this.#before ?? {});
    // A quota could refuse a second create because the first one succeeded.
    const current =
      (needsGet || this.#mayHaveCreated) && !onlyPatches ? await this.client.peek(query, signal) : undefined;
    if (!this.#mayHaveWritten && !onlyPatches) this.#before = current;
    const before = this.#before;
    const wasFinalized = before && isTerminating(before) && uidOf(current ?? {}) !== uidOf(before);
    if (wasFinalized && !this.#mayHaveCreated) return { query, object: before, created: false };

    try {
      const { object, isNew } = await this.#send(query, body, current, signal);
      if (!object) throw new ApiError(404, notFound(query));
      const created = isNew || (this.#mayHaveCreated && uidOf(object) !== uidOf(before ?? {}));
      if (created && !dryRun) onCreate?.(query, object);
      return { query, object, created };
    } catch (error) {
      this.#mayHaveWritten ||= mayHaveTakenEffect(error);
      throw error;
    }
  }

  async #send(query: Query, body: JsonMap & { metadata: JsonMap }, current: JsonMap | undefined, signal: AbortSignal) {
    const client = this.client;
    const { method = "merge", subresource, dryRun, strictFields, onWarning, onCreating, onCreate } = this.options;
    const write = { subresource, dryRun, strictFields, onWarning, signal };
    const found = (object: JsonMap | undefined) => ({ object, isNew: false });
    if (method === "patch") return found(await client.patch(query, body, write));
    const isOurs = this.#mayHaveCreated && current !== undefined && uidOf(current) !== uidOf(this.#before ?? {});
    if (method === "create" && isOurs) return found(current);
    this.#isKnownToExist ||= method === "strategic" && isOurs;
    if (method === "strategic-patch" || this.#isKnownToExist)
      return found(await this.#strategicPatch(query, body, write));
    if (method === "replace") {
      const old = current ?? (await client.get(query, signal));
      const metadata = { ...body.metadata, resourceVersion: versionOf(old ?? {}) ?? null };
      return found(old && (await client.replace(query, { ...body, metadata }, write)));
    }
    if (method === "merge" && (current || !this.#wasAbsent)) {
      const patched = await patchIfPresent(client, query, body, write);
      if (patched) return found(patched);
    }
    const isLikelyNew = !dryRun && (method === "merge" || !this.#before);
    try {
      if (isLikelyNew) onCreating?.(query);
      return { object: await client.create(query, body, signal, write), isNew: true };
    } catch (error) {
      if (hasStatus(error, 409) && error.reason === "AlreadyExists" && method !== "merge") {
        this.#isKnownToExist = method === "strategic";
        if (this.#isKnownToExist) return found(await this.#strategicPatch(query, body, write));
        const object = this.#mayHaveCreated ? await client.get(query, signal) : undefined;
        if (object && uidOf(object) !== uidOf(this.#before ?? {})) return found(object);
        throw new FinalError(error.status, error.reply ?? null);
      }
      this.#wasAbsent = !hasStatus(error, 409);
      if (!dryRun && (signal.aborted || mayHaveTakenEffect(error))) {
        this.#mayHaveCreated = true;
        if (isLikelyNew) onCreate?.(query);
      }
      throw error;
    }
  }

  async #strategicPatch(query: Query, body: JsonMap, options: WriteOptions): Promise<JsonMap | undefined> {
    try {
      return await this.client.patch(query, body, { ...options, strategy: this.#strategy });
    } catch (error) {
      if (!hasStatus(error, 415) || this.#strategy === "merge") throw error;
      this.#strategy = "merge";
      return this.#strategicPatch(query, body, options);
    }
  }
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
