/** A lock with several modes. Those of one mode hold it together, up to that mode's limit. */
export class ModeLock<Mode extends string> {
  #mode: Mode | undefined;
  #holders = 0;
  /** Those that were waiting when their mode's turn came. */
  #admitted: (() => void)[] = [];
  #waiting: { mode: Mode; start(): void }[] = [];

  constructor(private readonly limits: Record<Mode, number>) {}

  /** Gives the function that releases it, which may be called more than once. */
  async take(mode: Mode): Promise<() => void> {
    await new Promise<void>((start) => {
      // A newcomer joins only while no other mode waits, so that none can starve.
      if (mode === this.#mode && this.#waiting.length === 0) this.#admitted.push(start);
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
      this.#admitted = this.#waiting.filter(({ mode }) => mode === next.mode).map(({ start }) => start);
      this.#waiting = this.#waiting.filter(({ mode }) => mode !== next.mode);
    }
    while (this.#mode && this.#holders < this.limits[this.#mode] && this.#admitted.length > 0) {
      this.#holders++;
      this.#admitted.shift()?.();
    }
  }
}
