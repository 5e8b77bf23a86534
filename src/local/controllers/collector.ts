// The garbage collector and the quota controller look for new kinds when they start, and then only every 30 s, which
// no flag changes. So they run in a kube-controller-manager of their own, which is restarted for each new kind.
import { join } from "node:path";
import { describeFailure } from "../../process/child.ts";
import { type Daemon, startDaemon } from "../../process/daemon.ts";
import { sleep, unlessAborted, withResolvers } from "../../util/time.ts";
import type { ControllerContext } from "./context.ts";
import { CustomKinds } from "./custom-kinds.ts";

export interface CollectorProgram {
  file: string;
  flags: string[];
  folder: string;
}

const name = "garbage-collector";
const syncedLine = "Proceeding to collect garbage";
// It cannot sync while a kind's conversion webhook is down.
const maxSyncMs = 20_000;
// CRDs often come several in a row.
const quietMs = 100;
const maxGatherMs = 1000;
const pollMs = 20;

export class Collector {
  readonly #kinds: CustomKinds;
  #daemon?: Daemon;
  /** The kinds that were served when the running process started. Missing while there is none. */
  #known?: Set<string>;
  #isSynced = false;
  #change = withResolvers();

  constructor(
    private readonly context: ControllerContext,
    private readonly program: CollectorProgram,
  ) {
    this.#kinds = new CustomKinds(context, () => this.#change.resolve());
    context.signal.addEventListener("abort", () => void this.#daemon?.kill());
  }

  /** Ends with the context's signal, once the process has. */
  async run(): Promise<void> {
    const { signal, onError } = this.context;
    while (!signal.aborted) {
      try {
        await this.#runOnce();
      } catch (error) {
        onError(name, error);
        await sleep(1000, signal).catch(() => {});
      } finally {
        await this.#daemon?.kill();
      }
    }
  }

  /** Resolves once it is at work on every kind that is established now, or has had its time. */
  async untilCurrent(signal?: AbortSignal): Promise<void> {
    const wanted = await this.#kinds.read(signal);
    const isCurrent = () => this.#isSynced && wanted.every((kind) => this.#known?.has(kind));
    for (const deadline = performance.now() + maxSyncMs; !isCurrent() && performance.now() < deadline; )
      await sleep(pollMs, signal);
  }

  async #runOnce(): Promise<void> {
    const { signal } = this.context;
    const { file, flags, folder } = this.program;
    this.#isSynced = false;
    const known = new Set(await this.#kinds.served());
    this.#known = known;
    const startedAt = performance.now();
    const daemon = await startDaemon(file, flags, {
      cwd: folder,
      env: process.env,
      logFile: join(folder, `${name}.log`),
    });
    this.#daemon = daemon;
    let death: string | undefined;
    void daemon.exited.then((exit) => {
      death = describeFailure(name, exit);
      this.#change.resolve();
    });

    while (!death && !daemon.hasLogged(syncedLine) && performance.now() - startedAt < maxSyncMs)
      await sleep(pollMs, signal);
    this.#isSynced = true;
    // Or a stream of new CRDs would leave it no time to work.
    const earliest = performance.now() + (performance.now() - startedAt) / 2;
    while (!death && this.#kinds.established().every((kind) => known.has(kind))) {
      this.#change = withResolvers();
      await unlessAborted(this.#change.promise, signal);
    }
    if (death) throw new Error(death);
    await sleep(earliest - performance.now(), signal);
    // At once, since without the new kind it would let an owner go whose dependents are still to be orphaned.
    await daemon.kill();
    const deadline = performance.now() + maxGatherMs;
    do await sleep(quietMs, signal);
    while (performance.now() - this.#kinds.changedAt < quietMs && performance.now() < deadline);
  }
}
