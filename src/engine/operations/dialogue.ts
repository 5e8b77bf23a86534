// Runs a console dialogue as a step of a case.

import { basename, join, resolve } from "node:path";
import { converse } from "../../console/converse.ts";
import type { Observer } from "../../console/output/transcript.ts";
import { ownCluster } from "../../console/own-cluster.ts";
import { Failure } from "../../data/problem.ts";
import { refusalText } from "../../data/simulated.ts";
import type { ConsoleTarget, Dialogue, Standalone } from "../../plan/dialogue.ts";
import type { RunDialogue } from "../../plan/plan.ts";
import type { Source } from "../../util/errors.ts";
import { UserError } from "../../util/errors.ts";
import { formatDuration, TimeoutError, withTimeout } from "../../util/time.ts";
import { needsRealNodes } from "../real-nodes.ts";
import { clusterOf, log, type Scope, warn } from "../scope.ts";

export async function runDialogue(operation: RunDialogue, scope: Scope): Promise<void> {
  const { dialogue, directory, source, timeoutMs } = operation;
  const { clusters, options, secrets } = scope.run;
  const { target } = dialogue;
  if (!target) throw new UserError("the dialogue has no target", source);
  if (operation.standalone) return runStandalone({ ...dialogue, target }, operation.standalone, scope);
  const { namespace } = scope;
  const kubeconfig = clusters.kubeconfig(scope.cluster);
  const stem = fileStem(operation, scope);
  const files = { log: `${stem}.log`, asciicast: `${stem}.cast` };

  const env = { NAMESPACE: namespace, KUBECONFIG: kubeconfig, PATH: options.path };
  const surroundings = { directory, env, cluster: async () => ({ client: clusterOf(scope).client, namespace }) };
  const observer = {
    ...observerFor(scope, basename(source.file), source),
    hide: (text: string) => secrets.hideIn(text),
  };
  const { problem, seed } = await withTimeout(timeoutMs, scope.signal, (signal) =>
    converse({ ...dialogue, target }, { surroundings, files, observer, retriesConnecting: true, signal }),
  ).catch((error) => {
    if (scope.signal.aborted || !(error instanceof TimeoutError)) throw error;
    throw new UserError(`the dialogue did not end in ${formatDuration(timeoutMs)}`, source);
  });
  log(scope, `the dialogue's seed was ${seed}, its log is ${files.log}, and its asciicast ${files.asciicast}`);
  secrets.guard(files.log, files.asciicast);
  if (problem?.message.includes(refusalText))
    throw new Failure(needsRealNodes(problem.message, problem.source ?? source));
  if (problem) throw new Failure(problem);
}

async function runStandalone(dialogue: Dialogue & { target: ConsoleTarget }, setting: Standalone, scope: Scope) {
  const { case: id = 0, signal } = scope;
  const { cluster, close } = ownCluster(setting.access);
  const onPhase = (name: string) => {
    scope.run.emit({ type: "step-finished", case: id, problems: [] });
    scope.run.emit({ type: "step-started", case: id, role: "step", name, assertions: 0 });
  };
  const observer = { ...observerFor(scope, dialogue.name), onText: setting.onText, onPhase };
  const surroundings = { directory: ".", env: {}, cluster };
  const { problem, exitCode } = await converse(dialogue, { ...setting, surroundings, observer, signal }).finally(close);
  setting.onExit?.({ code: exitCode, signal: null });
  if (problem) throw new Failure(problem);
}

function observerFor(scope: Scope, subject: string, source?: Source): Observer {
  return {
    onLog: (text) => log(scope, text),
    onWarning: (message, at) => warn(scope, message, at ?? source),
    onSpan: (span) => scope.run.emit({ type: "interval", case: scope.case, lane: "console", subject, ...span }),
    onSecret: (value) => scope.run.secrets.add(value),
  };
}

/** Cases in different folders may share a name, so the case's number is part of it. */
function fileStem({ directory, source }: RunDialogue, scope: Scope): string {
  const { artifactsDir } = scope.run.options;
  const step = basename(source.file).replace(/(\.console)?\.ya?ml$/i, "");
  return join(artifactsDir, "console", `${basename(resolve(directory))}-${scope.case ?? "setup"}`, step);
}
