// Publishes the latest requests that the simulated nodes could not serve.

import { type Refusal, refusalsQuery } from "../../data/simulated.ts";
import { apply } from "../../kube/apply.ts";
import { BoundedMap } from "../../util/collections.ts";
import type { Api } from "./api.ts";

const maxKept = 200;
const writeMs = 5000;

export class Refusals {
  readonly #latest = new BoundedMap<string, Refusal>(maxKept);
  #written: Promise<unknown> = Promise.resolve();

  constructor(private readonly api: Api) {}

  /** Resolves once a run can read it. With `uid`, a repeat about the same pod is left out. */
  async add(refusal: Omit<Refusal, "at">, uid?: string): Promise<void> {
    const key = JSON.stringify([refusal, uid]);
    if (uid && this.#latest.has(key)) return;
    this.#latest.set(key, { ...refusal, at: Date.now() });
    this.#written = this.#written.then(() => this.#write()).catch((error) => this.api.logError("refusals", error));
    await this.#written;
  }

  #write(): Promise<unknown> {
    const { client, signal } = this.api;
    const data = { refusals: JSON.stringify([...this.#latest.values()]) };
    const manifest = { apiVersion: "v1", kind: "ConfigMap", metadata: { name: refusalsQuery.name }, data };
    return apply(client, manifest, { namespace: refusalsQuery.namespace, timeoutMs: writeMs, signal });
  }
}
