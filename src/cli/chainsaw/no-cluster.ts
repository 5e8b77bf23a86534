// --no-cluster: tests that run only programs, or that bring their own clusters.
import { Clusters, noAccess } from "../../engine/clusters.ts";
import { Journal } from "../../engine/journal/write.ts";
import { runSuite, type SuiteOptions, type SuiteResult } from "../../engine/suite.ts";
import type { Suite } from "../../plan/plan.ts";
import type { TestFlags } from "../flags.ts";
import type { Session } from "../session.ts";

export async function runWithoutCluster(
  suite: Suite,
  session: Session,
  flags: TestFlags,
  options: Pick<SuiteOptions, "rerunCommand"> & Partial<SuiteOptions>,
): Promise<SuiteResult> {
  const { id: runId, emit, secrets, signal, artifactsDir } = session;
  const { stepDelay: stepDelayMs = 0, waitForTeardown = false, verbose = false } = flags;
  const clusters = new Clusters(noAccess, { onWarning: session.warn, secrets });
  const journal = new Journal(runId, session.warn);
  const path = process.env.PATH ?? "";
  emit({ type: "cluster-chosen", description: "no cluster" });
  try {
    return await runSuite(suite, {
      runId,
      clusters,
      emit,
      secrets,
      journal,
      signal,
      path,
      artifactsDir,
      stepDelayMs,
      waitForTeardown,
      verbose,
      ...options,
    });
  } finally {
    journal.close();
    clusters.close();
  }
}
