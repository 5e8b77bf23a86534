// What a run can learn of a cluster's simulated nodes.

import { getString } from "../data/json.ts";
import type { Refusal } from "../data/simulated.ts";
import { refusalsQuery, simulatedNodes } from "../data/simulated.ts";
import type { Client } from "../kube/client.ts";
import { isOutage } from "../kube/errors.ts";
import { retry } from "../kube/retry.ts";
import { withTimeout } from "../util/time.ts";

const readTimeoutMs = 5000;
const readMs = 30_000;

export class Simulation {
  #exists: Promise<boolean> | undefined;

  constructor(private readonly client: Client) {}

  /** A kubeconfig may be that of a kept local cluster, so the cluster itself is asked. */
  exists(): Promise<boolean> {
    this.#exists ??= withTimeout(readTimeoutMs, undefined, (signal) =>
      this.client.list(simulatedNodes, signal, 1),
    ).then(
      ({ objects }) => objects.length > 0,
      (error) => {
        if (isOutage(error)) this.#exists = undefined;
        return false;
      },
    );
    return this.#exists;
  }

  /** None if this user may not read them. */
  async refusals(signal: AbortSignal): Promise<Refusal[]> {
    const list = await retry(readMs, signal, (bounded) => this.client.peek(refusalsQuery, bounded));
    return JSON.parse(getString(list, "data", "refusals") ?? "[]");
  }
}
