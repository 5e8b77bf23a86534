// A fault that kills a controller takes its webhooks down. That must not fail the test's own writes.
import { problemsOf } from "../../data/problem.ts";
import { now } from "../../util/clock.ts";
import { log, type Scope } from "../scope.ts";

const webhookFailure = /failed calling (admission )?webhook|conversion webhook for .* failed/;

/** Waits until no controller is down, and does the work again if one's webhook went down under it. */
export async function despiteRestarts<T>(scope: Scope, work: () => Promise<T>): Promise<T> {
  const targets = scope.run.options.faultTargets ?? [];
  for (;;) {
    // A start that fails is reported by itself.
    for (const target of targets) await target.untilReady(scope.signal).catch(() => scope.signal.throwIfAborted());
    const startedAt = now();
    try {
      return await work();
    } catch (error) {
      const down = targets.find((target) => target.downUntil() > startedAt);
      if (!down || !problemsOf(error).some(({ message, output }) => webhookFailure.test(`${message} ${output}`)))
        throw error;
      log(scope, `trying again, since the webhook of ${down.name} was down for a fault`);
    }
  }
}
