// Starts the monitors just before the cases. Their results are events, emitted at the teardown.

import { join } from "node:path";
import type { Operators } from "../engine/operators.ts";
import { builtInMonitors, builtIns } from "../monitors/built-in/index.ts";
import { Monitoring, type MonitorSource } from "../monitors/framework/lifecycle.ts";
import type { MonitorSettings } from "../monitors/framework/settings.ts";
import { readRecord } from "../record/read.ts";
import { didYouMean } from "../util/spelling.ts";
import type { Connected } from "./connect.ts";
import { inPhase } from "./phase.ts";
import type { Session } from "./session.ts";

export async function startMonitors(
  session: Session,
  cluster: Connected,
  given: MonitorSettings,
  operators?: Operators,
) {
  const { fields, homeNamespace: home, usesContextNamespace } = session.config.monitors ?? {};
  const homeNamespace = usesContextNamespace ? (cluster.access.namespace ?? "default") : home;
  const isOwnCluster = cluster.local !== undefined && !cluster.local.isKept;
  const settings = { ...given, isExclusive: fields?.exclusive ?? isOwnCluster };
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
    activities: operators && session.activities,
    controllerLogsSince: operators && ((at) => operators.logsSince(at)),
  });
  const stopWarning = warnOfUnknownNames(session, settings);
  session.defer(async () => {
    stopWarning();
    for (const result of await monitoring.finish()) session.emit({ type: "monitor-result", ...result });
  });
  await inPhase(session, "starting the monitors", () => monitoring.start());
}

function sourcesOf({ names, modules }: MonitorSettings): MonitorSource[] {
  const own = modules.map((module): MonitorSource => {
    return {
      name: module.name,
      load: async (context, released) =>
        (await import("../monitors/user/load.ts")).loadModule(module, context, released),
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
