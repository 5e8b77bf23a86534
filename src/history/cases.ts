// How seatrial's and kuttl's cases are named in a history, whichever way they arrive.

import { createHash } from "node:crypto";
import { groupBy } from "../util/collections.ts";
import { pathFrom } from "./change.ts";
import { combineResults, type TestResult } from "./model.ts";

/** The test folder as the user named it, then the case. Reports hold nothing more specific. */
export function caseId({ group, name }: { group: string; name: string }): string {
  return /^\w+:\/\//.test(group) ? `${group}/${name}` : pathFrom(process.cwd(), `${group || "."}/${name}`);
}

/** One result for a case that ran several times, with its mean time. It is flaky if it both passed and failed. */
export function combineRepeats(results: readonly TestResult[]): TestResult[] {
  const repeats = groupBy(results, ({ test }) => test);
  const passed = new Set(results.filter(({ outcome }) => outcome !== "failed").map(({ test }) => test));
  return combineResults(results).map((result) => ({
    ...result,
    outcome: result.outcome === "failed" && passed.has(result.test) ? "flaky" : result.outcome,
    durationMs: result.durationMs && result.durationMs / (repeats.get(result.test)?.length ?? 1),
  }));
}

export function digest(...parts: (string | Uint8Array)[]): string {
  const hash = createHash("sha256");
  for (const part of parts) hash.update(part).update("\0");
  return hash.digest("hex").slice(0, 24);
}

/** The same for a run's record and for its JUnit report, which holds no id. */
export function fingerprint(starts: readonly { test: string; at: number }[]): string {
  return `cases:${digest(...starts.map(({ test, at }) => `${test}@${Math.floor(at)}`).sort())}`;
}
