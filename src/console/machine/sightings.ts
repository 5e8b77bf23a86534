// The states that have been seen and that no step has judged yet, oldest first.
import type { Shown } from "../output/transcript.ts";

export interface Sighting {
  label: string;
  line: Shown;
  captures?: Record<string, string>;
  isPrompt: boolean;
  /** It ends no action, and fails no test: a prompt that is typed over, or a state whose trigger ignores states. */
  isOptional: boolean;
  /** It came before a command of the test, so it is not the answer to that command. */
  isStale?: boolean;
  /** How many times in a row. */
  count: number;
}

export const maxSightings = 10_000;

const isAnswer = ({ isPrompt, isOptional }: Sighting) => isPrompt && !isOptional;

export class Sightings {
  #queue: Sighting[] = [];

  get all(): readonly Sighting[] {
    return this.#queue;
  }

  get hasPrompt(): boolean {
    return this.#queue.some(isAnswer);
  }

  /** Gives false if there is no room. */
  add(sighting: Sighting): boolean {
    const last = this.#queue.at(-1);
    const isPlain = (one: Sighting) => !one.captures && !one.isStale;
    const repeats = last?.label === sighting.label && isPlain(last) && isPlain(sighting);
    if (repeats && last.isOptional === sighting.isOptional) last.count++;
    else if (this.#queue.length < maxSightings) this.#queue.push(sighting);
    else return false;
    return true;
  }

  next(): Sighting | undefined {
    return this.#take(0);
  }

  /** Takes the first prompt, and those typed over before it. All else keeps its order. */
  takePrompt(): Sighting | undefined {
    const first = this.#queue.findIndex(isAnswer);
    const prompt = this.#take(first);
    this.#queue = this.#queue.filter((one, i) => i >= first || !one.isPrompt);
    return prompt;
  }

  makeOptional(applies: (sighting: Sighting) => boolean): void {
    for (const sighting of this.#queue) sighting.isOptional ||= applies(sighting);
  }

  makeStale(applies: (sighting: Sighting) => boolean): void {
    for (const sighting of this.#queue) sighting.isStale ||= applies(sighting);
  }

  discard(applies: (sighting: Sighting) => boolean): void {
    this.#queue = this.#queue.filter((sighting) => !applies(sighting));
  }

  #take(index: number): Sighting | undefined {
    const sighting = this.#queue[index];
    if (sighting && --sighting.count === 0) this.#queue.splice(index, 1);
    return sighting;
  }
}
