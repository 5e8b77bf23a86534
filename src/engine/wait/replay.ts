// A watch that says nothing may have stalled, and a read shows only the present. To be sure that checks held throughout,
// this has the server tell every change once more, in a watch that it must end by itself.
import type { JsonMap } from "../../data/json.ts";
import type { Query } from "../../data/objects.ts";
import { Backoff, sleep, withTimeout } from "../../data/time.ts";
import type { Client, Listing } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import { applyEvent, keyOf } from "../../kube/follow.ts";
import { watch } from "../../kube/watch.ts";

/** The shortest watch that can be asked for. */
export const replayMs = 1000;

const patienceMs = 8000;
const mostTries = 5;

/**
 * Gives the first state after `from` that `isLapse` accepts. Gives nothing if there was none, or if the server's
 * history cannot be had.
 */
export async function findLapse(
  client: Client,
  query: Query,
  from: Listing,
  isLapse: (state: Listing) => boolean,
  signal: AbortSignal,
): Promise<Listing | undefined> {
  const { version } = from;
  const backoff = new Backoff(25, 500);
  for (let tries = 0; version && tries < mostTries; tries++) {
    const objects = new Map<string, JsonMap>(from.objects.map((object) => [keyOf(object), object]));
    const startedAt = performance.now();
    try {
      const lapse = await withTimeout(patienceMs, signal, async (bounded) => {
        for await (const event of watch(client, query, version, bounded, replayMs / 1000)) {
          const state = applyEvent(objects, query, event) && { objects: [...objects.values()] };
          if (state && isLapse(state)) return state;
        }
        return undefined;
      });
      // One that ends early was ended by something on the way.
      if (lapse || performance.now() - startedAt >= replayMs) return lapse;
    } catch (error) {
      if (hasStatus(error, 400, 403, 405)) break;
    }
    await sleep(backoff.next(), signal);
  }
  return undefined;
}
