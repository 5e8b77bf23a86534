// A server that logs to a file, so that it needs nothing from us and can be left running when the run ends.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { Server } from "node:net";
import { StringDecoder } from "node:string_decoder";
import { cannotStart, type Exit } from "./child.ts";
import { killGroupOnExit, reaper, runMark } from "./reaper.ts";
import { signalProcess } from "./tree.ts";

export interface DaemonOptions {
  cwd: string;
  /** Its whole environment. */
  env: NodeJS.ProcessEnv;
  logFile: string;
  /** It may keep running after the run. `release` needs this. */
  mayOutlive?: boolean;
  /** For a Node.js program, which gets it as its first message. It is closed here once it has been sent. */
  listener?: Server;
  onOutput?(text: string): void;
}

const followEveryMs = 100;
const tailBytes = 16 * 1024;

function readFrom(log: number, position: number): Buffer {
  const buffer = Buffer.alloc(Math.max(fstatSync(log).size - position, 0));
  return buffer.subarray(0, readSync(log, buffer, 0, buffer.length, position));
}

/** Passes on what is appended to the log. Returns the function that passes on the rest and stops. */
function follow(log: number, onOutput: (text: string) => void): () => void {
  const decoder = new StringDecoder();
  let position = 0;
  const forward = () => {
    const bytes = readFrom(log, position);
    position += bytes.length;
    if (bytes.length > 0) onOutput(decoder.write(bytes));
  };
  const timer = setInterval(forward, followEveryMs).unref();
  return () => {
    clearInterval(timer);
    forward();
  };
}

export class Daemon {
  readonly exited: Promise<Exit & { output: string }>;
  readonly #cancelKill: () => void;
  /** The end of its log. */
  lastOutput: () => string;

  constructor(
    private readonly process: ChildProcess,
    readonly pid: number,
    log: number,
    onOutput: DaemonOptions["onOutput"],
  ) {
    this.#cancelKill = killGroupOnExit(pid);
    this.lastOutput = () => readFrom(log, Math.max(fstatSync(log).size - tailBytes, 0)).toString();
    const stopFollowing = onOutput && follow(log, onOutput);
    this.exited = new Promise((resolve) => {
      process.once("exit", (code, signal) => {
        // The program may have been a wrapper script.
        signalProcess(-pid, "SIGKILL");
        this.#cancelKill();
        stopFollowing?.();
        const output = this.lastOutput();
        this.lastOutput = () => output;
        closeSync(log);
        resolve({ code, signal, output });
      });
    });
  }

  /** Whether the end of its log has the text. */
  hasLogged = (text: string): boolean => this.lastOutput().includes(text);

  async kill(): Promise<void> {
    if (this.process.exitCode === null && this.process.signalCode === null) signalProcess(-this.pid, "SIGKILL");
    await this.exited;
  }

  /** Lets it outlive the run. */
  release(): void {
    this.#cancelKill();
    this.process.unref();
  }
}

export async function startDaemon(program: string, args: readonly string[], options: DaemonOptions): Promise<Daemon> {
  reaper();
  const log = openSync(options.logFile, "w+", 0o600);
  try {
    const child = spawn(program, args, {
      cwd: options.cwd,
      env: options.mayOutlive ? options.env : { ...options.env, [runMark]: "daemon" },
      detached: true,
      stdio: ["ignore", log, log, ...(options.listener ? ["ipc" as const] : [])],
    });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    const { listener } = options;
    if (listener) child.send("listener", listener, () => listener.close());
    return new Daemon(child, child.pid, log, options.onOutput);
  } catch (error) {
    closeSync(log);
    throw cannotStart(program, error);
  }
}
