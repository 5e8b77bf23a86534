// The clusters of a run: its own, and those that steps name.

import { existsSync, writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { Client } from "../kube/client.ts";
import { credentialsIn } from "../kube/connection/access.ts";
import { Connection, TransportError } from "../kube/connection/connection.ts";
import { type Access, kubeconfigText, loadAccess } from "../kube/connection/kubeconfig.ts";
import { hasStatus } from "../kube/errors.ts";
import { retry } from "../kube/retry.ts";
import type { ClusterRef } from "../plan/runtime.ts";
import { privateDirectory } from "../process/reaper.ts";
import type { Secrets } from "../record/secrets.ts";
import { messageOf, UserError } from "../util/errors.ts";
import type { Origin } from "./journal/format.ts";
import { SecretWatch } from "./secret-watch.ts";
import { Simulation } from "./simulation.ts";

export interface Cluster {
  server: string;
  client: Client;
  origin: Origin;
  simulation: Simulation;
  secrets?: SecretWatch;
}

export interface ClustersOptions {
  onWarning(text: string): void;
  /** Learns the credentials in use, and the values of the clusters' Secrets. */
  secrets?: Secrets;
  /** The file that the access came from, if one was named. */
  kubeconfig?: string;
}

const firstAnswerMs = 60_000;
const busyServerMs = 5000;

/** For a run that has no cluster of its own. It is never dialled. */
export const noAccess: Access = { context: "", server: "", cluster: { server: "https://none.invalid" }, user: {} };

class NoConnection extends Connection {
  override async stream(): Promise<never> {
    throw new UserError("this run has no cluster");
  }
}

export class Clusters {
  readonly own: Cluster;
  readonly #access: Access;
  readonly #options: ClustersOptions;
  readonly #byKubeconfig = new Map<string, Cluster>();
  #ownKubeconfig: string | undefined;
  #copiesDirectory: string | undefined;
  #copies = 0;

  constructor(access: Access, options: ClustersOptions) {
    this.#access = access;
    this.#options = options;
    this.own = this.#connect(access, options.kubeconfig);
  }

  /** Fails with the reason if the run's own cluster cannot be used at all. */
  async check(signal: AbortSignal): Promise<void> {
    let retryUntil: number | undefined;
    await retry(firstAnswerMs, signal, (bounded) =>
      this.own.client.discovery.resources("v1", bounded).catch((error) => {
        // A server that cannot even be dialled is more likely the wrong one than a busy one.
        const isBusy =
          error instanceof TransportError ? error.sent && !error.permanent : hasStatus(error, 429, 500, 502, 503, 504);
        retryUntil ??= performance.now() + busyServerMs;
        if (isBusy && performance.now() < retryUntil) throw error;
        const reason = hasStatus(error, 401) ? "it does not accept the credentials" : messageOf(error);
        throw new UserError(reason.includes(this.own.server) ? reason : `cannot use ${this.own.server}: ${reason}`);
      }),
    );
  }

  /** Only a run without a cluster of its own has none for a step that names none. */
  exists(reference: ClusterRef | undefined): boolean {
    return reference
      ? reference.kubeconfig === undefined || existsSync(reference.kubeconfig)
      : this.#access !== noAccess;
  }

  /** The file is read each time, because a step's commands may have rewritten it. */
  get(reference: ClusterRef | undefined): Cluster {
    if (!reference) return this.own;
    const cluster = this.#connect(this.#load(reference), reference.kubeconfig ?? this.#options.kubeconfig);
    void cluster.secrets?.start();
    return cluster;
  }

  #load(reference: ClusterRef): Access {
    const { kubeconfig = this.#options.kubeconfig, context } = reference;
    try {
      return loadAccess({ kubeconfig, context });
    } catch (error) {
      if (!(error instanceof UserError) || error.source?.line !== undefined) throw error;
      throw new UserError(
        `cannot use the ${kubeconfig ? `kubeconfig ${kubeconfig}` : `context ${context}`}: ${error.message}`,
        reference.source,
      );
    }
  }

  /** The file for commands. The run's own is a private copy that is gone when the run ends. */
  kubeconfig(reference?: ClusterRef, contextName?: string): string {
    if (!reference && this.#access === noAccess) return "";
    if (contextName) return this.#copy(kubeconfigText(reference ? this.#load(reference) : this.#access, contextName));
    // With the file itself, a command would reach its current context, and not the one that the step names.
    if (reference?.context) return this.#copy(kubeconfigText(this.#load(reference), reference.context));
    if (reference?.kubeconfig) return resolve(reference.kubeconfig);
    if (this.#ownKubeconfig === undefined) {
      this.#ownKubeconfig = join(privateDirectory("commands"), "kubeconfig");
      writeFileSync(this.#ownKubeconfig, kubeconfigText(this.#access), { mode: 0o600 });
    }
    return this.#ownKubeconfig;
  }

  /** A command may change its copy, with `kubectl config`, and that must not reach another. */
  #copy(text: string): string {
    this.#copiesDirectory ??= privateDirectory("kubeconfigs");
    const file = join(this.#copiesDirectory, String(++this.#copies));
    writeFileSync(file, text, { mode: 0o600 });
    return file;
  }

  /** For a case's namespace. Returns the function to call when the case is over. */
  async watchSecrets(namespace: string): Promise<() => Promise<void>> {
    const stop = await this.own.secrets?.include(namespace);
    return async () => stop?.();
  }

  /** Resolves once the Secrets that exist now are known, as far as they can be read. */
  async catchUpSecrets(namespace?: string): Promise<void> {
    await Promise.all([...this.#byKubeconfig.values()].map(({ secrets }) => secrets?.catchUp(namespace)));
  }

  close(): void {
    for (const { client, secrets } of this.#byKubeconfig.values()) {
      secrets?.stop();
      client.connection.close();
    }
  }

  #connect(access: Access, file: string | undefined): Cluster {
    const key = kubeconfigText(access);
    let cluster = this.#byKubeconfig.get(key);
    if (!cluster) {
      const { onWarning, secrets } = this.#options;
      for (const value of credentialsIn(access)) secrets?.add(value);
      const onCredential = (value: string) => secrets?.add(value);
      const client = new Client(
        new (access === noAccess ? NoConnection : Connection)(access, { onWarning, onCredential }),
      );
      const files = file ? [file] : process.env.KUBECONFIG?.split(delimiter).filter(Boolean);
      const kubeconfig = files?.map((one) => resolve(one)).join(delimiter);
      const origin = { kubeconfig, context: access.context, as: access.user.as };
      cluster = { server: access.server, client, origin, simulation: new Simulation(client) };
      if (secrets && access !== noAccess) cluster.secrets = new SecretWatch(client, secrets);
      this.#byKubeconfig.set(key, cluster);
    }
    return cluster;
  }
}
