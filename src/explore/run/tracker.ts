import type { JsonMap } from "../../data/json.ts";
import { getMap } from "../../data/json.ts";
import type { Kind, Query } from "../../data/objects.ts";
import { everyNamespace, groupOf, uidOf, versionOf } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { Informer } from "../../kube/informer.ts";
import { getOrInsert } from "../../util/collections.ts";

// The true state of the cluster, from watches of our own that no fault touches.

export interface ChangeListener {
  onChange(object: JsonMap): void;
  onDelete(object: JsonMap): void;
}

// Those that an operator's objects bring about. Any other kind is followed from the first write to it.
const usualKinds: Kind[] = [
  ...["Pod", "PersistentVolumeClaim", "Service", "ConfigMap", "Secret"].map((kind) => ({ apiVersion: "v1", kind })),
  ...["Deployment", "StatefulSet"].map((kind) => ({ apiVersion: "apps/v1", kind })),
];

export class Tracker {
  readonly listeners = new Set<ChangeListener>();
  readonly #informers = new Map<string, Informer>();
  readonly #resolving = new Map<string, Promise<void>>();
  #unsynced = 0;

  constructor(
    private readonly client: Client,
    private readonly signal: AbortSignal,
  ) {}

  /** False while the first list of some kind is on its way. */
  get isSynced(): boolean {
    return this.#unsynced === 0;
  }

  async start(more: Kind[]): Promise<void> {
    await Promise.all([...usualKinds, ...more].map((kind) => this.follow(kind)));
  }

  async follow({ apiVersion, kind }: Kind): Promise<void> {
    const key = `${groupOf(apiVersion)}/${kind}`;
    if (this.#informers.has(key) || /^(Event|Lease)$/.test(kind)) return;
    const informer = new Informer<JsonMap>(
      this.client,
      { apiVersion, kind, namespace: everyNamespace },
      {
        signal: this.signal,
        keep: (object) => ({ ...object, metadata: { ...getMap(object.metadata), managedFields: null } }),
        onChange: (object) => {
          for (const listener of this.listeners) listener.onChange(object);
        },
        onDelete: (object) => {
          for (const listener of this.listeners) listener.onDelete(object);
        },
      },
    );
    this.#informers.set(key, informer);
    await this.#whileUnsynced(informer.synced);
  }

  /** For a kind as a request names it. */
  followResource(group: string, plural: string): void {
    const find = async () => {
      const all = await this.client.discovery.allResources(this.signal);
      const found = all.find((one) => one.plural === plural && groupOf(one.apiVersion) === group);
      if (found?.verbs.includes("watch")) await this.follow(found);
    };
    const key = `${group}/${plural}`;
    // After a failure, the next write tries again.
    getOrInsert(this.#resolving, key, () => this.#whileUnsynced(find()).catch(() => void this.#resolving.delete(key)));
  }

  list(namespace?: string): JsonMap[] {
    return [...this.#informers.values()].flatMap((informer) => informer.list(namespace));
  }

  /** Whether our watch has got as far as the server, for this object. */
  async hasCaughtUp(query: Query): Promise<boolean> {
    const informer = this.#informers.get(`${groupOf(query.apiVersion)}/${query.kind}`);
    const current = informer && (await this.client.get(query, this.signal));
    const known = informer?.get(query.name ?? "", query.namespace) ?? informer?.get(query.name ?? "");
    if (!current || !known) return !current && !known;
    return uidOf(known) === uidOf(current) && Number(versionOf(known)) >= Number(versionOf(current));
  }

  async #whileUnsynced(work: Promise<void>): Promise<void> {
    this.#unsynced++;
    await work.finally(() => this.#unsynced--);
  }
}
