import { timerMs } from "../../util/time.ts";

/** A pause that an event can cut short. A ring before the pause is not lost. */
export class Alarm {
  #hasRung = false;
  #wake = () => {};

  ring(): void {
    this.#hasRung = true;
    this.#wake();
  }

  async pause(ms: number, signal: AbortSignal): Promise<void> {
    if (!this.#hasRung && !signal.aborted) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, timerMs(ms));
        signal.addEventListener("abort", this.#wake);
      });
      clearTimeout(timer);
      signal.removeEventListener("abort", this.#wake);
    }
    this.#hasRung = false;
    signal.throwIfAborted();
  }
}
