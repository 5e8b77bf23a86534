// When a failed request is worth sending again, and for how long.
import { messageOf, UserError } from "../util/errors.ts";
import { Backoff, formatDuration, sleep, TimeoutError, withTimeout } from "../util/time.ts";
import { ApiError, hasStatus, isOutage, isPreconditionFailure, UnservedKindError } from "./errors.ts";

// For a refusal that is usually final, but that a cluster also gives for a moment while it catches up.
const briefMs = 3000;

/** A refusal that is usually worth another try, but not for this request. */
export class FinalError extends ApiError {}

function retryForMs(error: unknown): number {
  if (error instanceof FinalError) return 0;
  if (isOutage(error)) return Infinity;
  if (hasStatus(error, 409)) return isPreconditionFailure(error) ? 0 : Infinity;
  if (hasStatus(error, 403) && /error looking up service account \S+\/default:/.test(error.message)) return Infinity;
  if (hasStatus(error, 403) && /error looking up service account|status unknown for quota/.test(error.message)) {
    return briefMs;
  }
  if (error instanceof UnservedKindError || hasStatus(error, 500)) return briefMs;
  return hasStatus(error, 404) && !error.objectName ? briefMs : 0;
}

/** A slow server can use up the time in two tries. A webhook that times out does so itself, and would each time. */
function minTries(error: unknown): number {
  return hasStatus(error, 500) && !(error instanceof FinalError) && !/webhook/.test(error.message) ? 6 : 1;
}

/** Sends until it works, the failure is final, or the time is up. `attempt` must be safe to repeat. */
export async function retry<T>(
  timeoutMs: number,
  parent: AbortSignal | undefined,
  attempt: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const backoff = new Backoff(10, 500);
  let lastError: unknown;
  let doubtingSince: number | undefined;
  let refusals = 0;
  try {
    return await withTimeout(timeoutMs, parent, async (signal) => {
      for (;;) {
        try {
          return await attempt(signal);
        } catch (error) {
          signal.throwIfAborted();
          const patience = retryForMs(error);
          // Time lost to an outage says nothing of whether a refusal lasts.
          doubtingSince = Number.isFinite(patience) ? (doubtingSince ?? performance.now()) : undefined;
          refusals = doubtingSince === undefined ? 0 : refusals + 1;
          if (performance.now() - (doubtingSince ?? 0) >= patience && refusals >= minTries(error)) throw error;
          lastError = error;
          await sleep(backoff.next(), signal);
        }
      }
    });
  } catch (error) {
    if (parent?.aborted || !(error instanceof TimeoutError)) throw error;
    const waited = formatDuration(timeoutMs);
    throw new UserError(lastError ? `${messageOf(lastError)} (tried for ${waited})` : `no answer in ${waited}`);
  }
}
