// What the page is given. It is compiled for the browser too, so it imports nothing.
// Times are milliseconds since the run started, and all text is ready to show.

export type Status = "passed" | "flaky" | "failed" | "skipped" | "interrupted";

export interface PageRun {
  name: string;
  version: string;
  cluster?: string;
  /** Milliseconds since 1970. */
  startedAt: number;
  duration: number;
  status: "passed" | "failed" | "error" | "interrupted" | "incomplete";
  notices: string[];
  problems: PageProblem[];
  warnings: PageWarning[];
  cases: PageCase[];
  monitors: PageMonitor[];
  controllers: PageController[];
  coverage?: PageCoverage;
  /** Of `seatrial explore`, whose cases are its trials. */
  exploration?: PageExploration;
  /** What the controllers' log in the timeline lacks. */
  logNotices: string[];
  log: PageLog;
  time: TimeSpent;
  timeline: PackedTimeline;
}

export interface PageProblem {
  message: string;
  source?: string;
  fields: PageField[];
  notes: string[];
  output?: string;
}

/** A field that differs, or that only has a history worth showing. */
export interface PageField {
  path: string;
  difference?: { source?: string; expected: string; actual: string; hint?: string };
  history: { afterMs: number; value: string; manager?: string }[];
}

export interface PageWarning {
  message: string;
  source?: string;
  case?: number;
}

export interface PageStep {
  title: string;
  role: "setup" | "hook" | "step" | "cleanup";
  status: Exclude<Status, "flaky">;
  from: number;
  to: number;
  assertions: number;
  skipped?: string;
  problems: PageProblem[];
  cause?: string;
  evidence: { title: string; lines: string[] }[];
}

export interface PageLog {
  entries: { at: number; kind: "step" | "action" | "output"; text: string }[];
  /** How many earlier entries only the record has. */
  dropped: number;
}

export interface PageCase {
  id: number;
  name: string;
  directory: string;
  rerun: string;
  status: Status;
  reason?: string;
  namespace?: string;
  /** In a merged run, the record that it is from. */
  origin?: string;
  /** Both are of the last attempt, without its cleanup. */
  startedAt?: number;
  duration: number;
  /** From the first attempt to the last cleanup. A case that never started has none. */
  span?: { from: number; to: number };
  attempts: PageStep[][];
  log: PageLog;
  objects: { title: string; yaml: string }[];
}

export interface PageFinding {
  message: string;
  from: number;
  to: number;
  locator: string;
  /** The cases that were running. */
  cases: number[];
  /** The case whose object it is about. */
  owner?: number;
  excused?: string;
}

export interface PageMonitor {
  monitor: string;
  /** What the check found, or its name if it found nothing. */
  heading: string;
  status: Exclude<Status, "interrupted">;
  /** Missing if the run ended before the monitor's verdict. */
  enforced?: boolean;
  reason?: string;
  findings: PageFinding[];
}

export interface PageController {
  /** With its record, in a merged run, as the timeline labels its row in the lane `log`. */
  name: string;
  /** The latest. Without `rules`, they are the run's own. */
  rights?: { user: string; rules?: { verbs: string; resources: string; role: string; source?: string }[] };
  watches: { resource: string; scope: string }[];
  /** By resource. A verb is `forbidden` if the server ever refused it for want of rights. */
  used: { resource: string; verbs: string[]; forbidden: string[] }[];
  /** The writes that the server took, those of them that changed nothing, and the requests that it refused. */
  requests: { writes: number; idle: number; refused: number };
}

export interface PageCoverage {
  cases: number;
  go?: { figures: string; packages: [name: string, figures: string][] };
  caveats: string[];
  kinds: {
    title: string;
    figures: string;
    /** What is missing cannot be tried. */
    spec: { path: string; set: boolean; changed?: boolean; removed?: boolean; unsetValues: string[] }[];
    status: { path: string; asserted: boolean }[];
  }[];
  controllers: {
    name: string;
    figures: string;
    caveat?: string;
    unused: { resource: string; verbs: string; role: string; source?: string }[];
    least?: { roles: string; markers: string };
  }[];
}

export interface PageWrite {
  /** Since its step began. */
  ms: number;
  text: string;
  count: number;
  matters: boolean;
  /** Such as `409`, if it did not succeed. */
  refusal?: string;
  message?: string;
  changes: { path: string; before: string; after: string }[];
}

