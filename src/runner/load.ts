// Compiles a config's suite, controllers and monitors. It needs no cluster, so `lint` and `list` use it too.

import type { Rerun } from "../config/overrides.ts";
import type { RunConfig } from "../config/run-config.ts";
import type { Reader } from "../formats/common/files.ts";
import type { MonitorSettings } from "../monitors/framework/settings.ts";
import type { Controller } from "../plan/controllers.ts";
import type { Suite } from "../plan/plan.ts";
import type { FindOptions } from "../process/binaries/find.ts";
import type { Secrets } from "../record/secrets.ts";
import type { RunOutcome, Ui } from "../report/reporter.ts";
import { parseGitUrl } from "../suites/git-url.ts";
import { loadSources } from "../suites/load.ts";
import { displayUrl } from "../util/download.ts";
import { shellJoin } from "../util/shell.ts";

/** A run's Session is one. */
export interface Loader extends Reader {
  ui: Pick<Ui, "tell" | "dialogue">;
  secrets?: Secrets;
  exit?: RunOutcome["exit"];
}

export interface LoadedRun {
  suite: Suite;
  controllers: Controller[];
  /** Missing if they are off. */
  monitors?: MonitorSettings;
}

/** Reads none of the files that a build may write. */
export async function loadControllers({ controllers }: RunConfig): Promise<Controller[]> {
  return controllers ? (await import("../operator/controllers.ts")).toControllers(controllers) : [];
}

export function hasSetUpCommands({ sources }: RunConfig): boolean {
  return sources.some(
    (one) => one.type === "kuttl" && (one.fields.commands?.length || one.fields.hooks?.beforeAll?.length),
  );
}

export async function readWebhooks(controllers: Controller[], reader: Reader): Promise<void> {
  if (controllers.some(({ webhooks }) => webhooks))
    await (await import("../operator/webhooks/configurations.ts")).readConfigurations(controllers, reader);
}

export async function loadRun(config: RunConfig, loader: Loader): Promise<LoadedRun> {
  const { warn, signal, ui, isInspecting } = loader;
  const { offline } = config;
  const controllers = await loadControllers(config);
  await readWebhooks(controllers, { warn, signal, offline, isInspecting });
  // A mistake in an answer is reported before anything starts.
  if (config.controllers?.exec) await (await import("../operator/exec-answers.ts")).toExecAnswers(config.controllers);
  const monitors = config.monitors && (await (await import("../config/monitors.ts")).monitorSettings(config.monitors));
  const suite = await loadSources(config.sources, {
    warn,
    signal,
    offline,
    isInspecting,
    controllers: controllers.map(({ name }) => name),
    addSecret: (value) => loader.secrets?.add(value),
    rerun: (operands, ...more) => rerunCommand(config.rerun, operands, more),
    findOpa: opaFinder({ offline, signal, onProgress: ui.tell }),
    terminal: ui.dialogue,
    onExit(exit) {
      loader.exit = exit;
    },
  });
  return { suite, controllers, monitors };
}

/** Looks once, so that cases which load side by side share one install. */
export function opaFinder(options: FindOptions): () => Promise<string> {
  let found: Promise<string> | undefined;
  const find = async () => (await (await import("../process/binaries/find.ts")).findBinaries(["opa"], options)).opa;
  return () => (found ??= find());
}

function rerunCommand({ command, options }: Rerun, operands: string[], more: string[]): string {
  const safe = operands.map(
    (word) => parseGitUrl(word)?.display ?? (word.includes("://") ? displayUrl(word) : word.replace(/^-/, "./-")),
  );
  return shellJoin([...command, ...safe, ...options, ...more]);
}
