// The processes of one control plane: starts each, waits for it, notices if it dies, and stops them all.
import { join } from "node:path";
import { describeFailure } from "../process/child.ts";
import { type Daemon, type DaemonOptions, startDaemon } from "../process/daemon.ts";
import { quoteLastLines } from "../process/output.ts";
import { messageOf, UserError } from "../util/errors.ts";
import { shellJoin } from "../util/shell.ts";
import { formatDuration, sleep, TimeoutError, withTimeout } from "../util/time.ts";
import { ClusterFolder } from "./folder.ts";

export interface ComponentOptions {
  keep?: boolean;
  /** Where a kept cluster's folder is made. Default: among the temporary files. */
  keepIn?: string;
  onOutput?(program: string, text: string): void;
  signal?: AbortSignal;
  /** How long each program may take to become ready. Default 2 min. */
  readyTimeoutMs?: number;
}

export type LaunchOptions = Partial<Pick<DaemonOptions, "env" | "listener">>;

const probeEveryMs = 25;

/** etcd reads ETCD_* as flags, so those meant for another etcd would change ours or stop it. */
function environment(): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !name.startsWith("ETCD_") || name === "ETCD_UNSUPPORTED_ARCH",
  );
  return Object.fromEntries(inherited);
}

export class Components {
  readonly folder: ClusterFolder;
  /** Called if a process exits unexpectedly. */
  onDeath?: (message: string) => void;
  readonly #running = new Map<string, Daemon>();
  readonly #deaths = new Map<string, string>();
  readonly #optional = new Set<string>();
  #stopped?: Promise<void>;

  constructor(private readonly options: ComponentOptions) {
    this.folder = new ClusterFolder("control-plane", options.keep, options.keepIn);
  }

  /** Starts a program, or starts anew one that has died. Gives its pid. */
  async launch(name: string, file: string, flags: string[], more: LaunchOptions = {}): Promise<number> {
    const { keep, onOutput, signal } = this.options;
    signal?.throwIfAborted();
    if (this.#stopped) throw new Error("the cluster has been stopped");
    const daemon = await startDaemon(file, flags, {
      cwd: this.folder.path,
      env: environment(),
      logFile: join(this.folder.path, `${name}.log`),
      mayOutlive: keep,
      onOutput: onOutput && ((text) => onOutput(name, text)),
      ...more,
    });
    this.#running.set(name, daemon);
    this.#deaths.delete(name);
    void daemon.exited.then((exit) => {
      if (this.#stopped || this.#running.get(name) !== daemon) return;
      const message = describeFailure(name, exit);
      this.#deaths.set(name, message);
      this.onDeath?.(message);
      this.onDeath = undefined;
    });
    return daemon.pid;
  }

  /** Starts a program that the cluster can do without. Gives its last words if it ends before `probe` resolves. */
  async launchOptional(name: string, file: string, flags: string[], probe: () => Promise<unknown>) {
    this.#optional.add(name);
    await this.launch(name, file, flags);
    await this.waitFor(name, async () => void (this.#deaths.has(name) || (await probe())));
    const death = this.#deaths.get(name);
    if (death) this.#running.delete(name);
    this.#deaths.delete(name);
    this.#optional.delete(name);
    return death;
  }

  /** Stops a process without calling `onDeath`. */
  async end(name: string): Promise<void> {
    const daemon = this.#running.get(name);
    this.#running.delete(name);
    await daemon?.kill();
  }

  /** Repeats `probe` until it resolves. Fails as soon as any program has died. */
  async waitFor(name: string, probe: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { signal, readyTimeoutMs = 120_000 } = this.options;
    const deadline = performance.now() + readyTimeoutMs;
    let obstacle = "it does not answer";
    while (performance.now() < deadline && !this.#stopped) {
      // Another process on the port may accept a connection and never answer.
      const isReady = await withTimeout(2000, signal, probe).then(
        () => true,
        (error) => {
          if (!(error instanceof TimeoutError || error.cause instanceof TimeoutError)) obstacle = messageOf(error);
          return false;
        },
      );
      const [, death] = [...this.#deaths].find(([dead]) => !this.#optional.has(dead)) ?? [];
      if (death) throw new UserError(`cannot start the control plane: ${death}`);
      if (isReady) return;
      await sleep(probeEveryMs, signal);
    }
    const output = quoteLastLines(this.#running.get(name)?.lastOutput() ?? "");
    throw new UserError(`${name} was not ready in ${formatDuration(readyTimeoutMs)}: ${obstacle}${output}`);
  }

  get processes(): Record<string, number> {
    return Object.fromEntries([...this.#running].map(([name, { pid }]) => [name, pid]));
  }

  /** Lets the processes and their folder outlive the run. Returns a shell command that removes them. */
  release(): string {
    const daemons = [...this.#running.values()];
    for (const daemon of daemons) daemon.release();
    this.folder.release();
    const kill = shellJoin(["kill", "-s", "KILL", "--", ...daemons.map(({ pid }) => `-${pid}`)]);
    return `${kill}; ${shellJoin(this.folder.removal)}`;
  }

  /** Kills them outright: nothing needs saving, and an API server with open watches takes up to a minute to stop. */
  stop(): Promise<void> {
    this.#stopped ??= Promise.all([...this.#running.values()].map((daemon) => daemon.kill())).then(() =>
      this.folder.remove(),
    );
    return this.#stopped;
  }
}
