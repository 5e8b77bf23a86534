// The inside of the thread in which a user's monitor runs. It is the thread's entry too, so it imports only Node.
import { pathToFileURL } from "node:url";
import { isMainThread, type MessagePort, parentPort, type Worker, workerData } from "node:worker_threads";
import type { Interval, Monitor, MonitorContext, ObjectUpdate, ObservedRun } from "../api.ts";

export const threadFile = new URL(import.meta.url);

export interface ThreadData extends Pick<MonitorContext, "runId" | "stability" | "options" | "kubeconfig"> {
  monitorModule: string;
  /** Added to `sharedClock`, it gives the run's clock. */
  clockOffset: number;
}

/** The one clock that all threads agree on. */
export const sharedClock = (): number => Number(process.hrtime.bigint() / 1000n) / 1000;

type Message =
  | { call: string; id?: number; given: unknown[] }
  | { answers: number; value?: unknown; error?: { message: string; status?: number } };

/** Lets either side call the other. */
export class RpcChannel {
  readonly #waiting = new Map<number, { resolve(value: unknown): void; reject(error: Error): void }>();
  #lastId = 0;
  #failure: Error | undefined;

  /** `onError` gets what a handler throws when nobody waits for its answer. */
  constructor(
    private readonly port: MessagePort | Worker,
    handlers: Record<string, (...given: never[]) => unknown>,
    onError: (error: unknown) => void,
  ) {
    port.on("message", async (message: Message) => {
      if ("answers" in message) {
        const { answers, value, error } = message;
        if (error) this.#waiting.get(answers)?.reject(Object.assign(new Error(error.message), error));
        else this.#waiting.get(answers)?.resolve(value);
        return void this.#waiting.delete(answers);
      }
      const { call, id, given } = message;
      try {
        const value = await handlers[call]?.(...(given as never[]));
        if (id !== undefined) port.postMessage({ answers: id, value });
      } catch (thrown) {
        const { message = String(thrown), status } = Object(thrown);
        if (id === undefined) onError(thrown);
        else port.postMessage({ answers: id, error: { message, status } });
      }
    });
  }

  tell(call: string, ...given: unknown[]): void {
    this.port.postMessage({ call, given });
  }

  ask<T>(call: string, ...given: unknown[]): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#failure) throw this.#failure;
      this.#waiting.set(++this.#lastId, { resolve, reject });
      this.port.postMessage({ call, id: this.#lastId, given });
    });
  }

  close(failure: Error): void {
    this.#failure ??= failure;
    for (const { reject } of this.#waiting.values()) reject(this.#failure);
  }
}

export const phases = [
  "startCollection",
  "collectData",
  "constructComputedIntervals",
  "evaluate",
  "cleanup",
  "writeContentToStorage",
] as const;

function serve(port: MessagePort, { monitorModule, clockOffset, ...facts }: ThreadData): void {
  const collecting = new AbortController();
  const listeners: ((update: ObjectUpdate) => void)[] = [];
  let monitor: Monitor = {};
  // The thread keeps running, so that the monitor can clean up. An abort by its own signal is not an error.
  const fail = (error: unknown) => {
    if (!collecting.signal.aborted || Object(error).name !== "AbortError") channel.tell("fail", String(error));
  };
  process.on("uncaughtException", fail);

  const runBetween = (window: { from: number; to: number }): ObservedRun => ({
    ...window,
    resources: () => channel.ask("resources"),
    async *intervals() {
      const reader = await channel.ask<number>("openIntervals");
      for (;;) {
        const batch = await channel.ask<Interval[]>("readIntervals", reader);
        if (batch.length === 0) return;
        yield* batch;
      }
    },
  });

  const channel: RpcChannel = new RpcChannel(
    port,
    {
      async load() {
        monitor = (await import(pathToFileURL(monitorModule).href)).default;
        const { checks, whenDisruptive } = Object(monitor);
        return { checks, whenDisruptive, phases: phases.filter((phase) => typeof monitor?.[phase] === "function") };
      },
      async phase(phase: (typeof phases)[number], given?: string | { from: number; to: number }) {
        const result = await monitor[phase]?.(
          context,
          (typeof given === "object" ? runBetween(given) : given) as never,
        );
        return typeof given === "object" ? result : undefined;
      },
      update: (listener: number, update: ObjectUpdate) => listeners[listener]?.(update),
      stop: () => collecting.abort(),
    },
    fail,
  );

  const context: MonitorContext = {
    ...facts,
    signal: collecting.signal,
    now: () => sharedClock() + clockOffset,
    skip: (reason) => channel.tell("skip", String(reason)),
    cluster: {
      request: (...given) => channel.ask("request", ...given),
      watch: (kind, listener) => channel.ask("watch", kind, listeners.push(listener) - 1),
    },
    recorder: {
      interval: (interval) => channel.tell("interval", interval),
      resource: (object) => channel.tell("resource", object),
      finding: (observation) => channel.tell("finding", observation),
    },
  };
}

if (!isMainThread && parentPort && workerData?.monitorModule) serve(parentPort, workerData);
