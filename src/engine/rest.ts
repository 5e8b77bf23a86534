// A reconcile that is still queued would undo a test's change to a controller's child, and so hide that the controller
// ignores such changes. Its watches do not tell, since a cache opens one for each kind that is read.
import { queryFor } from "../data/objects.ts";
import { timeAtRest } from "../diagnose/unrest.ts";
import type { Operation } from "../plan/plan.ts";
import type { ControllerRequest } from "../record/events.ts";
import { sleep } from "../util/time.ts";
import { proxiedControllers, quietQueryOf } from "./controller-view.ts";
import type { Scope } from "./scope.ts";

const restMs = 500;
// Pods that are starting may keep a controller busy for minutes.
const maxBusyMs = 2000;
const maxWaitMs = 30_000;

const changingVerbs = ["delete", "patch", "scale", "set", "label", "annotate"];
const shortNames: Record<string, string> = {
  ...{ configmaps: "cm", cronjobs: "cj", daemonsets: "ds", deployments: "deploy", horizontalpodautoscalers: "hpa" },
  ...{ ingresses: "ing", networkpolicies: "netpol", persistentvolumeclaims: "pvc", poddisruptionbudgets: "pdb" },
  ...{ pods: "po", serviceaccounts: "sa", services: "svc", statefulsets: "sts" },
};

/** If the operation may change a child, waits until the controllers are at rest, or have had their chance. */
export async function awaitRestBefore(operation: Operation, scope: Scope): Promise<void> {
  const controllers = proxiedControllers(scope);
  if (controllers.length === 0 || scope.case === undefined || scope.cluster) return;
  const mayChange = changesOf(operation);
  const hasChild = controllers.some(({ objects }) =>
    [...objects.values()].some(({ created }) => created?.namespace === scope.namespace && mayChange(created)),
  );
  const deadline = performance.now() + maxWaitMs;
  for (let busyMs = 0; hasChild && busyMs < maxBusyMs && performance.now() < deadline; ) {
    const { ms, awaited } = timeAtRest(controllers, quietQueryOf(scope));
    if (ms >= restMs) return;
    await sleep(restMs - ms, scope.signal);
    if (!awaited) busyMs += restMs - ms;
  }
}

export function changesOf(
  operation: Operation,
): (child: Pick<ControllerRequest, "kind" | "resource" | "name">) => boolean {
  if (operation.type === "command") {
    const words = new Set(operation.command.text.toLowerCase().split(/[^\w-]+/));
    const isChange = changingVerbs.some((verb) => words.has(verb));
    return ({ kind, resource }) =>
      isChange && [kind?.toLowerCase(), resource, shortNames[resource]].some((name) => name && words.has(name));
  }
  const applied = operation.type === "apply" ? [queryFor(operation.object)] : [];
  const queries = operation.type === "delete" ? operation.targets.map(({ query }) => query) : applied;
  return (child) =>
    queries.some(
      ({ kind, name = child.name }) => name === child.name && kind.toLowerCase() === child.kind?.toLowerCase(),
    );
}
