// Follows the device's output: decides when an unfinished line is judged, queues states and sets off triggers.
import { setImmediate as nextTurn } from "node:timers/promises";
import { now } from "../../data/clock.ts";
import { UserError } from "../../data/errors.ts";
import { timerMs } from "../../data/time.ts";
import { everyStep, isModifier } from "../definition/steps.ts";
import { type Judgement, type Match, Matcher } from "../text/matcher.ts";
import type { Transport } from "../transports/transport.ts";
import type { Context } from "./context.ts";
import { Link, type LinkListener, type Typing } from "./link.ts";
import { mostSightings, type Sighting } from "./sightings.ts";

export interface Reactions {
  /** Before the state is queued, and after. */
  beforeState(label: string): void;
  afterState(label: string): void;
  /** A step that waits for a state has passed over one that needed no queueing. */
  onPassedOver(): void;
}

/** overwatcher's quiet time. What it would have seen only after this long, we too treat with doubt until then. */
const longSilenceMs = 1000;
// It also covers a sleep of one second that began before the prompt came.
const typedOverWithinMs = 1.5 * longSilenceMs;

export class Watcher implements LinkListener {
  readonly link: Link;
  /** Whether the device has asked for input since we last typed. */
  isAtRest = false;
  readonly #context: Context;
  readonly #reactions: Reactions;
  readonly #matcher: Matcher;
  /** The labels that some step may wait for. */
  readonly #awaited: Set<string>;
  #timers?: NodeJS.Timeout[];
  #reads = 0;
  /** Whether we last typed at a device that had not asked, so that the next prompt may not be the last. */
  #isTypedAhead = true;
  #lastTyping?: Typing;
  #isTypingOver = false;
  #hasSeenPrompt = false;
  #waitingPrompt?: Sighting;

