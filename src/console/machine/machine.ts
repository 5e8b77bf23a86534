// Walks the initial configuration and then the test, while the watcher follows the device.
import { setImmediate as nextTurn } from "node:timers/promises";
import { Failure } from "../../data/problem.ts";
import type { Device, Hook, Step } from "../../plan/dialogue.ts";
import { now } from "../../util/clock.ts";
import { messageOf, type Source, UserError } from "../../util/errors.ts";
import { unlessAborted } from "../../util/time.ts";
import { isModifier, waitsForPrompt } from "../definition/steps.ts";
import type { DialogueEnvironment, Transport } from "../transports/transport.ts";
import type { DialogueContext } from "./context.ts";
import { type Actor, type CommandStep, Effects } from "./effects.ts";
import { Random } from "./random.ts";
import { Triggers } from "./triggers.ts";
import { Waits } from "./waits.ts";
import { Watchdog } from "./watchdog.ts";
import { Watcher } from "./watcher.ts";

/** Shows the message, and resolves when the person has done as it says. */
export type Ask = (message: string, signal: AbortSignal) => Promise<void>;

export class Machine {
  /** When the step in progress began. */
  stepStartedAt = now();
  readonly #actor: Actor;
  readonly #watcher: Watcher;
  readonly #watchdog: Watchdog;
  readonly #effects: Effects;
  readonly #triggers: Triggers;
  readonly #waits: Waits;
  hasSkipped = false;
  /** Whether a step of its own, rather than an action or a trigger, has asked for states to be ignored. */
  #isIgnoringAsked = false;
  /** An action that ran while states were still ignored because of an earlier one, with no wait since. */
  #unwatched?: Step & { type: "action" };
  /** Waits that a hook has started. One that it does not await would check nothing. */
  #openWaits = 0;

