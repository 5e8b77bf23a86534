import { getOrInsert } from "../../util/collections.ts";
import { Backoff, timerMs, withTimeout } from "../../util/time.ts";

/** Reconciles one object. May return the time, as in `Date.now()`, at which to requeue it. */
export type Reconcile = (name: string, namespace: string, signal: AbortSignal) => Promise<number | undefined>;

const maxAtOnce = 16;
const attemptMs = 30_000;

/** Reconciles each object that is added, never twice at once, and again after a failure. */
export class WorkQueue {
  readonly #due = new Set<string>();
  readonly #busy = new Set<string>();
  readonly #timers = new Map<string, NodeJS.Timeout>();
  readonly #retries = new Map<string, Backoff>();

  constructor(
    private readonly reconcile: Reconcile,
    private readonly onError: (key: string, error: unknown) => void,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener("abort", () => this.#timers.forEach(clearTimeout));
  }

  add({ name, namespace = "" }: { name: string; namespace?: string }): void {
    this.#add(`${namespace}/${name}`);
  }

  #add(key: string): void {
    // Not at once, so that an informer takes in the whole of a list first.
    if (!this.#due.has(key)) queueMicrotask(() => this.#drain());
    this.#due.add(key);
  }

  #drain(): void {
    for (const key of this.#due) {
      if (this.#busy.size >= maxAtOnce || this.signal.aborted) return;
      if (!this.#busy.has(key)) void this.#work(key);
    }
  }

  async #work(key: string): Promise<void> {
    const [namespace = "", name = ""] = key.split("/");
    this.#due.delete(key);
    this.#busy.add(key);
    clearTimeout(this.#timers.get(key));
    this.#timers.delete(key);
    let againAt: number | undefined;
    try {
      againAt = await withTimeout(attemptMs, this.signal, (signal) => this.reconcile(name, namespace, signal));
      this.#retries.delete(key);
    } catch (error) {
      if (this.signal.aborted) return;
      this.onError(key, error);
      againAt = Date.now() + getOrInsert(this.#retries, key, () => new Backoff(20, 2000)).next();
    }
    this.#busy.delete(key);
    if (againAt !== undefined && Number.isFinite(againAt) && !this.signal.aborted) {
      const timer = setTimeout(() => this.#add(key), timerMs(againAt - Date.now()));
      this.#timers.set(key, timer);
    }
    this.#drain();
  }
}
