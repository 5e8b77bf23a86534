// Injects the faults that steps have armed into one controller's traffic. It outlasts the controller's processes.
import type { JsonMap } from "../../data/json.ts";
import type { Client } from "../../kube/client.ts";
import type { Fault } from "../../plan/faults.ts";
import type { ArmedFault, FaultContext, FaultTarget } from "../../plan/injection.ts";
import { now } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { sleep, unlessAborted } from "../../util/time.ts";
import { listSome } from "../../util/words.ts";
import type { Answer, Interceptor, Passage } from "../interceptor.ts";
import { Kinds } from "../kinds.ts";
import { isRead, isWrite, type RequestInfo } from "../request-info.ts";
import { isHousekeeping, type SeenRequest, type TrafficListener } from "../traffic.ts";
import { armHold } from "./holds.ts";
import { LeaderLocks } from "./leader-locks.ts";
import { Rewind } from "./rewind.ts";
import { Watches } from "./watches.ts";
import { WriteFaults } from "./writes.ts";

export interface InjectorOptions {
  /** With the run's own rights. */
  client: Client;
  /** Kills the controller before it returns, and resolves when that is ready again. */
  crash(): Promise<void>;
  listsFromCache(): boolean;
  warn(message: string): void;
}

// A cache that is filled on demand may not be needed again. A new process that reads nothing for this long is done.
const startedUpMs = 1000;

export class FaultInjector implements FaultTarget, Interceptor, TrafficListener {
  readonly #kinds: Kinds;
  readonly #writes: WriteFaults;
  readonly #locks: LeaderLocks;
  readonly #watches = new Watches();
  readonly #rewinds = new Set<Rewind>();
  readonly #delays = new Set<{ namespace: string; ms: number }>();
  #restart?: Promise<void>;
  #readyAt = -Infinity;
  #wasKilled = false;
  /** Set from a kill until the next process is back. */
  #comeback?: { wasLeader: boolean };
  #readAt = 0;
  #missing: string[] = [];

  constructor(
    readonly name: string,
    private readonly options: InjectorOptions,
  ) {
    this.#kinds = new Kinds(options.client.discovery);
    this.#writes = new WriteFaults(name, options.client, this.#crash);
    this.#locks = new LeaderLocks(options.client);
  }

  arm(fault: Fault, context: FaultContext): ArmedFault {
    switch (fault.do) {
      case "lag":
      case "hide":
        return armHold(fault, context, this.#watches, this.name);
      case "rewind":
        return new Rewind(fault, context, {
          ...{ name: this.name, watches: this.#watches, rewinds: this.#rewinds, crash: this.#crash },
          listsFromCache: this.options.listsFromCache,
          untilBack: (signal) => this.untilBack(signal),
        });
      case "slow": {
        const delay = { namespace: context.namespace, ms: fault.delayMs };
        this.#delays.add(delay);
        return { finish: async () => {}, whyUnfired: () => [], lift: () => void this.#delays.delete(delay) };
      }
      default:
        return this.#writes.arm(fault, context);
    }
  }

  async admit(info: RequestInfo, signal: AbortSignal): Promise<string | undefined> {
    if (isWrite(info) && !isHousekeeping(info))
      for (const { namespace, ms } of [...this.#delays]) if (namespace === info.namespace) await sleep(ms, signal);
    return this.#kinds.of(info);
  }

  async answer(passage: Passage): Promise<Answer | undefined> {
    const { info, request, send } = passage;
    if (isWrite(info)) return this.#writes.answer(passage);
    if (!isRead(info) || isHousekeeping(info)) return send(request);
    if (info.verb !== "get") this.#readAt = now();
    this.#watches.admit(passage);
    if (info.verb === "watch") return this.#watches.open(passage);
    return [...this.#rewinds].find((one) => one.covers(info))?.list(passage) ?? send(request);
  }

  onRequest(request: SeenRequest): void {
    this.#writes.onRequest(request);
  }

  onStored(object: JsonMap, isNew: boolean): void {
    this.#locks.onStored(object, isNew);
  }

  /** Comes before each start of the controller, when its last process has ended. */
  async beforeStart(signal: AbortSignal): Promise<void> {
    const wasKilled = this.#wasKilled;
    this.#wasKilled = false;
    this.#watches.forgetProcess();
    const wasLeader = await this.#locks.release(wasKilled, signal).catch((error) => {
      signal.throwIfAborted();
      this.options.warn(`${this.name} must wait for its leader lock, which cannot be deleted: ${messageOf(error)}`);
      return true;
    });
    if (this.#comeback) this.#comeback.wasLeader ||= wasLeader;
  }

  downUntil(): number {
    return this.#restart ? now() : this.#readyAt;
  }

  async untilReady(signal: AbortSignal): Promise<void> {
    while (this.#restart) await unlessAborted(this.#restart, signal);
  }

  async untilBack(signal: AbortSignal): Promise<void> {
    const watches = this.#watches;
    try {
      for (; ; await sleep(10, signal)) {
        await this.untilReady(signal);
        if (this.#comeback?.wasLeader && !this.#locks.isLeader) continue;
        const hasStartedUp = this.#comeback && watches.isWatching && now() - this.#readAt > startedUpMs;
        if (watches.awaited.size === 0 || hasStartedUp) return;
      }
    } finally {
      // What never came back must not fail later steps too.
      this.#missing = [...watches.awaited];
      this.#comeback = undefined;
      watches.awaited.clear();
    }
  }

  whyNotBack(): string {
    if (this.#restart) return "it is not ready";
    return this.#missing.length > 0 ? `it does not watch ${listSome(this.#missing)} again` : "it is not the leader";
  }

  async resetBackoff(signal: AbortSignal): Promise<void> {
    if (!this.#watches.hasExpired) return;
    void this.#crash();
    await this.untilBack(signal);
  }

  readonly #crash = (): Promise<void> => {
    this.#comeback ??= { wasLeader: false };
    this.#wasKilled = true;
    this.#watches.awaitAll();
    const restart = this.options.crash().finally(() => {
      if (this.#restart === restart) this.#restart = undefined;
      this.#readyAt = now();
    });
    // A failed start ends the run, whether or not a step is waiting for it.
    restart.catch(() => {});
    this.#restart = restart;
    return restart;
  };
}
