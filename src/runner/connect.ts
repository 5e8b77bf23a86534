// From a kubeconfig to a cluster that answers.

import { rmSync, writeFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { Failure } from "../data/problem.ts";
import { Clusters, noAccess } from "../engine/clusters.ts";
import { Journal } from "../engine/journal/write.ts";
import { accountExists } from "../engine/service-accounts.ts";
import { waitFor } from "../engine/wait/waiter.ts";
import type { Access } from "../kube/connection/access.ts";
import { kubeconfigText, loadAccess } from "../kube/connection/kubeconfig.ts";
import { hintAtLeftovers } from "../leftovers/hint.ts";
import type { LocalCluster } from "../local/cluster.ts";
import { undoIfAbandoned } from "../process/reaper.ts";
import { codeOf, reasonOf, UserError } from "../util/errors.ts";
import { accessOptions } from "./access.ts";
import type { Session } from "./session.ts";

export interface Connected {
  /** A cluster that the run started or found kept, in place of the user's. */
  local?: LocalCluster;
  /** The file that the access came from, if one was named. */
  kubeconfig?: string;
  access: Access;
  clusters: Clusters;
  journal: Journal;
  /** PATH for commands. */
  path: string;
}

const kindControllersMs = 60_000;

export async function connect(session: Session, local?: LocalCluster): Promise<Connected> {
  const { emit, secrets, signal, warn } = session;
  const { cluster } = session.config;
  const options = local ? { kubeconfig: local.kubeconfig, as: cluster.access.as } : accessOptions(cluster);
  const { kubeconfig, as } = options;
  const access = cluster.type === "none" ? noAccess : loadAccess(options);
  const place = local?.description ?? `context ${access.context} at ${access.server}`;
  const description = cluster.type === "none" ? cluster.description : as ? `${place}, as ${as}` : place;
  emit({ type: "cluster-chosen", description });
  if (cluster.writeKubeconfig !== undefined && access !== noAccess)
    session.defer(writeCopy(cluster.writeKubeconfig, access));
  const clusters = new Clusters(access, { onWarning: warn, secrets, kubeconfig });
  const endsWithRun = local && !local.isKept && !local.howToStop;
  const journal = new Journal(session.id, warn, endsWithRun ? access.server : undefined);
  session.defer(async () => {
    journal.close();
    await clusters.catchUpSecrets();
    clusters.close();
  });
  const path = [process.env.PATH ?? [], local?.binDirectories ?? []].flat().join(delimiter);
  const connected = { local, kubeconfig, access, clusters, journal, path };
  if (access === noAccess) return connected;
  hintAtLeftovers(access.server, warn);
  const [isSimulated] = await Promise.all([hasSimulatedNodes(connected), clusters.check(signal)]);
  if (isSimulated) emit({ type: "cluster-simulated" });
  await clusters.own.secrets?.start();
  if (cluster.type === "kind") {
    // kind returns as soon as the API server answers, before its controllers have made the default ServiceAccount.
    const wait = { client: clusters.own.client, namespace: "default", timeoutMs: kindControllersMs, signal };
    const problems = await waitFor([accountExists("default")], wait);
    if (problems.length > 0) throw new Failure(...problems);
  }
  return connected;
}

export async function hasSimulatedNodes({ local, clusters }: Connected): Promise<boolean> {
  return local ? local.simulated === true : clusters.own.simulation.exists();
}

function writeCopy(file: string, access: Access): () => void {
  try {
    writeFileSync(file, kubeconfigText(access), { mode: 0o600, flag: "wx" });
  } catch (error) {
    const reason = codeOf(error) === "EEXIST" ? "it exists, and is not ours to replace" : reasonOf(error);
    throw new UserError(`cannot write the kubeconfig ${file}: ${reason}`);
  }
  const callOff = undoIfAbandoned(["rm", "-f", resolve(file)]);
  return () => {
    rmSync(file, { force: true });
    callOff();
  };
}
