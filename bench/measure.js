// Times a command, and reads CPU time and memory from /proc, so it needs Linux.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { scratch } from "./support.js";

/** Empty for a process that has ended. */
export function read(path) {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

/** In seconds. Nothing once it has ended. */
function cpuOf(pid, whose = "own") {
  const fields = read(`/proc/${pid}/stat`).split(") ").at(-1).split(" ");
  const [user, system] = fields.slice(whose === "own" ? 11 : 13);
  return user === undefined ? undefined : (Number(user) + Number(system)) / 100;
}

function descendantsOf(pid, ancestors = []) {
  let tasks = [];
  try {
    tasks = readdirSync(`/proc/${pid}/task`);
  } catch {}
  return tasks
    .flatMap((task) => read(`/proc/${pid}/task/${task}/children`).split(" ").filter(Boolean).map(Number))
    .flatMap((child) => [{ pid: child, ancestors }, ...descendantsOf(child, [...ancestors, child])]);
}

/** Follows all that this process has started. The function that it gives ends that, and gives each one's CPU time. */
export function followCpu() {
  const before = new Map(descendantsOf(process.pid).map(({ pid }) => [pid, cpuOf(pid) ?? 0]));
  const seen = new Map();
  const sample = () => {
    for (const { pid, ancestors } of descendantsOf(process.pid)) {
      const [seconds, words] = [cpuOf(pid), read(`/proc/${pid}/cmdline`).split("\0")];
      if (seconds && words[0]) seen.set(pid, { pid, ancestors, words, seconds: seconds - (before.get(pid) ?? 0) });
    }
  };
  const timer = setInterval(sample, 500);
  return () => {
    clearInterval(timer);
    sample();
    return [...seen.values()];
  };
}

/**
 * Throws if the command fails, unless it `mayFail`. `startedAt` is by the clock of the record's events.
 * `totalCpuSeconds` includes the commands that it ran.
 */
export async function measure([program, ...args], { cwd = scratch, env, mayFail } = {}) {
  const [start, startedAt] = [performance.now(), Date.now()];
  const before = cpuOf(process.pid, "ended children");
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, stdio: ["ignore", "pipe", "pipe"] });
  const chunks = Promise.all([child.stdout.toArray(), child.stderr.toArray()]);
  let megabytes = 0;
  let cpuSeconds = 0;
  const sampler = setInterval(() => {
    const peak = /VmHWM:\s+(\d+)/.exec(read(`/proc/${child.pid}/status`));
    megabytes = Math.max(megabytes, ((peak?.[1] ?? 0) * 1024) / 1e6);
    cpuSeconds = cpuOf(child.pid) ?? cpuSeconds;
  }, 50);
  const [code] = await once(child, "exit");
  const seconds = (performance.now() - start) / 1000;
  clearInterval(sampler);
  const output = Buffer.concat((await chunks).flat()).toString();
  if (code !== 0 && !mayFail) throw new Error(`${args.join(" ")} failed:\n${output}`);
  const totalCpuSeconds = cpuOf(process.pid, "ended children") - before;
  return { seconds, cpuSeconds, totalCpuSeconds, megabytes, startedAt, code, output };
}
