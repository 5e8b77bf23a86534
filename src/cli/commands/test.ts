import { Failure } from "../../data/problem.ts";
import { accountExists } from "../../engine/service-accounts.ts";
import { waitFor } from "../../engine/wait/waiter.ts";
import { toControllers } from "../../formats/kuttl/controllers.ts";
import { exactly } from "../../formats/kuttl/name-filter.ts";
import { toMs } from "../../formats/kuttl/schema-parts.ts";
import { loadSuite } from "../../formats/kuttl/suite.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { sensitiveName } from "../../record/secrets.ts";
import type { Argument } from "../arguments.ts";
import { chooserFor } from "../choose-cases.ts";
import { type Connected, withCluster } from "../connect.ts";
import type { TestFlags } from "../flags.ts";
import { rememberRun } from "../history/hooks.ts";
import { checkMonitors } from "../monitors/settings.ts";
import { operatorsFor } from "../operators.ts";
import { pauseOnFailure } from "../pause.ts";
import { reportOptions } from "../report-options.ts";
import { rerunCommand } from "../rerun.ts";
import { EarlyWarnings, Session } from "../session.ts";
import { monitorConfigOf, settingsFrom } from "../settings.ts";
import { withStartedCluster } from "../start-cluster.ts";

export async function test(directories: string[], flags: TestFlags, given: Argument[]): Promise<number> {
  const early = new EarlyWarnings();
  const settings = settingsFrom(directories, flags, early.warn);
  const { fields } = settings;
  const controllers = toControllers(settings);
  const monitorConfig = monitorConfigOf(settings);
  await checkMonitors(flags, monitorConfig);
  const chooser = await chooserFor(flags);
  const session = new Session(fields.metadata?.name ?? "", flags, reportOptions(flags, early.warn, settings), early);
  for (const [name, value] of Object.entries(settings.templateVars)) {
    if (sensitiveName.test(name) && typeof value === "string") session.secrets.add(value);
  }
  const needsFolder = directories.length > 0 || fields.testDirs?.length !== 1;
  const rerun = ({ group, name }: CaseEntry) =>
    rerunCommand("test", given, needsFolder ? [group] : [], ["--test", exactly(name)]);

  session.limitTo(toMs(fields.maxTime));
  const code = await session.run(async () => {
    const suite = await loadSuite(settings, session);
    // A mistake is reported before any cluster is started, unless the set-up may yet write the cases.
    if (!suite.setup.some(({ type }) => type === "command")) await chooser.find(suite);
    return withStartedCluster(fields, flags, session, (local) =>
      withCluster(session, { flags, local }, async (cluster) => {
        if (fields.startKIND) await awaitControllers(cluster, session.signal);
        const operators = await operatorsFor(controllers, suite.namespace ?? "default", cluster, session);
        const isOwnCluster = local !== undefined && !local.isKept;
        const monitored = {
          session,
          cluster,
          flags,
          config: monitorConfig,
          operators,
          isOwnCluster,
          homeNamespace: fields.namespace || undefined,
        };
        return cluster.run(suite, {
          rerunCommand: rerun,
          batches: () => chooser.batches(suite, session),
          retries: fields.retries,
          repeat: flags.repeat,
          failFast: fields.failFast,
          operators,
          aroundCases:
            flags.monitors === "off"
              ? undefined
              : async (runCases) => (await import("../monitors/around.ts")).withMonitors(monitored, runCases),
          pause: flags.pauseOnFailure ? pauseOnFailure(session, { flags, local }, cluster) : undefined,
        });
      }),
    );
  });
  await rememberRun(session.state, flags, (message) => session.tell(`warning: ${message}`));
  return code;
}

/** kind returns as soon as the API server answers. */
async function awaitControllers({ clusters }: Connected, signal: AbortSignal): Promise<void> {
  const { client } = clusters.own;
  const problems = await waitFor([accountExists("default")], {
    client,
    namespace: "default",
    timeoutMs: 60_000,
    signal,
  });
  if (problems.length > 0) throw new Failure(...problems);
}
