// Tells a process apart from a later one that reuses its pid.

import { execFileSync } from "node:child_process";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import { attempt } from "../util/errors.ts";

export interface ProcessIdentity {
  pid: number;
  /** When it started, in a form that no later process shares, even after a reboot. */
  birth: string;
}

function startTimeOnLinux(pid: number): string | undefined {
  const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
  const [state, ...fields] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const boot = readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim();
  return state === "Z" ? undefined : `${boot}-${fields[18]}`;
}

function startTimeFromPs(pid: number): string | undefined {
  const env = { LC_ALL: "C", TZ: "UTC" };
  const line = execFileSync("/bin/ps", ["-o", "state=,lstart=", "-p", String(pid)], { encoding: "utf8", env });
  const [state = "Z", ...start] = line.trim().split(/[\s:]+/);
  return state.startsWith("Z") ? undefined : start.join("-");
}

/** Nothing if there is no such process. */
export function birthOf(pid: number): string | undefined {
  return attempt(() => (process.platform === "linux" ? startTimeOnLinux(pid) : startTimeFromPs(pid)));
}

/** Identifies the host and pid namespace. Containers may share a host name and not see each other's processes. */
export function thisHost(): string {
  return attempt(() => `${hostname()} ${readlinkSync("/proc/self/ns/pid")}`) ?? hostname();
}

export const isAlive = ({ pid, birth }: ProcessIdentity): boolean => birthOf(pid) === birth;
