// Finds any of many strings in a text, in one pass whose cost does not grow with their number.
export const minLength = 4;
const tableSize = 2 ** 20;

function hashAt(text: string, at: number): number {
  let hash = 0;
  for (let i = at; i < at + minLength; i++) hash = Math.imul(hash, 131) + text.charCodeAt(i);
  return hash & (tableSize - 1);
}

export class ValueIndex {
  readonly #values = new Set<string>();
  /** By the hash of a value's first characters, the lengths of the values that start so. */
  readonly #lengths = new Map<number, Set<number>>();
  #isStart: Uint8Array | undefined;

  add(value: string): void {
    if (value.length < minLength || this.#values.has(value)) return;
    const hash = hashAt(value, 0);
    this.#values.add(value);
    this.#lengths.set(hash, (this.#lengths.get(hash) ?? new Set()).add(value.length));
    this.#isStart ??= new Uint8Array(tableSize);
    this.#isStart[hash] = 1;
  }

  /** The start and end of each occurrence, by their starts. They may overlap. */
  find(text: string): [start: number, end: number][] {
    const found: [number, number][] = [];
    const isStart = this.#isStart;
    for (let at = 0; isStart && at + minLength <= text.length; at++) {
      const hash = hashAt(text, at);
      if (!isStart[hash]) continue;
      for (const length of this.#lengths.get(hash) ?? []) {
        if (at + length <= text.length && this.#values.has(text.slice(at, at + length))) found.push([at, at + length]);
      }
    }
    return found;
  }
}
