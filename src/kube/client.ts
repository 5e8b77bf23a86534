// A dynamic client for objects of any kind. Callers decide whether to retry, usually with `retry`.

import { getList, getPath, getString, isMap, type Json, type JsonMap, stringifyJson } from "../data/json.ts";
import type { Resource } from "../data/objects.ts";
import { labelsOf, nameOf, type Query, versionOf } from "../data/objects.ts";
import { withTimeout } from "../util/time.ts";
import type { Connection } from "./connection/connection.ts";
import { Discovery } from "./discovery.ts";
import { ApiError, hasStatus, parseOrNull, UnservedKindError } from "./errors.ts";
import { collectionPath, objectPath, selectionPath } from "./paths.ts";

export interface Listing {
  objects: JsonMap[];
  /** The resourceVersion to start a watch from. */
  version?: string;
  /** The continue token, if a limit cut the list short. */
  next?: string;
  /** How many objects follow, if the server says. */
  remaining?: number;
}

export interface SendOptions {
  body?: Json;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal;
  /** Gets the server's warnings. By default those of reads are dropped, since many reads are not a test's. */
  onWarning?(text: string): void;
}

export interface WriteOptions extends Pick<SendOptions, "signal" | "onWarning"> {
  subresource?: string;
  dryRun?: boolean;
  /** Makes unknown fields an error instead of a warning. */
  strictFields?: boolean;
}

export interface PatchOptions extends WriteOptions {
  strategy?: "merge" | "strategic-merge";
}

const pageAt = (limit?: number, from?: string) => ({
  ...(limit && { limit: String(limit) }),
  ...(from && { continue: from }),
});

interface ListOptions {
  pageMs?: number;
  accept?: string;
  /** The others are dropped page by page, to save memory. */
  keeps?(object: JsonMap): boolean;
}

export class Client {
  readonly discovery = new Discovery(
    (path, signal, accept) => this.send("GET", path, { signal, accept }),
    (answer, signal) => this.connection.waitFor(answer, signal),
  );

  constructor(readonly connection: Connection) {}

  async send(method: string, path: string, options: SendOptions = {}): Promise<JsonMap> {
    const { body, contentType, accept = json, signal, onWarning = method === "GET" ? () => {} : undefined } = options;
    const content = body === undefined ? {} : { body: stringifyJson(body), contentType: contentType ?? json };
    const reply = await this.connection.request({ method, path, accept, signal, onWarning, ...content });
    if (reply.status < 200 || reply.status > 299) throw new ApiError(reply.status, reply.body);
    const value = parseOrNull(reply.body);
    // It could be a proxy's login page. Treating it as an empty result could pass a test.
    if (!isMap(value)) throw new ApiError(502, { message: `the reply to ${method} ${path} is not a JSON object` });
    return value;
  }

  /** A consistent read of what the query names. */
  async read(query: Query, signal?: AbortSignal): Promise<Listing> {
    if (query.name === undefined) return this.list(query, signal);
    const object = await this.get(query, signal);
    return object ? { objects: [object], version: versionOf(object) } : { objects: [] };
  }

