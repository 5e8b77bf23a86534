// Everything a run has to say. Reports are drawn from these alone, live or from a stored record.
import type { Source } from "../data/errors.ts";
import type { Problem } from "../data/problem.ts";

/** Raised only when an older reader would misread a record. New event types and fields do not raise it. */
export const recordFormat = 1;

export type CaseStatus = "passed" | "failed" | "skipped" | "interrupted";

/** `error` means that the run could not do its job, which says nothing of the tests. */
export type RunStatus = "passed" | "failed" | "error" | "interrupted";

/** What we did, what a command printed, or a Kubernetes Event. */
export type LogKind = "action" | "output" | "event";

/** `setup` loads the case and makes its namespace; `cleanup` deletes what it created. */
export type StepRole = "setup" | "step" | "cleanup";

export interface FoundCase {
  id: number;
  name: string;
  group: string;
  directory: string;
  /** The shell command that runs this case alone. */
  rerun: string;
}

/** A stretch of the timeline. Its times are as in `at`, and equal for an instant. */
export interface Interval {
  lane: string;
  /** The row within the lane. */
  subject: string;
  from: number;
  to: number;
  level: "info" | "warning" | "error";
  message: string;
}

export type EventBody =
  | { type: "run-started"; format: number; id: string; version: string; name: string }
  | { type: "cluster-chosen"; description: string }
  | { type: "cases-found"; cases: FoundCase[]; parallel: number }
  | { type: "case-started"; case: number; namespace: string }
  | { type: "step-started"; case: number; role: StepRole; name: string; assertions: number }
  | { type: "step-finished"; case: number; problems: Problem[] }
  | { type: "case-finished"; case: number; status: CaseStatus; reason?: string }
  /** Without a case, it belongs to the suite. */
  | { type: "log"; case?: number; kind: LogKind; text: string }
  | ({ type: "interval"; case?: number } & Interval)
  | { type: "warning"; case?: number; message: string; source?: Source }
  | { type: "run-finished"; status: RunStatus; problems: Problem[] };

/** `at` is in milliseconds since 1970, from a clock that never steps back during a run. */
export type RunEvent = EventBody & { at: number };

export type Emit = (event: EventBody) => void;
