// Finds the cluster that a journal speaks of, and makes sure that it is that one.

import type { AccessOverrides } from "../config/overrides.ts";
import { Clusters } from "../engine/clusters.ts";
import type { KnownCluster } from "../engine/journal/read.ts";
import { identityOf } from "../engine/journal/write.ts";
import type { Client } from "../kube/client.ts";
import { type Access, loadAccess } from "../kube/connection/kubeconfig.ts";
import type { Warn } from "../util/errors.ts";
import { UserError } from "../util/errors.ts";
import { sharedController } from "../util/time.ts";

export async function reach(known: KnownCluster, overrides: AccessOverrides, warn: Warn): Promise<Client> {
  const access = accessTo(known, overrides);
  const other = new UserError(`the context ${access.context} at ${access.server} is not the cluster of that run`);
  if (!known.identity && access.server !== known.server) throw other;
  const clusters = new Clusters(access, { onWarning: warn });
  try {
    await clusters.check(sharedController().signal);
    // An address may have passed to another cluster, and a cluster may have got another address.
    const identity = known.identity && (await identityOf(clusters.own));
    if (identity ? identity !== known.identity : access.server !== known.server) throw other;
    return clusters.own.client;
  } catch (error) {
    clusters.close();
    throw error;
  }
}

/** By the overrides, else as the run did, else by the current context: the run's kubeconfig may have gone with it. */
function accessTo({ kubeconfig, context, as: runAs }: KnownCluster, overrides: AccessOverrides): Access {
  const as = overrides.as ?? runAs;
  if (overrides.kubeconfig !== undefined || overrides.context !== undefined) return loadAccess({ ...overrides, as });
  try {
    return loadAccess({ context, as, env: { ...process.env, KUBECONFIG: kubeconfig } });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return loadAccess({ as });
  }
}
