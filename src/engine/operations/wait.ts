import { type Problem, problemsOf } from "../../data/problem.ts";
import type { Command } from "../../plan/command.ts";
import type { Wait } from "../../plan/plan.ts";
import { clusterOf, log, type Scope } from "../scope.ts";
import { type CommandsFailure, waitFor } from "../wait/waiter.ts";
import { execute, failureOf } from "./command.ts";

export async function waitForChecks({ checks, timeoutMs }: Wait, scope: Scope): Promise<Problem[]> {
  const { namespace, signal, run } = scope;
  if (checks.some((check) => check.type === "command")) await run.serviceAccounts.ready(scope);
  // Only the last round's, or the log would hold the same lines many times over.
  let outputs: string[] = [];
  const runCommands = async (commands: Command[], limitMs: number): Promise<CommandsFailure | undefined> => {
    outputs = [];
    for (const command of commands) {
      try {
        const result = await execute(command, scope, limitMs);
        const problem = failureOf(command, result, limitMs);
        if (problem) return { problem, timedOut: result.timedOut };
        outputs.push(result.output.trimEnd());
      } catch (error) {
        signal.throwIfAborted();
        return { problem: problemsOf(error, command.source)[0] ?? { message: "" }, timedOut: false };
      }
    }
    return undefined;
  };
  const problems = await waitFor(checks, {
    client: clusterOf(scope).client,
    namespace,
    timeoutMs,
    signal,
    runCommands,
    onObject: (object) => run.secrets.learnFrom(object),
  });
  for (const output of outputs) log(scope, output, "output");
  return problems;
}
