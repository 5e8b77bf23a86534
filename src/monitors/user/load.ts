// Runs a user's monitor in a thread of its own, where an endless loop, an exit or a stray error stops nothing else.
import { Worker } from "node:worker_threads";
import { now } from "../../util/clock.ts";
import type { Interval, Json, JsonMap, ObservedRun } from "../api.ts";
import type { BuiltIn, BuiltInContext } from "../framework/context.ts";
import type { UserModule } from "../framework/settings.ts";
import { allChecked, checked } from "./shapes.ts";
import { phases, RpcChannel, sharedClock, type ThreadData, threadFile } from "./thread.ts";

const batchSize = 500;
// Bounds the memory that queued updates take if the thread stops reading.
const maxUnread = 10_000;

export async function loadModule(module: UserModule, context: BuiltInContext, released: AbortSignal): Promise<BuiltIn> {
  const { runId, stability, options, kubeconfig, recorder, cluster } = context;
  const clockOffset = now() - sharedClock();
  const workerData: ThreadData = { monitorModule: module.path, runId, stability, options, kubeconfig, clockOffset };
  const worker = new Worker(threadFile, { workerData });
  const readers: AsyncIterator<Interval>[] = [];
  let observed: ObservedRun | undefined;
  let unread = 0;

  const channel: RpcChannel = new RpcChannel(
    worker,
    {
      fail: context.fail,
      skip: context.skip,
      interval: (interval: unknown) => recorder.interval(checked("interval", interval)),
      finding: (finding: unknown) => recorder.finding(checked("finding", finding)),
      resource: recorder.resource,
      request: (method: string, path: string, body?: Json): Promise<JsonMap> => cluster.request(method, path, body),
      watch: (kind: unknown, listener: number) =>
        cluster.watch(checked("kind", kind), ({ type, object, before, at }) => {
          if (++unread > maxUnread) throw new Error("it does not keep up with its watch");
          channel.ask("update", listener, { type, object, before, at }).then(() => unread--, context.fail);
        }),
      resources: () => observed?.resources(),
      openIntervals: () => observed && readers.push(observed.intervals()[Symbol.asyncIterator]()) - 1,
      readIntervals: (reader: number) => nextBatch(readers[reader]),
    },
    context.fail,
  );
  const onDeath = (error: Error) => {
    if (released.aborted) return;
    channel.close(error);
    context.fail(error);
  };
  worker.on("error", onDeath).on("exit", (code) => onDeath(new Error(`it exited with status ${code}`)));
  context.signal.addEventListener("abort", () => channel.tell("stop"));
  released.addEventListener("abort", () => {
    for (const reader of readers) void reader.return?.();
    void worker.terminate();
  });

  const { checks, whenDisruptive, phases: own } = checked("monitor", await channel.ask("load"));
  if (own.length === 0) throw new Error(`its default export must be an object with any of ${phases.join(", ")}`);
  const look = (phase: string, run: ObservedRun) => {
    observed = run;
    return channel.ask("phase", phase, { from: run.from, to: run.to });
  };
  return {
    checks: checks?.map((name) => ({ name })),
    whenDisruptive,
    startCollection: () => channel.ask("phase", "startCollection"),
    collectData: async (_, run) => allChecked("interval", await look("collectData", run)),
    constructComputedIntervals: async (_, run) => allChecked("interval", await look("constructComputedIntervals", run)),
    evaluate: async (_, run) => allChecked("finding", await look("evaluate", run)),
    cleanup: own.includes("cleanup") ? () => channel.ask("phase", "cleanup") : undefined,
    writeContentToStorage: own.includes("writeContentToStorage")
      ? (_, directory) => channel.ask("phase", "writeContentToStorage", directory)
      : undefined,
  };
}

async function nextBatch(reader: AsyncIterator<Interval> | undefined): Promise<Interval[]> {
  const batch: Interval[] = [];
  while (reader && batch.length < batchSize) {
    const { done, value } = await reader.next();
    if (done) break;
    batch.push(value);
  }
  return batch;
}
