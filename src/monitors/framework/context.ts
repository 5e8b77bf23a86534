// What the monitors of one run share, and what a built-in monitor gets beyond the public context.

import type { JsonMap } from "../../data/json.ts";
import type { Interval, RunEvent } from "../../record/events.ts";
import type { Kind, Monitor, MonitorContext } from "../api.ts";
import type { WatchScope } from "../watching/scope.ts";
import type { KindSelection, Update, Watches } from "../watching/watches.ts";
import type { CaseLog } from "./cases.ts";
import type { MonitorHost } from "./host.ts";
import type { MonitorSettings } from "./settings.ts";

export interface SharedServices {
  host: MonitorHost;
  settings: MonitorSettings;
  cases: CaseLog;
  scope: WatchScope;
  watches: Watches;
  /** Aborts when the last case has ended. */
  signal: AbortSignal;
  keepResource(object: JsonMap): void;
}

export interface BuiltInContext extends MonitorContext, Omit<SharedServices, "keepResource"> {
  /** Unless `isOptional`, the monitor's checks pass only if these kinds could be watched throughout. */
  watch(selection: KindSelection | Kind, listener: (update: Update) => void, isOptional?: boolean): void;
  listen(listener: (event: RunEvent) => void): void;
  every(ms: number, work: () => void): void;
  /** For work that runs alongside the cases. If it rejects before they end, the monitor fails. */
  background(work: Promise<unknown>): void;
  /** Records an interval of no length. */
  mark(at: number, interval: Omit<Interval, "from" | "to">): void;
  /** Says that something could not be observed, so that a check without findings is skipped and not passed. */
  inconclusive(reason: string, check?: string): void;
  /** Whether an exception, a step or the stability would excuse a finding. */
  isExcused(message: string, at: number, locator: Record<string, string>): boolean;
  fail(error: unknown): void;
}

export interface MonitorCheck {
  /** What holds if it passes: `no controller is in a hot loop`. It is a JUnit case, so it must never change. */
  name: string;
  /** The heading over its findings: `a controller was in a hot loop`. Users' monitors have none. */
  heading?: string;
  /** Its failure fails the run even where monitors only report. */
  isAlwaysEnforced?: boolean;
}

export interface BuiltIn extends Omit<Monitor<BuiltInContext>, "checks"> {
  checks?: MonitorCheck[];
}
