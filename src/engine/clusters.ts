// The clusters of a run: its own, and those that steps name.
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { messageOf, UserError } from "../data/errors.ts";
import { Client } from "../kube/client.ts";
import { Connection } from "../kube/connection/connection.ts";
import { type Access, kubeconfigText, loadAccess } from "../kube/connection/kubeconfig.ts";
import { hasStatus } from "../kube/errors.ts";
import { persist } from "../kube/retry.ts";
import type { ClusterRef } from "../plan/plan.ts";
import { privateDirectory } from "../process/guardian.ts";

export interface Cluster {
  server: string;
  client: Client;
}

// Long enough for a slow credential plugin.
const firstAnswerMs = 60_000;
const busyServerMs = 5000;

export class Clusters {
  readonly own: Cluster;
  readonly #access: Access;
  readonly #onWarning: (text: string) => void;
  readonly #byKubeconfig = new Map<string, Cluster>();
  #ownKubeconfig: string | undefined;

  constructor(access: Access, onWarning: (text: string) => void) {
    this.#access = access;
    this.#onWarning = onWarning;
    this.own = this.#connect(access);
  }

  /** Fails with the reason if the run's own cluster cannot be used at all. */
  async check(signal: AbortSignal): Promise<void> {
    const patientUntil = performance.now() + busyServerMs;
    await persist(firstAnswerMs, signal, (bounded) =>
      this.own.client.discovery.resources("v1", bounded).catch((error) => {
        if (hasStatus(error, 429, 500, 502, 503, 504) && performance.now() < patientUntil) throw error;
        const reason = hasStatus(error, 401) ? "it does not accept the credentials" : messageOf(error);
        throw new UserError(reason.includes(this.own.server) ? reason : `cannot use ${this.own.server}: ${reason}`);
      }),
    );
  }

  /** The file is read each time, because a step's commands may have rewritten it. */
  get(reference: ClusterRef | undefined): Cluster {
    if (!reference) return this.own;
    try {
      return this.#connect(loadAccess({ kubeconfig: reference.kubeconfig, context: reference.context }));
    } catch (error) {
      if (!(error instanceof UserError) || error.source?.line !== undefined) throw error;
      throw new UserError(`cannot use the kubeconfig ${reference.kubeconfig}: ${error.message}`, reference.source);
    }
  }

  /** The file for commands. The run's own is a private copy that is gone when the run ends. */
  kubeconfig(reference?: ClusterRef): string {
    if (reference) return resolve(reference.kubeconfig);
    if (this.#ownKubeconfig === undefined) {
      this.#ownKubeconfig = join(privateDirectory("commands"), "kubeconfig");
      writeFileSync(this.#ownKubeconfig, kubeconfigText(this.#access), { mode: 0o600 });
    }
    return this.#ownKubeconfig;
  }

  close(): void {
    for (const { client } of this.#byKubeconfig.values()) client.connection.close();
  }

  #connect(access: Access): Cluster {
    const key = kubeconfigText(access);
    let cluster = this.#byKubeconfig.get(key);
    if (!cluster) {
      cluster = { server: access.server, client: new Client(new Connection(access, { onWarning: this.#onWarning })) };
      this.#byKubeconfig.set(key, cluster);
    }
    return cluster;
  }
}
