// The test's two waits, for a state and for a prompt, and the verdict on states that are left at the end.
import { now } from "../../data/clock.ts";
import type { Source } from "../../data/errors.ts";
import { Failure } from "../../data/problem.ts";
import { formatDuration } from "../../data/time.ts";
import { shorten } from "../../data/words.ts";
import type { Context } from "./context.ts";
import type { Typing } from "./link.ts";
import type { Sighting } from "./sightings.ts";
import type { Watchdog } from "./watchdog.ts";
import type { Watcher } from "./watcher.ts";

export class Waits {
  readonly #context: Context;
  readonly #watcher: Watcher;
  readonly #watchdog: Watchdog;

  constructor(context: Context, watcher: Watcher, watchdog: Watchdog) {
    this.#context = context;
    this.#watcher = watcher;
    this.#watchdog = watchdog;
  }

  async forState(label: string, source?: Source): Promise<void> {
    const context = this.#context;
    context.log(`Looking for: ${label}`);
    context.awaiting = { kind: "state", description: `the state ${label} (${this.#spell([label])})`, source };
    for (;;) {
      await this.#until(() => context.sightings.all.length > 0);
      for (let seen = context.sightings.next(); seen; seen = context.sightings.next()) {
        if (!this.#satisfies(seen, label, source)) continue;
        context.log(`MOVED TO STATE= ${label}`);
        // Later lines may have captured other values since.
        context.values.capture(seen.captures);
        context.awaiting = undefined;
        this.#watchdog.onProgress();
        return;
      }
    }
  }

  /** `written` is the command as the test has it. */
  async forPrompt(typing: Typing, written: string, source?: Source): Promise<void> {
    const context = this.#context;
    const { switches, sightings, options, dialogue } = context;
    const command = JSON.stringify(shorten(context.transcript.hide(written), 200));
    if (!switches.promptWait) {
      context.awaiting = { kind: "other", description: `the device to take ${command}`, source };
      await this.#until(() => typing.isSent === true || switches.ignoring !== undefined);
      await context.sleep(options.noPromptWaitMs);
    } else {
      const description = `a prompt (${this.#spell([...dialogue.prompts])}) after ${command}`;
      const from = now();
      context.log(`Waiting for prompt for elem ${written}`);
      context.awaiting = { kind: "prompt", description, source };
      await this.#until(() => switches.ignoring !== undefined || (typing.isSent === true && sightings.hasPrompt));
      if (switches.ignoring === undefined) {
        context.values.capture(sightings.takePrompt()?.captures);
        context.log("Found prompt!");
      }
      if (switches.timing) context.log(`Command ${command} took ${formatDuration(now() - from)}`);
      switches.timing = false;
    }
    context.awaiting = undefined;
  }

  /** Between loops, a state that some step waits for may yet be taken. */
  judgeLeftovers(isLastLoop: boolean): void {
    const { sightings, switches, options, dialogue, transcript } = this.#context;
    const watcher = this.#watcher;
    const left = sightings.all.find(
      ({ label, isPrompt, isOptional }) =>
        !isPrompt && !isOptional && !watcher.isTolerated(label) && (isLastLoop || !watcher.isAwaited(label)),
    );
    if (!left || switches.ignoring) return;
    const message = `the state ${left.label} was seen, and no step of the test expects it there`;
    const source = dialogue.markers.find(({ label }) => label === left.label)?.source;
    if (options.strict) throw new Failure({ message, source, notes: [`seen in: ${left.line}`] });
    transcript.warn(`${message}; that passes, as in overwatcher, and fails with --strict`, source);
  }

  #satisfies(seen: Sighting, wanted: string, source?: Source): boolean {
    const context = this.#context;
    const { ignoring } = context.switches;
    const isConfig = context.phase === "initconfig";
    // A state's own trigger may have started the ignoring.
    const isIgnored = !isConfig && ignoring !== undefined && (ignoring === "test" || seen.wasIgnored);
    if (seen.label === wanted && !isIgnored) return true;
    if (isIgnored || seen.isOptional) {
      context.log(`IGNORED STATE ${seen.label}`);
      return false;
    }
    if (isConfig || this.#watcher.isTolerated(seen.label)) {
      context.log(`STATE ${seen.label} unexpected, but welcomed`);
      this.#watchdog.onUnexpectedState();
      return false;
    }
    context.log(`FOUND= ${seen.label} , BUT WAS LOOKING FOR: ${wanted}`);
    const notes = [`seen in: ${seen.line}`];
    if (seen.wasProvoked) notes.push(`${wanted} did not come in time; this prompt answers the watchdog's Enter`);
    else if (this.#watcher.isExemptIfStrict(seen.label)) {
      notes.push("overwatcher's manual allows this state anywhere, and its code does not; --strict allows it");
    }
    const message = `found the state ${seen.label} while waiting for ${context.awaiting?.description}`;
    throw new Failure({ message, source, notes });
  }

  async #until(holds: () => boolean): Promise<void> {
    const context = this.#context;
    const { link } = this.#watcher;
    await context.until(() => holds() || (link.endedBecause !== undefined && !this.#willRestart()));
    if (holds()) return;
    const { description, source } = context.awaiting ?? {};
    const what = link.transport.kind === "program" ? link.endedBecause : `the line was dropped (${link.endedBecause})`;
    throw new Failure({ message: `${what} while the test waited for ${description}`, source });
  }

  #willRestart(): boolean {
    return this.#context.options.reconnect === undefined && this.#context.switches.ignoring !== undefined;
  }

  #spell(labels: string[]): string {
    const markers = this.#context.dialogue.markers.filter(({ label }) => labels.includes(label));
    return markers.map(({ text, pattern }) => (pattern ? `/${text}/` : JSON.stringify(text))).join(" or ") || "none";
  }
}
