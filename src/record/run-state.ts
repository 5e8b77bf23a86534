// Folds events into the state of a run, which is what reports are drawn from.

import type { Explanation, Problem } from "../data/problem.ts";
import type { CaseCoverage } from "./case-coverage.ts";
import type { Coverage } from "./coverage.ts";
import type { CaseStatus, FoundCase, LogKind, MonitorResult, RunEvent, RunStatus, StepRole } from "./events.ts";

export interface LogEntry {
  at: number;
  kind: LogKind | "step";
  text: string;
}

export interface StepState {
  role: StepRole;
  name: string;
  assertions: number;
  startedAt: number;
  finishedAt?: number;
  problems: Problem[];
  skipped?: string;
  explanation?: Explanation;
  operations?: { name: string; startedAt: number; finishedAt: number; message?: string }[];
}

export interface CaseState extends FoundCase {
  namespace?: string;
  startedAt?: number;
  finishedAt?: number;
  status?: CaseStatus;
  reason?: string;
  retriesLeft?: number;
  /** Of the latest attempt. */
  steps: StepState[];
  earlierAttempts: StepState[][];
  /** The latest entries. The record has them all. */
  log: LogEntry[];
  logLength: number;
  droppedLogEntries: number;
}

const maxLogKept = 256 * 1024;
// Dropping the first of very many short entries would move all the others each time.
const maxEntriesKept = 5000;

export class RunState {
  id = "";
  name = "";
  version = "";
  cluster?: string;
  isSimulated = false;
  /** Its cases are the trials of `seatrial explore`. */
  isSearch = false;
  shard?: { index: number; of: number; split: string; total: number };
  startedAt = 0;
  /** The time of the latest event. */
  now = 0;
  /** Missing while the run goes on, and from the record of one that was killed. */
  status?: RunStatus;
  problems: Problem[] = [];
  coverage?: Coverage;
  /** One for each shard. */
  readonly caseCoverage: CaseCoverage[] = [];
  readonly monitorResults: (MonitorResult & { enforced: boolean })[] = [];
  readonly cases = new Map<number, CaseState>();

  apply(event: RunEvent): void {
    this.now = event.at;
    switch (event.type) {
      case "run-started":
        this.id = event.id;
        this.name = event.name;
        this.version = event.version;
        this.startedAt = event.at;
        break;
      case "cluster-chosen":
        this.cluster = event.description;
        break;
      case "cluster-simulated":
        this.isSimulated = true;
        break;
      case "explore-summary":
        this.isSearch = true;
        break;
      case "shard":
        this.shard = event;
        break;
      case "cases-found":
        for (const found of event.cases) {
          this.cases.set(found.id, {
            ...found,
            steps: [],
            earlierAttempts: [],
            log: [],
            logLength: 0,
            droppedLogEntries: 0,
          });
        }
        break;
      case "case-coverage":
        this.caseCoverage.push(event.coverage);
        break;
      case "coverage":
        this.coverage = event;
        break;
      case "monitor-result":
        this.monitorResults.push(event);
        break;
      case "run-finished":
        this.status = event.status;
        this.problems = event.problems;
        break;
      default: {
        const state = "case" in event && event.case !== undefined ? this.cases.get(event.case) : undefined;
        if (state) applyToCase(state, event);
      }
    }
  }

  withStatus(status: CaseStatus): CaseState[] {
    return [...this.cases.values()].filter((state) => statusOf(state) === status);
  }
}

function applyToCase(state: CaseState, event: RunEvent): void {
  switch (event.type) {
    case "case-started":
      if (state.steps.length > 0) state.earlierAttempts.push(state.steps.splice(0));
      state.retriesLeft = event.retriesLeft;
      state.namespace = event.namespace;
      state.startedAt = event.at;
      break;
    case "step-started": {
      const { role, name, assertions, at } = event;
      state.steps.push({ role, name, assertions, startedAt: at, problems: [] });
      if (role === "step" || role === "hook") addToLog(state, { at, kind: "step", text: `${role} ${name}` });
      break;
    }
    case "step-finished": {
      const { at, problems, skipped, explanation } = event;
      Object.assign(state.steps.at(-1) ?? {}, { finishedAt: at, problems, skipped, explanation });
      break;
    }
    case "operation-finished": {
      const { name, startedAt, at, message } = event;
      const step = state.steps.at(-1);
      if (!step) break;
      step.operations ??= [];
      step.operations.push({ name, startedAt, finishedAt: at, message });
      break;
    }
    case "log":
      addToLog(state, { at: event.at, kind: event.kind, text: event.text });
      break;
    case "case-finished":
      state.finishedAt = event.at;
      state.status = event.status;
      state.reason = event.reason;
      break;
  }
}

function addToLog(state: CaseState, entry: LogEntry): void {
  state.log.push(entry);
  state.logLength += entry.text.length;
  while (state.log.length > (state.logLength > maxLogKept ? 1 : maxEntriesKept)) {
    state.logLength -= state.log.shift()?.text.length ?? 0;
    state.droppedLogEntries++;
  }
}

/** A case without a verdict never counts as passed. */
export function statusOf(state: CaseState): CaseStatus {
  if (state.status) return state.status;
  if (state.startedAt === undefined) return "skipped";
  return failedSteps(state).length > 0 ? "failed" : "interrupted";
}

/** Of the latest attempt that has any. */
export function failedSteps({ steps, earlierAttempts }: CaseState): StepState[] {
  const attempts = [...earlierAttempts, steps].map((all) => all.filter((step) => step.problems.length > 0));
  return attempts.findLast((failed) => failed.length > 0) ?? [];
}

export function displayName({ name, repetition }: FoundCase): string {
  return repetition === undefined ? name : `${name} #${repetition}`;
}

/** With its folder, which tells apart cases of the same name. */
export const fullName = (found: FoundCase): string => `${found.group.replace(/\/+$/, "")}/${displayName(found)}`;

/** How long the case took, without the cleanup that overlaps other cases. */
export function durationOf(state: CaseState, now: number): number {
  const end = state.steps.find((step) => step.role === "cleanup")?.startedAt ?? state.finishedAt ?? now;
  return end - (state.startedAt ?? end);
}
