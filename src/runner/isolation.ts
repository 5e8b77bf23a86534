// Whether a run's controllers get a network of their own, and what they could reach without one.

import { getString } from "../data/json.ts";
import { locator } from "../data/positions.ts";
import { retry } from "../kube/retry.ts";
import type { NodeHandle } from "../local/node/handle.ts";
import { canBeDialled } from "../local/ranges.ts";
import type { IsolatedNetwork } from "../operator/network/isolated.ts";
import { UserError } from "../util/errors.ts";
import { type Connected, hasSimulatedNodes } from "./connect.ts";
import { realNodeOf } from "./real-node.ts";
import type { Session } from "./session.ts";

const readMs = 10_000;

/** They last until the teardowns that are deferred after this have run. */
export async function networksFor(
  session: Session,
  cluster: Connected,
): Promise<{ network?: IsolatedNetwork; clusterNetwork?: IsolatedNetwork }> {
  const node = await realNodeOf(cluster, session.signal);
  if (!node) return { network: await isolate(session, cluster) };
  const { isolateControllers, positions } = session.config.controllers ?? {};
  if (isolateControllers && !node.record.noWayOut) {
    const message = "cannot isolate the controllers: they join the network of this cluster, which has a way out";
    throw new UserError(message, locator(positions)("isolateControllers"));
  }
  const clusterNetwork = await createNetwork(session, node);
  if (isolateControllers === false) return { clusterNetwork };
  session.log("the controllers run in the node's network, where they reach pods and Services");
  return { network: clusterNetwork, clusterNetwork };
}

async function isolate(session: Session, cluster: Connected): Promise<IsolatedNetwork | undefined> {
  const { isolateControllers, isolated, positions } = session.config.controllers ?? {};
  const isSimulated = await hasSimulatedNodes(cluster);
  if (isolateControllers ?? (isolated && isSimulated)) {
    try {
      const network = await createNetwork(session);
      session.log("the controllers run in a network namespace with no route out");
      return network;
    } catch (error) {
      if (!(error instanceof UserError) || session.signal.aborted) throw error;
      const message = `cannot isolate the controllers: ${error.message}`;
      if (isolateControllers) throw new UserError(message, locator(positions)("isolateControllers"));
      session.warn(
        `${message}\nthey cannot connect to the address of a simulated pod, but they share this machine's network ` +
          "and DNS; to accept that, set isolateControllers: false",
      );
    }
  }
  if (isSimulated) await warnOfRealAddresses(session, cluster);
  return undefined;
}

async function createNetwork(session: Session, node?: NodeHandle): Promise<IsolatedNetwork> {
  const { NetworkNamespace } = await import("../operator/network/namespace.ts");
  const { IsolatedNetwork } = await import("../operator/network/isolated.ts");
  const network = new IsolatedNetwork(await NetworkNamespace.create(session.signal, node));
  let isInUse = true;
  void network.namespace.ended.then((how) => {
    if (isInUse) session.stop(new UserError(`the controllers' network was lost: ${how}`));
  });
  session.defer(() => {
    isInUse = false;
    return network.close();
  });
  return network;
}

async function warnOfRealAddresses({ warn, signal }: Session, { clusters }: Connected): Promise<void> {
  const query = { apiVersion: "v1", kind: "Service", namespace: "default", name: "kubernetes" };
  const service = await retry(readMs, signal, (bounded) => clusters.own.client.peek(query, bounded));
  const address = getString(service, "spec", "clusterIP");
  if (!address || !canBeDialled(address)) return;
  warn(
    `Services get addresses such as ${address} here, so a controller that dials one may reach a real host\n` +
      "set isolateControllers: true, or use a new local cluster with no serviceCIDR and no clusterIP in 10.0.0.0/16",
  );
}
