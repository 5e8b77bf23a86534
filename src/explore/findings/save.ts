// Saves a finding as a case, once that very case has been seen to fail and its control to pass.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import type { CaseEntry } from "../../plan/plan.ts";
import { privateDirectory } from "../../process/reaper.ts";
import type { ExploreFinding } from "../../record/exploration.ts";
import { findingLines } from "../../report/explore.ts";
import type { TrialJudge } from "../judge.ts";
import { allSettled } from "../references.ts";
import { assertionsOf } from "./assertions.ts";
import type { SavedFiles } from "./case-files.ts";
import { writeCase } from "./case-files.ts";
import type { Confirmed } from "./confirm.ts";
import { candidatesOf } from "./shrink.ts";

export interface SaveContext {
  judge: TrialJudge;
  /** Where the cases go. */
  directory: string;
  /** The case in that test folder, as `seatrial test` would load it. */
  load(testFolder: string): Promise<CaseEntry | undefined>;
  isSafe(text: string): boolean;
}

const leastSettledMs = 2000;

/** Gives the smallest case that holds, and its files. Nothing if no case can state the difference. */
export async function smallestCase(confirmed: Confirmed, folder: string, context: SaveContext) {
  const { pace, workloads } = context.judge;
  const parts = {
    assertions: assertionsOf(confirmed.differences, confirmed.expected, context.isSafe),
    settledMs: Math.max(leastSettledMs, pace.restMs),
  };
  for (const candidate of candidatesOf(confirmed, workloads)) {
    const waitMs = parts.settledMs + pace.doubtMs;
    const [replay, control] = await allSettled([
      runCase(confirmed, (destination) => candidate.files(destination, parts).replay, waitMs, context),
      runCase(confirmed, (destination) => candidate.files(destination, parts).control, 2 * waitMs, context),
    ]);
    if (replay === "fails" && control !== "fails" && control !== "broken")
      return { shown: candidate.shown, files: candidate.files(resolve(folder), parts).replay };
  }
  return undefined;
}

async function runCase(
  { experiment }: Confirmed,
  filesAt: (destination: string) => SavedFiles | undefined,
  lastWaitMs: number,
  { judge, load }: SaveContext,
) {
  const testFolder = mkdtempSync(join(privateDirectory("finding"), "test-"));
  const folder = join(testFolder, experiment.workload.name.replace(/\W+/g, "-"));
  try {
    const files = filesAt(folder);
    if (!files) return undefined;
    writeCase(folder, files);
    const entry = await load(testFolder);
    const plan = await entry?.load("default", () => {}).catch(() => undefined);
    if (!entry || !plan) return "broken";
    const { namespace } = experiment.workload;
    const workload = {
      ...experiment.workload,
      scripts: undefined,
      entry: { ...entry, namespace: { ...entry.namespace, name: namespace } },
    };
    const faults = plan.steps.flatMap((step) => step.faults ?? []);
    const { steps, problems, breakdown } = await judge.runner.run(
      workload,
      { lastWaitMs, isSerial: experiment.isSerial, isExpected: () => true },
      faults,
    );
    const last = steps.length === plan.steps.length ? steps.at(-1) : undefined;
    if (!last || problems.length > 0 || last.problems.some(isUnfiredFault)) return "broken";
    return breakdown || last.problems.length > 0 ? "fails" : "passes";
  } finally {
    rmSync(testFolder, { recursive: true, force: true });
  }
}

/** A folder that is there may have been edited, so it stays as it is. */
export function saveCase(folder: string, files: SavedFiles, finding: ExploreFinding): void {
  if (existsSync(folder)) return;
  const readme = ["```text", ...findingLines(finding).map((line) => line.replaceAll("```", "'''")), "```", ""].join(
    "\n",
  );
  writeCase(folder, new Map([...files, ["README.md", { content: readme }]]));
}
