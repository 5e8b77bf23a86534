// The namespaces that were made up for a run's latest cases. One may still be torn down after its case has ended.
import type { Place } from "../diagnose/backlog.ts";
import { BoundedMap } from "../util/collections.ts";

export class CaseNamespaces {
  readonly #names = new BoundedMap<string, true>(1000);

  add(name: string): void {
    this.#names.set(name, true);
  }

  /** Whether an object is in another case's namespace, or is named after one. */
  isOthers({ namespace, name = "" }: Place, own: string): boolean {
    if (namespace === own || name.includes(own)) return false;
    return this.#names.has(namespace ?? "") || [...this.#names.keys()].some((one) => name.includes(one));
  }
}
