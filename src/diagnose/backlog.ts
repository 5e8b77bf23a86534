// How long a change may have lain in a controller's queue, behind its work for other cases.
import { objectKey, type RequestSpan } from "../proxy/traffic.ts";
import { pauseMs } from "./request-times.ts";

export type Place = { namespace?: string; name?: string };

export interface Ownership {
  isHere(object: Place): boolean;
  /** Whether it belongs to another case. */
  isOthers(object: Place): boolean;
}

export interface Backlog {
  from: number;
  /** Missing while it lasts. */
  to?: number;
  /** The other case's request that ends last. */
  request: RequestSpan;
}

// One reconcile may repeat a request a few times. More is a poll.
const maxRepeats = 5;

/**
 * The time from `from` on in which other cases kept a controller busy. A work queue is first in, first out, so the
 * change has had its turn once the controller pauses, turns to this case, or comes back to work that it had left.
 */
export function backlogOf(spans: RequestSpan[], from: number, { isHere, isOthers }: Ownership): Backlog | undefined {
  const isOurs = (span: RequestSpan) => span.namespace !== undefined && isHere(span);
  const endOf = (span: RequestSpan) => span.to ?? Infinity;
  // What was under way when it last served this case is in nobody's way.
  const servedAt = spans.findLastIndex((span) => span.from < from && isOurs(span));
  const namespaces = new Set<string>();
  const counts = new Map<string, number>();
  let current: string | undefined;
  let request: RequestSpan | undefined;
  let reached = from;
  for (const span of spans.slice(servedAt + 1).filter((one) => endOf(one) > from)) {
    const { namespace, verb } = span;
    const key = `${verb} ${objectKey(span)}`;
    const count = (counts.get(key) ?? 0) + 1;
    counts.set(key, count);
    const isBack = count > maxRepeats || (namespace !== current && namespaces.has(namespace ?? ""));
    if (span.from - reached >= pauseMs || isOurs(span) || (isOthers(span) && isBack))
      return request && { from, to: Math.min(endOf(request), span.from), request };
    if (count > maxRepeats) continue;
    reached = Math.max(reached, endOf(span));
    if (!isOthers(span)) continue;
    if (namespace) namespaces.add(namespace);
    current = namespace ?? current;
    if (!request || endOf(span) > endOf(request)) request = span;
  }
  return request && { from, to: request.to, request };
}
