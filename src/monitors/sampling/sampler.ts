// Probes a target at a fixed interval, and reports its outages.
import { now } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { sleep, TimeoutError, unlessAborted, withTimeout } from "../../util/time.ts";

/** Resolves if the target is up. */
export type AvailabilityProbe = (signal: AbortSignal) => Promise<void>;

export interface Outage {
  from: number;
  to: number;
  cause: string;
}

export interface SamplerListener {
  onAnswer(): void;
  /** Called repeatedly during an outage, and last with `isOver`. */
  onOutage(outage: Outage, isOver: boolean): void;
}

interface Sample {
  startedAt: number;
  endedAt: number;
  failure?: string;
  hasTimedOut?: boolean;
}

const inOutageMs = 50;
const minTimeoutMs = 1500;
const ownStallMs = 250;

/**
 * A request starts at each interval even if the last is still running, and results are read in the order they started.
 * An outage starts and ends halfway between two samples, so it is off by at most half an interval.
 */
export class Sampler {
  #previous: Sample | undefined;
  #outage: Outage | undefined;
  #usualMs = 0;

  constructor(
    private readonly probe: AvailabilityProbe,
    private readonly intervalMs: number,
    private readonly listener: SamplerListener,
  ) {}

  /** Runs until the signal aborts. */
  async run(signal: AbortSignal): Promise<void> {
    let reading = Promise.resolve();
    signal.addEventListener(
      "abort",
      () => this.#outage && this.listener.onOutage({ ...this.#outage, to: now() }, true),
    );
    for (;;) {
      const startedAt = now();
      const sample = this.#take(signal);
      reading = reading.then(async () => {
        const taken = await sample;
        if (taken && !signal.aborted) this.#read(taken);
      });
      await sleep(Math.min(inOutageMs, this.intervalMs), signal);
      // A hung target already has requests waiting, and more would slow its recovery.
      if (!this.#outage || this.#previous?.hasTimedOut) await sleep(startedAt + this.intervalMs - now(), signal);
    }
  }

  async #take(signal: AbortSignal): Promise<Sample | undefined> {
    const startedAt = now();
    const timeoutMs = Math.max(minTimeoutMs, 4 * this.#usualMs);
    try {
      await withTimeout(timeoutMs, signal, (limit) => unlessAborted(this.probe(limit), limit));
      return { startedAt, endedAt: now() };
    } catch (error) {
      const hasTimedOut = error instanceof TimeoutError;
      // If the timer fired late, this process was stalled, and the sample says nothing about the target.
      if (hasTimedOut && now() - startedAt > timeoutMs + ownStallMs) return undefined;
      return { startedAt, endedAt: now(), failure: messageOf(error), hasTimedOut };
    }
  }

  #read(sample: Sample): void {
    const { startedAt, endedAt, failure } = sample;
    const edge = startedAt - Math.min(startedAt - (this.#previous?.startedAt ?? startedAt), this.intervalMs) / 2;
    const wasFrozen = this.#previous?.hasTimedOut;
    this.#previous = sample;
    if (failure !== undefined) {
      this.#outage = { from: edge, cause: failure, ...this.#outage, to: startedAt };
      this.listener.onOutage(this.#outage, false);
      return;
    }
    // A target that was frozen answers late, and was down until it did.
    const to = wasFrozen ? Math.max(edge, endedAt - this.#usualMs) : edge;
    if (this.#outage) this.listener.onOutage({ ...this.#outage, to }, true);
    else if (this.#usualMs === 0) this.#usualMs = endedAt - startedAt;
    else this.#usualMs = Math.min(endedAt - startedAt, 1.5 * this.#usualMs);
    this.#outage = undefined;
    this.listener.onAnswer();
  }
}
