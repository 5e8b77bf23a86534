// Folds events into the state of a run, which is what reports are drawn from.
import type { Problem } from "../data/problem.ts";
import type { CaseStatus, FoundCase, LogKind, RunEvent, RunStatus, StepRole } from "./events.ts";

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
}

export interface CaseState extends FoundCase {
  namespace?: string;
  startedAt?: number;
  finishedAt?: number;
  status?: CaseStatus;
  reason?: string;
  steps: StepState[];
  /** The latest entries. The record has them all. */
  log: LogEntry[];
  logLength: number;
  droppedLogEntries: number;
}

const longestLogKept = 256 * 1024;

export class RunState {
  id = "";
  name = "";
  version = "";
  cluster?: string;
  startedAt = 0;
  /** The time of the latest event. */
  now = 0;
  /** Missing while the run goes on, and from the record of one that was killed. */
  status?: RunStatus;
  problems: Problem[] = [];
  warnings = 0;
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
      case "cases-found":
        for (const found of event.cases) {
          this.cases.set(found.id, { ...found, steps: [], log: [], logLength: 0, droppedLogEntries: 0 });
        }
        break;
      case "warning":
        this.warnings++;
        break;
      case "run-finished":
        this.status = event.status;
        this.problems = event.problems;
        break;
      default: {
        const state = event.case === undefined ? undefined : this.cases.get(event.case);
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
      state.namespace = event.namespace;
      state.startedAt = event.at;
      break;
    case "step-started": {
      const { role, name, assertions, at } = event;
      state.steps.push({ role, name, assertions, startedAt: at, problems: [] });
      if (role === "step") addToLog(state, { at, kind: "step", text: name });
      break;
    }
    case "step-finished":
      Object.assign(state.steps.at(-1) ?? {}, { finishedAt: event.at, problems: event.problems });
      break;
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
  while (state.logLength > longestLogKept && state.log.length > 1) {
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

export function failedSteps(state: CaseState): StepState[] {
  return state.steps.filter((step) => step.problems.length > 0);
}

/** How long the case took, without the cleanup that overlaps other cases. */
export function durationOf(state: CaseState, now: number): number {
  const end = state.steps.find((step) => step.role === "cleanup")?.startedAt ?? state.finishedAt ?? now;
  return end - (state.startedAt ?? end);
}
