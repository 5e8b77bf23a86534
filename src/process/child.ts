// The one way to start a program: in its own process group, with bounded output, never outliving the run.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync } from "node:fs";
import type { Socket } from "node:net";
import { codeOf, messageOf, UserError } from "../util/errors.ts";
import { TimeoutError, unlessAborted, withTimeout } from "../util/time.ts";
import { BoundedOutput, quoteLastLines } from "./output.ts";
import { openPipe } from "./pipes.ts";
import { killGroupOnExit, reaper, runMark } from "./reaper.ts";
import { killTrees, reaperMark, signalProcess } from "./tree.ts";

export interface StartOptions {
  cwd?: string;
  /** Added to our own environment. */
  env?: Record<string, string>;
  /** The name that the program sees as its own. */
  argv0?: string;
  /** What it starts outlives it and the run. If it has to be stopped, only its process group is killed. */
  keepsDescendants?: boolean;
  /** Gets output as it comes. */
  onOutput?: (text: string, stream: "stdout" | "stderr") => void;
}

export interface Exit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

// How long after an exit we go on reading when a grandchild holds the pipes open.
const drainMs = 50;
const groupCheckMs = 1000;

let started = 0;

export class Child {
  /** Both streams, in the order they arrived. */
  readonly output = new BoundedOutput();
  readonly exited: Promise<Exit>;
  /** Both streams have ended, which its own children may delay. */
  readonly closed: Promise<unknown>;
  readonly #cancelKill: () => void;
  #groupIsOver = false;
  #groupCheck?: NodeJS.Timeout;

