// Finds and kills whole process trees. A process group alone is not enough: `timeout`, `setsid` and daemons leave it.

import { readdirSync, readFileSync } from "node:fs";
import { attempt } from "../util/errors.ts";

/** Spares a process that is outside the killed groups: a nested run's reaper, or what a credential plugin started. */
export const reaperMark = "SEATRIAL_GUARDIAN";

interface Process {
  pid: number;
  parent: number;
  group: number;
  marked: boolean;
}

/** Returns whether anything received the signal. A negative id names a group. */
export function signalProcess(id: number, signal: NodeJS.Signals | 0): boolean {
  return attempt(() => process.kill(id, signal)) ?? false;
}

function readOrEmpty(file: string): string {
  // This fails if the process has ended, or is another user's.
  return attempt(() => readFileSync(file, "latin1")) ?? "";
}

function livingProcesses(mark: string): Process[] {
  if (process.platform !== "linux") return [];
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      const stat = readOrEmpty(`/proc/${pid}/stat`);
      const [state, parent, group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      if (!stat || state === "Z") return [];
      const environment = `\0${readOrEmpty(`/proc/${pid}/environ`)}`;
      if (environment.includes(`\0${reaperMark}=`)) return [];
      const marked = environment.includes(`\0${mark}`);
      return [{ pid: Number(pid), parent: Number(parent), group: Number(group), marked }];
    });
}

/**
 * Kills the groups and, on Linux, every process with an environment entry that starts with `mark`, and the
 * descendants of both.
 */
export function killTrees(groups: number[], mark: string): void {
  const doomed = new Set<number>();
  // Each is stopped when found, so that none can fork or orphan a child while we look for the rest.
  for (let known = -1; known < doomed.size; ) {
    known = doomed.size;
    for (const { pid, parent, group, marked } of livingProcesses(mark)) {
      if (doomed.has(pid) || !(marked || groups.includes(group) || doomed.has(parent))) continue;
      if (signalProcess(pid, "SIGSTOP")) doomed.add(pid);
    }
  }
  for (const group of groups) signalProcess(-group, "SIGKILL");
  for (const pid of doomed) signalProcess(pid, "SIGKILL");
}
