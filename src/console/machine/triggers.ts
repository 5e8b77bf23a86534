// Runs a label's trigger. One that has to wait continues in the background, while matching goes on.

import type { Hook } from "../../plan/dialogue.ts";
import { getOrInsert } from "../../util/collections.ts";
import { UserError } from "../../util/errors.ts";
import { isCritical } from "../definition/steps.ts";
import type { DialogueContext } from "./context.ts";
import type { Actor, Effects } from "./effects.ts";
import { Random } from "./random.ts";

const maxRunning = 1000;

export class Triggers {
  readonly #actors = new Map<string, Actor>();
  readonly #running = new Set<Promise<unknown>>();
  #sleeping = 0;

  constructor(
    private readonly context: DialogueContext,
    private readonly effects: Effects,
    private readonly call: (hook: Hook, actor: Actor) => Promise<void> | undefined,
  ) {}

  /** Whether one is in the midst of anything but a sleep. */
  get isBusy(): boolean {
    return this.#running.size > this.#sleeping;
  }

  runCritical(label: string): void {
    for (const step of this.context.dialogue.triggers.get(label) ?? []) {
      if (step.type === "modifier" && step.name !== "SLEEP_RANDOM" && isCritical(step)) {
        this.effects.apply(step.name, label, "trigger");
      }
    }
  }

  run(label: string): void {
    const context = this.context;
    if (!context.switches.triggers || !context.dialogue.triggers.has(label)) return;
    const work = this.#work(label);
    const first = work.next();
    if (first.done) return;
    const finish = async () => {
      await first.value;
      for (const wait of work) await wait;
    };
    const running: Promise<unknown> = finish()
      .catch(context.fail)
      .finally(() => this.#running.delete(running) && context.changed());
    if (this.#running.add(running).size > maxRunning) {
      throw new UserError(`triggers start faster than they finish: over ${maxRunning} are running`);
    }
  }

  /** Call once there is a verdict, which cuts their waits short. */
  async ended(): Promise<void> {
    await Promise.all(this.#running);
  }

  async #sleep(random: Random): Promise<void> {
    this.#sleeping++;
    this.context.changed();
    await this.effects.sleepAtRandom(random);
    this.#sleeping--;
  }

  /** Yields what it must wait for. Up to the first such wait it runs at once, before the next line is matched. */
  *#work(label: string): Generator<Promise<void>> {
    const { dialogue, seed } = this.context;
    const effects = this.effects;
    const actor = getOrInsert(this.#actors, label, () => ({
      role: "trigger" as const,
      random: new Random(seed, `trigger ${label}`),
    }));
    const steps = dialogue.triggers.get(label)?.filter((step) => !isCritical(step)) ?? [];
    let isLocal = false;
    for (const step of effects.draw(steps, actor.random)) {
      if (step.type === "command" && isLocal) yield effects.runLocally(step);
      else if (step.type === "command") effects.type(step, "trigger");
      else if (step.type === "call") {
        const pending = this.call(step.run, actor);
        if (pending) yield pending;
      } else if (step.type !== "modifier") continue;
      else if (step.name === "SLEEP_RANDOM") yield this.#sleep(actor.random);
      else if (step.name === "LOCAL") isLocal = true;
      // NOPRWAIT is ignored here: a trigger never waits for prompts, and must not affect the next action.
      else if (step.name !== "NOPRWAIT") effects.apply(step.name, label, "trigger");
    }
    effects.finishStep();
  }
}
