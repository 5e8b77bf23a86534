// A change that the controller never heard of.

import { objectKey } from "../../proxy/traffic.ts";
import { listSome } from "../../util/words.ts";
import { type Cause, type Evidence, type KnownObject, titleOf } from "../evidence.ts";
import { outsideChanges, proxied, writesIn } from "./silence.ts";

export function unwatchedChanges(evidence: Evidence): Cause[] {
  const controllers = proxied(evidence);
  const since = evidence.stepStartedAt;
  // A controller that has answered was woken by something, so what it does not watch is no trouble.
  const isAwake = controllers.some((one) => writesIn(one, evidence, since).some(({ isEffective }) => isEffective));
  if (isAwake || controllers.every(({ watches }) => watches.size === 0)) return [];
  const changes = outsideChanges(evidence);
  const isHeard = (change: KnownObject) =>
    controllers.some((one) => one.deliveriesSince(since).some((sent) => objectKey(sent) === objectKey(change)));
  if (changes.some(isHeard)) return [];
  const who = controllers.length === 1 ? `${controllers[0]?.title} does not watch` : "no controller watches";
  return changes.flatMap((change): Cause[] => {
    const done = `${titleOf(change)} was ${change.isDeletion ? "deleted" : "changed"}`;
    const watches = controllers.flatMap((one) => one.watchesOf(change));
    const elsewhere = controllers
      .flatMap((one) => [...one.watches.values()])
      .filter(({ group, resource }) => group === change.group && resource === change.resource);
    if (watches.some(({ selector }) => !selector)) return [];
    const lines =
      watches.length > 0
        ? [`${done}, and the watch of ${change.resource} misses it: its selector is ${watches[0]?.selector}`]
        : elsewhere.length > 0
          ? [
              `${done}, and ${who} ${change.resource} in ${change.namespace}, only in ${listSome(
                elsewhere.map(({ namespace }) => `${namespace}`),
                3,
              )}`,
            ]
          : [
              `${done}, and ${who} ${change.resource}, so it was never told`,
              `in controller-runtime, add Owns() or Watches() for ${change.kind}`,
            ];
    return [{ key: `unwatched ${change.resource}`, lines }];
  });
}
