// Saves a finding as a case, once that very case has been seen to fail and its control to pass.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { Failure } from "../../data/problem.ts";
import { isUnfiredFault } from "../../engine/faults/step-faults.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { privateDirectory } from "../../process/reaper.ts";
import type { ExploreFinding } from "../../record/exploration.ts";
import { findingLines } from "../../report/explore.ts";
import { UserError } from "../../util/errors.ts";
import type { TrialJudge } from "../judge.ts";
import { allSettled } from "../references.ts";
import { assertionsOf } from "./assertions.ts";
import type { SavedFiles } from "./case-files.ts";
import { writeCase } from "./case-files.ts";
import type { Confirmed } from "./confirm.ts";
import type { Candidate } from "./shrink.ts";
import { candidatesOf } from "./shrink.ts";

export interface SaveContext {
  judge: TrialJudge;
  /** Where the cases go. */
  directory: string;
  /** The case in that test folder, as `seatrial test` would load it. */
  load(testFolder: string): Promise<CaseEntry | undefined>;
  isSafe(text: string): boolean;
}

/** Only a failure in the last step's checks shows the bug. Any other is unrelated. */
type CaseFailure = { message: string; isUnrelated: boolean };

const leastSettledMs = 2000;

/** Gives the smallest case that holds, or else why the largest does not. */
export async function smallestCase(
  confirmed: Confirmed,
  folder: string,
  context: SaveContext,
): Promise<{ shown: Candidate["shown"]; files: SavedFiles } | string> {
  const { pace, workloads } = context.judge;
  const gaps = [...confirmed.outcome.steps, ...(confirmed.expected?.runs ?? [])].map(
    ({ longestGapMs }) => longestGapMs,
  );
  const parts = {
    assertions: assertionsOf(confirmed.differences, confirmed.expected, context.isSafe),
    settledMs: Math.max(leastSettledMs, ...gaps.map((ms) => Math.min(1.25 * ms, pace.restMs))),
  };
  let why = "its steps write a Secret";
  for (const candidate of candidatesOf(confirmed, workloads)) {
    const waitMs = parts.settledMs + pace.doubtMs;
    const [replay, control] = await allSettled([
      runCase(confirmed, (destination) => candidate.files(destination, parts).replay, waitMs, context),
      runCase(confirmed, (destination) => candidate.files(destination, parts).control, 2 * waitMs, context),
    ]);
    if (!replay) why = "the case that was written for it passes";
    else if (replay.isUnrelated) why = `the case that was written for it does not run: ${replay.message}`;
    else if (control) why = `the case that was written for it fails in its control too: ${control.message}`;
    else return { shown: candidate.shown, files: candidate.files(resolve(folder), parts).replay };
  }
  return why;
}

/** Gives nothing if it passes, or if there are no files. */
async function runCase(
  { experiment, outcome }: Confirmed,
  filesAt: (destination: string) => SavedFiles | undefined,
  lastWaitMs: number,
  { judge, load }: SaveContext,
): Promise<CaseFailure | undefined> {
  const testFolder = mkdtempSync(join(privateDirectory("finding"), "test-"));
  const folder = join(testFolder, experiment.workload.name.replace(/\W+/g, "-"));
  try {
    const files = filesAt(folder);
    if (!files) return undefined;
    writeCase(folder, files);
    const found = await load(testFolder);
    if (!found) throw new UserError("it has no steps");
    const plan = await found.load("default", () => {});
    const entry = { ...found, namespace: { ...found.namespace, name: experiment.workload.namespace } };
    const request = {
      lastWaitMs,
      isSerial: experiment.isSerial,
      isExclusive: outcome.breakdown?.type === "panic",
      isExpected: () => true,
    };
    const { steps, problems, breakdown } = await judge.runner.run({ ...experiment.workload, entry }, request);
    const [problem] = [...problems, ...steps.flatMap((step) => step.problems)];
    const message = breakdown?.text ?? problem?.message;
    const isUnrelated = steps.length < plan.steps.length || (!breakdown && !!problem && isUnfiredFault(problem));
    return message === undefined ? undefined : { message, isUnrelated };
  } catch (error) {
    if (error instanceof UserError || error instanceof Failure) return { message: error.message, isUnrelated: true };
    throw error;
  } finally {
    rmSync(testFolder, { recursive: true, force: true });
  }
}

/** A folder that is there may have been edited, so it stays as it is. */
export function saveCase(folder: string, files: SavedFiles, finding: ExploreFinding): void {
  if (existsSync(folder)) return;
  const readme = ["```text", ...findingLines(finding).map((line) => line.replaceAll("```", "'''")), "```", ""];
  writeCase(folder, new Map([...files, ["README.md", { content: readme.join("\n") }]]));
}
