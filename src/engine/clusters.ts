// The clusters of a run: its own, and those that steps name.
import { writeFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { messageOf, UserError } from "../data/errors.ts";
import { Client } from "../kube/client.ts";
import { Connection, TransportError } from "../kube/connection/connection.ts";
import { type Access, kubeconfigText, loadAccess } from "../kube/connection/kubeconfig.ts";
import { hasStatus } from "../kube/errors.ts";
import { persist } from "../kube/retry.ts";
import type { ClusterRef } from "../plan/plan.ts";
import { privateDirectory } from "../process/guardian.ts";
import type { Origin } from "./journal/format.ts";

export interface Cluster {
  server: string;
  client: Client;
  origin: Origin;
}

// Long enough for a slow credential plugin.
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
  readonly #onWarning: (text: string) => void;
  readonly #byKubeconfig = new Map<string, Cluster>();
  #ownKubeconfig: string | undefined;
  #copiesDirectory: string | undefined;
  #copies = 0;

  /** `kubeconfig` is the file that the access came from, if one was named. */
  constructor(access: Access, onWarning: (text: string) => void, kubeconfig?: string) {
    this.#access = access;
    this.#onWarning = onWarning;
    this.own = this.#connect(access, kubeconfig);
  }

  /** Fails with the reason if the run's own cluster cannot be used at all. */
  async check(signal: AbortSignal): Promise<void> {
    const patientUntil = performance.now() + busyServerMs;
    await persist(firstAnswerMs, signal, (bounded) =>
      this.own.client.discovery.resources("v1", bounded).catch((error) => {
        // A server that cannot even be dialled is more likely the wrong one than a busy one.
        const isBusy =
          error instanceof TransportError ? error.sent && !error.permanent : hasStatus(error, 429, 500, 502, 503, 504);
        if (isBusy && performance.now() < patientUntil) throw error;
        const reason = hasStatus(error, 401) ? "it does not accept the credentials" : messageOf(error);
        throw new UserError(reason.includes(this.own.server) ? reason : `cannot use ${this.own.server}: ${reason}`);
      }),
    );
  }

  /** The file is read each time, because a step's commands may have rewritten it. */
  get(reference: ClusterRef | undefined): Cluster {
    return reference ? this.#connect(this.#load(reference), reference.kubeconfig) : this.own;
  }

  #load(reference: ClusterRef): Access {
    try {
      return loadAccess({ kubeconfig: reference.kubeconfig, context: reference.context });
    } catch (error) {
      if (!(error instanceof UserError) || error.source?.line !== undefined) throw error;
      throw new UserError(`cannot use the kubeconfig ${reference.kubeconfig}: ${error.message}`, reference.source);
    }
  }

  /** The file for commands. The run's own is a private copy that is gone when the run ends. */
  kubeconfig(reference?: ClusterRef, contextName?: string): string {
    if (!reference && this.#access === noAccess) return "";
    if (contextName) return this.#copy(kubeconfigText(reference ? this.#load(reference) : this.#access, contextName));
    if (reference) return resolve(reference.kubeconfig);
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

  close(): void {
    for (const { client } of this.#byKubeconfig.values()) client.connection.close();
  }

  #connect(access: Access, file: string | undefined): Cluster {
    const key = kubeconfigText(access);
    let cluster = this.#byKubeconfig.get(key);
    if (!cluster) {
      const connection = new (access === noAccess ? NoConnection : Connection)(access, { onWarning: this.#onWarning });
      const files = file ? [file] : process.env.KUBECONFIG?.split(delimiter).filter(Boolean);
      const kubeconfig = files?.map((one) => resolve(one)).join(delimiter);
      const origin = { kubeconfig, context: access.context, as: access.user.as };
      cluster = { server: access.server, client: new Client(connection), origin };
      this.#byKubeconfig.set(key, cluster);
    }
    return cluster;
  }
}
