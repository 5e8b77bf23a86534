import type { JsonMap } from "../../data/json.ts";
import { Failure, type Problem, problemsOf } from "../../data/problem.ts";
import type { View } from "../../plan/checks.ts";
import type { Wait } from "../../plan/plan.ts";
import { TimeoutError, withTimeout } from "../../util/time.ts";
import { controllerView } from "../controller-view.ts";
import { Versions } from "../explain/versions.ts";
import { requireRealResults } from "../real-nodes.ts";
import { runtimeFor } from "../runtime.ts";
import { awaitServiceAccount, clusterOf, log, type Scope } from "../scope.ts";
import { type PolledCheck, type PollResult, type WaitOptions, waitFor } from "../wait/waiter.ts";
import { heldFromTheStart, quietMs, requireMatchableKinds } from "./absence.ts";
import { execute } from "./command.ts";

// Not worth another round of reads.
const slackMs = 100;

export async function waitForChecks({ checks, timeoutMs, holdMs }: Wait, scope: Scope): Promise<Problem[]> {
  const { namespace, signal, run } = scope;
  if (checks.some((check) => check.type === "command")) await awaitServiceAccount(scope);
  await requireMatchableKinds(checks, scope);
  await requireRealResults(checks, scope);
  const deadline = performance.now() + timeoutMs;
  const versions = new Versions(scope.stepStartedAt);
  // Only the last round's, or the log would hold the same lines many times over.
  let outputs: string[] = [];
  const poll: WaitOptions["poll"] = async (polled, limitMs) => {
    outputs = [];
    for (const { check, views } of polled) {
      const result = await pollOnce(check, views, scope, limitMs, outputs);
      if (result.problems.length > 0 || result.isSkipped) return result;
    }
    return { problems: [] };
  };
  const options = {
    client: clusterOf(scope).client,
    namespace,
    signal,
    poll,
    onObject: (object: JsonMap) => {
      run.secrets.learnFrom(object);
      versions.see(object);
    },
  };
  const msToAnswer = () => controllerView(scope)?.msToAnswer() ?? performance.now() - scope.writes.latestAt;
  // A slow reply may tell of a moment before the quiet time was over.
  const wasQuiet = msToAnswer() >= quietMs;
  let problems = await waitFor(checks, { ...options, timeoutMs, holdMs });
  const absences = problems.length === 0 ? checks.filter((check) => heldFromTheStart(check, scope)) : [];
  for (let isFirst = true; absences.length > 0 && problems.length === 0; isFirst = false) {
    const leftMs = quietMs - msToAnswer();
    if (isFirst ? wasQuiet && leftMs <= 0 : leftMs < slackMs || performance.now() > deadline) break;
    const notBefore = performance.now() + leftMs;
    problems = await waitFor(absences, { ...options, timeoutMs: deadline - performance.now(), notBefore });
  }
  // A command or a CronJob may have made the Job only now.
  await requireRealResults(checks, scope);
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
    if (check.type === "async") {
      return await withTimeout(limitMs, scope.signal, (signal) => check.run(runtimeFor({ ...scope, signal }), views));
    }
    const { failure, output, timedOut } = await execute(check.command, scope, limitMs);
    if (!failure) outputs.push(output);
    return { problems: failure ? [failure] : [], timedOut };
  } catch (error) {
    scope.signal.throwIfAborted();
    const source = check.type === "async" ? check.source : check.command.source;
    if (error instanceof TimeoutError) {
      const problems = error.cause instanceof Failure ? error.cause.problems : [{ message: error.message, source }];
      return { problems, timedOut: true };
    }
    const problems = problemsOf(error, source);
    return { problems, isFinal: problems.some(({ message }) => message.startsWith("needs real nodes")) };
  }
}
