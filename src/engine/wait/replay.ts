// A watch that says nothing may have stalled, and a read shows only the present. To be sure that checks held throughout,
// this has the server tell every change once more, in a watch that it must end by itself.

import type { Query } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import { type WatchEvent, watch } from "../../kube/watch.ts";
import { Backoff, sleep, withTimeout } from "../../util/time.ts";

/** The shortest watch that can be asked for. */
export const replayMs = 1000;
const timeoutMs = 8000;
const maxTries = 5;

/** The changes after `version`. Gives none if the server's history cannot be had. */
export async function changesSince(
  client: Client,
  query: Query,
  version: string | undefined,
  signal: AbortSignal,
): Promise<WatchEvent[]> {
  const backoff = new Backoff(25, 500);
  const seconds = replayMs / 1000;
  let longest: WatchEvent[] = [];
  for (let tries = 0; version && tries < maxTries; tries++) {
    const events: WatchEvent[] = [];
    const startedAt = performance.now();
    try {
      await withTimeout(timeoutMs, signal, async (bounded) => {
        for await (const event of watch(client, query, version, bounded, { seconds })) events.push(event);
      });
      // One that ends early was ended by something on the way.
      if (performance.now() - startedAt >= replayMs) return events;
    } catch (error) {
      if (hasStatus(error, 400, 403, 405)) break;
    }
    if (events.length > longest.length) longest = events;
    await sleep(backoff.next(), signal);
  }
  return longest;
}
