// What a case's checks may learn of the run's controllers.
import type { Query } from "../data/objects.ts";
import type { Place } from "../diagnose/backlog.ts";
import { type QuietQuery, quietSince } from "../diagnose/quiet.ts";
import { unrestOf } from "../diagnose/unrest.ts";
import type { ControllerView } from "../plan/runtime.ts";
import { now } from "../util/clock.ts";
import { knownObject } from "./known-object.ts";
import type { Scope } from "./scope.ts";

export const proxiedControllers = ({ run }: Scope) =>
  run.options.activities?.filter(({ isProxied }) => isProxied) ?? [];

const nameIn = ({ run, namespace }: Scope, query: Query) => knownObject(query, run.clusters.own.client, namespace)[0];

export function quietQueryOf(scope: Scope): QuietQuery {
  const { run, namespace, stepStartedAt, writes } = scope;
  const isOthers = (object: Place) => run.caseNamespaces.isOthers(object, namespace);
  return {
    ...{ stepStartedAt, now: now(), isOthers },
    isHere: (object) => (object.namespace === undefined ? !isOthers(object) : object.namespace === namespace),
    // A fault may hide a change, and is awaited by itself.
    testWrites: (scope.faults ? [] : writes.objects).flatMap(({ query, at, version, cluster }) => {
      const name = at >= stepStartedAt && !cluster && nameIn(scope, query);
      return name ? { ...name, at, version } : [];
    }),
  };
}

export function controllerView(scope: Scope): ControllerView | undefined {
  const { run, stepStartedAt, writes } = scope;
  const controllers = proxiedControllers(scope);
  if (controllers.length === 0) return undefined;
  const wroteUntil = () => performance.timeOrigin + writes.latestAt;
  return {
    unrest(quietMs) {
      const downUntil = (run.options.faultTargets ?? []).map((target) => target.downUntil());
      return unrestOf(controllers, {
        ...{ ...quietQueryOf(scope), quietMs },
        testWrote: writes.latestOwn ?? { from: scope.caseStartedAt, to: scope.caseStartedAt },
        since: Math.max(stepStartedAt, wroteUntil(), ...downUntil),
      });
    },
    msToAnswer: () => quietSince(Math.max(0, wroteUntil()), controllers, quietQueryOf(scope)).ms,
    deleterOf(query) {
      const isSame = (other: typeof query) => other.kind === query.kind && other.name === query.name;
      if (writes.objects.some((one) => one.isDeletion && one.at >= stepStartedAt && isSame(one.query)))
        return "this step";
      const name = nameIn(scope, query);
      return name && controllers.find((one) => one.hasDeleted(name, stepStartedAt))?.title;
    },
  };
}
