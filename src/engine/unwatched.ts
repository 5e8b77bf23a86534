// A reconcile that is still queued would undo a test's change to an object that its controller does not watch, and so
// hide that it does not.
import { timeAtRest } from "../diagnose/unrest.ts";
import type { Operation } from "../plan/plan.ts";
import { sleep } from "../util/time.ts";
import { proxiedControllers, quietQueryOf } from "./controller-view.ts";
import type { Scope } from "./scope.ts";

const restMs = 500;
// Pods that are starting may keep a controller busy for minutes.
const maxBusyMs = 2000;
const maxWaitMs = 30_000;

/** If the operation may touch such an object, waits until the controllers are at rest, or have had their chance. */
export async function awaitRestIfUnwatched(operation: Operation, scope: Scope): Promise<void> {
  if (scope.case === undefined || scope.cluster) return;
  const controllers = proxiedControllers(scope);
  const created = controllers.flatMap(({ objects }) => [...objects.values()].flatMap((one) => one.created ?? []));
  const isAtRisk = created.some(
    (object) =>
      object.namespace === scope.namespace &&
      mayTouch(operation, object.kind) &&
      controllers.every((one) => one.watchesOf(object).length === 0),
  );
  if (!isAtRisk) return;
  const deadline = performance.now() + maxWaitMs;
  for (let busyMs = 0; busyMs < maxBusyMs && performance.now() < deadline; ) {
    const { ms, awaited } = timeAtRest(controllers, quietQueryOf(scope));
    if (ms >= restMs) return;
    await sleep(restMs - ms, scope.signal);
    if (!awaited) busyMs += restMs - ms;
  }
}

function mayTouch(operation: Operation, kind = ""): boolean {
  const isOfKind = (given: unknown) => String(given).toLowerCase() === kind.toLowerCase();
  if (operation.type === "apply") return isOfKind(operation.object.kind);
  if (operation.type === "delete") return operation.targets.some(({ query }) => isOfKind(query.kind));
  return operation.type === "command";
}
