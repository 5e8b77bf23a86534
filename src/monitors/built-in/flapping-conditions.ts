import { isDeepStrictEqual } from "node:util";
import { getList, getString, type JsonMap } from "../../data/json.ts";
import { formatDuration } from "../../util/time.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import { Spans } from "../framework/spans.ts";
import type { Update } from "../watching/watches.ts";

const windowMs = 60_000;

export function flappingConditions(context: BuiltInContext): BuiltIn {
  const spans = new Spans(context.recorder);
  /** By object, then by type of condition: when it last flipped. */
  const flips = new Map<string, Map<string, number[]>>();
  const max = context.settings.thresholds.conditionFlips;

  const onObject = ({ type: change, object, before, uid, subject, locator, at }: Update) => {
    const conditions = conditionsOf(change === "deleted" ? undefined : object);
    const earlier = conditionsOf(before);
    const ofObject = flips.get(uid) ?? new Map<string, number[]>();
    for (const type of ofObject.keys()) {
      if (!conditions.has(type)) spans.leave(`${uid} ${type}`, at);
    }
    if (change === "deleted") return void flips.delete(uid);
    // A condition may follow each change of the spec without flapping.
    const hasSpecChanged = before && !isDeepStrictEqual(specOf(before), specOf(object));
    for (const [type, { status, why }] of conditions) {
      const where = { lane: "objects", subject: `${subject} ${type}`, locator: { ...locator, condition: type } };
      const message = `${type}=${status}${why && `: ${why}`}`;
      spans.enter(`${uid} ${type}`, { ...where, from: at, level: "info", reason: `${type}=${status}`, message });
      const times = hasSpecChanged ? [] : (ofObject.get(type) ?? []).filter((time) => at - time <= windowMs);
      const hasFlipped = earlier.has(type) && earlier.get(type)?.status !== status;
      if (hasFlipped) times.push(at);
      ofObject.set(type, times);
      if (!hasFlipped || times.length <= max) continue;
      const [from = at] = times;
      context.recorder.finding({
        key: `${uid} ${type}`,
        message: `${type} of ${subject} flipped ${times.length} times in ${formatDuration(at - from)}, and ${max} a minute are tolerated`,
        from,
        to: at,
        locator: where.locator,
      });
    }
    if (ofObject.size > 0) flips.set(uid, ofObject);
  };

  return {
    checks: [{ name: "conditions do not flap", heading: "a condition flapped" }],
    whenDisruptive: "observe",
    startCollection: () => context.watch("custom", onObject),
    constructComputedIntervals: (_, run) => spans.unfinished(run.to),
  };
}

function conditionsOf(object: JsonMap | undefined): Map<string, { status: string; why: string }> {
  return new Map(
    getList(object, "status", "conditions").map((one) => [
      getString(one, "type") ?? "",
      { status: getString(one, "status") ?? "", why: getString(one, "message") ?? getString(one, "reason") ?? "" },
    ]),
  );
}

/** Not `generation`: without a status subresource, a write to the status raises that too. */
function specOf({ metadata: _metadata, status: _status, ...rest }: JsonMap): JsonMap {
  return rest;
}
