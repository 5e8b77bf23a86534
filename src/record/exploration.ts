// What `seatrial explore` adds to a record. Each trial is also one of the record's cases.

/** One write of a controller, or a fault, in a run of a workload. */
export interface ExploredWrite {
  /** Since its step began. */
  ms: number;
  /** Such as `delete StatefulSet hello-server`. The same write has the same text in both runs. */
  text: string;
  /** The HTTP status, or 0 for no answer. Missing for a fault. */
  code?: number;
  message?: string;
  changes?: { path: string; before: string; after: string }[];
  /** How many like writes in a row this stands for. */
  count?: number;
  isFault?: boolean;
  /** It is the write that the finding names. */
  matters?: boolean;
}

export interface ExploredRun {
  /** Such as `without the fault`, or `created afresh`. */
  title: string;
  /** The last steps of a finding's two runs correspond, and so on backwards. */
  steps: { name: string; writes: ExploredWrite[] }[];
}

export interface ExploreFinding {
  /** The same in every run. It names the saved folder, and an excuse in the config. */
  id: string;
  /** Only a `bug` that is not excused fails the run. */
  category: "bug" | "time-travel" | "arguable";
  title: string;
  /** What was done, in a sentence. */
  done: string;
  /** Values are ready to print. Without a path, it is about the whole object. */
  differences: { object: string; path?: string; expected: string; actual: string }[];
  /** Which write mattered, and anything else to know, such as why it is arguable. */
  notes: string[];
  reference?: ExploredRun;
  faulty: ExploredRun;
  /** The names of the trials that showed this difference. The first is the one told here. */
  trials: string[];
  /** Where it is saved as a case, and the command that runs that. */
  folder?: string;
  rerun?: string;
  excused?: string;
}

export interface ExploreSummary {
  seed: string;
  passed: number;
  /** Trials that belong to a finding of any category. */
  differed: number;
  notTested: { reason: string; count: number }[];
  /** Planned, and not run for want of time. Running them may plan more. */
  left: number;
  /** Those of them that differed, and were still being confirmed. */
  unconfirmed?: number;
  /** How many of all these results an earlier run gave. */
  resumed: number;
  /** The median time of a trial that passed, without its waits for a turn. */
  medianTrialMs?: number;
}
