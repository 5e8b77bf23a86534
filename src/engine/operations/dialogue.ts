// Runs a console dialogue as a step of a case.

import { basename, join, resolve } from "node:path";
import { Failure } from "../../data/problem.ts";
import { refusalText } from "../../data/simulated.ts";
import type { RunDialogue } from "../../plan/dialogue.ts";
import { UserError } from "../../util/errors.ts";
import { formatDuration, TimeoutError, withTimeout } from "../../util/time.ts";
import { needsRealNodes } from "../real-nodes.ts";
import { clusterOf, log, type Scope, warn } from "../scope.ts";

export async function runDialogue(operation: RunDialogue, scope: Scope): Promise<void> {
  const { dialogue, directory, source, timeoutMs } = operation;
  const { clusters, options, secrets, emit } = scope.run;
  const { target } = dialogue;
  if (!target) throw new UserError("the dialogue has no target", source);
  const { converse } = await import("../../console/converse.ts");
  const { namespace } = scope;
  const kubeconfig = clusters.kubeconfig(scope.cluster);
  const stem = fileStem(operation, scope);
  const files = { log: `${stem}.log`, asciicast: `${stem}.cast` };
  const subject = basename(source.file);
  const { problem, seed } = await withTimeout(timeoutMs, scope.signal, (signal) =>
    converse(
      { ...dialogue, target },
      {
        surroundings: {
          directory,
          env: { NAMESPACE: namespace, KUBECONFIG: kubeconfig, PATH: options.path },
          cluster: async () => ({ client: clusterOf(scope).client, namespace }),
        },
        files,
        observer: {
          onLog: (text) => log(scope, text),
          onWarning: (message, at) => warn(scope, message, at ?? source),
          onSpan: (span) => emit({ type: "interval", case: scope.case, lane: "console", subject, ...span }),
          onSecret: (value) => secrets.add(value),
          hide: (text) => secrets.hideIn(text),
        },
        retriesConnecting: true,
        signal,
      },
    ),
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

/** Cases in different folders may share a name, so the case's number is part of it. */
function fileStem({ directory, source }: RunDialogue, scope: Scope): string {
  const { artifactsDir } = scope.run.options;
  const step = basename(source.file).replace(/(\.console)?\.ya?ml$/i, "");
  return join(artifactsDir, "console", `${basename(resolve(directory))}-${scope.case ?? "setup"}`, step);
}