  constructor(
    private readonly context: DialogueContext,
    transport: Transport,
    environment: DialogueEnvironment,
    private readonly ask: Ask,
  ) {
    this.#actor = { role: "test", random: new Random(context.seed, "test") };
    this.#watcher = new Watcher(context, transport, {
      beforeState: (label) => this.#triggers.runCritical(label),
      afterState: (label) => this.#triggers.run(label),
    });
    this.#watchdog = new Watchdog(context, this.#watcher);
    this.#effects = new Effects(context, this.#watcher.link, environment);
    this.#triggers = new Triggers(context, this.#effects, (hook, actor) => this.#call(hook, actor));
    this.#waits = new Waits(context, this.#watcher, this.#watchdog);
  }

  /** Resolves if the test passes. */
  async run(retriesConnecting: boolean): Promise<void> {
    const context = this.context;
    const { dialogue, options, transcript, counts } = context;
    const from = now();
    await this.#watcher.link.connect(retriesConnecting);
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
    this.#watcher.isBeforeTest = true;
    this.#watchdog.restart();
    for (let loop = 2; ; loop++) {
      await this.#walk(dialogue.test);
      if (loop > options.loops) break;
      // A state that some step waits for may yet be taken.
      this.#waits.judgeLeftovers((label) => !this.#watcher.isAwaited(label));
      counts.set("test_loop", loop).set("test_timeouts", options.retries);
      transcript.release();
      context.log(`GOT TO LOOP..... ${loop}`);
      // Yields, so that input and signals are handled even in a loop that never waits.
      await nextTurn();
    }
    await this.#finish();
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
    const context = this.context;
    const steps = this.#effects.draw(sequence, this.#actor.random);
    for (const [i, step] of steps.entries()) {
      context.signal.throwIfAborted();
      this.stepStartedAt = now();
      this.#noteWatching(step);
      if (step.type === "state") await this.#waits.forState(step.name, step.source, steps[i + 1]?.type !== "state");
      else if (step.type === "action") await this.#act(step.name);
      else if (step.type === "call") await this.#callInTest(step);
      else if (step.type === "ask") {
        context.log(`ASKING: ${step.message}`);
        context.transcript.flush();
        await this.#watchdog.pauseFor(() => this.ask(context.transcript.hide(step.message), context.signal));
      } else if (step.type === "modifier") {
        if (step.name === "SLEEP_RANDOM") await this.#sleep(step.source);
        else this.#effects.apply(step.name, step.name, "test");
      }
      this.#effects.finishStep();
      if (step.type !== "command") context.transcript.span(this.stepStartedAt, `${step.type} ${step.name}`);
    }
  }

  #noteWatching(step: Step): void {
    const { switches, dialogue } = this.context;
    this.#isIgnoringAsked = isModifier(step, "IGNORE_STATES") || (this.#isIgnoringAsked && !!switches.ignoring);
    if (step.type === "state" || step.type === "call") this.#unwatched = undefined;
    if (step.type !== "action" || !waitsForPrompt(dialogue.actions.get(step.name) ?? [])) return;
    this.#unwatched = switches.ignoring && !this.#isIgnoringAsked ? step : undefined;
  }

  async #act(name: string): Promise<void> {
    const context = this.context;
    const { switches } = context;
    const written = context.dialogue.actions.get(name) ?? [];
    // Without its commands, one of which may turn out to be a password.
    context.log(`RUNNING ACTIONS: ${name}`);
    for (const step of this.#effects.draw(written, this.#actor.random)) {
      context.signal.throwIfAborted();
      if (step.type === "command") {
        if (!switches.random || this.#winsToss(step)) await this.#command(step);
      } else if (step.type === "call") await this.#callInTest(step);
      else if (step.type !== "modifier") continue;
      else if (step.name !== "SLEEP_RANDOM") this.#effects.apply(step.name, name, "test");
      else await this.#sleep(step.source);
    }
    switches.promptWait = true;
    switches.local = false;
  }

  #sleep(source?: Source): Promise<void> {
    return this.#waits.forSleep(() => this.#effects.sleepAtRandom(this.#actor.random), source);
  }

  async #command(step: CommandStep): Promise<void> {
    const context = this.context;
    if (context.switches.local) {
      context.awaiting = { kind: "other", description: "the LOCAL command to end", source: step.source };
      this.#watcher.beforeCommand();
      await this.#effects.runLocally(step);
      context.awaiting = undefined;
    } else {
      await this.#waits.forPrompt(this.#effects.type(step, "test"), step.text, step.source);
    }
    this.#watchdog.restart();
  }

  #winsToss({ text }: CommandStep): boolean {
    const context = this.context;
    const wins = this.#actor.random.fraction() < context.options.randomChance;
    context.log(`Random coin toss showed ${wins ? "True" : "False"} for ${JSON.stringify(text)}`);
    this.hasSkipped ||= !wins;
    return wins;
  }

  /** Sends the last commands, reads the device's remaining output, and checks it. */
  async #finish(): Promise<void> {
    const [context, watcher, waits] = [this.context, this.#watcher, this.#waits];
    if (this.#unwatched) {
      const { name, source } = this.#unwatched;
      const message = `states were still ignored when the action "${name}" ran, so its answer was never judged`;
      throw new UserError(`${message}; wait for a state before it, or start it with NOPRWAIT`, source);
    }
    await waits.forSending(() => this.#triggers.isBusy);
    await this.#watchdog.pauseFor(async () => {
      await context.until(() => !watcher.link.isUp, context.options.quietMs);
      watcher.onPause(false);
      waits.judgeLeftovers(() => true);
      // A test may end during a boot, so from here on only forbidden states fail it.
      if (watcher.forbidden.size === 0 || context.switches.ignoring) return;
      await watcher.drainOutput(() => waits.leftover(this.#isForbidden) !== undefined);
    });
    await waits.forSending(() => this.#triggers.isBusy);
    waits.judgeLeftovers(this.#isForbidden);
  }

  readonly #isForbidden = (label: string) => this.#watcher.forbidden.has(label);

  async #callInTest({ name, run }: Step & { type: "call" }): Promise<void> {
    this.context.awaiting = { kind: "other", description: `${name} to return` };
    await this.#call(run, this.#actor);
    if (this.#openWaits > 0) throw new UserError(`${name} returned without awaiting its wait for the device`);
    this.context.awaiting = undefined;
    this.#watchdog.restart();
  }

  /** Gives nothing if the hook has finished already. */
  #call(hook: Hook, actor: Actor): Promise<void> | undefined {
    const blame = (error: unknown): never => {
      throw error instanceof Failure || error instanceof UserError ? error : new UserError(messageOf(error));
    };
    try {
      const result = hook(this.#deviceFor(actor)) as Partial<PromiseLike<unknown>> | undefined;
      // An assertion library may give a promise of its own kind.
      if (typeof result?.then !== "function") return undefined;
      return unlessAborted(Promise.resolve(result), this.context.signal).then(() => {}, blame);
    } catch (error) {
      return blame(error);
    }
  }

  #deviceFor({ role, random }: Actor): Device {
    const context = this.context;
    const send = (text: string) => this.#watcher.link.send({ text, enters: true, by: role });
    const waiting = (work: () => Promise<void>) => {
      if (role === "trigger") throw new UserError("a trigger may send, but only the test may wait for the device");
      this.#openWaits++;
      const wait = work().then(() => void this.#openWaits--);
      // The hook may not await it, or may swallow its failure.
      wait.catch(context.fail);
      return wait;
    };
    return {
      send: (text) => void send(text),
      run: (text) =>
        waiting(async () => {
          await this.#waits.forPrompt(send(text), text);
          this.#watchdog.restart();
        }),
      wait: (label) =>
        waiting(async () => {
          const isKnown = context.dialogue.markers.some((marker) => marker.label === label);
          if (!isKnown) throw new UserError(`"${label}" is not the label of any marker`);
          await this.#waits.forState(label);
        }),
      sleep: (ms) => (role === "test" ? this.#watchdog.pauseFor(() => context.sleep(ms)) : context.sleep(ms)),
      log: (text) => context.log(text),
      random: (min, max) => random.between(min, max),
      finish: (result, exitCode) => {
        try {
          if (exitCode === 0 && context.phase === "test") this.#waits.judgeLeftovers(this.#isForbidden);
        } catch (error) {
          context.fail(error);
        }
        const problem = exitCode === 0 ? undefined : { message: `the test ended itself as "${result}"` };
        context.end({ result, exitCode, problem });
      },
      values: context.values.current,
      counts: context.counts,
    };
  }
}
