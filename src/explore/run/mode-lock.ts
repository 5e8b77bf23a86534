import { now } from "../../util/clock.ts";

/** `limit` may hold it at once. For `quantumMs`, newcomers may join though another mode waits. */
type ModeRules = { limit: number; quantumMs: number };

/** A lock with several modes, which take turns. */
export class ModeLock<Mode extends string> {
  #mode: Mode | undefined;
  #holders = 0;
  #since = 0;
  /** Those that were waiting when their mode's turn came. */
  #admitted: (() => void)[] = [];
  #waiting: { mode: Mode; start(): void }[] = [];

  constructor(private readonly rules: Record<Mode, ModeRules>) {}

  /** Gives the function that releases it, which may be called more than once. */
  async take(mode: Mode): Promise<() => void> {
    await new Promise<void>((start) => {
      const mayJoin = this.#waiting.length === 0 || now() - this.#since < this.rules[mode].quantumMs;
      if (mode === this.#mode && mayJoin) this.#admitted.push(start);
      else this.#waiting.push({ mode, start });
      this.#admit();
    });
    let isHeld = true;
    return () => {
      if (!isHeld) return;
      isHeld = false;
      this.#holders--;
      this.#admit();
    };
  }

  #admit(): void {
    const [next] = this.#waiting;
    if (this.#holders === 0 && this.#admitted.length === 0 && next) {
      this.#mode = next.mode;
      this.#since = now();
      this.#admitted = this.#waiting.filter(({ mode }) => mode === next.mode).map(({ start }) => start);
      this.#waiting = this.#waiting.filter(({ mode }) => mode !== next.mode);
    }
    while (this.#mode && this.#holders < this.rules[this.#mode].limit && this.#admitted.length > 0) {
      this.#holders++;
      this.#admitted.shift()?.();
    }
  }
}
