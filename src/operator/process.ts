// One process of a controller, from its start to its end.
import { resolve } from "node:path";
import { Failure, type Problem } from "../data/problem.ts";
import { loadAccess } from "../kube/connection/kubeconfig.ts";
import type { Controller } from "../plan/controllers.ts";
import { type Child, describeExit, type Exit, start } from "../process/child.ts";
import { now } from "../util/clock.ts";
import { messageOf } from "../util/errors.ts";
import { Backoff, formatDuration, sleep, TimeoutError, withTimeout } from "../util/time.ts";
import { shorten } from "../util/words.ts";
import type { OperatorContext } from "./context.ts";
import type { ControllerLog } from "./log.ts";
import { type Probe, probesFor } from "./probes.ts";

const usualGraceMs = 3000;
/** A Go program that is killed loses its coverage. */
const measuredGraceMs = 15_000;
const maxProbeMs = 5000;
const linesShown = 20;
// The first line of a crash in Go, Node, Python, Rust or Java. The trace after it may be longer than we show.
const crashLine = /^(panic: |fatal error: |\w*(Error|Exception)\b|thread '.*' panicked|Exception in thread )/;

export class ControllerProcess {
  readonly name: string;
  readonly log: ControllerLog;
  readonly #controller: Controller;
  readonly #context: OperatorContext;
  #probes: Probe[] = [];
  #child: Child | undefined;
  #startedAt = 0;
  #isReady = false;
  #isOver = false;
  #isKilled = false;
  #cover?: { folder: string; onEnd(how: string): void };

  /** The log outlasts the process, so that a restart adds to it. */
  constructor(controller: Controller, log: ControllerLog, context: OperatorContext) {
    this.name = controller.name;
    this.log = log;
    this.#controller = controller;
    this.#context = context;
  }

  async start(variables: Record<string, string>, signal: AbortSignal, onDeath: (problem: Problem) => void) {
    const kubeconfig = await this.#context.connect(this.#controller, signal);
    const { program, argv, env, ready } = this.#controller.prepare({ ...this.#context, kubeconfig }, variables);
    const { network } = this.#context;
    await network?.admit(Number(new URL(loadAccess({ kubeconfig }).server).port));
    this.#probes = await probesFor(ready, this.log, this.#context, signal);
    const [argv0, ...args] = argv;
    const command = network?.namespace.command(program, args, this.#controller.directory) ?? ([program, args] as const);
    signal.throwIfAborted();
    const { directory } = this.#controller;
    const coverDirectory = env.GOCOVERDIR ?? process.env.GOCOVERDIR;
    this.#cover = this.#context.coverage?.begin(this.name, coverDirectory && resolve(directory, coverDirectory));
    this.#startedAt = now();
    this.#child = await start(command[0], command[1], {
      cwd: directory,
      argv0,
      env: this.#cover ? { ...env, GOCOVERDIR: this.#cover.folder } : env,
      onOutput: this.log.write,
    });
    void this.#child.exited.then((exit) => {
      if (this.#isOver) return;
      this.#isOver = true;
      this.#cover?.onEnd(describeExit(exit));
      this.#report("error", describeExit(exit));
      onDeath(this.#problem(`${describeExit(exit)} ${this.#isReady ? "during the run" : "before it was ready"}`));
    });
  }

  async untilReady(moreProbes: Probe[], parent: AbortSignal): Promise<void> {
    const { timeoutMs } = this.#controller;
    let missing = "";
    try {
      await withTimeout(timeoutMs, parent, async (signal) => {
        for (const { goal, check } of [...this.#probes, ...moreProbes]) {
          missing = `waiting for ${goal}: no answer`;
          for (const backoff = new Backoff(10, 100); ; await sleep(backoff.next(), signal)) {
            // A second crash came first, and the start that follows it is waited for instead.
            if (this.#isKilled) return;
            try {
              await withTimeout(maxProbeMs, signal, check);
              break;
            } catch (error) {
              signal.throwIfAborted();
              const isSilent = error instanceof Error && error.name === "AbortError";
              missing = `waiting for ${goal}: ${isSilent ? "no answer" : messageOf(error)}`;
            }
          }
        }
      });
    } catch (error) {
      if (parent.aborted || !(error instanceof TimeoutError)) throw error;
      throw new Failure(this.#problem(`was not ready in ${formatDuration(timeoutMs)}`, missing));
    }
    if (this.#isKilled) return;
    this.#isReady = true;
    this.log.onLine = undefined;
    this.#context.log(`the controller ${this.name} is ready after ${formatDuration(now() - this.#startedAt)}`);
  }

  async stop(crash = false): Promise<void> {
    const wasRunning = !this.#isOver;
    this.#isKilled ||= crash;
    this.#isOver = true;
    const graceMs = this.#cover ? measuredGraceMs : usualGraceMs;
    // `go run` and a shell end at once, while the program below them still has its counts to write.
    const exit = await this.#child?.stop(crash ? 0 : graceMs, { awaitsOutput: this.#cover !== undefined });
    if (exit)
      this.#cover?.onEnd(this.#isKilled ? "was killed on purpose" : (faultOfStop(exit, graceMs) ?? describeExit(exit)));
    this.log.flush();
    if (!exit || !wasRunning) return;
    if (crash) return this.#report("info", "ran until it was killed on purpose");
    const fault = faultOfStop(exit, graceMs);
    this.#report(fault ? "warning" : "info", fault ?? "ran");
    if (fault)
      this.#context.warn(`the controller ${this.name} ${fault}; see ${this.log.file}`, this.#controller.source);
  }

  #report(level: "info" | "warning" | "error", message: string): void {
    this.#context.onInterval(`controller ${this.name}`, this.#startedAt, now(), level, message);
  }

  #problem(what: string, ...notes: string[]): Problem {
    this.log.flush();
    const lines = this.log.since(this.#startedAt).lines.filter((line) => line.trim() !== "");
    const crash = lines.findLastIndex((line) => crashLine.test(line));
    const cause = crash >= 0 && crash < lines.length - linesShown ? [lines[crash] ?? "", "…"] : [];
    return {
      message: `the controller ${this.name} ${what}`,
      source: this.#controller.source,
      cause: this.#context.causeOf(this.name, this.#startedAt),
      notes: [...notes, lines.length > 0 ? `its whole output is in ${this.log.file}` : "it printed nothing"],
      output: [...cause, ...lines.slice(-linesShown)].map((line) => shorten(line, 500)).join("\n") || undefined,
    };
  }
}

function faultOfStop(exit: Exit, graceMs: number): string | undefined {
  if (exit.signal === "SIGKILL") return `did not end within ${formatDuration(graceMs)} of SIGTERM, and was killed`;
  // A shell, or the JVM, reports SIGTERM as 143.
  const isClean = exit.signal === "SIGTERM" || exit.code === 0 || exit.code === 143;
  return isClean ? undefined : `${describeExit(exit)} when it was asked to stop`;
}
