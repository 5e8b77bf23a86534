// Runs a list of operations, each failure doing what the plan says it does.
import type { JsonMap } from "../../data/json.ts";
import { isCrd, queryFor } from "../../data/objects.ts";
import { Failure, type Problem, problemsOf } from "../../data/problem.ts";
import type { Operation } from "../../plan/plan.ts";
import { ensureNamespace } from "../namespaces.ts";
import { log, type Scope } from "../scope.ts";
import { applyObject } from "./apply.ts";
import { runCommand } from "./command.ts";
import { awaitServed } from "./crds.ts";
import { deleteObjects } from "./delete.ts";
import { waitForChecks } from "./wait.ts";

export interface Outcome {
  problems: Problem[];
  endsCase: boolean;
}

const appliesCrd = (operation?: Operation) => operation?.type === "apply" && isCrd(queryFor(operation.object));

/** Rejects only when the scope's signal aborts. */
export async function runOperations(operations: readonly Operation[], scope: Scope): Promise<Outcome> {
  const outcome: Outcome = { problems: [], endsCase: false };
  const newCrds: JsonMap[] = [];
  for (const [i, operation] of operations.entries()) {
    scope.signal.throwIfAborted();
    if (operation.onlyIfPassing && outcome.problems.length > 0) continue;
    try {
      const applied = await perform(operation, scope);
      if (applied && appliesCrd(operation)) newCrds.push(applied);
      // CRDs in a row are awaited together.
      if (newCrds.length > 0 && !appliesCrd(operations[i + 1])) await awaitServed(newCrds.splice(0), scope);
    } catch (error) {
      scope.signal.throwIfAborted();
      const problems = problemsOf(error, operation.source);
      if (operation.onFailure === "ignore") {
        for (const { message, output } of problems) log(scope, [message, output].filter(Boolean).join("\n"));
        continue;
      }
      outcome.problems.push(...problems);
      outcome.endsCase ||= operation.onFailure !== "continue";
      if (operation.onFailure === "stop") break;
    }
  }
  return outcome;
}

async function perform(operation: Operation, scope: Scope): Promise<JsonMap | undefined> {
  switch (operation.type) {
    case "apply":
      return applyObject(operation, scope);
    case "namespace":
      await ensureNamespace(scope, operation.timeoutMs);
      break;
    case "delete":
      await deleteObjects(operation, scope);
      break;
    case "command":
      await runCommand(operation, scope);
      break;
    case "wait": {
      const problems = await waitForChecks(operation, scope);
      if (problems.length === 0) break;
      await runOperations(operation.collectors, scope);
      throw new Failure(...problems);
    }
  }
  return undefined;
}
