import type { Problem } from "../../data/problem.ts";
import { fatalNote } from "../../data/problem.ts";
import type { CaseStatus } from "../../record/events.ts";
import type { RunState } from "../../record/run-state.ts";

export interface Ending {
  at: number;
  status: CaseStatus;
  reason?: string;
  willRetry?: boolean;
}

/** Each method gives the lines to print. A step that is interrupted is never finished. */
export interface StepWriter {
  startDocument(event: { at: number; retriesLeft?: number }, file: string): string[];
  startStep(event: { at: number }, name: string): string[];
  log(event: { at: number; text: string }): string[];
  finishStep(event: { at: number; problems: Problem[]; skipped?: string }): string[];
  finishDocument(ending: Ending, file: string): string[];
  /** `table` has a row for each document, if there are several. */
  finish(run: RunState, table: string[]): string[];
}

export const severityOf = ({ notes }: Problem) => (notes?.includes(fatalNote) ? "Fatal" : "Error");
