/** The end of a log, which is where programs say what went wrong. */
export class LogTail<Entry extends { text: string }> {
  #entries: Entry[] = [];
  #length = 0;
  #dropped = 0;

  /** An entry costs `overhead` characters for its time and kind, however short its text. */
  constructor(
    private readonly maxLength: number,
    private readonly overhead = 40,
  ) {}

  add(entry: Entry): void {
    const isCut = entry.text.length > this.maxLength;
    const kept = isCut ? { ...entry, text: `…${entry.text.slice(-this.maxLength)}` } : entry;
    this.#entries.push(kept);
    this.#length += kept.text.length + this.overhead;
    if (this.#length > 2 * this.maxLength) this.kept();
  }

  kept(): { entries: Entry[]; dropped: number } {
    let excess = 0;
    for (const entry of this.#entries.slice(0, -1)) {
      if (this.#length <= this.maxLength) break;
      this.#length -= entry.text.length + this.overhead;
      excess++;
    }
    this.#entries = this.#entries.slice(excess);
    this.#dropped += excess;
    return { entries: this.#entries, dropped: this.#dropped };
  }
}
