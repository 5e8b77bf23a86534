// How long the controllers have had to answer a test. Neither a slow cluster nor other cases may use that time up.
import { type Delivery, type ObjectName, objectKey, type RequestSpan } from "../proxy/traffic.ts";
import { getOrInsert } from "../util/collections.ts";
import type { Activity } from "./activity.ts";
import { backlogOf, type Ownership } from "./backlog.ts";
import { timeIn } from "./request-times.ts";

export interface TestWrite extends ObjectName {
  kind: string;
  at: number;
  /** The resourceVersion that it left. A deletion has none. */
  version?: string;
}

export interface QuietQuery extends Ownership {
  now: number;
  stepStartedAt: number;
  /** Those of the step. */
  testWrites: TestWrite[];
}

export interface Quiet {
  ms: number;
  /** What stops the time now. */
  awaited?: { title: string } & ({ request: RequestSpan } | { write: TestWrite });
}

// A controller that polls a healthy server is at rest, however often it asks.
const slowMs = 50;
// A watch that was once open may have ended.
const maxLagMs = 10_000;

/**
 * The time since `from`, or since the test's writes reached the controllers, less their waits for slow answers and
 * their backlog.
 */
export function quietSince(from: number, controllers: Activity[], query: QuietQuery): Quiet {
  const { now, isHere } = query;
  let start = from;
  for (const controller of query.testWrites.length > 0 ? controllers : []) {
    const sent = new Map<string, Delivery[]>();
    for (const one of controller.deliveriesSince(query.stepStartedAt))
      getOrInsert(sent, objectKey(one), () => []).push(one);
    for (const write of query.testWrites) {
      const at = sentAt(write, sent.get(objectKey(write)) ?? [], controller, now);
      if (at === undefined) return { ms: 0, awaited: { title: controller.title, write } };
      start = Math.max(start, at);
    }
  }
  const lost: { from: number; to?: number }[] = [];
  let awaited: Quiet["awaited"];
  for (const { title, requestTimes } of controllers) {
    const slow = requestTimes.between(start, now).filter((one) => (one.to ?? now) - one.from > slowMs && isHere(one));
    const backlog = backlogOf(requestTimes.between(0, now), start, query);
    lost.push(...slow, ...(backlog ? [backlog] : []));
    const request = slow.find(({ to }) => to === undefined) ?? (backlog?.to ? undefined : backlog?.request);
    awaited ??= request && { title, request };
  }
  return { ms: now - start - timeIn(lost, start, now).waitedMs, awaited };
}

/** Undefined while the change is still on its way, and 0 if it never was. */
function sentAt(write: TestWrite, sent: Delivery[], controller: Activity, now: number): number | undefined {
  const delivery = sent.find(({ version }) => !write.version || Number(version) >= Number(write.version));
  if (delivery) return delivery.at;
  const isWatched = controller.watchesOf(write).some(({ selector }) => !selector);
  // An apply that changed nothing leaves an old version.
  const isKnown = !!write.version && controller.latestVersionOf(write) >= Number(write.version);
  return isWatched && !isKnown && now - write.at < maxLagMs ? undefined : 0;
}
