// Runs one monitor. Its errors and timeouts fail its own check, and nothing else.

import type { Finding, Interval, MonitorResult } from "../../record/events.ts";
import { now } from "../../util/clock.ts";
import { messageOf } from "../../util/errors.ts";
import { formatDuration, TimeoutError, unlessAborted, withTimeout } from "../../util/time.ts";
import type { Observation } from "../api.ts";
import type { Subscription } from "../watching/watches.ts";
import type { BuiltIn, BuiltInContext, MonitorCheck, SharedServices } from "./context.ts";
import { FindingLog } from "./findings.ts";

export type Phase = Exclude<keyof BuiltIn, "checks" | "whenDisruptive"> | "load";

const defaultChecks = [{ name: "has no findings", heading: "it has findings" }];
const afterInterruptMs = 5000;
// Starting a worker thread may take longer than a short phase timeout.
const minLoadMs = 30_000;

export class Supervisor {
  readonly context: BuiltInContext;
  monitor: BuiltIn = {};
  readonly #findings: FindingLog;
  readonly #needed: Subscription[] = [];
  /** By check, or by "" for all. */
  readonly #inconclusive = new Map<string, string>();
  #skipped: string | undefined;
  #fault: string | undefined;
  #hasStarted = false;
  #cleaning: Promise<unknown> = Promise.resolve();
  #isOver = false;

  constructor(
    readonly name: string,
    private readonly shared: SharedServices,
  ) {
    this.#findings = new FindingLog(
      name,
      shared.cases,
      (finding) => this.#excuse(finding),
      (interval) => this.record(interval),
    );
    this.context = this.#makeContext();
  }

  get isWorking(): boolean {
    return this.#skipped === undefined && this.#fault === undefined;
  }

  get #checks(): MonitorCheck[] {
    return this.monitor.checks ?? defaultChecks;
  }

  /** Never rejects. Returns undefined if the monitor was skipped or has failed. */
  async phase<T>(phase: Phase, work: (monitor: BuiltIn) => T | Promise<T>): Promise<T | undefined> {
    if (!this.isWorking && phase !== "cleanup") return undefined;
    this.#hasStarted ||= phase === "startCollection";
    const { settings, host } = this.shared;
    const ownMs = Math.max(settings.phaseTimeoutMs, phase === "load" ? minLoadMs : 0);
    const ms = Math.min(ownMs, host.signal.aborted ? afterInterruptMs : Infinity);
    const interrupt = host.signal.aborted || phase === "cleanup" ? undefined : host.signal;
    try {
      return await withTimeout(ms, interrupt, async (limit) =>
        unlessAborted(Promise.resolve(work(this.monitor)), limit),
      );
    } catch (error) {
      if (interrupt?.aborted) return undefined;
      const how =
        error instanceof TimeoutError ? `did not end in ${formatDuration(ms)}` : `failed: ${messageOf(error)}`;
      this.#fault ??= `${phase} ${how}`;
      return undefined;
    }
  }

  /** Overlapping calls run one after another. */
  cleanUp(): Promise<unknown> {
    if (!this.#hasStarted) return this.#cleaning;
    this.#cleaning = this.#cleaning.then(() => this.phase("cleanup", (monitor) => monitor.cleanup?.(this.context)));
    return this.#cleaning;
  }

  record(interval: Interval): void {
    if (!this.#isOver) this.shared.host.emit({ type: "interval", ...interval });
  }

  /** Whatever the monitor reports after this is ignored. */
  conclude(): (MonitorResult & { enforced: boolean })[] {
    const { isEnforced } = this.shared.settings;
    this.#isOver = true;
    const gap = this.#needed.map((subscription) => subscription.gapReason()).find(Boolean);
    const general = this.#skipped ?? (this.#fault && "the monitor itself failed") ?? gap ?? this.#inconclusive.get("");
    const verdicts = this.#checks.map(({ name, heading, isAlwaysEnforced = false }) => {
      const verdict = this.#findings.verdict(name, general ?? this.#inconclusive.get(name));
      return { ...verdict, heading, enforced: isEnforced || (isAlwaysEnforced && verdict.status === "failed") };
    });
    const status = this.#fault ? "failed" : this.#skipped ? "skipped" : "passed";
    const reason = this.#fault ?? this.#skipped;
    const own = { name: "runs without error", heading: "the monitor itself failed" };
    return [...verdicts, { enforced: isEnforced, monitor: this.name, ...own, status, reason, findings: [] }];
  }

  #report(observation: Observation): void {
    const { check = this.#checks[0]?.name ?? "" } = observation;
    if (this.#checks.some(({ name }) => name === check)) this.#findings.add(check, observation);
    else this.context.fail(new Error(`it reported a finding for "${check}", which is not among its checks`));
  }

  #excuse({ message, from, locator = {} }: Omit<Finding, "cases">): string | undefined {
    const { settings, cases } = this.shared;
    const fields: Record<string, string> = { ...locator, message };
    const exception = settings.exceptions.find(
      ({ monitor, patterns }) =>
        monitor === this.name && patterns.every(([field, pattern]) => pattern.matches(fields[field] ?? "")),
    );
    if (exception) return exception.reason;
    const step = cases.stepExpecting(this.name, from, locator.namespace);
    if (step !== undefined) return `step ${step} expects it`;
    const isObserving = settings.stability === "disruptive" && this.monitor.whenDisruptive === "observe";
    return isObserving ? "the suite is disruptive" : undefined;
  }

  #makeContext(): BuiltInContext {
    const { keepResource, ...shared } = this.shared;
    const { host, settings, watches, signal } = shared;
    const fail = (error: unknown) => {
      this.#fault ??= `it failed while collecting: ${messageOf(error)}`;
    };
    const guard =
      <Arguments extends unknown[]>(callback: (...given: Arguments) => void) =>
      (...given: Arguments) => {
        try {
          if (this.isWorking) callback(...given);
        } catch (error) {
          fail(error);
        }
      };
    const watch: BuiltInContext["watch"] = (selection, listener, isOptional) => {
      const subscription = watches.subscribe(selection, guard(listener));
      if (!isOptional) this.#needed.push(subscription);
    };
    return {
      ...shared,
      runId: host.runId,
      stability: settings.stability,
      options: settings.modules.find(({ name }) => name === this.name)?.options ?? {},
      get kubeconfig() {
        return host.kubeconfig();
      },
      cluster: {
        request: (method, path, body) =>
          withTimeout(settings.phaseTimeoutMs, undefined, (limit) => {
            const contentType = method === "PATCH" ? "application/merge-patch+json" : undefined;
            return host.client.send(method, path, { body, contentType, signal: limit });
          }),
        watch: (kind, listener) => {
          watch(kind, listener);
          return watches.synced();
        },
      },
      recorder: {
        interval: (interval) => this.record(interval),
        resource: keepResource,
        finding: (observation) => this.#report(observation),
      },
      now,
      skip: (reason) => {
        this.#skipped ??= reason;
      },
      watch,
      listen: (listener) => signal.addEventListener("abort", host.listen(guard(listener))),
      every(ms, work) {
        const timer = setInterval(guard(work), ms);
        signal.addEventListener("abort", () => clearInterval(timer));
      },
      background: (work) => void work.catch((error) => signal.aborted || fail(error)),
      mark: (at, interval) => this.record({ ...interval, from: at, to: at }),
      inconclusive: (reason, check = "") => void this.#inconclusive.set(check, this.#inconclusive.get(check) ?? reason),
      isExcused: (message, at, locator) => this.#excuse({ message, from: at, to: at, locator }) !== undefined,
      fail,
    };
  }
}
