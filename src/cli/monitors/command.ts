// `seatrial monitor -- CMD…`: the command is the run's one case.
import { basename } from "node:path";
import type { SuiteResult } from "../../engine/suite.ts";
import { readSettings } from "../../formats/kuttl/settings.ts";
import { describeExit, type Exit } from "../../process/child.ts";
import { runInForeground } from "../../process/foreground.ts";
import { shellJoin } from "../../util/shell.ts";
import { choiceFrom } from "../cluster-choice.ts";
import { withCluster } from "../connect.ts";
import { exitCodeForSignal } from "../exit.ts";
import type { AccessFlags, OutputFlags, StartFlags } from "../flags.ts";
import { reportOptions } from "../report-options.ts";
import { EarlyWarnings, Session } from "../session.ts";
import { monitorConfigOf } from "../settings.ts";
import { withStartedCluster } from "../start-cluster.ts";
import { withMonitors } from "./around.ts";
import type { MonitorFlags } from "./register.ts";
import { checkMonitors, type MonitorConfig } from "./settings.ts";

type Flags = AccessFlags & StartFlags & MonitorFlags & OutputFlags & { config?: string };

export async function monitor(words: string[], flags: Flags): Promise<number> {
  const early = new EarlyWarnings();
  const config = readConfig(flags.config, early);
  const mode = "enforce";
  const settings = await checkMonitors(flags, config, { mode });
  // Standard output is the command's alone, since another program may be reading it.
  const session = new Session("", flags, reportOptions(flags, early.warn), early, process.stderr);
  let exit: Exit | undefined;
  const code = await session.run(() =>
    withStartedCluster(choiceFrom(flags), flags, session, (local) =>
      withCluster(session, { flags, local }, (cluster) => {
        const isRedirected = local ?? flags.kubeconfig ?? flags.context ?? flags.as;
        const env = { PATH: cluster.path, ...(isRedirected && { KUBECONFIG: cluster.clusters.kubeconfig() }) };
        // Nothing marks what the command creates, so unless it is given a part of the cluster it is given all.
        const defaults = { mode, isExclusive: settings?.namespaces === undefined } as const;
        const homeNamespace = cluster.access.namespace ?? "default";
        return withMonitors({ session, cluster, flags, config, defaults, homeNamespace }, () =>
          runAsCase(words, session, async () => {
            exit = await session.whileStill(runInForeground(words, env, session.signal));
            return exit;
          }),
        );
      }),
    ),
  );
  if (!exit || session.signal.aborted) return code;
  return exit.signal ? exitCodeForSignal(exit.signal) : exit.code || code;
}

function readConfig(file: string | undefined, { warn }: EarlyWarnings): MonitorConfig | undefined {
  const run = { passWithNoTests: true, runLabels: new Map(), templateVars: {} };
  return monitorConfigOf(readSettings(file, { testDirs: ["."] }, run, warn));
}

async function runAsCase(words: string[], { emit, signal }: Session, run: () => Promise<Exit>): Promise<SuiteResult> {
  const name = basename(words[0] ?? "");
  // Its arguments stay out of the record, as they may hold a password.
  const rerun = `seatrial monitor -- ${shellJoin(words.slice(0, 1))}${words.length > 1 ? " …" : ""}`;
  signal.throwIfAborted();
  emit({ type: "cases-found", cases: [{ id: 0, name, group: "command", directory: ".", rerun }], parallel: 1 });
  emit({ type: "case-started", case: 0, namespace: "" });
  emit({ type: "step-started", case: 0, role: "step", name, assertions: 0 });
  const exit = await run();
  const passed = exit.code === 0 && !signal.aborted;
  const problems = passed ? [] : [{ message: `${name} ${describeExit(exit)}` }];
  if (!signal.aborted) emit({ type: "step-finished", case: 0, problems });
  emit({ type: "case-finished", case: 0, status: signal.aborted ? "interrupted" : passed ? "passed" : "failed" });
  return { passed, problems: [] };
}
