// From a kubeconfig to a suite running on its cluster.

import { rmSync, writeFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import type { JsonMap } from "../data/json.ts";
import { Clusters } from "../engine/clusters.ts";
import { Journal } from "../engine/journal/write.ts";
import { runSuite, type SuiteOptions, type SuiteResult } from "../engine/suite.ts";
import type { Client } from "../kube/client.ts";
import { type Access, kubeconfigText, loadAccess } from "../kube/connection/kubeconfig.ts";
import type { LocalCluster } from "../local/cluster.ts";
import type { Suite } from "../plan/plan.ts";
import { undoIfAbandoned } from "../process/reaper.ts";
import { codeOf, reasonOf, UserError } from "../util/errors.ts";
import { hintAtLeftovers } from "./clean/hint.ts";
import type { AccessFlags, ReportFlags, RunFlags } from "./flags.ts";
import type { Session } from "./session.ts";

export interface Target {
  flags: AccessFlags & RunFlags & ReportFlags;
  /** A cluster that we started, in place of the user's. */
  local?: LocalCluster;
}

export interface Connected {
  access: Access;
  clusters: Clusters;
  journal: Journal;
  /** PATH for commands. */
  path: string;
  run(suite: Suite, options: Pick<SuiteOptions, "rerunCommand"> & Partial<SuiteOptions>): Promise<SuiteResult>;
}

export async function withCluster<T>(
  session: Session,
  target: Target,
  work: (cluster: Connected) => Promise<T>,
): Promise<T> {
  const { flags, local } = target;
  const { emit, secrets, signal } = session;
  const access = loadAccess(local ? { kubeconfig: local.kubeconfig, as: flags.as } : flags);
  const description = local?.description ?? `context ${access.context} at ${access.server}`;
  emit({ type: "cluster-chosen", description: flags.as ? `${description}, as ${flags.as}` : description });

  const removeCopy = flags.writeKubeconfig === undefined ? undefined : writeCopy(flags.writeKubeconfig, access);
  const clusters = new Clusters(access, {
    onWarning: session.warn,
    secrets,
    kubeconfig: local?.kubeconfig ?? flags.kubeconfig,
  });
  const endsWithRun = local && !local.isKept && !local.howToStop;
  const journal = new Journal(session.id, session.warn, endsWithRun ? access.server : undefined);
  hintAtLeftovers(access.server, session.warn);
  const path = [process.env.PATH ?? [], local?.binDirectories ?? []].flat().join(delimiter);
  const defaults = {
    runId: session.id,
    clusters,
    emit,
    secrets,
    journal,
    signal,
    path,
    isInjected: async (client: Client, pod: JsonMap, bounded: AbortSignal) =>
      (await import("../local/simulator/faults/outcome.ts")).hasInjectedOutcome(client, pod, bounded),
    beforeCases: local?.noticeCustomKinds,
    artifactsDir: session.artifactsDir,
    stepDelayMs: flags.stepDelay ?? 0,
    waitForTeardown: flags.waitForTeardown ?? false,
    verbose: flags.verbose ?? false,
  };
  try {
    const [isSimulated] = await Promise.all([
      local ? local.simulated : clusters.own.simulation.exists(),
      clusters.check(signal),
    ]);
    if (isSimulated) emit({ type: "cluster-simulated" });
    await clusters.own.secrets?.start();
    return await work({
      access,
      clusters,
      journal,
      path,
      run: (suite, options) => runSuite(suite, { ...defaults, ...options }),
    });
  } finally {
    journal.close();
    await clusters.catchUpSecrets();
    clusters.close();
    removeCopy?.();
  }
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
