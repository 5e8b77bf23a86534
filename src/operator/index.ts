// Runs a suite's controllers: started in order after the set-up, and stopped in reverse after all cleanup.

import { join } from "node:path";
import type { JsonMap } from "../data/json.ts";
import { Failure, type Problem, problemsOf } from "../data/problem.ts";
import type { Controller } from "../plan/controllers.ts";
import { UserError } from "../util/errors.ts";
import { didYouMean } from "../util/spelling.ts";
import { sharedController, withTimeout } from "../util/time.ts";
import type { OperatorContext } from "./context.ts";
import { type HeldPort, holdFreePort } from "./held-port.ts";
import { ControllerLog } from "./log.ts";
import { ControllerProcess } from "./process.ts";
import { ServedWebhooks } from "./webhooks/served.ts";

/** What a controller keeps across restarts, and its latest process. */
interface Started {
  controller: Controller;
  variables: Record<string, string>;
  log: ControllerLog;
  process?: ControllerProcess;
}

export class LocalOperators {
  readonly #controllers: Controller[];
  readonly #context: OperatorContext;
  readonly #webhooks = new Map<Controller, ServedWebhooks>();
  readonly #ports = new Map<string, HeldPort>();
  readonly #started: Started[] = [];
  /** Aborted by a death and by `stop`, so that no start goes on waiting. */
  readonly #running = sharedController();
  #haveStarted = false;
  #restarts: Promise<unknown> = Promise.resolve();

  constructor(controllers: Controller[], context: OperatorContext) {
    this.#controllers = controllers;
    this.#context = context;
    // One that names its Services is asked before one that takes whatever there is.
    for (const one of controllers.toSorted((a, b) => Number(!a.webhooks?.services) - Number(!b.webhooks?.services))) {
      if (one.webhooks) this.#webhooks.set(one, new ServedWebhooks(one, one.webhooks, context));
    }
  }

  async intercept(manifest: JsonMap): Promise<JsonMap | undefined> {
    for (const [controller, webhooks] of this.#webhooks) {
      if (webhooks.claims(manifest)) return blaming(controller, webhooks.intercept(manifest));
    }
    return manifest;
  }

  async start(): Promise<void> {
    await this.#whileRunning(async (signal) => {
      for (const name of new Set(this.#controllers.flatMap(({ ports }) => ports))) {
        this.#ports.set(name, await holdFreePort());
      }
      for (const controller of this.#controllers) await blaming(controller, this.#startOne(controller, signal));
      signal.throwIfAborted();
      this.#haveStarted = true;
    });
  }

  async restart({
    name,
    crash = false,
    mutesEnd = false,
  }: {
    name?: string;
    crash?: boolean;
    mutesEnd?: boolean;
  } = {}): Promise<void> {
    const chosen = this.#started.filter(({ controller }) => name === undefined || controller.name === name);
    if (name !== undefined && chosen.length === 0) {
      const names = this.#started.map(({ controller }) => controller.name);
      throw new UserError(`no controller ${name} is running${didYouMean(name, names)}`);
    }
    // A crash is meant for this very moment, so it does not wait for its turn.
    const killed = Promise.all(crash ? chosen.map(({ process }) => process?.stop(true)) : []);
    const restarting = Promise.all([killed, this.#restarts]).then(() =>
      this.#whileRunning(async (signal) => {
        for (const { process, log } of chosen.toReversed()) {
          log.isMuted = mutesEnd;
          await process?.stop(crash);
          log.isMuted = false;
        }
        for (const one of chosen) await blaming(one.controller, this.#launch(one, signal));
      }),
    );
    this.#restarts = restarting.catch((error) => {
      if (!this.#running.signal.aborted && !this.#context.signal.aborted) problemsOf(error).map(this.#onDeath);
    });
    await restarting;
  }

  logsSince(at: number, most?: number): { name: string; lines: string[]; isWhole: boolean }[] {
    return this.#started.map(({ controller, log }) => ({ name: controller.name, ...log.since(at, most) }));
  }

  async stop(): Promise<void> {
    this.#running.abort(new UserError("the controllers have been stopped"));
    await this.#restarts;
    for (const webhooks of this.#webhooks.values()) await webhooks.withdraw();
    for (const { process, log } of this.#started.toReversed()) {
      await process?.stop();
      log.close();
    }
    for (const held of this.#ports.values()) await held.release();
  }

  async #whileRunning(work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const interrupt = this.#context.signal;
    const forward = () => this.#running.abort(interrupt.reason);
    interrupt.throwIfAborted();
    interrupt.addEventListener("abort", forward);
    await withTimeout(Infinity, this.#running.signal, work).finally(() =>
      interrupt.removeEventListener("abort", forward),
    );
  }

  async #startOne(controller: Controller, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const context = this.#context;
    const webhooks = this.#webhooks.get(controller);
    const ports = Object.fromEntries([...this.#ports].map(([name, { port }]) => [name, String(port)]));
    const variables = { ...ports, ...(await webhooks?.beforeStart(signal)) };
    for (const name of controller.ports) {
      await this.#ports.get(name)?.release();
      await context.network?.publish(Number(ports[name]));
    }
    const log = new ControllerLog(join(context.logDirectory, `controller-${controller.name}.log`), context);
    log.onLines = (lines) => context.onOutput(controller.name, lines);
    const started = { controller, variables, log };
    this.#started.push(started);
    await this.#launch(started, signal);
    await webhooks?.install(signal);
  }

  async #launch(started: Started, signal: AbortSignal): Promise<void> {
    const { controller, variables, log } = started;
    const webhooks = this.#webhooks.get(controller);
    const process = new ControllerProcess(controller, log, this.#context);
    started.process = process;
    const ended = sharedController();
    await process.start(variables, signal, (problem) => {
      this.#onDeath(problem);
      ended.abort(new Failure(problem));
      // A dead webhook would refuse the cleanup's requests.
      if (this.#haveStarted && !this.#context.survivesDeath) void webhooks?.withdraw();
    });
    await process.untilReady(webhooks ? [webhooks.probe] : [], AbortSignal.any([signal, ended.signal]));
  }

  /** Until all have started, a death fails the start instead of the run. */
  readonly #onDeath = (problem: Problem): void => {
    if (!this.#haveStarted || !this.#context.survivesDeath) this.#running.abort(new Failure(problem));
    if (this.#haveStarted) this.#context.onDeath(problem);
  };
}

async function blaming<T>({ name, source }: Controller, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new Failure({ message: `the controller ${name}: ${error.message}`, source: error.source ?? source });
  }
}
