// What is running right now.

import type { CaseState, RunState } from "../record/run-state.ts";
import { formatDuration } from "../util/time.ts";
import { titleOf } from "./problems.ts";
import { type Colors, oneLine } from "./text.ts";

export interface ProgressStyle {
  colors: Colors;
  now: number;
  maxLines: number;
  labelOf(state: CaseState): string;
}

export function progressText(run: RunState, { colors, now, maxLines, labelOf }: ProgressStyle): string[] {
  const all = [...run.cases.values()];
  const open = all.filter((state) => state.startedAt !== undefined && !state.status);
  const running = open.filter((state) => state.steps.at(-1)?.role !== "cleanup");
  const wholeSeconds = (since: number) => formatDuration(Math.max(Math.floor((now - since) / 1000) * 1000, 1000));
  const lines = running.slice(0, maxLines - 1).map((state) => {
    const step = state.steps.at(-1);
    const time = step && now - step.startedAt >= 1000 ? `  ${wholeSeconds(step.startedAt)}` : "";
    return `${colors.cyan(" RUN")}  ${labelOf(state)}  ${colors.dim(`${step ? oneLine(titleOf(step)) : ""}${time}`)}`;
  });
  const counts = {
    passed: all.filter(({ status }) => status === "passed" || status === "flaky").length,
    failed: all.filter(({ status }) => status === "failed").length,
    running: running.length,
    "cleaning up": open.length - running.length,
    waiting: all.filter(({ startedAt, status }) => startedAt === undefined && !status).length,
  };
  const parts = Object.entries(counts).flatMap(([what, number]) => (number > 0 ? `${number} ${what}` : []));
  return [...lines, colors.dim(`${parts.join(", ") || "setting up"}  ${wholeSeconds(run.startedAt)}`)];
}
