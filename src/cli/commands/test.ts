import { Failure } from "../../data/problem.ts";
import { accountExists } from "../../engine/service-accounts.ts";
import { waitFor } from "../../engine/wait/waiter.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import type { Warn } from "../../util/errors.ts";
import type { Argument } from "../arguments.ts";
import { chooserFor } from "../choose-cases.ts";
import { type Connected, withCluster } from "../connect.ts";
import type { TestFlags } from "../flags.ts";
import { rememberRun } from "../history/hooks.ts";
import { operatorsFor } from "../operators.ts";
import { pauseOnFailure } from "../pause.ts";
import { EarlyWarnings, Session } from "../session.ts";
import { withStartedCluster } from "../start-cluster.ts";
import { suitesFrom } from "../suites.ts";

export async function test(directories: string[], written: TestFlags, given: Argument[]): Promise<number> {
  const early = new EarlyWarnings();
  const flags = await withKubeFlags(written, early.warn);
  const suites = await suitesFrom(directories, flags, early.warn);
  const { choice, monitorConfig, retries, repeat, failFast } = suites;
  const chooser = await chooserFor(flags);
  const session = withColors(!flags.noColor, () => new Session(suites.name, flags, suites.reports, early));
  for (const value of [...suites.secrets, flags.kubeToken, flags.kubePassword]) if (value) session.secrets.add(value);

  session.limitTo(suites.maxTimeMs);
  const code = await session.run(async () => {
    const suite = await suites.load(session);
    // A mistake is reported before any cluster is started, unless the set-up may yet write the cases.
    if (!suite.setup.some(({ type }) => type === "command")) await chooser.find(suite);
    const schedule = {
      rerunCommand: (entry: CaseEntry) => suites.rerun(entry, given),
      batches: () => chooser.batches(suite, session),
      retries,
      repeat,
      failFast,
      allowsEmpty: flags.passWithNoTests || "shard" in flags,
    };
    if (flags.noCluster)
      return (await import("../chainsaw/no-cluster.ts")).runWithoutCluster(suite, session, flags, schedule);
    return withStartedCluster(choice, flags, session, (local) =>
      withCluster(session, { flags, local }, async (cluster) => {
        if (choice.startKIND) await awaitControllers(cluster, session.signal);
        const operators = await operatorsFor(suites.controllers, suite.namespace ?? "default", cluster, session);
        const isOwnCluster = local !== undefined && !local.isKept;
        const monitored = {
          session,
          cluster,
          flags,
          config: monitorConfig,
          operators,
          isOwnCluster,
          homeNamespace: suites.namespace,
        };
        return cluster.run(suite, {
          ...schedule,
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

async function withKubeFlags(flags: TestFlags, warn: Warn): Promise<TestFlags> {
  if (!Object.keys(flags).some((name) => /^kube[A-Z]/.test(name))) return flags;
  return { ...flags, ...(await import("../chainsaw/access.ts")).overriddenAccess(flags, warn) };
}

/** A screen reads NO_COLOR when it is made, and users' commands must not find it changed. */
function withColors(areAllowed: boolean, open: () => Session): Session {
  if (areAllowed || process.env.NO_COLOR) return open();
  process.env.NO_COLOR = "1";
  const session = open();
  delete process.env.NO_COLOR;
  return session;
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
