// How long the controllers have had to answer a test. A slow cluster must not use that time up.
import { type Delivery, type ObjectName, objectKey, type RequestSpan } from "../proxy/traffic.ts";
import { getOrInsert } from "../util/collections.ts";
import type { Activity } from "./activity.ts";
import { timeIn } from "./request-times.ts";

export interface TestWrite extends ObjectName {
  kind: string;
  at: number;
  /** The resourceVersion that it left. A deletion has none. */
  version?: string;
}

export interface QuietQuery {
  now: number;
  stepStartedAt: number;
  /** Those of the step. */
  testWrites: TestWrite[];
  isHere(object: { namespace?: string; name?: string }): boolean;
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

/** The time since `from`, or since the test's writes reached the controllers, less their waits for slow answers. */
export function quietSince(from: number, controllers: Activity[], query: QuietQuery): Quiet {
  const { now, isHere } = query;
  let start = from;
  for (const controller of controllers) {
    const sent = new Map<string, Delivery[]>();
    for (const one of controller.deliveriesSince(query.stepStartedAt))
      getOrInsert(sent, objectKey(one), () => []).push(one);
    for (const write of query.testWrites) {
      const at = sentAt(write, sent.get(objectKey(write)) ?? [], controller, now);
      if (at === undefined) return { ms: 0, awaited: { title: controller.title, write } };
      start = Math.max(start, at);
    }
  }
  const slow = controllers.flatMap(({ title, requestTimes }) =>
    requestTimes
      .between(start, now)
      .filter((request) => (request.to ?? now) - request.from > slowMs && isHere(request))
      .map((request) => ({ title, request })),
  );
  const spans = slow.map(({ request }) => request);
  return {
    ms: now - start - timeIn(spans, start, now).waitedMs,
    awaited: slow.find(({ request }) => request.to === undefined),
  };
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
