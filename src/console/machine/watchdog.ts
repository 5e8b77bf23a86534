// One timer for the whole dialogue. It may expire a few times in a loop; on a serial line each expiry sends an Enter.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Problem } from "../../data/problem.ts";
import { now } from "../../util/clock.ts";
import { formatDuration, timerMs } from "../../util/time.ts";
import { type DialogueContext, timedOut } from "./context.ts";
import type { DeviceLink } from "./link.ts";
import type { Watcher } from "./watcher.ts";

export class Watchdog {
  readonly #link: DeviceLink;
  #timer?: NodeJS.Timeout;
  #restartedAt = now();

  constructor(
    private readonly context: DialogueContext,
    private readonly watcher: Watcher,
  ) {
    this.#link = watcher.link;
  }

  restart(): void {
    const { timeoutMs } = this.context.options;
    this.#restartedAt = now();
    if (this.#timer) this.#timer.refresh();
    else if (Number.isFinite(timeoutMs)) this.#timer = setTimeout(() => void this.#check(), timerMs(timeoutMs));
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  async pauseFor(work: () => Promise<void>): Promise<void> {
    this.stop();
    await work();
    this.restart();
  }

  /** Timers run before reads, so on a busy machine the awaited text may be here and not yet judged. */
  async #check(): Promise<void> {
    const restartedAt = this.#restartedAt;
    try {
      await nextTurn();
      this.watcher.onPause(false);
      await nextTurn();
      if (this.#timer && restartedAt === this.#restartedAt && !this.context.verdict) this.#expire();
    } catch (error) {
      this.context.fail(error);
    }
  }

  #expire(): void {
    const context = this.context;
    const left = (context.counts.get("test_timeouts") ?? 0) - 1;
    if (left < 0) {
      context.end(timedOut(this.#explain()));
      return;
    }
    context.counts.set("test_timeouts", left);
    context.log(`GOT A TIMEOUT, giving it another try...we have ${left} left`);
    context.transcript.span(now(), `the watchdog expired, waiting for ${context.awaiting?.description}`, "warning");
    this.#timer?.refresh();
    if (this.#link.transport.kind === "serial" && this.#link.isUp) {
      this.#link.send({ text: "", enters: true, by: "watchdog" });
    }
  }

  #explain(): Problem {
    const { description = "the test to go on", source } = this.context.awaiting ?? {};
    const { outage, hasReceived, isUp } = this.#link;
    const waited = formatDuration(now() - this.#restartedAt);
    const notes = [`awaited: ${description}`];
    if (outage && (!isUp || outage.isRepeat)) {
      const unexplained = outage.isRepeat ? "drops again whenever it is opened" : "was not open again in time";
      const fate = outage.lastError ? `did not come back: ${outage.lastError}` : unexplained;
      return { message: `the line was dropped (${outage.reason}) and ${fate}`, source, notes };
    }
    if (!hasReceived) return { message: `the device is silent: it has sent nothing in ${waited}`, source, notes };
    const hints = outage ? [`the line was dropped a moment ago: ${outage.reason}`] : [];
    return { message: `timed out after ${waited}, waiting for ${description}`, source, notes: hints };
  }
}
