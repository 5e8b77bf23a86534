// A whole suite: its set-up, then its cases, so many at a time.
import type { Problem } from "../data/problem.ts";
import type { CaseEntry, Suite } from "../plan/plan.ts";
import type { CaseStatus, Emit } from "../record/events.ts";
import type { Secrets } from "../record/secrets.ts";
import { runCase } from "./case.ts";
import type { Clusters } from "./clusters.ts";
import { Tenancies } from "./namespaces.ts";
import { stopBackground } from "./operations/command.ts";
import { runOperations } from "./operations/run.ts";
import type { Run, RunOptions, Scope } from "./scope.ts";
import { ServiceAccounts } from "./service-accounts.ts";
import { Slots } from "./slots.ts";

export interface SuiteOptions extends RunOptions {
  runId: string;
  clusters: Clusters;
  emit: Emit;
  secrets: Secrets;
  rerunCommand(entry: CaseEntry): string;
  /** Stops the run: no case starts, those running are cut short, and all clean up. */
  signal: AbortSignal;
}

export interface SuiteResult {
  passed: boolean;
  /** The suite's own, as opposed to its cases'. */
  problems: Problem[];
}

/** Rejects if the cases cannot be found, or if the signal aborts before they start. */
export async function runSuite(suite: Suite, options: SuiteOptions): Promise<SuiteResult> {
  const { clusters, emit, secrets, signal } = options;
  const run: Run = {
    id: options.runId,
    options,
    clusters,
    emit,
    secrets,
    tenancies: new Tenancies(),
    serviceAccounts: new ServiceAccounts(),
    deletionWaits: new Slots(suite.parallel),
  };
  const scope: Scope = { run, namespace: "default", namespaceIsShared: true, created: [], background: [], signal };
  try {
    const { problems } = await runOperations(suite.setup, scope);
    if (problems.length > 0) return { passed: false, problems };
    const statuses = await runCases(await suite.findCases(), suite.parallel, run, options);
    return { passed: statuses.every((status) => status === "passed"), problems: [] };
  } finally {
    await stopBackground(scope);
  }
}

function runCases(entries: CaseEntry[], parallel: number, run: Run, options: SuiteOptions) {
  const { signal, rerunCommand } = options;
  const cases = entries.map((entry, id) => {
    const { name, group, directory } = entry;
    return { id, name, group, directory, rerun: rerunCommand(entry) };
  });
  run.emit({ type: "cases-found", cases, parallel });
  const slots = new Slots(parallel);
  return Promise.all(
    entries.map(async (entry, id): Promise<CaseStatus | undefined> => {
      const freeSlot = await slots.take();
      try {
        return signal.aborted ? undefined : await runCase(entry, run, { id, signal, freeSlot });
      } finally {
        freeSlot();
      }
    }),
  );
}
