// Follows the device's output: decides when an unfinished line is judged, queues states and sets off triggers.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Marker } from "../../plan/dialogue.ts";
import { now } from "../../util/clock.ts";
import { UserError } from "../../util/errors.ts";
import { timerMs } from "../../util/time.ts";
import { awaitedLabels, everyStep, forbiddenLabels, toleratedLabels } from "../definition/steps.ts";
import type { LazyLine } from "../output/transcript.ts";
import { type Judgement, type MarkerMatch, Matcher } from "../text/matcher.ts";
import type { Transport } from "../transports/transport.ts";
import type { DialogueContext } from "./context.ts";
import { type DeviceInput, DeviceLink, type LinkListener } from "./link.ts";
import { maxSeenStates, type SeenState } from "./seen-states.ts";

export interface Reactions {
  /** Before the state is queued, and after. */
  beforeState(label: string): void;
  afterState(label: string): void;
}

/** overwatcher's quiet time. Text that overwatcher would match only after this silence waits as long here. */
const longSilenceMs = 1000;
/** A test with a forbidden marker ends after this much silence, or after three times as long if output continues. */
const lastSilenceMs = 1500;
const maxLastSilences = 3;

export class Watcher implements LinkListener {
  readonly link: DeviceLink;
  readonly tolerated: ReadonlySet<string>;
  readonly forbidden: ReadonlySet<string>;
  /** From the start of the test until its first command or state. */
  isBeforeTest = false;
  readonly #matcher: Matcher;
  /** The labels that some step may wait for. */
  readonly #awaited: Set<string>;
  readonly #secretCapturers: Marker[];
  #timers?: NodeJS.Timeout[];
  #reads = 0;
  #lastActiveAt = now();
  /** Whether the device has asked for input since we last typed. */
  #isAtRest = false;
  /** Whether we last typed at a device that had not asked, so that the next prompt may not be the last. */
  #isTypedAhead = true;
  #lastInput?: DeviceInput;
  #isTypingOver = false;
  #hasSeenPrompt = false;

