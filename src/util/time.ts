import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";

// Node fires a timer at once if its delay is longer than this.
const maxTimerMs = 2 ** 31 - 1;

export function timerMs(ms: number): number {
  return Math.min(Math.max(Math.ceil(ms), 0), maxTimerMs);
}

/** Rejects with the signal's own reason, as everything else that takes a signal here does. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  try {
    await delay(timerMs(ms), undefined, { signal });
  } catch (error) {
    throw signal?.aborted ? signal.reason : error;
  }
}

/** Delays that start short and double, for what cannot be watched. */
export class Backoff {
  #nextMs: number;

  constructor(
    private readonly firstMs: number,
    private readonly maxMs: number,
  ) {
    this.#nextMs = firstMs;
  }

  next(): number {
    const ms = this.#nextMs;
    this.#nextMs = Math.min(ms * 2, this.maxMs);
    return ms;
  }

  reset(): void {
    this.#nextMs = this.firstMs;
  }
}

/** `Promise.withResolvers`, which Node 20 lacks. */
export function withResolvers<T = void>() {
  const settle = { resolve(_value: T) {}, reject(_error: unknown) {} };
  const promise = new Promise<T>((resolve, reject) => Object.assign(settle, { resolve, reject }));
  return { promise, ...settle };
}

export class TimeoutError extends Error {}

/** For a signal that any number of tasks listen to, which Node would otherwise report as a leak. */
export function sharedController(): AbortController {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  return controller;
}

const pauses = new WeakMap<AbortSignal, (until: Promise<unknown>) => void>();

/** Stops the clock of each `withTimeout` around the signal until `until` settles. If it rejects, the time counts. */
export function pauseTimeouts(signal: AbortSignal | undefined, until: Promise<unknown>): void {
  if (signal) pauses.get(signal)?.(until);
}

/**
 * Runs `work` with a signal that aborts when `parent` does, with a TimeoutError after `ms`, and when the work
 * ends. `AbortSignal.any` would do, but on Node 20 it leaks and can lose its timeout to the collector.
 */
export async function withTimeout<T>(
  ms: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  parent?.throwIfAborted();
  const controller = sharedController();
  const forward = () => controller.abort(parent?.reason);
  const expire = () => controller.abort(new TimeoutError(`no answer in ${formatDuration(ms)}`));
  let timer = Number.isFinite(ms) ? setTimeout(expire, timerMs(ms)) : undefined;
  let [deadline, pausedAt, pending] = [performance.now() + ms, 0, 0];
  pauses.set(controller.signal, async (until) => {
    pauseTimeouts(parent, until);
    clearTimeout(timer);
    if (pending++ === 0) pausedAt = performance.now();
    const [{ status }] = await Promise.allSettled([until]);
    if (--pending > 0 || !timer || controller.signal.aborted) return;
    if (status === "fulfilled") deadline += performance.now() - pausedAt;
    timer = setTimeout(expire, timerMs(deadline - performance.now()));
  });
  parent?.addEventListener("abort", forward);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    parent?.removeEventListener("abort", forward);
    controller.abort(workEnded);
  }
}

const workEnded = new Error("no longer needed");

/** Rejects when the signal aborts, without cancelling the work, which others may be waiting for. */
export function unlessAborted<T>(shared: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return shared;
  return new Promise((resolve, reject) => {
    const giveUp = () => reject(signal.reason);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    shared.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
  });
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 119_500) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  return seconds % 60 === 0 ? `${seconds / 60} min` : `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
