// Learns the values of a cluster's Secrets, whoever wrote them, so that they can be masked.

import type { Client, Listing } from "../kube/client.ts";
import { hasStatus } from "../kube/errors.ts";
import { listAndWatch } from "../kube/reflector.ts";
import { retry } from "../kube/retry.ts";
import type { Secrets } from "../record/secrets.ts";
import { sharedController, withTimeout } from "../util/time.ts";

const secretKind = { apiVersion: "v1", kind: "Secret" };
const pageSize = 250;
// In a cluster with more, only the namespaces in use are read whole. Changes are followed everywhere.
const maxSecrets = 1000;
// Of so many, the first are an arbitrary few, and learning them would take as long as a short run.
const hopelesslyMany = 5000;
const readMs = 5000;
const ignore = () => undefined;

export class SecretWatch {
  readonly #stopping = sharedController();
  readonly #namespaces = new Map<string, AbortController>();
  #reach: "all" | "changes" | "none" = "none";
  #started: Promise<void> | undefined;

  constructor(
    private readonly client: Client,
    private readonly secrets: Secrets,
  ) {}

  /** Resolves after the first read. Never rejects: what this user may not read stays unknown. */
  start(): Promise<void> {
    this.#started ??= this.#read(undefined).then(({ version, next }) => {
      this.#reach = next ? "changes" : "all";
      this.#follow(undefined, version, this.#stopping.signal);
    }, ignore);
    return this.#started;
  }

  /** Covers a namespace that the cluster-wide watch does not. Returns the function that ends that. */
  async include(namespace: string): Promise<() => void> {
    await this.start();
    if (this.#reach === "all" || this.#namespaces.has(namespace)) return () => {};
    const controller = new AbortController();
    this.#namespaces.set(namespace, controller);
    const read = await this.#read(namespace).catch(ignore);
    if (read && this.#reach === "none") this.#follow(namespace, read.version, controller.signal);
    return () => {
      controller.abort();
      this.#namespaces.delete(namespace);
    };
  }

  /** A watch runs a moment behind, so this reads before text is shown for good. */
  async catchUp(namespace?: string): Promise<void> {
    if (!this.#started) return;
    const places = namespace !== undefined || this.#reach === "all" ? [namespace] : [...this.#namespaces.keys()];
    await Promise.all(places.map((place) => this.#read(place).catch(ignore)));
  }

  stop(): void {
    this.#stopping.abort();
    for (const controller of this.#namespaces.values()) controller.abort();
  }

  /** Returns the last page that it read. */
  #read(namespace: string | undefined): Promise<Listing> {
    return withTimeout(readMs, this.#stopping.signal, async (signal) => {
      let page: Listing | undefined;
      let seen = 0;
      do {
        const from = page?.next;
        const attempt = (bounded: AbortSignal) =>
          this.client.list({ ...secretKind, namespace }, bounded, pageSize, from);
        // Only the first read waits out an outage. Later ones have the watch behind them.
        page = await (this.#reach === "none" && namespace === undefined
          ? retry(readMs, signal, attempt)
          : attempt(signal));
        for (const secret of page.objects) this.secrets.learnFrom(secret);
        seen += pageSize;
        if (namespace === undefined && seen + (page.remaining ?? 0) > hopelesslyMany) break;
      } while (page.next && seen < maxSecrets);
      return page;
    });
  }

  #follow(namespace: string | undefined, from: string | undefined, parent: AbortSignal): void {
    if (parent.aborted) return;
    const stop = new AbortController();
    parent.addEventListener("abort", () => stop.abort());
    const query = { ...secretKind, namespace };
    void listAndWatch(this.client, query, {
      from,
      signal: stop.signal,
      list: () => this.#read(namespace),
      onEvent: ({ object }) => this.secrets.learnFrom(object),
      onError: (error, listFailures) => listFailures === 0 && hasStatus(error, 403, 405) && stop.abort(),
    });
  }
}