  constructor(context: Context, transport: Transport, reactions: Reactions) {
    const { dialogue, options } = context;
    const { markers, prompts, target } = dialogue;
    this.#context = context;
    this.#reactions = reactions;
    this.link = new Link(context, transport, this);
    this.#matcher = new Matcher({
      markers,
      prompts,
      strict: options.strict,
      splitsAtReturn: transport.kind === "telnet" || (target !== undefined && "endr" in target && !!target.endr),
      onJudged: (judgement) => this.#onJudged(judgement),
    });
    const steps = everyStep(dialogue);
    const hasCode = steps.some((step) => step.type === "call");
    const named = steps.flatMap((step) => (step.type === "state" ? step.name : []));
    this.#awaited = new Set(hasCode ? markers.map(({ label }) => label) : [...named, ...prompts]);
  }

  isAwaited(label: string): boolean {
    return this.#awaited.has(label);
  }

  /** Whether the state may come when another is awaited. */
  isTolerated(label: string): boolean {
    const { strict, strictStates } = this.#context.options;
    const [first] = this.#context.dialogue.triggers.get(label) ?? [];
    return !strictStates || isModifier(first, "NOTSTRICT") || (strict && this.isExemptIfStrict(label));
  }

  /** overwatcher's manual exempts these, and its code does not. */
  isExemptIfStrict(label: string): boolean {
    const { prompts, triggers } = this.#context.dialogue;
    const steps = triggers.get(label) ?? [];
    return prompts.has(label) || (steps.length > 0 && steps.every((step) => step.type === "modifier"));
  }

  dropConfigMarkers(): void {
    this.#matcher.markers = this.#matcher.markers.filter((marker) => !marker.configOnly);
  }

  stop(): void {
    for (const timer of this.#timers ?? []) clearTimeout(timer);
  }

  onText(text: string): void {
    this.#reads++;
    if (this.#waitingPrompt && /\n/.test(text)) this.#waitingPrompt.waitingSince = undefined;
    this.#matcher.push(text);
    this.#lookForAnswer();
    if (this.#timers) for (const timer of this.#timers) timer.refresh();
    else this.#startTimers();
  }

  onPause(isClosed: boolean): void {
    if (!isClosed) {
      this.#matcher.settle("quiet");
      return;
    }
    this.#matcher.endLine();
    this.#matcher.answered();
    this.#hasSeenPrompt = this.isAtRest = false;
    // overwatcher ignores states while telnet reconnects, and so may drop those that it holds.
    if (this.link.transport.kind === "telnet" && this.#context.switches.ignoring) {
      this.#context.sightings.makeOptional(() => true);
    }
  }

  onTyping(typing: Typing): void {
    const { sightings, options } = this.#context;
    if (typing.by === "test" || typing.by === "trigger") {
      this.#isTypingOver = true;
      this.#matcher.settleIfPrompted();
      this.#isTypingOver = false;
    }
    if (typing.by === "test") {
      const since = now() - typedOverWithinMs;
      sightings.makeOptional(({ isPrompt, waitingSince = 0 }) => isPrompt && (options.strict || waitingSince > since));
    }
    this.#isTypedAhead = !this.isAtRest;
    this.isAtRest = false;
    this.#lastTyping = typing;
    this.#matcher.typed(typing.text);
    this.#matcher.allowsRepeatedPrompt = typing.by === "wake";
  }

  onSent(): void {
    this.#lookForAnswer();
  }

  /** A prompt that a command of ours is waiting for needs no quiet time. */
  #lookForAnswer(): void {
    const { link } = this;
    const isAnswerDue = this.#context.awaiting?.kind === "prompt" && this.#lastTyping?.isSent && !this.#isTypedAhead;
    const isWoken = this.#lastTyping?.by === "wake";
    if (link.isGreeting ? !link.isIdle && !isWoken : isAnswerDue) this.#matcher.settleIfPrompted();
  }

  #startTimers(): void {
    const { quietMs } = this.#context.options;
    const settle = (moment: "quiet" | "silent") => async () => {
      // Timers run before reads, so on a busy machine a line may only seem to have gone quiet.
      const reads = this.#reads;
      await nextTurn();
      if (reads !== this.#reads || this.#context.verdict) return;
      try {
        this.#matcher.settle(moment);
        if (this.#hasSeenPrompt) this.link.endGreeting();
      } catch (error) {
        this.#context.fail(error);
      }
    };
    this.#timers = [
      setTimeout(settle("quiet"), timerMs(quietMs)),
      setTimeout(settle("silent"), timerMs(Math.max(quietMs, longSilenceMs))),
    ];
  }

  #onJudged({ raw, endsLine, matches }: Judgement): void {
    const context = this.#context;
    // First, since a capture may be a secret.
    for (const { captures } of matches) context.values.capture(captures);
    const line = context.transcript.received(raw, endsLine);
    if (matches.length === 0 || context.verdict) return;
    const hasPrompt = matches.some(({ marker }) => context.dialogue.prompts.has(marker.label));
    this.#hasSeenPrompt ||= hasPrompt;
    this.isAtRest ||= hasPrompt || !endsLine;
    if (hasPrompt && !this.#isTypedAhead) this.#matcher.answered();
    const willBeTypedOver = this.#isTypingOver || (this.link.isGreeting && !this.link.isIdle);
    if (!endsLine) this.link.endGreeting();
    for (const match of matches) this.#onMatch(match, line, endsLine, willBeTypedOver);
    context.changed();
  }

  #onMatch({ marker, captures, quirk }: Match, line: string, endsLine: boolean, willBeTypedOver: boolean): void {
    const context = this.#context;
    const { label, source } = marker;
    context.log(`FOUND ${label} state in ${line}`);
    if (quirk) {
      const how = quirk === "echo" ? "in the echo of our own command" : "only with the line's non-ASCII text left out";
      context.transcript.warn(
        `the marker "${label}" matched ${how}, as in overwatcher; with --strict it does not`,
        source,
      );
    }
    this.#reactions.beforeState(label);
    const isPrompt = context.dialogue.prompts.has(label);
    const wasIgnored = context.switches.ignoring !== undefined;
    this.#enqueue({
      label,
      line,
      captures: marker.pattern?.names.length ? captures : undefined,
      isPrompt,
      isOptional: wasIgnored || (isPrompt && willBeTypedOver),
      wasIgnored,
      waitingSince: isPrompt && !endsLine ? now() : undefined,
      wasProvoked: isPrompt && this.#lastTyping?.by === "watchdog",
      count: 1,
    });
    this.#reactions.afterState(label);
  }

  /** Leaves out what could change no verdict, so that a flood of markers takes no memory. */
  #enqueue(sighting: Sighting): void {
    const context = this.#context;
    const { sightings, phase, awaiting, options } = context;
    const { label, wasIgnored } = sighting;
    const isJudgedNow = awaiting?.kind === "state" && phase === "test";
    if (wasIgnored && (isJudgedNow || options.strict || !this.isAwaited(label))) {
      context.log(`IGNORED STATE ${label}`);
      return;
    }
    const isHarmless = this.isTolerated(label) || sighting.isOptional;
    if (!this.isAwaited(label)) {
      if (isHarmless && awaiting?.kind === "state") {
        context.log(`STATE ${label} unexpected, but welcomed`);
        this.#reactions.onPassedOver();
      }
      const isKnown = (one: Sighting) => one.label === label && !one.isOptional;
      if (isHarmless || (phase === "test" && sightings.all.some(isKnown))) return;
    }
    if (sighting.isPrompt) this.#waitingPrompt = sighting;
    if (sightings.add(sighting)) return;
    // The oldest are the first to go, where losing one cannot make the test pass.
    const spare = sightings.all.find((one) => one.isOptional || (this.isTolerated(one.label) && !one.isPrompt));
    if (!spare) throw new UserError(`over ${mostSightings} states have been seen that no step has taken`);
    const doomed = new Set(sightings.all.filter((one) => one.label === spare.label).slice(0, mostSightings / 10));
    sightings.discard((one) => doomed.has(one) && (one.isOptional || this.isTolerated(one.label)));
    sightings.add(sighting);
  }
}
