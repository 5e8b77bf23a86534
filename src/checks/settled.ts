// Holds once the run's controllers are at rest.
import type { AsyncCheck } from "../plan/checks.ts";
import { needsControllers } from "../plan/faults.ts";
import type { Source } from "../util/errors.ts";

/** Put it after a wait's other commands and probes, so that it covers the time in which they ran. */
export function isSettled(quietMs: number, source: Source): AsyncCheck {
  return {
    type: "async",
    source,
    isVolatile: true,
    isBarrier: true,
    async run(runtime) {
      const controllers = runtime.controllers();
      if (!controllers) return { problems: [{ message: needsControllers("settled"), source }], isFinal: true };
      const unrest = controllers.unrest(quietMs);
      if (!unrest) return { problems: [] };
      return { problems: [{ ...unrest.problem, source }], isFinal: unrest.isFinal, retryMs: unrest.msLeft };
    },
  };
}
