// A server that has just started answers before it has loaded its roles and CRDs. It then forbids what is allowed, and
// knows nothing of custom kinds. So after any sign of an outage, such answers count only once it says that it is ready.
import { Backoff, sleep, TimeoutError, withTimeout } from "../../util/time.ts";

// A server may stay unready for a reason that is nothing to us, and some users may not ask.
const timeoutMs = 60_000;

/** A 404 that names the object comes from a server that knows the kind, and has looked. */
export function namesObject(body: string): boolean {
  try {
    return Boolean(JSON.parse(body).details.name);
  } catch {
    return false;
  }
}

export class Recovery {
  readonly #askReadiness: (signal: AbortSignal) => Promise<number>;
  readonly #closed: AbortSignal;
  #awaiting?: Promise<void>;
  isInDoubt = false;

  /** `askReadiness` gives the status of /readyz. */
  constructor(askReadiness: (signal: AbortSignal) => Promise<number>, closed: AbortSignal) {
    this.#askReadiness = askReadiness;
    this.#closed = closed;
  }

  readonly noteOutage = (): void => {
    this.isInDoubt = true;
  };

  /** Never rejects. All who wait share one round of asking. */
  untilReady(): Promise<void> {
    if (!this.isInDoubt) return Promise.resolve();
    this.#awaiting ??= this.#poll()
      .catch(() => {})
      .then(() => {
        this.isInDoubt = false;
        this.#awaiting = undefined;
      });
    return this.#awaiting;
  }

  /** Patience runs only while the server answers. Those who wait have their own limits. */
  async #poll(): Promise<void> {
    const backoff = new Backoff(25, 250);
    for (let until = performance.now() + timeoutMs; performance.now() < until; ) {
      const status = await withTimeout(timeoutMs, this.#closed, this.#askReadiness).catch((error) => {
        if (error instanceof TimeoutError) throw error;
        until = performance.now() + timeoutMs;
        return 503;
      });
      if (status !== 403 && status !== 429 && status < 500) return;
      await sleep(backoff.next(), this.#closed);
    }
  }
}