export interface PageWriteRow {
  reference?: PageWrite;
  faulty?: PageWrite;
  /** How the faulty run departs from the reference here. */
  mark?: "fault" | "missing" | "extra" | "failed" | "moved";
}

export interface PageComparedStep {
  /** Its name in each run that has it. */
  reference?: string;
  faulty?: string;
  rows: PageWriteRow[];
  /** How many more writes only the record has. */
  leftOut: number;
}

export interface PageExploreFinding {
  id: string;
  group: (typeof findingGroups)[number]["group"];
  title: string;
  done: string;
  differences: { object: string; path?: string; expected: string; actual: string }[];
  notes: string[];
  folder?: string;
  rerun?: string;
  excused?: string;
  /** The trials that showed it. */
  cases: number[];
  titles: { reference?: string; faulty: string };
  steps: PageComparedStep[];
}

export interface PageExploration {
  /** In the order of their groups. */
  findings: PageExploreFinding[];
  /** Missing from the record of a search that was killed. */
  summary?: {
    seed: string;
    passed: number;
    differed: number;
    untested: number;
    reasons: { reason: string; count: number }[];
    left: number;
    notes: string[];
  };
}

export interface TimeShare {
  label: string;
  kind: "preparing" | "testing" | "failing" | "retrying" | "hooks" | "cleaning" | "idle";
  ms: number;
}

export interface TimeSpent {
  /** Adds up to the run's duration. */
  clock: TimeShare[];
  /** Summed over the cases, so more than the duration if they ran side by side. */
  cases: TimeShare[];
}

/** In rising order: where two meet on one pixel, the later is drawn. */
export const tones = ["muted", "info", "passed", "warning", "error"] as const;

export type Tone = (typeof tones)[number];

/** One array for each field, since 100,000 objects would be slow to load. Text is an index into `texts`. */
export interface PackedTimeline {
  texts: string[];
  rows: { lane: string; subject: string; origin?: string }[];
  row: number[];
  from: number[];
  length: number[];
  tone: number[];
  message: number[];
  reason: number[];
  locator: number[];
  /** The case that it belongs to, or -1. */
  owner: number[];
  /** Four texts for each change: path, before, after and manager. */
  changes: number[][];
  /** By interval, for the few that have any: the fields that a write sent in vain, as in `changes`. */
  ignored: Record<number, number[]>;
  /** Likewise: a refusal's reason, a warning, an excuse. */
  notes: Record<number, number[]>;
}

/** The steps that failed in the latest attempt that has any, or else the step that was cut short. */
export function stepsAtFault({ attempts, status }: PageCase): PageStep[] {
  const cutShort = attempts.at(-1)?.find((step) => step.status === "interrupted");
  if (status === "interrupted" && cutShort) return [cutShort];
  const failed = attempts.map((steps) => steps.filter((step) => step.status === "failed"));
  return failed.findLast((steps) => steps.length > 0) ?? [];
}

export const findingGroups = [
  { group: "bug", kind: "failed", heading: "Bugs", about: "" },
  {
    ...{ group: "time-travel", kind: "flaky", heading: "Time travel" },
    about: "These need a restart onto an API server that lags. They do not fail the run.",
  },
  { group: "arguable", kind: "flaky", heading: "Arguable", about: "These may be intended. They do not fail the run." },
  {
    group: "excused",
    kind: "skipped",
    heading: "Excused",
    about: "The config excuses these. They do not fail the run.",
  },
] as const;

export const isWorthShowing = ({ rows }: PageComparedStep): boolean =>
  rows.some(({ mark, reference, faulty }) => (mark && mark !== "moved") || reference?.matters || faulty?.matters);

/** A search counts its findings, since many trials may show one bug. */
export function explorationTallies({ findings, summary }: PageExploration): { kind: string; text: string }[] {
  const found = findingGroups.map(({ group, kind, heading }) => {
    const { length } = findings.filter((one) => one.group === group);
    return { kind, number: length, label: group === "bug" && length === 1 ? "bug" : heading.toLowerCase() };
  });
  return [
    ...found,
    { kind: "passed", number: summary?.passed ?? 0, label: "passed" },
    { kind: "skipped", number: summary?.untested ?? 0, label: "not tested" },
    { kind: "interrupted", number: summary?.left ?? 0, label: "left" },
  ].flatMap(({ kind, number, label }) => (number > 0 ? { kind, text: `${number} ${label}` } : []));
}
