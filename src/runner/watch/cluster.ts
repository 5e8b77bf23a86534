// The cluster that --watch starts, which outlasts each run.
import type { LocalCluster } from "../../local/cluster.ts";
import { sharedController, unlessAborted } from "../../util/time.ts";
import { startCluster } from "../cluster.ts";
import type { Session } from "../session.ts";

export class SharedCluster {
  #session: Session | undefined;
  /** What it was started for. Missing once it has failed. */
  #settings: string | undefined;
  #starting: Promise<LocalCluster | undefined> | undefined;
  #stopping = sharedController();
  #teardowns: (() => unknown)[] = [];
  #isDisposable = false;
  #runs = 0;

  /** Whether it ends with --watch, and earlier runs have left something in it. */
  get mayBeReplaced(): boolean {
    return this.#isDisposable && this.#runs > 1;
  }

  /** A run that ends meanwhile leaves the cluster starting. */
  async for(session: Session): Promise<LocalCluster | undefined> {
    this.#session = session;
    const settings = JSON.stringify(session.config.cluster);
    if (settings !== this.#settings) await this.stop();
    this.#settings = settings;
    this.#starting ??= this.#start(session);
    const local = await unlessAborted(this.#starting, session.signal);
    this.#isDisposable = local !== undefined && !local.isKept && !local.howToStop;
    this.#runs++;
    return local;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#starting?.catch(() => {});
    const teardowns = this.#teardowns.splice(0);
    this.#starting = this.#settings = undefined;
    [this.#stopping, this.#runs] = [sharedController(), 0];
    for (const teardown of teardowns) await teardown();
  }

  #start({ config, ui }: Session): Promise<LocalCluster | undefined> {
    const starting = startCluster({
      ...{ config, ui, signal: this.#stopping.signal },
      emit: (event) => void (this.#session?.state.status ?? this.#session?.emit(event)),
      defer: (teardown) => void this.#teardowns.push(teardown),
      stop: (reason) => {
        this.#settings = undefined;
        this.#session?.stop(reason);
      },
    });
    starting.catch(() => (this.#settings = undefined));
    return starting;
  }
}
