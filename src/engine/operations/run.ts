// Runs a list of operations, each failure doing what the plan says it does.

import type { JsonMap } from "../../data/json.ts";
import { isCrd, queryFor } from "../../data/objects.ts";
import { Failure, type Problem, problemsOf } from "../../data/problem.ts";
import type { Deferred, EndCase, Group, Operation } from "../../plan/plan.ts";
import type { ClusterRef } from "../../plan/runtime.ts";
import { now } from "../../util/clock.ts";
import { despiteRestarts } from "../faults/outage.ts";
import { ensureNamespace } from "../namespaces.ts";
import { awaitRestBefore } from "../rest.ts";
import { runtimeFor } from "../runtime.ts";
import { clusterOf, log, type Scope } from "../scope.ts";
import { applyObject } from "./apply.ts";
import { runCommand } from "./command.ts";
import { awaitServed } from "./crds.ts";
import { deleteObjects } from "./delete.ts";
import { waitForChecks } from "./wait.ts";

export interface Outcome {
  problems: Problem[];
  endsCase: boolean;
  /** The reason, if the rest of the case is skipped. */
  skipped?: string;
  /** Of the first operation that failed. */
  cluster?: ClusterRef;
}

const appliesCrd = (operation?: Operation) => operation?.type === "apply" && isCrd(queryFor(operation.object));

/** Rejects only when the scope's signal aborts. */
export async function runOperations(operations: readonly Operation[], outer: Scope): Promise<Outcome> {
  const outcome: Outcome = { problems: [], endsCase: false };
  const newCrds: JsonMap[] = [];
  const pending = operations.toReversed();
  for (let operation = pending.pop(); operation; operation = pending.pop()) {
    const scope = "cluster" in operation && operation.cluster ? { ...outer, cluster: operation.cluster } : outer;
    let { cluster } = scope;
    scope.signal.throwIfAborted();
    if (operation.onlyIfPassing && outcome.problems.length > 0) continue;
    if (operation.type === "end-case") return { ...outcome, endsCase: true, skipped: operation.skip };
    try {
      if (operation.type === "deferred") {
        pending.push(...(await operation.build(runtimeFor(scope))).toReversed());
        continue;
      }
      if (operation.type === "group") {
        const inner = await runGroup(operation, scope);
        cluster = inner.cluster;
        if (inner.problems.length > 0) throw new Failure(...inner.problems);
        continue;
      }
      await awaitRestBefore(operation, scope);
      const from = now();
      const applied = await perform(operation, scope).finally(() => {
        if (operation.type === "wait" || operation.type === "namespace") return;
        scope.writes.latestAt = performance.now();
        if (operation.type !== "await-faults") scope.writes.latestOwn = { from, to: now() };
      });
      await tellObserver(operation, applied, scope);
      if (applied && appliesCrd(operation)) newCrds.push(applied);
      // CRDs in a row are awaited together.
      if (newCrds.length > 0 && !appliesCrd(pending.at(-1))) await awaitServed(newCrds.splice(0), scope);
    } catch (error) {
      scope.signal.throwIfAborted();
      const problems = problemsOf(error, operation.source);
      if (operation.onFailure === "ignore") {
        for (const { message, output } of problems) log(scope, [message, output].filter(Boolean).join("\n"));
        continue;
      }
      if (outcome.problems.length === 0) outcome.cluster = cluster;
      outcome.problems.push(...problems);
      outcome.endsCase ||= operation.onFailure !== "continue";
      if (operation.onFailure === "stop") break;
    }
  }
  return outcome;
}

async function tellObserver(operation: Operation, applied: JsonMap | undefined, scope: Scope): Promise<void> {
  const { observer } = scope.run.options;
  if (!observer || scope.case === undefined) return;
  if (operation.type === "apply" && applied) await observer.wrote(operation, applied, clusterOf(scope).client);
  if (operation.type === "wait") await observer.held(operation.checks, clusterOf(scope).client);
  if (operation.type === "command" && !operation.background && !operation.anyExit && operation.onFailure !== "ignore")
    observer.ran(operation.command.text);
}

async function runGroup({ operations, name }: Group, scope: Scope): Promise<Outcome> {
  const startedAt = now();
  const outcome = await runOperations(operations, scope);
  if (name !== undefined && scope.case !== undefined) {
    const message = outcome.problems.map((problem) => problem.message).join("; ") || undefined;
    scope.run.emit({ type: "operation-finished", case: scope.case, name, startedAt, message });
  }
  return outcome;
}

async function perform(
  operation: Exclude<Operation, Deferred | Group | EndCase>,
  scope: Scope,
): Promise<JsonMap | undefined> {
  switch (operation.type) {
    case "apply":
      return despiteRestarts(scope, () => applyObject(operation, scope));
    case "await-faults":
      await scope.faults?.await(operation.timeoutMs, scope.signal);
      break;
    case "namespace":
      await ensureNamespace(scope, operation.timeoutMs, operation.manifest);
      break;
    case "delete":
      await deleteObjects(operation, scope);
      break;
    case "command":
      await despiteRestarts(scope, () => runCommand(operation, scope));
      await scope.moments?.ranCommand(scope.signal);
      break;
    case "foreground":
      await (await import("./foreground.ts")).runForeground(operation, scope);
      break;
    case "dialogue":
      await (await import("./dialogue.ts")).runDialogue(operation, scope);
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
