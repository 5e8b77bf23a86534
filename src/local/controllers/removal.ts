// Empties one deleted namespace and finalizes it, as Kubernetes' namespace controller does, but without its pauses.
import { isDeepStrictEqual } from "node:util";
import { getList, getMap, type JsonMap } from "../../data/json.ts";
import { isTerminating, nameOf, namespaceQuery, type Resource, uidOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import { messageOf } from "../../util/errors.ts";
import { conditionsFor, type Obstacles } from "./conditions.ts";
import { type Content, deleteContent, discoverKinds, fullName, type Kinds, listContent } from "./content.ts";
import { isFinalizing } from "./finalizing.ts";

/** Kubernetes' controller leaves a deleted namespace alone for this long. */
export const stockDelayMs = 5000;

// An aggregated API may accept every deletion and keep the object.
const maxUnreportedMoves = 10;

const isPods = ({ resource }: Content) => fullName(resource) === "pods.";

export class Removal {
  readonly #name: string;
  readonly #startedAt = performance.now();
  #hasBegun = false;
  #moves = 0;
  #kinds?: Kinds;
  #discoveredAt = -Infinity;
  /** Nothing can be created in the namespace, so a kind that was empty needs no second look. */
  #unfinished: Resource[] = [];

  constructor(
    private readonly client: Client,
    private readonly deleted: JsonMap,
    /** Whether all pods must be gone before anything else is deleted. */
    private readonly podsFirst: boolean,
  ) {
    this.#name = nameOf(deleted);
  }

  get isOverdue(): boolean {
    return performance.now() - this.#startedAt >= stockDelayMs;
  }

  /** Does what can be done now. "moved" means that another round may get further at once. */
  async round(signal: AbortSignal): Promise<"finalized" | "gone" | "moved" | "waiting"> {
    const { client } = this;
    const kinds = await this.#discover(signal);
    const mayWait = !this.#hasBegun && !this.isOverdue;
    const failures: string[] = [];
    const failed: Resource[] = [];
    const fail = (resource: Resource) => (error: unknown) => {
      signal.throwIfAborted();
      failures.push(messageOf(error));
      failed.push(resource);
      return [];
    };
    const lists = await Promise.all([
      ...this.#unfinished.map((one) => listContent(client, one, this.#name, signal).catch(fail(one))),
      ...(mayWait ? kinds.custom : []).map((one) => listContent(client, one, undefined, signal).catch(() => [])),
    ]);
    const content = lists.flat().filter(({ objects }) => objects.length > 0);
    const remaining = content.filter(({ resource }) => resource.namespaced);
    this.#unfinished = [...remaining.map(({ resource }) => resource), ...failed];

    // An operator may need the namespace's pods and Secrets to finalize what was deleted before it.
    if (mayWait && isFinalizing(content, [...kinds.namespaced, ...kinds.custom])) return "waiting";
    this.#hasBegun = true;

    // Someone may have forced it out, and made another of the same name.
    let namespace = await client.get(namespaceQuery(this.#name), signal);
    if (!namespace || uidOf(namespace) !== uidOf(this.deleted)) return "gone";

    const due = this.podsFirst && remaining.some(isPods) ? remaining.filter(isPods) : remaining;
    const live = due.filter(({ objects }) => !objects.every(isTerminating));
    const listFailures = failures.length;
    await Promise.all(live.map((one) => deleteContent(client, one, this.#name, signal).catch(fail(one.resource))));
    const hasMoved = live.length > failures.length - listFailures;
    if (hasMoved && this.#moves++ < maxUnreportedMoves) return "moved";

    const obstacles = { remaining, failures, broken: kinds.broken };
    const isEmpty = remaining.length + failures.length + kinds.broken.length === 0;
    const others = getList(namespace, "spec", "finalizers").filter((one) => one !== "kubernetes");
    const willStay = others.length + getList(namespace, "metadata", "finalizers").length > 0;
    // A run takes conditions to mean that the cluster has done its part, so they come no sooner than elsewhere.
    if (this.isOverdue || (isEmpty && willStay)) namespace = await this.#report(namespace, obstacles, signal);
    if (!isEmpty) return "waiting";
    await this.#put("finalize", { ...namespace, spec: { finalizers: others } }, signal).catch((error) => {
      if (!hasStatus(error, 404)) throw error;
    });
    return "finalized";
  }

  async #discover(signal: AbortSignal): Promise<Kinds> {
    if (this.#kinds && performance.now() - this.#discoveredAt < stockDelayMs) return this.#kinds;
    this.#kinds = await discoverKinds(this.client, signal);
    this.#discoveredAt = performance.now();
    this.#unfinished = this.#kinds.namespaced;
    return this.#kinds;
  }

  async #report(namespace: JsonMap, obstacles: Obstacles, signal: AbortSignal): Promise<JsonMap> {
    const conditions = conditionsFor(namespace, obstacles);
    if (isDeepStrictEqual(conditions, getList(namespace, "status", "conditions"))) return namespace;
    return this.#put("status", { ...namespace, status: { ...getMap(namespace, "status"), conditions } }, signal);
  }

  #put(subresource: string, body: JsonMap, signal: AbortSignal): Promise<JsonMap> {
    return this.client.send("PUT", `/api/v1/namespaces/${this.#name}/${subresource}`, { body, signal });
  }
}
