import type { Source } from "../util/errors.ts";
import { formatSource } from "../util/errors.ts";
import { count } from "../util/words.ts";

/** Gathers warnings that differ only in their place, to give one for each message. */
export class FoldedWarnings {
  readonly #places = new Map<string, Map<string, Source | undefined>>();

  add(message: string, source?: Source): void {
    const places = this.#places.get(message) ?? new Map();
    this.#places.set(message, places.set(source ? formatSource(source) : "", source));
  }

  all(): { message: string; source?: Source }[] {
    return [...this.#places].map(([message, places]) => ({
      message: places.size > 1 ? `${message} (here and in ${count(places.size - 1, "more place")})` : message,
      source: places.get([...places.keys()].sort()[0] ?? ""),
    }));
  }
}
