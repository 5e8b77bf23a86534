// Takes all monitors through their phases together: each leaves one phase before any enters the next.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { JsonMap } from "../../data/json.ts";
import { formatQuery, queryFor } from "../../data/objects.ts";
import { withoutSecrets } from "../../data/values.ts";
import type { Interval, MonitorResult } from "../../record/events.ts";
import { now } from "../../util/clock.ts";
import { BoundedMap } from "../../util/collections.ts";
import { sharedController } from "../../util/time.ts";
import type { ObservedRun } from "../api.ts";
import { WatchScope } from "../watching/scope.ts";
import { Watches } from "../watching/watches.ts";
import { CaseLog } from "./cases.ts";
import type { BuiltIn, BuiltInContext } from "./context.ts";
import type { MonitorHost } from "./host.ts";
import type { MonitorSettings } from "./settings.ts";
import { type Phase, Supervisor } from "./supervisor.ts";

export interface MonitorSource {
  name: string;
  /** `released` aborts when nothing more will be asked of the monitor. */
  load(context: BuiltInContext, released: AbortSignal): BuiltIn | Promise<BuiltIn>;
}

export class Monitoring {
  readonly #sources: Map<string, MonitorSource>;
  readonly #supervisors: Supervisor[];
  readonly #watches: Watches;
  readonly #resources = new BoundedMap<string, JsonMap>();
  readonly #collecting = sharedController();
  readonly #released = sharedController();
  readonly #from = now();
  readonly #hasRemovedNamespace: () => boolean;

  constructor(
    sources: MonitorSource[],
    private readonly settings: MonitorSettings,
    private readonly host: MonitorHost,
  ) {
    const { signal } = this.#collecting;
    const cases = new CaseLog();
    const scope = new WatchScope(host, settings, signal);
    this.#hasRemovedNamespace = () => cases.hasRemovedNamespace(scope);
    this.#sources = new Map(sources.map((source) => [source.name, source]));
    this.#watches = new Watches(host, settings, scope, signal);
    const keepResource = (object: JsonMap) =>
      void this.#resources.set(`${object.apiVersion} ${formatQuery(queryFor(object))}`, withoutSecrets(object));
    const shared = { host, settings, cases, scope, watches: this.#watches, signal, keepResource };
    this.#supervisors = sources.map(({ name }) => new Supervisor(name, shared));
    const stopListening = host.listen((event) => {
      cases.apply(event);
      if (event.type === "case-started" && event.namespace) this.#watches.enter(event.namespace);
      if (event.type === "case-finished") this.#watches.leaveUnless((namespace) => cases.isInUse(namespace));
    });
    signal.addEventListener("abort", stopListening);
    host.signal.addEventListener("abort", () => void this.cleanUp(), { signal: this.#released.signal });
  }

  /** Never rejects. */
  async start(): Promise<void> {
    await this.#all("load", async (_, supervisor) => {
      const { context, name } = supervisor;
      supervisor.monitor = (await this.#sources.get(name)?.load(context, this.#released.signal)) ?? {};
      if (context.stability === "disruptive" && supervisor.monitor.whenDisruptive === "skip") {
        context.skip("the suite is disruptive");
      }
    });
    await this.#all("startCollection", (monitor, { context }) => monitor.startCollection?.(context));
    if (this.settings.isEnforced) await this.#watches.synced();
  }

  /** Never rejects. */
  async finish(): Promise<(MonitorResult & { enforced: boolean })[]> {
    const { signal, storageDirectory } = this.host;
    const isThorough = this.settings.isEnforced || this.#hasRemovedNamespace();
    if (isThorough && !signal.aborted) await this.#watches.catchUp();
    this.#collecting.abort(new Error("the cases have ended"));
    const run: ObservedRun = {
      from: this.#from,
      to: now(),
      intervals: () => this.#intervals(),
      resources: async () => [...this.#resources.values()],
    };
    if (!signal.aborted) await this.#gather("collectData", run);
    await this.#gather("constructComputedIntervals", run);
    await this.#all("evaluate", async (monitor, { context }) => {
      if (signal.aborted) context.inconclusive("the run was cut short");
      for (const observation of (await monitor.evaluate?.(context, run)) ?? []) context.recorder.finding(observation);
    });
    await this.cleanUp();
    await this.#all("writeContentToStorage", (monitor, { context, name }) => {
      if (!monitor.writeContentToStorage) return undefined;
      const directory = join(storageDirectory, name);
      mkdirSync(directory, { recursive: true });
      return monitor.writeContentToStorage(context, directory);
    });
    const results = this.#supervisors.flatMap((supervisor) => supervisor.conclude());
    this.#released.abort();
    return results;
  }

  /** May be called at any time, and any number of times. */
  async cleanUp(): Promise<void> {
    await Promise.all(this.#supervisors.map((supervisor) => supervisor.cleanUp()));
  }

  #all<T>(phase: Phase, work: (monitor: BuiltIn, supervisor: Supervisor) => T | Promise<T>) {
    return Promise.all(this.#supervisors.map((one) => one.phase(phase, (monitor) => work(monitor, one))));
  }

  /** Intervals are recorded after all monitors have left the phase, so that none sees another's early. */
  async #gather(phase: "collectData" | "constructComputedIntervals", run: ObservedRun): Promise<void> {
    const given = await this.#all(phase, async (monitor, { context }) => (await monitor[phase]?.(context, run)) ?? []);
    for (const [i, supervisor] of this.#supervisors.entries()) {
      for (const interval of given[i] ?? []) supervisor.record(interval);
    }
  }

  async *#intervals(): AsyncGenerator<Interval> {
    for await (const event of this.host.events()) if (event.type === "interval") yield event;
  }
}
