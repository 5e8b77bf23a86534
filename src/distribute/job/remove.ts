// Removes what was submitted.

import { formatQuery, type Query } from "../../data/objects.ts";
import type { Client } from "../../kube/client.ts";
import { hasStatus } from "../../kube/errors.ts";
import { retry } from "../../kube/retry.ts";
import { messageOf } from "../../util/errors.ts";
import { Backoff, formatDuration, sleep, TimeoutError, withTimeout } from "../../util/time.ts";
import { graceSeconds } from "./manifest.ts";

const requestMs = 30_000;
const goneMs = (graceSeconds + 15) * 1000;

/** Returns a line for each object that is left. The Job goes first, since its pods need their rights to clean up. */
export async function removeObjects(client: Client, queries: Query[]): Promise<string[]> {
  const isJob = ({ kind }: Query) => kind === "Job";
  const left: string[] = [];
  for (const group of [queries.filter(isJob), queries.filter((query) => !isJob(query))]) {
    const removals = group.map((query) =>
      remove(client, query).catch((error) => void left.push(`${formatQuery(query)} is left: ${messageOf(error)}`)),
    );
    await Promise.all(removals);
  }
  return left;
}

async function remove(client: Client, query: Query): Promise<void> {
  const body = { propagationPolicy: query.kind === "Job" ? "Foreground" : "Background" };
  const lingers = await retry(requestMs, undefined, (signal) =>
    client.delete(query, body, signal).catch((error) => {
      // Older servers refuse to delete a namespace that is already going.
      if (!hasStatus(error, 409)) throw error;
      return {};
    }),
  );
  if (!lingers) return;
  const backoff = new Backoff(25, 250);
  await withTimeout(goneMs, undefined, async (signal) => {
    while (await retry(goneMs, signal, (bounded) => client.get(query, bounded))) await sleep(backoff.next(), signal);
  }).catch((error) => {
    throw error instanceof TimeoutError ? new Error(`it is still going after ${formatDuration(goneMs)}`) : error;
  });
}
