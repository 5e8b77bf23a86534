// The one place that decides whether a run has passed.

import type { Problem } from "../data/problem.ts";
import { Failure, problemsOf } from "../data/problem.ts";
import type { RunStatus } from "../record/events.ts";
import type { RunState } from "../record/run-state.ts";
import { statusOf } from "../record/run-state.ts";
import { UserError } from "../util/errors.ts";

interface Evidence {
  state: RunState;
  signal: AbortSignal;
  /** What the run's tasks threw. */
  errors: unknown[];
}

/** May be asked before the run ends, for the verdict so far. */
export function verdictOf({ state, signal, errors }: Evidence): { status: RunStatus; problems: Problem[] } {
  if (signal.aborted) {
    const { reason } = signal;
    if (!(reason instanceof Failure || reason instanceof UserError)) return { status: "interrupted", problems: [] };
    return { status: reason instanceof Failure ? "failed" : "error", problems: problemsOf(reason) };
  }
  const problems = errors.flatMap((error) => problemsOf(error));
  // A Failure is the suite's or the operator's doing. Any other error kept us from testing.
  if (errors.some((error) => !(error instanceof Failure))) return { status: "error", problems };
  const hasFailedCase = [...state.cases.values()].some((one) => ["failed", "interrupted"].includes(statusOf(one)));
  const hasFailedMonitor = state.monitorResults.some(({ enforced, status }) => enforced && status === "failed");
  return { status: errors.length > 0 || hasFailedCase || hasFailedMonitor ? "failed" : "passed", problems };
}
