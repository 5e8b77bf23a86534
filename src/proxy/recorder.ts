// Puts a controller's traffic into the record. A loop's requests are counted, so that it cannot fill the disk.
import type { ControllerRequest, Emit, Permission } from "../record/events.ts";
import { BoundedMap } from "../util/collections.ts";
import { type ObjectName, objectKey, type SeenRequest, type TrafficListener, type Watch } from "./traffic.ts";

const foldMs = 1000;
const maxUnfolded = 10;

export class TrafficRecorder implements TrafficListener {
  readonly #told = new BoundedMap<string, true>();
  /** Like requests of this second: how many there were, and the latest of those that are not recorded yet. */
  readonly #recent = new Map<string, { total: number; folded?: ControllerRequest }>();
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly controller: string,
    private readonly emit: Emit,
  ) {}

  onRequest({ reason: _reason, version: _version, isEffective: _, isInformer: __, ...seen }: SeenRequest): void {
    const request = { controller: this.controller, ...seen };
    const key = `${seen.verb} ${seen.resource} ${seen.code} ${objectKey(seen)} ${seen.isInjected}`;
    const { total = 0, folded } = this.#recent.get(key) ?? {};
    const fold = { ...request, from: folded?.from ?? seen.from, count: (folded?.count ?? 0) + 1 };
    this.#recent.set(key, { total: total + 1, folded: total < maxUnfolded ? undefined : fold });
    if (total < maxUnfolded) this.emit({ type: "request", ...request });
    this.#timer ??= setTimeout(() => this.flush(), foldMs).unref();
  }

  onAllowed({ verb, group, resource, namespace }: Permission & ObjectName): void {
    if (!this.#isNew(`${verb} ${group} ${resource}`)) return;
    this.emit({ type: "permission-used", controller: this.controller, verb, group, resource, namespace });
  }

  onWatch(watch: Watch): void {
    if (this.#isNew(JSON.stringify(watch))) this.emit({ type: "watch-started", controller: this.controller, ...watch });
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const { folded } of this.#recent.values()) if (folded) this.emit({ type: "request", ...folded });
    this.#recent.clear();
  }

  #isNew(key: string): boolean {
    return !this.#told.has(key) && !!this.#told.set(key, true);
  }
}
