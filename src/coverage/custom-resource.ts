// Follows what the cases do with the objects of one CRD.

import { getKey, getList, getPath, getString, type JsonMap } from "../data/json.ts";
import { type Query, queryFor, uidOf } from "../data/objects.ts";
import type { WriteMethod } from "../data/writes.ts";
import type { Client } from "../kube/client.ts";
import { hasStatus } from "../kube/errors.ts";
import { Informer } from "../kube/informer.ts";
import type { FieldRead } from "../plan/checks.ts";
import type { KindCoverage } from "../record/coverage.ts";
import { BoundedMap } from "../util/collections.ts";
import { statusPathsIn } from "./commands.ts";
import { Tally } from "./tally.ts";
import { ownWrite, watchedWrite } from "./writes.ts";

export interface Surroundings {
  client: Client;
  signal: AbortSignal;
  /** Whether an object that we did not write ourselves may be a case's. */
  isOfRun(object: JsonMap): boolean;
  onGap(text: string): void;
}

export class CustomResource {
  readonly kind: string;
  readonly group: string;
  /** By API version. The stored one is always there, and others once a case uses them. */
  readonly #tallies = new Map<string, Tally>();
  readonly #stored: Query;
  /** By uid and API version, each object as our latest write left it. */
  readonly #written = new BoundedMap<string, JsonMap>();
  readonly #stopping = new AbortController();
  #informer: Informer | undefined;

  constructor(
    private readonly crd: JsonMap,
    private readonly around: Surroundings,
  ) {
    this.kind = getString(crd, "spec", "names", "kind") ?? "";
    this.group = getString(crd, "spec", "group") ?? "";
    // The stored version needs no conversion webhook. To watch a deprecated one would be to use a deprecated API.
    const served = getList(crd, "spec", "versions").filter((one) => getKey(one, "served"));
    const current = served.filter((one) => !getKey(one, "deprecated"));
    const version = current.find((one) => getKey(one, "storage")) ?? current[0] ?? served[0];
    this.#stored = { apiVersion: `${this.group}/${getString(version, "name")}`, kind: this.kind };
    this.#tallyOf(this.#stored.apiVersion);
  }

  /** Sees the writes of commands. Resolves once it has read what is there, which counts only if `isLate`. */
  async watch(isLate: boolean): Promise<void> {
    const { client, signal, onGap } = this.around;
    let counts = isLate;
    await new Promise<void>((resolve) => {
      this.#informer = new Informer(client, this.#stored, {
        signal: AbortSignal.any([signal, this.#stopping.signal]),
        onChange: (after, before) => counts && this.#see(after, before),
        onError: (error, listFailures) => {
          if (hasStatus(error, 403, 405)) {
            onGap(`${this.kind} cannot be watched in all namespaces, so what commands wrote to it is not counted`);
            this.#stopping.abort();
          }
          if (listFailures > 0) resolve();
        },
      });
      void this.#informer.synced.then(resolve);
    });
    counts = true;
  }

  /** A watch runs a moment behind the last step. */
  async catchUp(signal: AbortSignal): Promise<void> {
    if (this.#stopping.signal.aborted) return;
    const { objects } = await this.around.client.listAll(this.#stored, signal);
    for (const object of objects) {
      const { name = "", namespace } = queryFor(object);
      const known = this.#informer?.get(name, namespace);
      const before = known && uidOf(known) === uidOf(object) ? known : undefined;
      if (!before || generationOf(before) < generationOf(object)) this.#see(object, before);
    }
  }

  addWrite(manifest: JsonMap, method: WriteMethod | undefined, stored: JsonMap): void {
    const { apiVersion } = queryFor(stored);
    const key = `${uidOf(stored)} ${apiVersion}`;
    this.#tallyOf(apiVersion)?.addWrite(ownWrite(manifest, method, stored, this.#written.get(key)));
    this.#written.set(key, { spec: stored.spec ?? null });
  }

  addRead(read: FieldRead): void {
    if (read.path.length > 1 || read.expression) this.#tallyOf(read.apiVersion)?.addRead(read);
  }

  addCommand(text: string): void {
    const { kind, plural, singular, shortNames } = getPath(this.crd, "spec", "names") as JsonMap;
    const names = [kind, plural, singular, shortNames]
      .flat()
      .flatMap((name) => (name ? String(name).toLowerCase() : []));
    for (const path of statusPathsIn(text, names)) this.addRead({ ...this.#stored, path });
  }

  results(): KindCoverage[] {
    return [...this.#tallies.values()].map((tally) => tally.result());
  }

  #see(after: JsonMap, before: JsonMap | undefined): void {
    const isOurs = this.#written.has(`${uidOf(after)} ${this.#stored.apiVersion}`) || this.around.isOfRun(after);
    if (isOurs && (!before || generationOf(before) !== generationOf(after)))
      this.#tallyOf(this.#stored.apiVersion)?.addWrite(watchedWrite(after, before));
  }

  #tallyOf(apiVersion: string): Tally | undefined {
    const version = getList(this.crd, "spec", "versions").find(
      (one) => `${this.group}/${getKey(one, "name")}` === apiVersion,
    );
    if (version && !this.#tallies.has(apiVersion))
      this.#tallies.set(apiVersion, new Tally(apiVersion, this.kind, getPath(version, "schema", "openAPIV3Schema")));
    return this.#tallies.get(apiVersion);
  }
}

const generationOf = (object: JsonMap) => Number(getPath(object, "metadata", "generation"));
