// Counts the cases that use a namespace, so that the last one deletes it.

import { getOrInsert } from "../util/collections.ts";
import { unlessAborted, withResolvers } from "../util/time.ts";
import type { Entry } from "./journal/write.ts";

/** The cases that use one namespace of one cluster at the same time. The last to leave deletes it, if it is ours. */
export interface NamespaceUse {
  key: string;
  users: number;
  ours: boolean;
  /** It was there already, and has been marked if it had to be. */
  isKnown?: boolean;
  /** Set if it is ours. */
  entry?: Entry;
  /** Set while the last user deletes it. */
  ending?: Promise<unknown>;
}

export class NamespaceUses {
  readonly #current = new Map<string, NamespaceUse>();

  async join(key: string, signal: AbortSignal): Promise<NamespaceUse> {
    for (let ending = this.#current.get(key)?.ending; ending; ending = this.#current.get(key)?.ending) {
      await unlessAborted(ending, signal);
    }
    const use = getOrInsert(this.#current, key, () => ({ key, users: 0, ours: false }));
    use.users++;
    return use;
  }

  /** If the caller must delete the namespace, gives the function to call once it is gone. */
  leave(use: NamespaceUse): (() => void) | undefined {
    if (--use.users > 0) return undefined;
    if (!use.ours) {
      this.#current.delete(use.key);
      return undefined;
    }
    const { promise, resolve: ended } = withResolvers();
    use.ending = promise;
    return () => {
      this.#current.delete(use.key);
      ended();
    };
  }
}
