// What a case's checks may learn of the run's controllers.
import { groupOf } from "../data/objects.ts";
import { unrestOf } from "../diagnose/unrest.ts";
import type { ControllerView } from "../plan/runtime.ts";
import { now } from "../util/clock.ts";
import type { Scope } from "./scope.ts";

export function controllerView(scope: Scope): ControllerView | undefined {
  const { run, namespace, stepStartedAt, writes } = scope;
  const controllers = run.options.activities?.filter(({ isProxied }) => isProxied) ?? [];
  if (controllers.length === 0) return undefined;
  return {
    unrest(quietMs) {
      const wroteUntil = performance.timeOrigin + writes.latestAt;
      const downUntil = (run.options.faultTargets ?? []).map((target) => target.downUntil());
      return unrestOf(controllers, {
        ...{ namespace, quietMs, stepStartedAt, now: now() },
        testWrote: writes.latestOwn ?? { from: scope.caseStartedAt, to: scope.caseStartedAt },
        since: Math.max(stepStartedAt, wroteUntil, ...downUntil),
        isOthers: (object) => run.caseNamespaces.isOthers(object, namespace),
      });
    },
    deleterOf(query) {
      const isSame = (other: typeof query) => other.kind === query.kind && other.name === query.name;
      if (writes.objects.some((one) => one.isDeletion && one.at >= stepStartedAt && isSame(one.query)))
        return "this step";
      const resource = run.clusters.own.client.discovery.findCached(query);
      if (!resource) return undefined;
      const place = resource.namespaced ? (query.namespace ?? namespace) : undefined;
      const name = { group: groupOf(query.apiVersion), resource: resource.plural, namespace: place, name: query.name };
      return controllers.find((one) => one.hasDeleted(name, stepStartedAt))?.title;
    },
  };
}
