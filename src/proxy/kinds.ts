// The kind that a request is about. Its URL has only the plural.
import type { Discovery } from "../kube/discovery.ts";
import { BoundedMap } from "../util/collections.ts";
import { withTimeout } from "../util/time.ts";
import type { RequestInfo } from "./request-info.ts";

// The request waits meanwhile.
const maxLookMs = 2000;

export class Kinds {
  readonly #known = new BoundedMap<string, string>();

  constructor(private readonly discovery: Pick<Discovery, "resources">) {}

  /** Nothing if the cluster does not serve it. */
  async of({ apiVersion, plural }: RequestInfo): Promise<string | undefined> {
    const key = `${apiVersion} ${plural}`;
    if (!this.#known.has(key)) {
      const looking = withTimeout(maxLookMs, undefined, (signal) => this.discovery.resources(apiVersion, signal));
      for (const one of await looking.catch(() => [])) this.#known.set(`${apiVersion} ${one.plural}`, one.kind);
    }
    return this.#known.get(key);
  }
}
