// The states that have been seen and that no step has judged yet, oldest first.
import type { LazyLine } from "../output/transcript.ts";

export interface SeenState {
  label: string;
  line: LazyLine;
  captures?: Record<string, string>;
  isPrompt: boolean;
  /** It ends no action, and fails no test: a prompt that is typed over, or a state whose trigger ignores states. */
  isOptional: boolean;
  /** It came before a command of the test, so it is not the answer to that command. */
  isStale?: boolean;
  /** How many times in a row. */
  count: number;
}

export const maxSeenStates = 10_000;

const isAnswer = ({ isPrompt, isOptional }: SeenState) => isPrompt && !isOptional;

export class SeenStates {
  #queue: SeenState[] = [];

  get all(): readonly SeenState[] {
    return this.#queue;
  }

  get hasPrompt(): boolean {
    return this.#queue.some(isAnswer);
  }

  /** Gives false if there is no room. */
  add(seen: SeenState): boolean {
    const last = this.#queue.at(-1);
    const isPlain = (one: SeenState) => !one.captures && !one.isStale;
    const repeats = last?.label === seen.label && isPlain(last) && isPlain(seen);
    if (repeats && last.isOptional === seen.isOptional) last.count++;
    else if (this.#queue.length < maxSeenStates) this.#queue.push(seen);
    else return false;
    return true;
  }

  next(): SeenState | undefined {
    return this.#take(0);
  }

  /** Takes the first prompt, and those typed over before it. All else keeps its order. */
  takePrompt(): SeenState | undefined {
    const first = this.#queue.findIndex(isAnswer);
    const prompt = this.#take(first);
    this.#queue = this.#queue.filter((one, i) => i >= first || !one.isPrompt);
    return prompt;
  }

  makeOptional(applies: (seen: SeenState) => boolean): void {
    for (const seen of this.#queue) seen.isOptional ||= applies(seen);
  }

  makeStale(applies: (seen: SeenState) => boolean): void {
    for (const seen of this.#queue) seen.isStale ||= applies(seen);
  }

  discard(applies: (seen: SeenState) => boolean): void {
    this.#queue = this.#queue.filter((seen) => !applies(seen));
  }

  #take(index: number): SeenState | undefined {
    const seen = this.#queue[index];
    if (seen && --seen.count === 0) this.#queue.splice(index, 1);
    return seen;
  }
}
