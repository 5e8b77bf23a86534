const keptHead = 16 * 1024;
const keptTail = 48 * 1024;

/** The start and end of a stream of text, in bounded memory. */
export class BoundedOutput {
  #head = "";
  #tail = "";
  #total = 0;

  append(text: string): void {
    this.#total += text.length;
    const room = keptHead - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail += text.slice(room);
    if (this.#tail.length > 2 * keptTail) this.#tail = this.#tail.slice(-keptTail);
  }

  toString(): string {
    const tail = this.#tail.slice(-keptTail);
    const dropped = this.#total - this.#head.length - tail.length;
    return dropped === 0 ? this.#head + tail : `${this.#head}\n[${dropped} characters left out]\n${tail}`;
  }
}

/** The end of a program's output, to append to a message. Empty if there was none. */
export function quoteLastLines(output: string, count = 12): string {
  const lines = output.split(/\r?\n/).filter((line) => line.trim() !== "");
  if (lines.length === 0) return "";
  const quoted = lines.slice(-count).map((line) => `\n    ${line.slice(0, 500)}`);
  return `. Its last output:${quoted.join("")}`;
}
