// What a run can learn of a cluster's simulated nodes.

import { getList } from "../data/json.ts";
import { nameOf } from "../data/objects.ts";
import type { Refusal } from "../data/simulated.ts";
import { refusalsPath, simulatedLabel } from "../data/simulated.ts";
import { withTimeout } from "../data/time.ts";
import type { Client } from "../kube/client.ts";
import { isOutage } from "../kube/errors.ts";
import { persist } from "../kube/retry.ts";

const lookMs = 5000;

export class Simulation {
  readonly #client: Client;
  #node: Promise<string | undefined> | undefined;

  constructor(client: Client) {
    this.#client = client;
  }

  /** A kubeconfig may be that of a kept local cluster, so the cluster itself is asked. */
  async exists(): Promise<boolean> {
    return (await this.#anyNode()) !== undefined;
  }

  /** Nothing if this user may not ask. */
  async refusals(signal: AbortSignal): Promise<Refusal[]> {
    const node = await this.#anyNode();
    if (node === undefined) return [];
    const ask = (bounded: AbortSignal) =>
      this.#client.send("GET", `/api/v1/nodes/${encodeURIComponent(node)}/proxy${refusalsPath}`, { signal: bounded });
    const reply = await persist(lookMs, signal, ask).catch(() => {
      signal.throwIfAborted();
      // A test may have deleted the node.
      this.#node = undefined;
      return {};
    });
    return getList(reply, "items") as unknown as Refusal[];
  }

  #anyNode(): Promise<string | undefined> {
    const query = { apiVersion: "v1", kind: "Node", labels: { [simulatedLabel]: "true" } };
    this.#node ??= withTimeout(lookMs, undefined, (signal) => this.#client.list(query, signal)).then(
      ({ objects }) => objects.map(nameOf).findLast((name) => name === "simulated-1") ?? objects.map(nameOf)[0],
      (error) => {
        if (isOutage(error)) this.#node = undefined;
        return undefined;
      },
    );
    return this.#node;
  }
}
