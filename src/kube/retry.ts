// Retries a whole operation, which may be several requests, until its timeout.
import { messageOf, UserError } from "../util/errors.ts";
import { Backoff, formatDuration, sleep, TimeoutError, withTimeout } from "../util/time.ts";
import { ApiError, hasStatus, isOutage, isPreconditionFailure, UnservedKindError } from "./errors.ts";

// For an error that is usually final, but that a cluster also returns briefly while it catches up.
const briefMs = 3000;

/** An error that must not be retried, although its status usually is. */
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

/** A slow server's 500s can use up `briefMs` in two tries. A webhook that times out would do so on every try. */
function minTries(error: unknown): number {
  return hasStatus(error, 500) && !(error instanceof FinalError) && !/webhook/.test(error.message) ? 6 : 1;
}

/** Retries until it succeeds, the error is final, or the time is up. `attempt` must be safe to repeat. */
export async function retry<T>(
  timeoutMs: number,
  parent: AbortSignal | undefined,
  attempt: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const backoff = new Backoff(10, 500);
  let lastError: unknown;
  let failingSince: number | undefined;
  let failures = 0;
  try {
    return await withTimeout(timeoutMs, parent, async (signal) => {
      for (;;) {
        try {
          return await attempt(signal);
        } catch (error) {
          signal.throwIfAborted();
          const limitMs = retryForMs(error);
          // An outage restarts the clock, since it does not show whether the earlier error lasts.
          failingSince = Number.isFinite(limitMs) ? (failingSince ?? performance.now()) : undefined;
          failures = failingSince === undefined ? 0 : failures + 1;
          if (performance.now() - (failingSince ?? 0) >= limitMs && failures >= minTries(error)) throw error;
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
