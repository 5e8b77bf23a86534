// Removes deleted namespaces, in place of Kubernetes' controller. That one waits 5 s first, so that other API servers
// learn of the deletion, and creations that were already admitted arrive. Here there is one server, which refuses
// new objects at once. What was admitted gets a moment, and what arrives even later is looked for afterwards.
import { getList, getString, type JsonMap } from "../../data/json.ts";
import { isTerminating, nameOf, namespaceQuery, uidOf } from "../../data/objects.ts";
import { hasStatus } from "../../kube/errors.ts";
import { Informer } from "../../kube/informer.ts";
import { retry } from "../../kube/retry.ts";
import { Semaphore } from "../../util/semaphore.ts";
import { Backoff, sleep, withTimeout } from "../../util/time.ts";
import { discoverKinds, listContent } from "./content.ts";
import type { ControllerContext } from "./context.ts";
import { Removal, stockDelayMs } from "./removal.ts";

const admittedMs = 100;
const roundMs = 90_000;
// Each sends a request for every kind at once.
const maxRoundsAtOnce = 6;

/** Resolves once it is watching. */
export async function runNamespaceController(context: ControllerContext): Promise<void> {
  const { client, signal, onError } = context;
  const version = await retry(roundMs, signal, (bounded) => client.send("GET", "/version", { signal: bounded }));
  const podsFirst = Number.parseInt(getString(version, "minor") ?? "", 10) >= 33;
  const rounds = new Semaphore(maxRoundsAtOnce);
  const latecomers = new Latecomers(context);
  const seen = new Set<string | undefined>();

  async function remove(namespace: JsonMap): Promise<void> {
    const removal = new Removal(client, namespace, podsFirst);
    const backoff = new Backoff(10, 200);
    await sleep(admittedMs, signal);
    for (;;) {
      const outcome = await rounds
        .hold(() => withTimeout(roundMs, signal, (bounded) => removal.round(bounded)))
        .catch((error) => (hasStatus(error, 409) ? undefined : onError(`removing ${nameOf(namespace)}`, error)));
      if (outcome === "finalized") latecomers.expect(nameOf(namespace));
      if (outcome === "finalized" || outcome === "gone") return;
      if (outcome === "moved" && !removal.isOverdue) backoff.reset();
      await sleep(removal.isOverdue && outcome !== "moved" ? 1000 : backoff.next(), signal);
    }
  }

  await new Informer(client, namespaceQuery(), {
    signal,
    keep: (namespace): JsonMap => {
      const isDue = isTerminating(namespace) && getList(namespace, "spec", "finalizers").length > 0;
      return isDue ? namespace : { metadata: { uid: uidOf(namespace) ?? "" } };
    },
    onError: (error) => onError("watching namespaces", error),
    onChange(namespace) {
      if (!isTerminating(namespace) || seen.has(uidOf(namespace))) return;
      seen.add(uidOf(namespace));
      remove(namespace).catch(() => {});
    },
    onDelete: (namespace) => seen.delete(uidOf(namespace)),
  }).synced;
}

/** Finds objects that a slow webhook held back until their namespace had gone. They would stay in etcd for ever. */
class Latecomers {
  readonly #removedAt = new Map<string, number>();
  #isLooking = false;

  constructor(private readonly context: ControllerContext) {}

  expect(namespace: string): void {
    this.#removedAt.set(namespace, performance.now());
    if (!this.#isLooking) this.#keepLooking().catch(() => {});
  }

  async #keepLooking(): Promise<void> {
    const { signal, onError } = this.context;
    this.#isLooking = true;
    while (this.#removedAt.size > 0) {
      await sleep(stockDelayMs, signal);
      await withTimeout(roundMs, signal, (bounded) => this.#look(bounded)).catch((error) =>
        onError("looking into removed namespaces", error),
      );
    }
    this.#isLooking = false;
  }

  /** One list of each kind serves all namespaces. */
  async #look(signal: AbortSignal): Promise<void> {
    const { client } = this.context;
    const lookedAt = performance.now();
    const { namespaced } = await discoverKinds(client, signal);
    const inUse = new Set<string | undefined>();
    for (const resource of namespaced) {
      // A kind whose conversion webhook is down must not hide the others.
      const content = await listContent(client, resource, undefined, signal).catch(() => undefined);
      for (const object of content?.objects ?? []) inUse.add(getString(object, "metadata", "namespace"));
    }
    for (const [name, at] of this.#removedAt) {
      if (at > lookedAt) continue;
      if (lookedAt - at >= stockDelayMs) this.#removedAt.delete(name);
      if (inUse.has(name)) await this.#removeAgain(name, signal);
    }
  }

  /** No finalizer can be released while the namespace is missing, so it is made again, and deleted. */
  async #removeAgain(name: string, signal: AbortSignal): Promise<void> {
    const { client } = this.context;
    const query = namespaceQuery(name);
    if (await client.get(query, signal)) return;
    const made = await client.create(query, { metadata: { name } }, signal);
    const options = { preconditions: { uid: uidOf(made) ?? "" } };
    await retry(roundMs, signal, (bounded) => client.delete(query, options, bounded));
  }
}
