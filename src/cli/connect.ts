// From a kubeconfig to a suite running on its cluster.
import { rmSync, writeFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { codeOf, reasonOf, UserError } from "../data/errors.ts";
import { Clusters } from "../engine/clusters.ts";
import { runSuite, type SuiteResult } from "../engine/suite.ts";
import { type Access, kubeconfigText, loadAccess } from "../kube/connection/kubeconfig.ts";
import type { LocalCluster } from "../local/cluster.ts";
import type { CaseEntry, Suite } from "../plan/plan.ts";
import { undoIfAbandoned } from "../process/guardian.ts";
import type { AccessFlags, ReportFlags, RunFlags } from "./flags.ts";
import type { Session } from "./session.ts";

export interface Target {
  flags: AccessFlags & RunFlags & ReportFlags;
  /** A cluster that we started, in place of the user's. */
  local?: LocalCluster;
  rerunCommand(entry: CaseEntry): string;
}

export async function runOnCluster(suite: Suite, session: Session, target: Target): Promise<SuiteResult> {
  const { flags, local, rerunCommand } = target;
  const { emit, secrets, signal } = session;
  const access = loadAccess(local ? { kubeconfig: local.kubeconfig } : flags);
  const description = local?.description ?? `context ${access.context} at ${access.server}`;
  emit({ type: "cluster-chosen", description: flags.as && !local ? `${description}, as ${flags.as}` : description });
  if (flags.as && local) session.warn("--as has no effect on a cluster that the run starts, as in kuttl");

  const removeCopy = flags.writeKubeconfig === undefined ? undefined : writeCopy(flags.writeKubeconfig, access);
  const clusters = new Clusters(access, session.warn);
  try {
    await clusters.check(signal);
    return await runSuite(suite, {
      runId: session.id,
      clusters,
      emit,
      secrets,
      signal,
      rerunCommand,
      stepDelayMs: flags.stepDelay ?? 0,
      waitForTeardown: flags.waitForTeardown ?? false,
      verbose: flags.verbose ?? false,
      path: [process.env.PATH ?? [], local?.binDirectories ?? []].flat().join(delimiter),
    });
  } finally {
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
