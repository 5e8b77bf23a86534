// The test's waits, for a state, a prompt or the line, and the verdict on states that are left at the end.

import { Failure } from "../../data/problem.ts";
import { now } from "../../util/clock.ts";
import type { Source } from "../../util/errors.ts";
import { formatDuration } from "../../util/time.ts";
import { shorten } from "../../util/words.ts";
import type { DialogueContext } from "./context.ts";
import type { DeviceInput } from "./link.ts";
import type { SeenState } from "./seen-states.ts";
import type { Watchdog } from "./watchdog.ts";
import type { Watcher } from "./watcher.ts";

export class Waits {
  constructor(
    private readonly context: DialogueContext,
    private readonly watcher: Watcher,
    private readonly watchdog: Watchdog,
  ) {}

  /** `isLastState` is false if the next step waits for a state too. */
  async forState(label: string, source?: Source, isLastState = true): Promise<void> {
    const context = this.context;
    this.watcher.isBeforeTest = false;
    context.log(`Looking for: ${label}`);
    context.awaiting = { kind: "state", description: `the state ${label} (${this.#spell([label])})`, source };
    for (;;) {
      await this.#until(() => context.seenStates.all.length > 0);
      for (let seen = context.seenStates.next(); seen; seen = context.seenStates.next()) {
        if (!this.#satisfies(seen, label, isLastState, source)) continue;
        context.log(`MOVED TO STATE= ${label}`);
        // Later lines may have captured other values since.
        context.values.capture(seen.captures);
        context.awaiting = undefined;
        this.watchdog.restart();
        return;
      }
    }
  }

  /** `written` is the command as the test has it. */
  async forPrompt(input: DeviceInput, written: string, source?: Source): Promise<void> {
    const context = this.context;
    const { switches, seenStates, options, dialogue } = context;
    const command = JSON.stringify(shorten(context.transcript.hide(written), 200));
    if (!switches.promptWait) {
      context.awaiting = { kind: "other", description: `the device to take ${command}`, source };
      await this.#until(() => input.isSent === true || switches.ignoring !== undefined);
      await context.sleep(options.noPromptWaitMs);
    } else {
      const description = `a prompt (${this.#spell([...dialogue.prompts])}) after ${command}`;
      const from = now();
      context.log(`Waiting for prompt for elem ${written}`);
      context.awaiting = { kind: "prompt", description, source };
      await this.#until(() => switches.ignoring !== undefined || (input.isSent === true && seenStates.hasPrompt));
      if (switches.ignoring === undefined) {
        context.values.capture(seenStates.takePrompt()?.captures);
        context.log("Found prompt!");
      }
      if (switches.timing) context.log(`Command ${command} took ${formatDuration(now() - from)}`);
      switches.timing = false;
    }
    context.awaiting = undefined;
  }

  /** Until all that the test has queued is typed, and `isBusy` no longer holds. */
  async forSending(isBusy: () => boolean): Promise<void> {
    const context = this.context;
    const { link } = this.watcher;
    context.awaiting = { kind: "other", description: "the device to take the last commands" };
    await this.#until(() => (link.isUp ? link.isIdle : !link.unsent));
    context.awaiting = { kind: "other", description: "the triggers to end" };
    await context.until(() => !isBusy() && (link.isIdle || !link.isUp));
  }

  /** Fails if the line drops during the sleep, because no marker could have been seen after that. */
  async forSleep(sleep: () => Promise<void>, source?: Source): Promise<void> {
    const { link } = this.watcher;
    const wasUp = link.isUp;
    await this.watchdog.pauseFor(sleep);
    if (wasUp && this.#hasEnded()) throw this.#ending("slept", source);
  }

  /** The first seen state that `applies`, that no step has consumed, and that is not tolerated. */
  leftover(applies: (label: string) => boolean): SeenState | undefined {
    const { tolerated } = this.watcher;
    return this.context.seenStates.all.find(
      (one) => !one.isOptional && !tolerated.has(one.label) && applies(one.label),
    );
  }

  judgeLeftovers(applies: (label: string) => boolean): void {
    const left = this.leftover(applies);
    if (!left) return;
    const message = `the state ${left.label} was seen, and no step of the test expects it there`;
    const source = this.context.dialogue.markers.find(({ label }) => label === left.label)?.source;
    throw new Failure({ message, source, notes: [`seen in: ${left.line()}`] });
  }

  #satisfies(seen: SeenState, wanted: string, isLastState: boolean, source?: Source): boolean {
    const context = this.context;
    const isConfig = context.phase === "initconfig";
    if (seen.label === wanted) {
      // A test may list each prompt that it typed over, but the last that it lists must be new.
      const isStale = seen.isStale && (isLastState || !seen.isPrompt);
      // A state's own trigger may have started the ignoring, and then it counts.
      if (!isStale && (isConfig || context.switches.ignoring !== "test")) return true;
      context.log(`IGNORED STATE ${seen.label}, which came before the command`);
      return false;
    }
    if (isConfig || seen.isOptional || this.watcher.tolerated.has(seen.label)) {
      context.log(`STATE ${seen.label} unexpected, but welcomed`);
      return false;
    }
    context.log(`FOUND= ${seen.label} , BUT WAS LOOKING FOR: ${wanted}`);
    const message = `found the state ${seen.label} while waiting for ${context.awaiting?.description}`;
    throw new Failure({ message, source, notes: [`seen in: ${seen.line()}`] });
  }

  async #until(holds: () => boolean): Promise<void> {
    const context = this.context;
    await context.until(() => holds() || this.#hasEnded());
    if (!holds()) throw this.#ending(`waited for ${context.awaiting?.description}`, context.awaiting?.source);
  }

  #hasEnded(): boolean {
    const { options, switches } = this.context;
    const willRestart = options.reconnect === undefined && switches.ignoring !== undefined;
    return this.watcher.link.endedBecause !== undefined && !willRestart;
  }

  #ending(doing: string, source?: Source): Failure {
    const { transport, endedBecause } = this.watcher.link;
    if (transport.kind === "program")
      return new Failure({ message: `${endedBecause} while the test ${doing}`, source });
    const notes = ["if the line is meant to drop, put IGNORE_STATES before the command, or set reconnect: true"];
    return new Failure({ message: `the line was dropped (${endedBecause}) while the test ${doing}`, source, notes });
  }

  #spell(labels: string[]): string {
    const markers = this.context.dialogue.markers.filter(({ label }) => labels.includes(label));
    return markers.map(({ text, pattern }) => (pattern ? `/${text}/` : JSON.stringify(text))).join(" or ") || "none";
  }
}