  constructor(
    private readonly context: DialogueContext,
    transport: Transport,
    private readonly reactions: Reactions,
  ) {
    const { dialogue } = context;
    const { markers, prompts, target } = dialogue;
    this.link = new DeviceLink(context, transport, this);
    this.#secretCapturers = markers.filter(({ pattern }) =>
      pattern?.names.some((name) => dialogue.values.get(name)?.secret),
    );
    this.tolerated = toleratedLabels(dialogue);
    this.forbidden = forbiddenLabels(dialogue);
    const hasCode = everyStep(dialogue).some((step) => step.type === "call");
    this.#awaited = new Set(hasCode ? markers.map(({ label }) => label) : [...awaitedLabels(dialogue), ...prompts]);
    this.#matcher = new Matcher({
      markers,
      prompts,
      forbidden: hasCode ? new Set() : this.forbidden,
      splitsAtReturn: transport.kind === "telnet" || (target !== undefined && "endr" in target && !!target.endr),
      onJudged: (judgement) => this.#onJudged(judgement),
    });
  }

  isAwaited(label: string): boolean {
    return this.#awaited.has(label);
  }

  /** A banner, or what initconfig left, answers no command of the test. */
  beforeCommand(): void {
    if (this.isBeforeTest) this.context.seenStates.makeStale(() => true);
    this.isBeforeTest = false;
  }

  /** Reads the remaining output, until the line is silent or closed, or `isOver`. */
  async drainOutput(isOver: () => boolean): Promise<void> {
    const context = this.context;
    const silenceMs = Math.max(lastSilenceMs, context.options.quietMs);
    const deadline = now() + maxLastSilences * silenceMs;
    const timeLeft = () => Math.min(this.#lastActiveAt + silenceMs, deadline) - now();
    while (timeLeft() > 0 && !(await context.until(() => !this.link.isUp || isOver(), timeLeft()))) await nextTurn();
    this.#matcher.settle("silent");
  }

  dropConfigMarkers(): void {
    this.#matcher.markers = this.#matcher.markers.filter((marker) => !marker.configOnly);
  }

  stop(): void {
    for (const timer of this.#timers ?? []) clearTimeout(timer);
  }

  onText(text: string): void {
    this.#reads++;
    this.#lastActiveAt = now();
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
    this.#hasSeenPrompt = this.#isAtRest = false;
  }

  onTyping(input: DeviceInput): void {
    const { seenStates } = this.context;
    if (input.by === "test" || input.by === "trigger") {
      this.#isTypingOver = true;
      this.#matcher.settleIfPrompted();
      this.#isTypingOver = false;
    }
    if (input.by === "test") {
      this.beforeCommand();
      seenStates.makeOptional(({ isPrompt }) => isPrompt);
      seenStates.makeStale(({ isPrompt }) => isPrompt);
    }
    this.#isTypedAhead = !this.#isAtRest || /[\r\n]/.test(input.text);
    this.#isAtRest = false;
    this.#lastInput = input;
    this.#matcher.typed(input.text);
    this.#matcher.allowsRepeatedPrompt = input.by === "wake";
  }

  onSent(): void {
    this.#lastActiveAt = now();
    this.#lookForAnswer();
  }

  /** A prompt that a command of ours is waiting for needs no quiet time. */
  #lookForAnswer(): void {
    const { link } = this;
    const isAnswerDue = this.context.awaiting?.kind === "prompt" && this.#lastInput?.isSent && !this.#isTypedAhead;
    const isWoken = this.#lastInput?.by === "wake";
    if (link.isGreeting ? !link.isIdle && !isWoken : isAnswerDue) this.#matcher.settleIfPrompted();
  }

  #startTimers(): void {
    const { quietMs } = this.context.options;
    const settle = (moment: "quiet" | "silent") => async () => {
      // Timers run before reads, so on a busy machine a line may only seem to have gone quiet.
      const reads = this.#reads;
      await nextTurn();
      if (reads !== this.#reads || this.context.verdict) return;
      try {
        this.#matcher.settle(moment);
        if (this.#hasSeenPrompt) this.link.endGreeting();
      } catch (error) {
        this.context.fail(error);
      }
    };
    this.#timers = [
      setTimeout(settle("quiet"), timerMs(quietMs)),
      setTimeout(settle("silent"), timerMs(Math.max(quietMs, longSilenceMs))),
    ];
  }

  #onJudged({ raw, text, endsLine, matches }: Judgement): void {
    const context = this.context;
    // First, since a capture may be a secret.
    for (const { captures } of matches) context.values.capture(captures);
    // A pattern fires once a line, and may have taken only the start of a secret that came slowly.
    if (endsLine)
      for (const marker of this.#secretCapturers)
        context.values.hideCaptures(marker.pattern?.find(text.trim())?.captures);
    const line = context.transcript.received(raw, endsLine);
    if (matches.length === 0 || context.verdict) return;
    this.link.noteUse();
    const hasPrompt = matches.some(({ marker }) => context.dialogue.prompts.has(marker.label));
    this.#hasSeenPrompt ||= hasPrompt;
    this.#isAtRest ||= hasPrompt || !endsLine;
    if (hasPrompt && !this.#isTypedAhead) this.#matcher.answered();
    const willBeTypedOver = this.#isTypingOver || (this.link.isGreeting && !this.link.isIdle);
    if (!endsLine) this.link.endGreeting();
    for (const match of matches) this.#onMatch(match, line, willBeTypedOver);
    context.changed();
  }

  #onMatch({ marker, captures }: MarkerMatch, line: LazyLine, willBeTypedOver: boolean): void {
    const context = this.context;
    const { label } = marker;
    context.transcript.log(`FOUND ${label} state in `, line);
    this.reactions.beforeState(label);
    const isPrompt = context.dialogue.prompts.has(label);
    const kept = marker.pattern?.names.length ? captures : undefined;
    if (context.switches.ignoring) context.log(`IGNORED STATE ${label}`);
    else this.#enqueue({ label, line, captures: kept, isPrompt, isOptional: isPrompt && willBeTypedOver, count: 1 });
    this.reactions.afterState(label);
  }

  /** Leaves out what could change no verdict, so that a flood of markers takes no memory. */
  #enqueue(seen: SeenState): void {
    const context = this.context;
    const { seenStates, phase, awaiting } = context;
    const { label } = seen;
    if (!this.isAwaited(label)) {
      const isHarmless = this.tolerated.has(label);
      if (isHarmless && awaiting?.kind === "state") context.log(`STATE ${label} unexpected, but welcomed`);
      const isKnown = (one: SeenState) => one.label === label && !one.isOptional;
      if (isHarmless || (phase === "test" && seenStates.all.some(isKnown))) return;
    }
    if (seenStates.add(seen)) return;
    // Drops the oldest states, but only those whose loss cannot make the test pass.
    const spare = seenStates.all.find((one) => one.isOptional || (this.tolerated.has(one.label) && !one.isPrompt));
    if (!spare) throw new UserError(`over ${maxSeenStates} states have been seen that no step has taken`);
    const doomed = new Set(seenStates.all.filter((one) => one.label === spare.label).slice(0, maxSeenStates / 10));
    seenStates.discard((one) => doomed.has(one) && (one.isOptional || this.tolerated.has(one.label)));
    seenStates.add(seen);
  }
}
