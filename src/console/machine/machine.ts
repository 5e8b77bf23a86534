// Walks the initial configuration and then the test, while the watcher follows the device.
import { setImmediate as nextTurn } from "node:timers/promises";
import { now } from "../../data/clock.ts";
import { messageOf, UserError } from "../../data/errors.ts";
import { Failure } from "../../data/problem.ts";
import { unlessAborted } from "../../data/time.ts";
import type { Device, Hook, Step } from "../../plan/dialogue.ts";
import { flatten, formatSteps, isModifier } from "../definition/steps.ts";
import type { Surroundings, Transport } from "../transports/transport.ts";
import type { Context } from "./context.ts";
import { type Actor, type Command, Effects, type PlainStep } from "./effects.ts";
import { Dice } from "./random.ts";
import { Triggers } from "./triggers.ts";
import { Waits } from "./waits.ts";
import { Watchdog } from "./watchdog.ts";
import { Watcher } from "./watcher.ts";

/** Shows the message, and resolves when the person has done as it says. */
export type Ask = (message: string, signal: AbortSignal) => Promise<void>;

export class Machine {
  /** When the step in progress began. */
  stepStartedAt = now();
  readonly #context: Context;
  readonly #ask: Ask;
  readonly #actor: Actor;
  readonly #watcher: Watcher;
  readonly #watchdog: Watchdog;
  readonly #effects: Effects;
  readonly #triggers: Triggers;
  readonly #waits: Waits;
  #hasSkipped = false;
  /** Waits that code has begun. One that it leaves behind would decide nothing. */
  #openWaits = 0;

