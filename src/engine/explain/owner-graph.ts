// The objects of a namespace by who owns them, and the path from an owner down to what holds it up.
import { describeFinalizers } from "../../checks/gone.ts";
import { readinessOf } from "../../checks/readiness/readiness.ts";
import type { Readiness } from "../../checks/readiness/state.ts";
import { getList, getString, type JsonMap } from "../../data/json.ts";
import {
  conditionOf,
  formatObject,
  isBuiltIn,
  isTerminating,
  kindOf,
  nameOf,
  queryFor,
  uidOf,
} from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { inUndeprecatedVersions } from "../../kube/deprecation.ts";

const workloads = [
  ...["Pod", "PersistentVolumeClaim", "Service"].map((kind) => ({ apiVersion: "v1", kind })),
  ...["Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"].map((kind) => ({ apiVersion: "apps/v1", kind })),
  ...["Job", "CronJob"].map((kind) => ({ apiVersion: "batch/v1", kind })),
];
const maxCustomKinds = 40;
const maxOfAKind = 500;

export class OwnerGraph {
  readonly all: JsonMap[];
  readonly #client: Client;
  readonly #objects: JsonMap[];
  readonly #children = new Map<string | undefined, JsonMap[]>();

  /** What cannot be read is left out. */
  static async read(client: Client, namespace: string, subject: JsonMap | undefined, signal: AbortSignal) {
    const served = await client.discovery.allResources(signal).catch(() => []);
    // An operator's children are most likely of its own group.
    const isKin = (apiVersion: string) => Number(apiVersion === subject?.apiVersion);
    const custom = served
      .filter(({ apiVersion, namespaced, verbs }) => namespaced && !isBuiltIn(apiVersion) && verbs.includes("list"))
      .sort((a, b) => isKin(b.apiVersion) - isKin(a.apiVersion))
      .slice(0, maxCustomKinds);
    const readable = (await inUndeprecatedVersions(client, custom, signal)).filter(
      ({ apiVersion, kind, isDeprecated }) =>
        !isDeprecated || (apiVersion === subject?.apiVersion && kind === subject.kind),
    );
    const lists = await Promise.allSettled(
      [...workloads, ...readable].map(({ apiVersion, kind }) =>
        client.list({ apiVersion, kind, namespace }, signal, maxOfAKind),
      ),
    );
    return new OwnerGraph(
      client,
      lists.flatMap((list) => (list.status === "fulfilled" ? list.value.objects : [])),
    );
  }

  constructor(client: Client, objects: JsonMap[]) {
    this.#client = client;
    this.all = objects;
    // A Service holds nothing up.
    this.#objects = objects.filter((one) => kindOf(one) !== "Service" || !isBuiltIn(queryFor(one).apiVersion));
    for (const object of this.#objects) {
      for (const uid of ownersOf(object)) if (!this.#children.get(uid)?.push(object)) this.#children.set(uid, [object]);
    }
  }

  readinessOf(object: JsonMap): Readiness {
    return readinessOf(object, this.#client.discovery.findCached(queryFor(object))?.hasStatus);
  }

  describe(object: JsonMap): string {
    if (isTerminating(object)) return describeFinalizers(object);
    const { state, reason } = this.readinessOf(object);
    return state === "ready" ? formatObject(object) : `${formatObject(object)}: ${reason}`;
  }

  /** From the subject's topmost owner to its deepest descendant that is not ready. Empty if all is ready. */
  chainThrough(subject: JsonMap): JsonMap[] {
    const chain = this.#blockedBelow(subject, new Set());
    for (let top = chain[0]; top; ) {
      const owners = ownersOf(top);
      top = this.#objects.find(
        (one) => owners.includes(uidOf(one)) && !chain.some((link) => uidOf(link) === uidOf(one)),
      );
      if (top) chain.unshift(top);
    }
    return chain;
  }

  /** The chain of each object that nobody here owns. */
  allChains(): JsonMap[][] {
    const present = new Set(this.#objects.map(uidOf));
    return this.#objects
      .filter((object) => !ownersOf(object).some((uid) => present.has(uid)))
      .map((root) => this.#blockedBelow(root, new Set()))
      .filter((chain) => chain.length > 0);
  }

  /** The object, and all that it owns directly or not. */
  descendants(object: JsonMap): JsonMap[] {
    const found = new Set([object]);
    for (const one of found) for (const child of this.#needs(one)) found.add(child);
    return [...found];
  }

  #blockedBelow(object: JsonMap, visited: Set<JsonMap>): JsonMap[] {
    if (visited.has(object)) return [];
    visited.add(object);
    // Its claims wait for it to be scheduled, so they hold nothing up unless the scheduler says so.
    const unschedulable = getString(conditionOf(object, "PodScheduled", "False"), "message");
    if (unschedulable && !/volume/i.test(unschedulable)) return [object];
    const weight = (chain: JsonMap[]) => {
      const end = chain.at(-1);
      if (!end) return 0;
      // What is on its way out seldom holds anything up.
      return isTerminating(end) ? 0.5 : chain.length + Number(this.readinessOf(end).state === "failed") * 10;
    };
    const [worst = []] = this.#needs(object)
      .map((child) => this.#blockedBelow(child, visited))
      .sort((a, b) => weight(b) - weight(a));
    return worst.length > 0 || this.readinessOf(object).state !== "ready" ? [object, ...worst] : [];
  }

  #needs(object: JsonMap): JsonMap[] {
    const claims = getList(object, "spec", "volumes").map((volume) =>
      getString(volume, "persistentVolumeClaim", "claimName"),
    );
    const mounted = claims.some(Boolean)
      ? this.#objects.filter((one) => kindOf(one) === "PersistentVolumeClaim" && claims.includes(nameOf(one)))
      : [];
    return [...(this.#children.get(uidOf(object)) ?? []), ...mounted];
  }
}

function ownersOf(object: JsonMap): (string | undefined)[] {
  return getList(object, "metadata", "ownerReferences").map((owner) => getString(owner, "uid"));
}