  constructor(
    process: ChildProcess,
    readonly pid: number,
    private readonly mark: string,
    streams: Socket[],
    options: StartOptions,
  ) {
    this.#cancelKill = killGroupOnExit(pid);
    this.closed = Promise.all(
      streams.map((stream, i) => {
        stream.setEncoding("utf8").on("data", (text: string) => {
          this.output.append(text);
          options.onOutput?.(text, i === 0 ? "stdout" : "stderr");
        });
        return new Promise((resolve) => stream.once("close", resolve));
      }),
    );
    this.exited = new Promise((resolve) => {
      process.once("exit", (code, signal) => {
        const check = () => (!options.keepsDescendants && signalProcess(-pid, 0)) || this.#forgetGroup();
        if (!this.#groupIsOver) this.#groupCheck = setInterval(check, groupCheckMs).unref();
        check();
        const finish = () => {
          clearTimeout(timer);
          for (const stream of streams) if (!stream.destroyed) stream.unref();
          resolve({ code, signal });
        };
        // The immediate lets the loop read what is already in the pipes, however late the timer ran.
        const timer = setTimeout(() => setImmediate(finish), drainMs);
        void this.closed.then(finish);
      });
    });
  }

  /**
   * Ends the whole tree: at once, or after SIGTERM and `graceMs` for the program to end by itself. With `awaitsOutput`,
   * its children have that time too, if they hold its output.
   */
  async stop(graceMs = 0, { awaitsOutput = false } = {}): Promise<Exit> {
    if (graceMs > 0 && !this.#groupIsOver) {
      signalProcess(-this.pid, "SIGTERM");
      const ended = Promise.all([this.exited, awaitsOutput && this.closed]);
      await withTimeout(graceMs, undefined, (signal) => unlessAborted(ended, signal)).catch(() => {});
    }
    killTrees(this.#groupIsOver ? [] : [this.pid], this.mark);
    this.#forgetGroup();
    return this.exited;
  }

  // Once the group is empty, the system may reuse its id for an unrelated process.
  #forgetGroup(): void {
    this.#groupIsOver = true;
    clearInterval(this.#groupCheck);
    this.#cancelKill();
  }
}

export async function start(program: string, args: readonly string[], options: StartOptions = {}): Promise<Child> {
  const id = `${++started}.`;
  // The reaper starts first, so that no child ever runs without it.
  reaper();
  const [out, err] = [openPipe(), openPipe()];
  try {
    const child = spawn(program, args, {
      cwd: options.cwd,
      argv0: options.argv0,
      env: { ...process.env, ...options.env, [runMark]: id, [reaperMark]: options.keepsDescendants ? "1" : undefined },
      detached: true,
      stdio: ["ignore", out?.writer ?? "pipe", err?.writer ?? "pipe"],
    });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    const streams = [out?.reader ?? child.stdout, err?.reader ?? child.stderr] as Socket[];
    return new Child(child, child.pid, `${runMark}=${id}`, streams, options);
  } catch (error) {
    for (const pipe of [out, err]) pipe?.reader.destroy();
    throw cannotStart(options.argv0 ?? program, error, options.cwd);
  } finally {
    for (const pipe of [out, err]) if (pipe) closeSync(pipe.writer);
  }
}

export function cannotStart(name: string, error: unknown, cwd?: string): UserError {
  // The system gives one code for a missing program and a missing folder.
  if (cwd && !existsSync(`${cwd}/.`)) return new UserError(`cannot start ${name}: there is no folder ${cwd}`);
  const reasons: Record<string, string> = {
    ENOENT: "no such program",
    EACCES: "it is not executable",
    E2BIG: "its arguments and environment are longer than the system allows",
    // Node's own message would quote the value, which may be a secret.
    ERR_INVALID_ARG_VALUE: "its name is empty, or an argument or variable holds a NUL character",
  };
  return new UserError(`cannot start ${name}: ${reasons[codeOf(error) ?? ""] ?? messageOf(error)}`);
}

export interface ProcessOptions extends StartOptions {
  timeoutMs?: number;
  signal?: AbortSignal;
  /** Also waits, within the timeout, for its children to close the output. Those that do not are left running. */
  awaitsOutput?: boolean;
}

export interface Finished extends Exit {
  timedOut: boolean;
  /** With `awaitsOutput`: the program ended in time, but its output did not. */
  isOutputOpen?: boolean;
  output: string;
}

/** Runs a program to its end. A timeout or the signal ends its whole tree; only the signal makes this reject. */
export async function run(program: string, args: readonly string[], options: ProcessOptions = {}): Promise<Finished> {
  options.signal?.throwIfAborted();
  const child = await start(program, args, options);
  let ownExit: Exit | undefined;
  try {
    return await withTimeout(options.timeoutMs ?? Infinity, options.signal, async (signal) => {
      ownExit = await unlessAborted(child.exited, signal);
      if (options.awaitsOutput) await unlessAborted(child.closed, signal);
      return { ...ownExit, timedOut: false, output: child.output.toString() };
    });
  } catch (error) {
    const isLate = !options.signal?.aborted && error instanceof TimeoutError;
    if (isLate && ownExit) return { ...ownExit, timedOut: false, isOutputOpen: true, output: child.output.toString() };
    const exit = await child.stop();
    if (!isLate) throw error;
    return { ...exit, timedOut: true, output: child.output.toString() };
  }
}

/** Like `run`, and also collects all of standard output by itself. */
export async function runForStdout(
  program: string,
  args: readonly string[],
  options: ProcessOptions = {},
): Promise<Finished & { stdout: string }> {
  let stdout = "";
  const onOutput: ProcessOptions["onOutput"] = (text, stream) => {
    if (stream === "stdout") stdout += text;
    options.onOutput?.(text, stream);
  };
  const result = await run(program, args, { ...options, onOutput });
  return { ...result, stdout };
}

export function describeExit({ code, signal }: Exit): string {
  return signal ? `was killed by ${signal}` : `exited with status ${code}`;
}

/** How a program ended, with the end of its output. */
export function describeFailure(name: string, result: Exit & { output: string; timedOut?: boolean }): string {
  return `${name} ${result.timedOut ? "did not finish in time" : describeExit(result)}${quoteLastLines(result.output)}`;
}
