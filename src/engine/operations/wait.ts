import { Failure, type Problem, problemsOf } from "../../data/problem.ts";
import { TimeoutError, withTimeout } from "../../data/time.ts";
import type { View } from "../../plan/checks.ts";
import type { Wait } from "../../plan/plan.ts";
import { Versions } from "../explain/versions.ts";
import { runtimeFor } from "../runtime.ts";
import { clusterOf, log, type Scope } from "../scope.ts";
import { type PolledCheck, type PollResult, type WaitOptions, waitFor } from "../wait/waiter.ts";
import { execute } from "./command.ts";

export async function waitForChecks({ checks, timeoutMs, holdMs }: Wait, scope: Scope): Promise<Problem[]> {
  const { namespace, signal, run } = scope;
  if (checks.some((check) => check.type === "command")) await run.serviceAccounts.ready(scope);
  const versions = new Versions(scope.stepStartedAt);
  // Only the last round's, or the log would hold the same lines many times over.
  let outputs: string[] = [];
  const poll: WaitOptions["poll"] = async (polled, limitMs) => {
    outputs = [];
    for (const { check, views } of polled) {
      const result = await pollOnce(check, views, scope, limitMs, outputs);
      if (result.problems.length > 0 || result.isMoot) return result;
    }
    return { problems: [] };
  };
  const problems = await waitFor(checks, {
    client: clusterOf(scope).client,
    namespace,
    timeoutMs,
    holdMs,
    signal,
    poll,
    onObject: (object) => {
      run.secrets.learnFrom(object);
      versions.see(object);
    },
  });
  for (const output of outputs) log(scope, output, "output");
  return problems.map((problem) => ({ ...problem, history: versions.historyOf(problem) }));
}

async function pollOnce(
  check: PolledCheck,
  views: View[],
  scope: Scope,
  limitMs: number,
  outputs: string[],
): Promise<PollResult> {
  try {
    if (check.type === "probe") {
      return await withTimeout(limitMs, scope.signal, (signal) => check.run(runtimeFor({ ...scope, signal }), views));
    }
    const { failure, output, timedOut } = await execute(check.command, scope, limitMs);
    if (!failure) outputs.push(output);
    return { problems: failure ? [failure] : [], timedOut };
  } catch (error) {
    scope.signal.throwIfAborted();
    const source = check.type === "probe" ? check.source : check.command.source;
    if (error instanceof TimeoutError) {
      const problems = error.cause instanceof Failure ? error.cause.problems : [{ message: error.message, source }];
      return { problems, timedOut: true };
    }
    return { problems: problemsOf(error, source) };
  }
}
