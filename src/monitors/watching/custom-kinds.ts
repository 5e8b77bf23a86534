// Chooses which custom resources to watch, and in which version.

import { getPath, getString, type JsonMap } from "../../data/json.ts";
import { conditionOf, groupOf, isBuiltIn, nameOf } from "../../data/objects.ts";
import { undeprecatedVersionOf } from "../../kube/deprecation.ts";
import { sleep } from "../../util/time.ts";
import type { Kind, ObjectUpdate } from "../api.ts";
import type { MonitorHost } from "../framework/host.ts";
import type { Feed } from "./feed.ts";
import { crdKind } from "./kinds.ts";

interface Listeners {
  /** Also when it is to be watched in another version. */
  onFound(kind: Kind): void;
  onGone(kind: Kind): void;
}

const maxOlderThanRun = 15;
const maxInAll = 50;
const maxDiscovered = 100;
const discoveryLagMs = [0, 50, 200, 1000];

export class CustomKinds {
  /** Why no custom kind is watched, though there may be some. */
  gapReason: string | undefined;
  /** By the name of the CRD. Without a kind until it is established. */
  readonly #chosen = new Map<string, Kind | undefined>();
  readonly #older: JsonMap[] = [];
  readonly #pending = new Set<Promise<unknown>>();

  /** The `named` kinds are always watched. */
  constructor(
    private readonly host: MonitorHost,
    private readonly signal: AbortSignal,
    private readonly named: Kind[],
    private readonly listeners: Listeners,
  ) {}

  get kinds(): Kind[] {
    return [...this.named, ...[...this.#chosen.values()].flatMap((kind) => kind ?? [])];
  }

  /** Picks the newest of the existing CRDs, which most likely belong to the operator under test. */
  follow(crds: Feed): void {
    const createdAt = (crd: JsonMap) => getString(crd, "metadata", "creationTimestamp") ?? "";
    const choose = () => {
      const newest = this.#older.splice(0).sort((a, b) => createdAt(b).localeCompare(createdAt(a)));
      for (const crd of newest.slice(0, maxOlderThanRun)) this.#track(this.#choose(nameOf(crd)));
    };
    this.#track(
      crds.synced().then(() => (crds.refusal && this.named.length === 0 ? this.#discover(crds.refusal) : choose())),
    );
  }

  onCrd({ type, object, before }: ObjectUpdate): void {
    const name = nameOf(object);
    const kind = this.#chosen.get(name);
    if (type === "existing") this.#older.push(object);
    else if (type === "deleted") {
      this.#drop(name);
      this.#chosen.delete(name);
    } else if (kind) {
      // An upgrade may deprecate or remove the version that is watched.
      if (generationOf(object) !== generationOf(before)) this.#track(this.#choose(name));
    } else if (this.#chosen.has(name) || this.#chosen.size < maxInAll) this.#track(this.#choose(name));
  }

  async settled(): Promise<void> {
    while (this.#pending.size > 0) await Promise.all(this.#pending);
  }

  #track(work: Promise<unknown>): void {
    // A CRD that cannot be read now is tried again when it next changes.
    const tracked = work.catch(() => {}).finally(() => this.#pending.delete(tracked));
    this.#pending.add(tracked);
  }

  /** Without the CRDs nothing tells which kinds are the operator's, so all that discovery has are tried. */
  async #discover(refusal: string): Promise<void> {
    this.gapReason = `${refusal}; name the operator's kinds in monitors.kinds`;
    const served = await this.host.client.discovery.allResources(this.signal);
    const custom = served.filter((one) => one.namespaced && one.verbs.includes("watch") && !isBuiltIn(one.apiVersion));
    if (custom.length > maxDiscovered || this.signal.aborted) return;
    this.gapReason = undefined;
    for (const { apiVersion, kind, plural } of custom) {
      this.#chosen.set(`${plural}.${groupOf(apiVersion)}`, { apiVersion, kind });
      this.listeners.onFound({ apiVersion, kind });
    }
  }

  #drop(name: string): void {
    const kind = this.#chosen.get(name);
    if (!kind) return;
    this.#chosen.set(name, undefined);
    if (!this.#isNamed(kind)) this.listeners.onGone(kind);
  }

  #isNamed(kind: Kind): boolean {
    return this.named.some((one) => isSameKind(one, kind));
  }

  async #choose(name: string): Promise<void> {
    const { client } = this.host;
    if (!this.#chosen.has(name)) this.#chosen.set(name, undefined);
    const kind = kindDefinedBy(await client.get({ ...crdKind, name }, this.signal));
    if (!kind) return this.#drop(name);
    // Discovery learns of a CRD a moment after it is established.
    for (const ms of discoveryLagMs) {
      if (ms > 0) await sleep(ms, this.signal);
      if (await client.discovery.find(kind, this.signal).catch(() => false)) break;
    }
    if (!this.#chosen.has(name) || this.signal.aborted) return;
    this.#chosen.set(name, kind);
    if (!this.#isNamed(kind)) this.listeners.onFound(kind);
  }
}

const isSameKind = (a: Kind, b: Kind) => a.kind === b.kind && groupOf(a.apiVersion) === groupOf(b.apiVersion);

const generationOf = (crd: JsonMap | undefined) => getPath(crd, "metadata", "generation");

function kindDefinedBy(crd: JsonMap | undefined): Kind | undefined {
  const apiVersion = undeprecatedVersionOf(crd);
  if (!conditionOf(crd, "Established", "True") || !apiVersion) return undefined;
  return { apiVersion, kind: getString(crd, "spec", "names", "kind") ?? "" };
}
