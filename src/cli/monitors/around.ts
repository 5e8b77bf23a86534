// Runs the monitors around a run's cases, and gives their results to the session.
import { join } from "node:path";
import type { Operators } from "../../engine/operators.ts";
import type { SuiteResult } from "../../engine/suite.ts";
import { builtInMonitors } from "../../formats/kuttl/monitors.ts";
import { builtIns } from "../../monitors/built-in/index.ts";
import { Monitoring, type MonitorSource } from "../../monitors/framework/lifecycle.ts";
import type { MonitorSettings } from "../../monitors/framework/settings.ts";
import { readRecord } from "../../record/read.ts";
import { didYouMean } from "../../util/spelling.ts";
import type { Connected } from "../connect.ts";
import type { Session } from "../session.ts";
import type { MonitorFlags } from "./register.ts";
import { checkMonitors, type Defaults, type MonitorConfig } from "./settings.ts";

export interface MonitoredRun {
  session: Session;
  cluster: Connected;
  flags: MonitorFlags;
  config: MonitorConfig | undefined;
  operators?: Operators;
  /** The run started the cluster, and it is not one that is kept between runs. */
  isOwnCluster?: boolean;
  defaults?: Defaults;
  /** Watched where the whole cluster cannot be. */
  homeNamespace?: string;
}

export async function withMonitors(run: MonitoredRun, runCases: () => Promise<SuiteResult>): Promise<SuiteResult> {
  const { session, cluster, operators, isOwnCluster = false, homeNamespace } = run;
  const settings = await checkMonitors(run.flags, run.config, { isExclusive: isOwnCluster, ...run.defaults });
  if (!settings) return runCases();

  const monitoring = new Monitoring(sourcesOf(settings), settings, {
    runId: session.id,
    client: cluster.clusters.own.client,
    access: cluster.access,
    kubeconfig: () => cluster.clusters.kubeconfig(),
    isOwnCluster,
    homeNamespace,
    signal: session.signal,
    emit: session.emit,
    listen: (listener) => session.listen(listener),
    async *events() {
      await cluster.clusters.catchUpSecrets();
      session.maskRecord();
      yield* readRecord(session.recordDirectory);
    },
    storageDirectory: join(session.recordDirectory, "monitors"),
    controllerLogsSince: operators && ((at) => operators.logsSince(at)),
  });
  const stopWarning = warnOfUnknownNames(session, settings);
  let hasFailure = false;
  let result: SuiteResult;
  try {
    await monitoring.start();
    result = await runCases();
  } finally {
    stopWarning();
    const results = await monitoring.finish();
    for (const outcome of results) {
      session.emit({ type: "monitor-result", enforced: settings.isEnforced, ...outcome });
      hasFailure ||= outcome.status === "failed";
    }
  }
  return { ...result, passed: result.passed && !(settings.isEnforced && hasFailure) };
}

function sourcesOf({ names, modules }: MonitorSettings): MonitorSource[] {
  const own = modules.map((module): MonitorSource => {
    return {
      name: module.name,
      load: async (context, released) =>
        (await import("../../monitors/user/load.ts")).loadModule(module, context, released),
    };
  });
  const all = [...Object.entries(builtIns).map(([name, load]) => ({ name, load })), ...own];
  return all.filter(({ name }) => names.includes(name));
}

function warnOfUnknownNames(session: Session, { modules }: MonitorSettings): () => void {
  const known = [...builtInMonitors, ...modules.map(({ name }) => name)];
  return session.listen((event) => {
    if (event.type !== "step-started") return;
    for (const name of event.expects?.filter((one) => !known.includes(one)) ?? []) {
      const hint = didYouMean(name, known) || `; the monitors are ${known.join(", ")}`;
      const message = `step ${event.name} expects disruption from "${name}", which is no monitor${hint}`;
      session.emit({ type: "warning", case: event.case, message });
    }
  });
}
