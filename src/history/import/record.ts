// A seatrial run as history.
import { resolve } from "node:path";
import { readRecord } from "../../record/read.ts";
import { durationOf, RunState, statusOf } from "../../record/run-state.ts";
import { caseId, combineRepeats, fingerprint } from "../cases.ts";
import { pathFrom } from "../change.ts";
import type { Batch, RunHeader } from "../model.ts";

export type RunOrigin = Pick<RunHeader, "commit" | "dirty" | "files">;

export async function readRunRecord(path: string): Promise<RunState> {
  const run = new RunState();
  for await (const event of readRecord(path)) run.apply(event);
  return run;
}

/** Skipped and interrupted cases have no verdict, so they are left out, and so is a run with only those. */
export function batchOfRun(run: RunState, origin: RunOrigin, root: string): Batch {
  const judged = [...run.cases.values()].flatMap((state) => {
    const status = statusOf(state);
    const outcome = (["passed", "failed", "flaky"] as const).find((known) => known === status);
    return outcome ? { state, outcome, test: caseId(state) } : [];
  });
  if (judged.length === 0) return {};
  const results = judged.map(({ state, outcome, test }) => ({ test, outcome, durationMs: durationOf(state, run.now) }));
  const cases = fingerprint(judged.map(({ state, test }) => ({ test, at: state.startedAt ?? 0 })));
  return {
    tests: judged.map(({ state, test }) => {
      const path = pathFrom(root, resolve(state.directory));
      return { id: test, path: path.startsWith("/") ? undefined : path };
    }),
    runs: [
      { ...origin, id: run.id, time: Math.floor(run.startedAt), complete: true, results: combineRepeats(results) },
    ],
    sources: [cases],
    coverage: run.caseCoverage,
  };
}
