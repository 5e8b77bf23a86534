// What the simulator's parts share: one client, one lifetime and one log.

import type { Query } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import { Informer, type InformerOptions } from "../../kube/informer.ts";
import { messageOf } from "../../util/errors.ts";
import { type ApiObject, plainJson, typed } from "./objects.ts";
import { type Reconcile, WorkQueue } from "./queue.ts";

export function core(kind: string, name?: string, namespace?: string): Query {
  return { apiVersion: "v1", kind, name, namespace };
}

function queryOf({ apiVersion, kind, metadata }: ApiObject): Query {
  return { apiVersion, kind, name: metadata.name, namespace: metadata.namespace };
}

/** A conflict means that the object has changed or exists, and a watch will say so. */
function unlessConflict(error: unknown): undefined {
  if (hasStatus(error, 409)) return undefined;
  throw error;
}

export class Api {
  readonly #lastErrors = new Map<string, string>();
  readonly #syncs: Promise<void>[] = [];

  constructor(
    readonly client: Client,
    readonly signal: AbortSignal,
    private readonly log: (line: string) => void,
  ) {}

  /** Skips repeated messages, or an outage would fill the disk. */
  logError(topic: string, error: unknown, key?: string): void {
    const message = messageOf(error);
    if (this.signal.aborted || this.#lastErrors.get(topic) === message) return;
    this.#lastErrors.set(topic, message);
    this.log(`${new Date().toISOString()} ${topic}${key ? ` ${key}` : ""}: ${message}`);
  }

  inform<T extends ApiObject>(query: Query, options: Omit<InformerOptions<T>, "signal"> = {}): Informer<T> {
    const onError = (error: unknown) => this.logError(`watching ${query.kind}`, error);
    const informer = new Informer<T>(this.client, query, { keep: typed, ...options, onError, signal: this.signal });
    this.#syncs.push(informer.synced);
    return informer;
  }

  /** Resolves when every informer so far has its first list. */
  async synced(): Promise<void> {
    await Promise.all(this.#syncs);
  }

  queue(kind: string, reconcile: Reconcile): WorkQueue {
    return new WorkQueue(reconcile, (key, error) => this.logError(kind, error, key), this.signal);
  }

  async createIfAbsent(query: Query, body: object, signal: AbortSignal): Promise<void> {
    const { apiVersion, kind } = query;
    await this.client.create(query, plainJson({ apiVersion, kind, ...body }), signal).catch(unlessConflict);
  }

  /** Writes only if the object is still as it was seen, and says whether it did. Lists are replaced whole. */
  async writeStatus(seen: ApiObject, status: object, signal: AbortSignal): Promise<boolean> {
    const body = plainJson({ metadata: { resourceVersion: seen.metadata.resourceVersion }, status });
    return !!(await this.client.patch(queryOf(seen), body, { subresource: "status", signal }).catch(unlessConflict));
  }

  /** The UID precondition protects a newer object of the same name. */
  async delete(seen: ApiObject, options: { gracePeriodSeconds?: number }, signal: AbortSignal): Promise<void> {
    const body = plainJson({ ...options, preconditions: { uid: seen.metadata.uid } });
    await this.client.delete(queryOf(seen), body, signal).catch(unlessConflict);
  }
}