  get(query: Query, signal?: AbortSignal): Promise<JsonMap | undefined> {
    return this.#withResource(query, signal, async (resource) => {
      const path = objectPath(resource, query);
      const object = await this.send("GET", path, { signal });
      if (nameOf(object) === query.name) return object;
      throw new ApiError(502, { message: `the reply to GET ${path} is not that object` });
    }).catch(ignoreNotFound);
  }

  /** Like `get`, but also returns undefined if the user or the kind does not allow it. */
  peek(query: Query, signal?: AbortSignal): Promise<JsonMap | undefined> {
    return this.get(query, signal).catch((error) => (hasStatus(error, 403, 405) ? undefined : Promise.reject(error)));
  }

  /** Every object that matches, or with a `limit` the one page that starts at the continue token `from`. */
  list(query: Query, signal?: AbortSignal, limit?: number, from?: string): Promise<Listing> {
    return limit ? this.#listPage(query, signal, pageAt(limit, from)) : this.listAll(query, signal);
  }

  /** The object as it was at a resourceVersion. It fails once etcd has compacted that one. */
  async getAt(query: Query, resourceVersion: string, signal?: AbortSignal): Promise<JsonMap | undefined> {
    return (await this.#listPage(query, signal, { resourceVersion, resourceVersionMatch: "Exact" })).objects[0];
  }

  /** Reads page by page, as client-go's pager does. All pages show the same moment. */
  async listAll(query: Query, signal?: AbortSignal, options: ListOptions = {}): Promise<Listing> {
    const { pageMs = Infinity, accept, keeps } = options;
    const read = async (limit?: number, from?: string) => {
      const page = await withTimeout(pageMs, signal, (bounded) =>
        this.#listPage(query, bounded, pageAt(limit, from), accept),
      );
      return keeps ? { ...page, objects: page.objects.filter(keeps) } : page;
    };
    let { objects, version, next } = await read(pageSize);
    while (next) {
      const page = await read(pageSize, next).catch((error) => (hasStatus(error, 410) ? null : Promise.reject(error)));
      // The continue token has expired. Paging again could fail in the same way, so list without a limit.
      if (!page) return read();
      if (page.next === next) throw new ApiError(502, { message: `the list of ${query.kind} repeats a page` });
      for (const object of page.objects) objects.push(object);
      next = page.next;
    }
    return { objects, version };
  }

  #listPage(query: Query, signal: AbortSignal | undefined, parameters: Record<string, string>, accept?: string) {
    return this.#withResource(query, signal, async (resource): Promise<Listing> => {
      const path = selectionPath(resource, query, parameters);
      const list = await this.send("GET", path, { signal, accept });
      if (!("items" in list)) throw new ApiError(502, { message: `the reply to GET ${path} is not a list` });
      const objects = getList(list, "items")
        .filter(isMap)
        .filter((item) => selects(query, item))
        // Lists of built-in kinds leave these two out of their items.
        .map((item) => ({ apiVersion: resource.apiVersion, kind: resource.kind, ...item }));
      return {
        objects,
        version: getString(list, "metadata", "resourceVersion"),
        next: getString(list, "metadata", "continue") || undefined,
        remaining: Number(getPath(list, "metadata", "remainingItemCount")) || undefined,
      };
    });
  }

  create(query: Query, body: JsonMap, signal?: AbortSignal, options: WriteOptions = {}): Promise<JsonMap> {
    return this.#withResource(query, signal, (resource) => {
      const path = collectionPath(resource, query.namespace) + writeSuffix(options);
      return this.send("POST", path, { body, signal, onWarning: options.onWarning });
    });
  }

  /** Returns undefined if there is no such object. */
  patch(query: Query, body: JsonMap, options: PatchOptions = {}): Promise<JsonMap | undefined> {
    return this.#change("PATCH", query, body, `application/${options.strategy ?? "merge"}-patch+json`, options);
  }

  /** Returns undefined if there is no such object. */
  replace(query: Query, body: JsonMap, options: WriteOptions = {}): Promise<JsonMap | undefined> {
    return this.#change("PUT", query, body, json, options);
  }

  #change(method: string, query: Query, body: JsonMap, contentType: string, options: WriteOptions) {
    const { signal, onWarning } = options;
    return this.#withResource(query, signal, (resource) =>
      this.send(method, objectPath(resource, query) + writeSuffix(options), { body, contentType, signal, onWarning }),
    ).catch((error) => {
      // The object may well exist, and only lack the subresource.
      if (options.subresource && hasStatus(error, 404) && !error.objectName) throw error;
      return ignoreNotFound(error);
    });
  }

  /** Returns the object if it may still exist, and undefined if it is gone. */
  async delete(query: Query, body: JsonMap = {}, signal?: AbortSignal): Promise<JsonMap | undefined> {
    const reply = await this.#withResource(query, signal, (resource) =>
      this.send("DELETE", objectPath(resource, query), { body, signal }),
    ).catch(ignoreNotFound);
    return reply?.kind === "Status" && reply.status === "Success" ? undefined : reply;
  }

  /** Uses another version if an upgrade has removed the query's. Returns undefined if none is served. */
  async inServedVersion<T>(
    query: Query,
    signal: AbortSignal,
    request: (query: Query) => Promise<T>,
  ): Promise<T | undefined> {
    try {
      return await request(query);
    } catch (error) {
      if (!(error instanceof UnservedKindError)) throw error;
      const resource = await this.discovery.findInAnyVersion(query, signal);
      return resource && request({ ...query, apiVersion: resource.apiVersion });
    }
  }

  /** A 404 that names no object may mean that the kind went away or moved since it was discovered. */
  async #withResource<T>(
    query: Query,
    signal: AbortSignal | undefined,
    request: (resource: Resource) => Promise<T>,
  ): Promise<T> {
    const resource = await this.discovery.find(query, signal);
    try {
      return await request(resource);
    } catch (error) {
      if (!hasStatus(error, 404) || error.objectName) throw error;
      const current = await this.discovery.findUncached(query, signal);
      if (current.plural === resource.plural && current.namespaced === resource.namespaced) throw error;
      return request(current);
    }
  }
}

const json = "application/json";
const pageSize = 500;

function writeSuffix({ subresource, dryRun, strictFields }: WriteOptions): string {
  const parameters = [dryRun && "dryRun=All", strictFields && "fieldValidation=Strict"].filter(Boolean).join("&");
  return `${subresource ? `/${encodeURIComponent(subresource)}` : ""}${parameters && `?${parameters}`}`;
}

function ignoreNotFound(error: unknown): undefined {
  // A gateway's own 404 does not mean that the object is missing, and neither does one about the path.
  if (!hasStatus(error, 404) || error.reply?.kind !== "Status") throw error;
  if (!error.objectName && error.message.includes("could not find the requested resource")) throw error;
  return undefined;
}

/** Whether the object matches the query. Some aggregated APIs ignore selectors. */
export function selects({ name, labels = {} }: Query, object: JsonMap): boolean {
  if (name !== undefined) return nameOf(object) === name;
  const own = labelsOf(object) ?? {};
  return Object.entries(labels).every(([key, value]) => own[key] === value);
}
