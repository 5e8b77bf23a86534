// Runs a suite's controllers: started in order after the set-up, and stopped in reverse after all cleanup.

import type { JsonMap } from "../data/json.ts";
import { Failure, type Problem } from "../data/problem.ts";
import type { Controller } from "../plan/controllers.ts";
import { UserError } from "../util/errors.ts";
import { sharedController } from "../util/time.ts";
import type { OperatorContext } from "./context.ts";
import { type HeldPort, holdFreePort } from "./held-port.ts";
import { ControllerProcess } from "./process.ts";
import { ServedWebhooks } from "./webhooks/served.ts";

export class LocalOperators {
  readonly #controllers: Controller[];
  readonly #context: OperatorContext;
  readonly #webhooks = new Map<Controller, ServedWebhooks>();
  readonly #ports = new Map<string, HeldPort>();
  readonly #processes: ControllerProcess[] = [];
  /** Until all have started, a death aborts this, and so fails the start instead of the run. */
  readonly #starting = sharedController();
  #haveStarted = false;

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
    const interrupt = this.#context.signal;
    const forward = () => this.#starting.abort(interrupt.reason);
    interrupt.throwIfAborted();
    interrupt.addEventListener("abort", forward);
    try {
      const { signal } = this.#starting;
      for (const name of new Set(this.#controllers.flatMap(({ ports }) => ports))) {
        this.#ports.set(name, await holdFreePort());
      }
      for (const controller of this.#controllers) await blaming(controller, this.#startOne(controller, signal));
      signal.throwIfAborted();
      this.#haveStarted = true;
    } finally {
      interrupt.removeEventListener("abort", forward);
    }
  }

  logsSince(at: number, most?: number): { name: string; lines: string[]; isWhole: boolean }[] {
    return this.#processes.map(({ name, log }) => ({ name, ...log.since(at, most) }));
  }

  async stop(): Promise<void> {
    for (const webhooks of this.#webhooks.values()) await webhooks.withdraw();
    for (const process of this.#processes.toReversed()) await process.stop();
    for (const held of this.#ports.values()) await held.release();
  }

  async #startOne(controller: Controller, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const webhooks = this.#webhooks.get(controller);
    const ports = Object.fromEntries([...this.#ports].map(([name, { port }]) => [name, String(port)]));
    const variables = { ...ports, ...(await webhooks?.beforeStart(signal)) };
    for (const name of controller.ports) await this.#ports.get(name)?.release();
    const process = new ControllerProcess(controller, this.#context);
    this.#processes.push(process);
    await process.start(variables, signal, (problem) => this.#onDeath(problem, webhooks));
    await process.untilReady(webhooks ? [webhooks.probe] : [], signal);
    await webhooks?.install(signal);
  }

  #onDeath(problem: Problem, webhooks: ServedWebhooks | undefined): void {
    if (!this.#haveStarted) {
      this.#starting.abort(new Failure(problem));
      return;
    }
    this.#context.onDeath(problem);
    // A dead webhook would refuse the cleanup's requests.
    void webhooks?.withdraw();
  }
}

async function blaming<T>({ name, source }: Controller, work: Promise<T>): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    throw new Failure({ message: `the controller ${name}: ${error.message}`, source: error.source ?? source });
  }
}
