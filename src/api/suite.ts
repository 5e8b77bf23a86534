// Loading and running a suite from a program. Each is the command in a process of its own, so that signals, output
// and cleanup are just as on the command line, and the caller's are untouched.
import { existsSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Problem } from "../data/problem.ts";
import { start } from "../process/child.ts";
import { privateDirectory } from "../process/reaper.ts";
import { signalProcess } from "../process/tree.ts";
import type { CaseStatus, MonitorResult, RunStatus } from "../record/events.ts";
import { readRecord } from "../record/read.ts";
import { durationOf, failedSteps, RunState, statusOf } from "../record/run-state.ts";
import { eventsFile } from "../record/write.ts";
import { UserError } from "../util/errors.ts";

export interface SuiteOptions {
  /** Folders of cases. By default, the config file's. */
  dirs?: string[];
  config?: string;
  /** A regular expression for the names of the cases. */
  test?: string;
  /** Any other flags of `seatrial test`. */
  args?: string[];
  cwd?: string;
  /** Added to this process's environment. */
  env?: Record<string, string>;
}

export interface RunOptions extends SuiteOptions {
  kubeconfig?: string;
  /** Where the run's record stays. By default none does. */
  record?: string;
  /** Gets what the command prints, as it comes. */
  onOutput?(text: string): void;
  /** Interrupts the run, which still cleans up and resolves. */
  signal?: AbortSignal;
}

export interface LoadedCase {
  name: string;
  group: string;
  directory: string;
  steps: { name: string; assertions: number }[];
  /** Why it does not load. */
  error?: { message: string; file?: string; line?: number };
}

export interface CaseResult {
  name: string;
  group: string;
  status: CaseStatus;
  /** Why it was skipped. */
  reason?: string;
  durationMs: number;
  problems: Problem[];
}

export interface RunResult {
  passed: boolean;
  status: Exclude<RunStatus, "error">;
  cases: CaseResult[];
  /** The suite's own, as opposed to its cases'. */
  problems: Problem[];
  monitors: MonitorResult[];
}

/** Needs no cluster. Rejects if the suite as a whole cannot be read. */
export async function loadSuite(options: SuiteOptions = {}): Promise<LoadedCase[]> {
  const { stdout, stderr } = await command(["list", "--json"], options);
  if (!stdout.startsWith("[")) throw new UserError(stderr.trim());
  return JSON.parse(stdout);
}

/** Resolves whatever the verdict. Rejects if the run could not be done. */
export async function runSuite(options: RunOptions = {}): Promise<RunResult> {
  const record =
    options.record === undefined ? privateDirectory("record") : resolve(options.cwd ?? ".", options.record);
  const startedAt = Date.now();
  try {
    const access = options.kubeconfig === undefined ? [] : ["--kubeconfig", options.kubeconfig];
    const { code, stderr } = await command(["test", "--record", record, ...access], options);
    const run = new RunState();
    if (existsSync(join(record, eventsFile))) for await (const event of readRecord(record)) run.apply(event);
    // A folder that is used again may still hold the run before.
    if (code === 2 || !run.status || run.status === "error" || run.now < startedAt) {
      throw new UserError(stderr.trim() || "the run did not finish");
    }
    const cases = [...run.cases.values()].map((state) => {
      const { name, group, reason } = state;
      const problems = failedSteps(state).flatMap((step) => step.problems);
      return { name, group, status: statusOf(state), reason, durationMs: durationOf(state, run.now), problems };
    });
    return { passed: code === 0, status: run.status, cases, problems: run.problems, monitors: run.monitorResults };
  } finally {
    if (options.record === undefined) rmSync(record, { recursive: true, force: true });
  }
}

async function command(words: string[], options: RunOptions) {
  const { dirs = [], config, test, args = [], cwd, env, signal } = options;
  signal?.throwIfAborted();
  const named = Object.entries({ config, test }).flatMap(([flag, value]) =>
    value === undefined ? [] : `--${flag}=${value}`,
  );
  const program = fileURLToPath(new URL("seatrial.js", import.meta.url));
  const printed = { stdout: "", stderr: "" };
  const child = await start(process.execPath, [program, ...words, ...named, ...args, "--", ...dirs], {
    cwd,
    env,
    onOutput: (text, stream) => {
      if (stream === "stderr" || words[0] === "list") printed[stream] += text;
      options.onOutput?.(text);
    },
  });
  const interrupt = () => signalProcess(child.pid, "SIGINT");
  signal?.addEventListener("abort", interrupt);
  const { code } = await child.exited.finally(() => signal?.removeEventListener("abort", interrupt));
  return { code, ...printed };
}
