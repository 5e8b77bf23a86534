// Why the controllers cannot be said to be at rest in a namespace.
import type { Problem } from "../data/problem.ts";
import { describeWithChanges } from "../proxy/faults/matching.ts";
import { isConnection, isRead } from "../proxy/request-info.ts";
import { isHousekeeping, objectKey } from "../proxy/traffic.ts";
import { formatDuration } from "../util/time.ts";
import type { Activity, Refusal } from "./activity.ts";
import { describePanic } from "./causes/logged.ts";
import { describeRefusal } from "./causes/refused.ts";
import { describeWait } from "./causes/unanswered.ts";
import { titleOf } from "./evidence.ts";
import { type Quiet, type QuietQuery, quietSince } from "./quiet.ts";

export interface RestQuery extends QuietQuery {
  quietMs: number;
  /** The quiet counts from here at the earliest. */
  since: number;
  /** When the test's latest write ran. */
  testWrote: { from: number; to: number };
}

export interface Unrest {
  isFinal: boolean;
  problem: Problem;
  /** When it will be over, if nothing else happens. */
  msLeft?: number;
}

/** Latest first. */
function stirsOf(controllers: Activity[], { isHere }: QuietQuery) {
  return controllers
    .flatMap(({ title, latest }) => [...latest.values()].map((stir) => ({ title, ...stir })))
    .filter((one) => isHere("write" in one ? one.write : one.delivery))
    .sort((a, b) => b.at - a.at);
}

/** Since the controllers last wrote anything here, or were sent a change. */
export const timeAtRest = (controllers: Activity[], query: QuietQuery): Quiet =>
  quietSince(stirsOf(controllers, query)[0]?.at ?? 0, controllers, query);

export function unrestOf(controllers: Activity[], query: RestQuery): Unrest | undefined {
  const { quietMs, now, isHere, isOthers } = query;
  const unrest = ([text, ...notes]: string[], msLeft?: number): Unrest => ({
    ...{ isFinal: false, msLeft },
    problem: { message: `not settled: ${text}`, notes },
  });

  for (const controller of controllers) {
    const panic = controller.log.errors.find((one) => one.isPanic && one.to >= query.stepStartedAt && !isOthers(one));
    if (panic) return { ...unrest(describePanic(controller, panic).lines), isFinal: true };
  }
  for (const controller of controllers) {
    const refusal = [...controller.refusals.values()].find(
      (one) => isHere(one.request) && isStanding(one, controller, query),
    );
    if (refusal) return unrest(describeRefusal(controller, refusal).lines);
  }

  const stirs = stirsOf(controllers, query);
  const { ms, awaited } = quietSince(Math.max(query.since, stirs[0]?.at ?? 0), controllers, query);
  const msLeft = quietMs - ms;
  if (msLeft <= 0) return undefined;
  const needed = `it must be quiet for ${formatDuration(quietMs)}`;
  const isRecent = ({ at }: { at: number }) => quietSince(at, controllers, { ...query, testWrites: [] }).ms < quietMs;
  // A write comes back as a change, and says more.
  const stir = [stirs.find((one) => "write" in one), stirs[0]].find((one) => one && isRecent(one));
  if (awaited && !(stir && "write" in stir && stir.at >= query.since)) {
    const what =
      "write" in awaited
        ? `${awaited.title} has yet to be sent the change to ${titleOf(awaited.write)}`
        : describeWait(awaited.title, awaited.request, now) + (isHere(awaited.request) ? "" : ", for another case");
    return unrest([what, needed], msLeft);
  }
  if (!stir) return unrest([`the step's writes and faults ended under ${formatDuration(quietMs)} ago`], msLeft);
  const ago = `${formatDuration(now - stir.at)} ago`;
  return "write" in stir
    ? unrest([`${stir.title} is still writing: ${describeWithChanges(stir.write)}, ${ago}`, needed], msLeft)
    : unrest([`${stir.title} is still sent changes: to ${titleOf(stir.delivery)}, ${ago}`, needed], msLeft);
}

function isStanding({ request, from }: Refusal, { objects }: Activity, { testWrote }: RestQuery): boolean {
  const { code, resource, message = "" } = request;
  if (![400, 403, 422].includes(code) || isRead(request) || isHousekeeping(request)) return false;
  if (isConnection(request) || /because it is being terminated/.test(message)) return false;
  // The test has changed something since, and the controller may no longer want that write.
  if (from < testWrote.from && request.from < testWrote.to) return false;
  // It may have got its way otherwise, as by replacing an object whose field is immutable.
  const later = objects.get(objectKey(request))?.writes ?? [];
  return !later.some((write) => write.from > request.from && write.resource === resource && write.isEffective);
}
