// What a monitor is written against. A module of one's own gives a `Monitor` as its default export.
import type { Json, JsonMap } from "../data/json.ts";
import type { Interval } from "../record/events.ts";

export type { Interval, Json, JsonMap };

/** `disruptive` is for suites that cause outages on purpose. */
export type Stability = "stable" | "disruptive";

type Awaitable<T> = T | Promise<T>;

/**
 * Each method is a phase, and every monitor leaves one phase before any enters the next. A phase that throws, or
 * outlasts the timeout, fails the monitor's own case; of its later phases only `cleanup` is then called.
 */
export interface Monitor<Context = MonitorContext> {
  /** Its checks. Each is a JUnit case, so the names must be the same in every run. Default: "has no findings". */
  checks?: string[];
  /** Under `--stability disruptive`: `judge` as ever (default), `observe` with all findings excused, or `skip`. */
  whenDisruptive?: "judge" | "observe" | "skip";
  /** Before the first case. Starts watches and samplers, and creates what they need. */
  startCollection?(context: Context): Awaitable<void>;
  /** After the last case, once watches have stopped. Gives evidence that could not be worked out later. */
  collectData?(context: Context, run: ObservedRun): Awaitable<Interval[]> | Awaitable<void>;
  /** Derives intervals. Sees what all monitors collected, and nothing that another derives. */
  constructComputedIntervals?(context: Context, run: ObservedRun): Awaitable<Interval[]> | Awaitable<void>;
  /** Sees all intervals. Gives findings, besides any that went to the recorder earlier. */
  evaluate?(context: Context, run: ObservedRun): Awaitable<Observation[]> | Awaitable<void>;
  /** Removes what the monitor created. Also called on an interrupt, so it may be called more than once. */
  cleanup?(context: Context): Awaitable<void>;
  /** Writes files of its own into a folder of the run's record. */
  writeContentToStorage?(context: Context, directory: string): Awaitable<void>;
}

export interface MonitorContext {
  /** Unique to the run. Put it in the names of what you create, since runs may share a cluster. */
  runId: string;
  stability: Stability;
  /** The `options` of its entry in the config. */
  options: JsonMap;
  /** The path of a kubeconfig for the run's cluster and user, for a client of your own. */
  kubeconfig: string;
  cluster: MonitoredCluster;
  recorder: Recorder;
  /** Aborts when the last case has ended. */
  signal: AbortSignal;
  /** Milliseconds since 1970, on the clock of the timeline. */
  now(): number;
  /** Says that the monitor cannot work here. Of its later phases only `cleanup` is called. */
  skip(reason: string): void;
}

export interface MonitoredCluster {
  /** One request with a JSON answer. A refusal rejects with an error that has the HTTP `status`. PATCH merges. */
  request(method: string, path: string, body?: Json): Promise<JsonMap>;
  /**
   * Calls the listener for each object of a kind in the watched namespaces, and for each change, until the last case
   * ends. Resolves after the initial list. If the kind cannot be watched, the monitor is skipped with the reason.
   */
  watch(kind: Kind, listener: (update: ObjectUpdate) => void): Promise<void>;
}

export interface Kind {
  apiVersion: string;
  kind: string;
}

export interface ObjectUpdate {
  /** `existing` is the first update for an object that is older than the run. */
  type: "existing" | "created" | "changed" | "deleted";
  object: JsonMap;
  before?: JsonMap;
  at: number;
}

export interface Recorder {
  /** Goes to the record at once. */
  interval(interval: Interval): void;
  /** Keeps the latest state of an object for `ObservedRun.resources`, without a Secret's values. */
  resource(object: JsonMap): void;
  /** A finding that is recorded while a case runs is shown with that case's failure. */
  finding(observation: Observation): void;
}

/** A finding, as a monitor gives it. */
export interface Observation {
  message: string;
  /** One of the monitor's `checks`. Default: the first. */
  check?: string;
  /** Default: now. */
  from?: number;
  /** Default: `from`. */
  to?: number;
  /** What it is about. Exceptions match its `namespace`, `kind` and `name`. */
  locator?: Record<string, string>;
  /** A later finding with the same key replaces this one, and keeps its start. */
  key?: string;
  /** Makes its check flaky, where other findings make it fail. */
  isMinor?: boolean;
}

export interface ObservedRun {
  from: number;
  to: number;
  /** Read from the record one by one, as there may be very many. */
  intervals(): AsyncIterable<Interval>;
  /** The last state of the 5,000 objects that were seen or recorded most recently. */
  resources(): Promise<JsonMap[]>;
}
