import type { JsonMap } from "../../data/json.ts";
import { getPath } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import { isBuiltIn, isTerminating, queryFor } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { now } from "../../util/clock.ts";
import { sleep, withTimeout } from "../../util/time.ts";
import type { Observation } from "./observation.ts";

// Removes what a run left, so that the operator spends no time on it. The namespace stays: removing one costs the
// control plane more than a whole trial, and the cluster ends with the search.

const finalizersMs = 3000;
const maxRounds = 10;

/** Gives the operator time for its finalizers, unless `isDown` says that it cannot act. Never rejects. */
export async function removeLeftovers(
  observation: Observation,
  client: Client,
  isDown: () => boolean,
  signal: AbortSignal,
) {
  const each = (objects: JsonMap[], request: (query: Query, signal: AbortSignal) => Promise<unknown>) =>
    Promise.allSettled(
      objects.map((object) => withTimeout(10_000, signal, (bounded) => request(queryFor(object), bounded))),
    );
  const remove = (objects: JsonMap[]) =>
    each(objects, (query, bounded) =>
      client.delete(query, { propagationPolicy: "Background", gracePeriodSeconds: 0 }, bounded),
    );
  const until = async (isDone: () => boolean, ms: number) => {
    for (const end = now() + ms; !isDone() && now() < end && !signal.aborted; ) await sleep(25);
  };

  await remove(observation.resources);
  await until(() => observation.resources.length === 0 || isDown(), finalizersMs);
  for (let round = 0; round < maxRounds && observation.leftovers.length > 0 && !signal.aborted; round++) {
    // At first the garbage collector is left to remove what has an owner.
    const objects = observation.leftovers.filter((one) => round > 0 || !getPath(one, "metadata", "ownerReferences", 0));
    await remove(objects.filter((object) => !isTerminating(object)));
    const held = objects.filter(
      (one) => getPath(one, "metadata", "finalizers", 0) && (round > 0 || !isBuiltIn(queryFor(one).apiVersion)),
    );
    await each(held, (query, bounded) => client.patch(query, { metadata: { finalizers: null } }, { signal: bounded }));
    await until(() => observation.leftovers.length === 0, 1000);
  }
}
