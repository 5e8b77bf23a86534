// The events of a run. Reports are made from these alone, live or from a stored record.

import type { JsonMap } from "../data/json.ts";
import type { Explanation, Problem } from "../data/problem.ts";
import type { Source } from "../util/errors.ts";
import type { CaseCoverage } from "./case-coverage.ts";
import type { Coverage } from "./coverage.ts";
import type { ExploreFinding, ExploreSummary } from "./exploration.ts";

/** Raised only when an older reader would misread a record. New event types and fields do not raise it. */
export const recordFormat = 1;

/** A `flaky` case failed, and then passed when it was run again. */
export type CaseStatus = "passed" | "flaky" | "failed" | "skipped" | "interrupted";

/** `error` means that the run could not do its job, which says nothing of the tests. */
export type RunStatus = "passed" | "failed" | "error" | "interrupted";

/** What we did, what a command printed, or a Kubernetes Event. */
export type LogKind = "action" | "output" | "event";

/** `setup` loads the case and makes its namespace; `cleanup` deletes what it created. */
export type StepRole = "setup" | "hook" | "step" | "cleanup";

export interface FoundCase {
  id: number;
  name: string;
  /** From 1, in a run that repeats its cases. */
  repetition?: number;
  group: string;
  directory: string;
  /** It runs with no other case beside it. */
  isSolitary?: boolean;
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
  /** One word for programs, such as `DisruptionBegan`. */
  reason?: string;
  /** What it is about, in the words of OpenShift's locators: `namespace`, `pod`, `node`, `kind`, `name` and so on. */
  locator?: Record<string, string>;
  /** For a write to an object: the fields that it changed, with their values ready to print. */
  changes?: { path: string; before: string; after: string; manager?: string }[];
  /** For a finding: why it does not count. */
  excused?: string;
}

/** A problem that a monitor found. */
export interface Finding {
  message: string;
  from: number;
  to: number;
  locator?: Record<string, string>;
  /** The ids of the cases that were running. */
  cases: number[];
  /** Why it does not count, if the config knows of it. */
  excused?: string;
}

/** The result of one of a monitor's checks, or whether the monitor itself ran without error. */
export interface MonitorResult {
  monitor: string;
  /** The same in every run, so that results can be compared. */
  name: string;
  /** States what went wrong, where `name` states what should hold. Only built-in checks have one. */
  heading?: string;
  status: "passed" | "flaky" | "failed" | "skipped";
  /** Why it was skipped, or how it broke. */
  reason?: string;
  findings: Finding[];
}

/** What a request asks for, in RBAC's words. The core group is "". */
export interface Permission {
  verb: string;
  group: string;
  /** Plural, with any subresource: `deployments/status`. */
  resource: string;
}

/** A rule of a Role or ClusterRole that a controller is bound to. */
export interface GrantedRule {
  verbs: string[];
  apiGroups: string[];
  resources: string[];
  resourceNames?: string[];
  /** Such as `ClusterRole manager-role`. */
  role: string;
  /** Set for a rule that holds only there. */
  namespace?: string;
  source?: Source;
}

/** A controller's write, or any request of its that was refused or warned about. */
export interface ControllerRequest extends Permission {
  controller: string;
  kind?: string;
  namespace?: string;
  name?: string;
  /** When it was sent, as in `at`. */
  from: number;
  /** The HTTP status, or 0 for no answer. */
  code: number;
  /** Why it was refused. */
  message?: string;
  /** The server's warnings. */
  notes?: string[];
  /** Empty for a write that changed nothing, and missing where the earlier state is unknown. */
  changes?: Interval["changes"];
  /** The fields that it sent and the server did not store: `after` is what was sent. */
  ignored?: Interval["changes"];
  /** A fault made up its answer, or kept the real one from the controller. */
  isInjected?: boolean;
  /** Set where this event stands for several like requests since `from`. It shows the last of them. */
  count?: number;
}

export type EventBody =
  | { type: "run-started"; format: number; id: string; version: string; name: string }
  | { type: "cluster-chosen"; description: string }
  /** The cluster's nodes are simulated, so no container runs. */
  | { type: "cluster-simulated" }
  /** `index` counts from 1, `split` is the same in shards that agree, and `total` is the cases of all shards. */
  | { type: "shard"; index: number; of: number; split: string; total: number }
  | { type: "cases-found"; cases: FoundCase[]; parallel: number }
  /** Comes again for each retry. */
  | { type: "case-started"; case: number; namespace: string; retriesLeft?: number }
  | { type: "step-started"; case: number; role: StepRole; name: string; assertions: number; expects?: string[] }
  | { type: "step-finished"; case: number; problems: Problem[]; skipped?: string; explanation?: Explanation }
  /** Within a step, for formats that name their operations. `message` is why it failed. */
  | { type: "operation-finished"; case: number; name: string; startedAt: number; message?: string }
  /** The objects that the case applied, after its last step. */
  | { type: "final-state"; case: number; objects: JsonMap[] }
  /** A lasting cause, found while the step still waits. The step may yet pass. */
  | { type: "cause-found"; case: number; cause: string }
  | { type: "case-paused"; case: number; text: string }
  | { type: "attempt-failed"; case: number }
  | { type: "case-finished"; case: number; status: CaseStatus; reason?: string }
  /** Without a case, it belongs to the suite. For Events, `times` has the time of each line, by the cluster's clock. */
  | { type: "log"; case?: number; kind: LogKind; text: string; times?: number[] }
  | ({ type: "interval"; case?: number } & Interval)
  /** Whose rights a controller has. Without `rules`, they are the run's own. Comes again if they change. */
  | { type: "controller-rights"; controller: string; user: string; rules?: GrantedRule[] }
  | ({ type: "request" } & ControllerRequest)
  /** Once for each permission that a controller uses. `namespace` is that of its first use. */
  | ({ type: "permission-used"; controller: string; namespace?: string } & Permission)
  /** Once for each thing that a controller watches. */
  | {
      type: "watch-started";
      controller: string;
      group: string;
      resource: string;
      namespace?: string;
      selector?: string;
    }
  /** Whole lines that a controller printed at `at`. `leftOut` counts earlier ones that were past the limit. */
  | { type: "controller-output"; controller: string; lines: string[]; leftOut?: number }
  /** A step's fault has taken effect. `text` says what was done, such as `killed after delete StatefulSet web`. */
  | { type: "fault-fired"; case: number; controller: string; text: string }
  | ({ type: "explore-finding"; case: number } & ExploreFinding)
  | ({ type: "explore-summary" } & ExploreSummary)
  /** Once, near the end of a run that measures it. */
  | ({ type: "coverage" } & Coverage)
  | { type: "case-coverage"; coverage: CaseCoverage }
  /** Unless it is enforced, it changes no verdict. */
  | ({ type: "monitor-result"; enforced: boolean } & MonitorResult)
  /** Those that are `folded` and have the same message are shown as one line, with a count. */
  | { type: "warning"; case?: number; message: string; source?: Source; folded?: boolean }
  | { type: "run-finished"; status: RunStatus; problems: Problem[] };

/**
 * `at` is in milliseconds since 1970, from a clock that never steps back during a run. In a merged run, `origin` names
 * the record that the event is from, since each has a cluster and controllers of its own.
 */
export type RunEvent = EventBody & { at: number; origin?: string };

export type Emit = (event: EventBody) => void;
