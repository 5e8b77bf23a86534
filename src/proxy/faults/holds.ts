// The faults that keep changes from a running controller: lag and hide.
import { getString } from "../../data/json.ts";
import { nameOf } from "../../data/objects.ts";
import type { Fault } from "../../plan/faults.ts";
import type { ArmedFault, FaultContext } from "../../plan/injection.ts";
import { sleep, unlessAborted, withResolvers } from "../../util/time.ts";
import { isOneOf } from "./matching.ts";
import type { Hold, Watches } from "./watches.ts";

type HoldFault = Extract<Fault, { do: "lag" | "hide" }>;

/** Neither has fired until a change that concerns the case has been kept back. */
export function armHold(fault: HoldFault, context: FaultContext, watches: Watches, controller: string): ArmedFault {
  const caught = withResolvers();
  let first: string | undefined;
  const hold: Hold = {
    covers: ({ kind }) => isOneOf(fault.kinds, kind),
    onHeld({ kind }, object) {
      const place = object && { namespace: getString(object, "metadata", "namespace"), name: nameOf(object) };
      if (first !== undefined || (place && !context.covers(place))) return;
      first = place ? `${kind} ${place.name}` : `a ${kind}`;
      if (fault.do === "lag") context.onFired(`its watch of ${fault.kinds.join(", ")} lags, from a change to ${first}`);
      caught.resolve();
    },
  };
  watches.hold(hold);
  return {
    async finish(signal) {
      await unlessAborted(caught.promise, signal);
      if (fault.do === "lag") {
        await sleep(fault.forMs, signal);
        return watches.catchUp(hold, signal);
      }
      // The controller may be between two watches.
      while (!watches.watches(hold)) await sleep(10, signal);
      watches.expire(hold);
      context.onFired(`missed a change to ${first}, and was told to list ${fault.kinds.join(", ")} again`);
    },
    whyUnfired: () => [
      watches.watches(hold)
        ? `${controller}'s watch of ${fault.kinds.join(", ")} had no change to hold back`
        : `${controller} does not watch ${fault.kinds.join(" or ")}`,
    ],
    lift: () => watches.release(hold),
  };
}
