// What follows a run as it happens. Reports that are written from the finished record are in files.ts.
import type { DialogueTerminal } from "../plan/dialogue.ts";
import type { RunEvent, RunStatus } from "../record/events.ts";
import type { RunState } from "../record/run-state.ts";
import type { Secrets } from "../record/secrets.ts";

/** A run, as its reporters see it. */
export interface RunView {
  readonly id: string;
  /** Has seen each event before the reporters do. */
  readonly state: RunState;
  readonly secrets: Secrets;
  readonly recordDirectory: string;
}

export interface RunOutcome {
  status: RunStatus;
  state: RunState;
  /** Missing if the record could not be written to the end. */
  record?: string;
  /** The report files that were written. */
  reports: string[];
  /** Why others were not. */
  reportErrors: unknown[];
  /** A record or a report that was asked for is missing. */
  hasLostOutput: boolean;
  /** Of the program or the dialogue, if that was the whole run. */
  exit?: { code: number | null; signal: NodeJS.Signals | null };
}

export interface Reporter {
  onStart?(run: RunView): void;
  /** Secrets are already masked. */
  onEvent?(event: RunEvent): void;
  /** Under --watch, in place of the last event and `onEnd`, for a run whose files have changed. */
  onAbandon?(): void;
  /** The record is closed by now, and the report files are written. */
  onEnd?(result: RunOutcome): void | Promise<void>;
}

/** How a run reaches the person who waits for it. None of this goes into the record. */
export interface Ui {
  tell(text: string): void;
  /** Shows no progress until the promise settles. */
  whileIdle<T>(waiting: Promise<T>): Promise<T>;
  /** Missing if nobody is there to press Enter. Gives false if the input ends or the signal aborts. */
  waitForEnter?(signal: AbortSignal): Promise<boolean>;
  dialogue?: DialogueTerminal;
}