  constructor(context: Context, transport: Transport, surroundings: Surroundings, ask: Ask) {
    this.#context = context;
    this.#ask = ask;
    this.#actor = { role: "test", dice: new Dice(context.seed, "test") };
    this.#watcher = new Watcher(context, transport, {
      beforeState: (label) => this.#triggers.runCritical(label),
      afterState: (label) => this.#triggers.run(label),
      onPassedOver: () => this.#watchdog.onUnexpectedState(),
    });
    this.#watchdog = new Watchdog(context, this.#watcher);
    this.#effects = new Effects(context, this.#watcher.link, surroundings);
    this.#triggers = new Triggers(context, this.#effects, (hook, actor) => this.#call(hook, actor));
    this.#waits = new Waits(context, this.#watcher, this.#watchdog);
  }

  get hasSkipped(): boolean {
    return this.#hasSkipped;
  }

  /** Resolves if the test passes. */
  async run(isPatient: boolean): Promise<void> {
    const context = this.#context;
    const { dialogue, options, transcript, counts } = context;
    const from = now();
    await this.#watcher.link.connect(isPatient);
    transcript.span(from, `connect to ${this.#watcher.link.transport.description}`);
    this.#watchdog.restart();
    if (dialogue.config.length > 0) {
      transcript.phase("initconfig");
      context.log("STARTED CONFIG!");
      await this.#walk(dialogue.config);
      context.log("ENDED CONFIG!");
    }
    context.phase = "test";
    transcript.phase("test");
    this.#watcher.dropConfigMarkers();
    this.#watchdog.startTest();
    for (let loop = 2; ; loop++) {
      await this.#walk(dialogue.test);
      if (loop > options.loops) break;
      this.#waits.judgeLeftovers(false);
      counts.set("test_loop", loop).set("test_timeouts", options.retries);
      context.log(`GOT TO LOOP..... ${loop}`);
      // A loop that never waits must still let the line and signals be heard.
      await nextTurn();
    }
    await this.#windDown();
    this.#waits.judgeLeftovers(true);
  }

  /** Call once there is a verdict. */
  async close(): Promise<void> {
    this.#watchdog.stop();
    this.#watcher.stop();
    this.#watcher.onPause(false);
    await Promise.all([this.#watcher.link.close(), this.#triggers.ended()]);
    this.#effects.logCounts();
  }

  async #walk(sequence: readonly Step[]): Promise<void> {
    const context = this.#context;
    const steps = this.#effects.draw(sequence, this.#actor.dice);
    for (const [i, step] of steps.entries()) {
      context.signal.throwIfAborted();
      this.stepStartedAt = now();
      if (step.type === "state") await this.#waits.forState(step.name, step.source);
      else if (step.type === "action") await this.#act(step.name, () => this.#isOutputAwaited(steps, i));
      else if (step.type === "call") await this.#callInTest(step);
      else if (step.type === "ask") {
        context.log(`ASKING: ${step.message}`);
        context.transcript.flush();
        await this.#watchdog.pauseFor(() => this.#ask(context.transcript.hide(step.message), context.signal));
      } else if (step.type === "modifier") {
        await this.#watchdog.pauseFor(async () => {
          if (step.name === "SLEEP_RANDOM") await this.#effects.sleepAtRandom(this.#actor.dice);
          else this.#effects.apply(step.name, step.name, "test");
        });
      }
      this.#effects.settleUp();
      if (step.type !== "command") context.transcript.span(this.stepStartedAt, `${step.type} ${step.name}`);
    }
  }

  async #act(name: string, isOutputAwaited: () => boolean): Promise<void> {
    const context = this.#context;
    const { switches, options } = context;
    const written = context.dialogue.actions.get(name) ?? [];
    const typesModifiers = context.phase === "initconfig" && !options.strict;
    context.log(`RUNNING ACTIONS: ${name} = ${formatSteps(written)}`);
    for (const step of this.#effects.draw(written, this.#actor.dice)) {
      context.signal.throwIfAborted();
      if (step.type === "command") {
        if (!switches.random || this.#winsToss(step, isOutputAwaited())) await this.#command(step);
      } else if (step.type === "call") await this.#callInTest(step);
      else if (step.type !== "modifier") continue;
      else if (typesModifiers) await this.#command({ type: "command", text: step.name, source: step.source });
      else if (step.name !== "SLEEP_RANDOM") this.#effects.apply(step.name, name, "test");
      else await this.#watchdog.sleepInAction(() => this.#effects.sleepAtRandom(this.#actor.dice));
    }
    switches.promptWait = true;
    switches.local = false;
  }

  async #command(step: Command): Promise<void> {
    const context = this.#context;
    if (context.switches.local) {
      context.awaiting = { kind: "other", description: "the LOCAL command to end", source: step.source };
      await this.#effects.runLocally(step);
      context.awaiting = undefined;
    } else {
      await this.#waits.forPrompt(this.#effects.type(step, "test"), step.text, step.source);
    }
    this.#watchdog.onCommandDone();
  }

  #winsToss({ text }: Command, isOutputAwaited: boolean): boolean {
    const context = this.#context;
    // overwatcher sends every command in the end, and its tests may count on their output.
    if (isOutputAwaited && !context.options.strict) {
      context.log(`No coin toss for ${JSON.stringify(text)}: the test awaits its output`);
      return true;
    }
    const wins = this.#actor.dice.fraction() < context.options.randomChance;
    context.log(`Random coin toss showed ${wins ? "True" : "False"} for ${JSON.stringify(text)}`);
    this.#hasSkipped ||= !wins;
    return wins;
  }

  /** Whether a state comes after this step before an action that is sure to run. */
  #isOutputAwaited(steps: readonly PlainStep[], index: number): boolean {
    const { dialogue, options } = this.#context;
    let isRandom = true;
    for (const [i, step] of [...steps.slice(index), ...(options.loops > 1 ? steps.slice(0, index) : [])].entries()) {
      if (step.type === "state") return true;
      for (const inner of step.type === "action" ? flatten(dialogue.actions.get(step.name) ?? []) : [step]) {
        if (isModifier(inner, "RANDOM_START", "RANDOM_STOP")) isRandom = isModifier(inner, "RANDOM_START");
        if (inner.type === "command" && !isRandom && i > 0) return false;
      }
    }
    return false;
  }

  /** Lets the last commands out, and the device's last words in. */
  async #windDown(): Promise<void> {
    const context = this.#context;
    const { link } = this.#watcher;
    context.awaiting = { kind: "other", description: "the last commands and triggers to end" };
    await context.until(() => (link.isIdle || !link.isUp) && !this.#triggers.isBusy);
    if (link.isUp && (context.options.strict || !this.#watcher.isAtRest)) await context.sleep(context.options.quietMs);
    this.#watcher.onPause(false);
    const [unsent] = link.isUp ? [] : link.unsent;
    if (unsent) context.transcript.warn(`the test ended with the line down, so "${unsent.text}" was never sent`);
  }

  async #callInTest({ name, run }: Step & { type: "call" }): Promise<void> {
    this.#context.awaiting = { kind: "other", description: `${name} to return` };
    await this.#call(run, this.#actor);
    if (this.#openWaits > 0) throw new UserError(`${name} returned without awaiting its wait for the device`);
    this.#context.awaiting = undefined;
    this.#watchdog.onCommandDone();
  }

  /** Gives nothing if the hook has finished already. */
  #call(hook: Hook, actor: Actor): Promise<void> | undefined {
    const blame = (error: unknown): never => {
      throw error instanceof Failure || error instanceof UserError ? error : new UserError(messageOf(error));
    };
    try {
      const result = hook(this.#deviceFor(actor));
      return result instanceof Promise ? unlessAborted(result, this.#context.signal).catch(blame) : undefined;
    } catch (error) {
      return blame(error);
    }
  }

  #deviceFor({ role, dice }: Actor): Device {
    const context = this.#context;
    const send = (text: string) => this.#watcher.link.send({ text, enters: true, by: role });
    const waiting = (work: () => Promise<void>) => {
      if (role === "trigger") throw new UserError("a trigger may send, but only the test may wait for the device");
      this.#openWaits++;
      const wait = work().then(() => void this.#openWaits--);
      // The code that began it may have gone on without it, or swallow its failure.
      wait.catch(context.fail);
      return wait;
    };
    return {
      send: (text) => void send(text),
      run: (text) =>
        waiting(async () => {
          await this.#waits.forPrompt(send(text), text);
          this.#watchdog.onCommandDone();
        }),
      wait: (label) =>
        waiting(async () => {
          const isKnown = context.dialogue.markers.some((marker) => marker.label === label);
          if (!isKnown) throw new UserError(`"${label}" is not the label of any marker`);
          await this.#waits.forState(label);
        }),
      sleep: (ms) => (role === "test" ? this.#watchdog.pauseFor(() => context.sleep(ms)) : context.sleep(ms)),
      log: (text) => context.log(text),
      random: (least, most) => dice.between(least, most),
      finish: (result, exitCode) => {
        const problem = exitCode === 0 ? undefined : { message: `the test ended itself as "${result}"` };
        context.end({ result, exitCode, problem });
      },
      values: context.values.current,
      counts: context.counts,
    };
  }
}
