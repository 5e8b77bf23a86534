// The one way to wait. It starts from a consistent read, wakes on watch events, and reruns commands on a backoff.
import type { Problem } from "../../data/problem.ts";
import { Backoff, timerMs, withTimeout } from "../../data/time.ts";
import type { Check, ObjectCheck, Verdict } from "../../plan/checks.ts";
import type { Command } from "../../plan/command.ts";
import { explainCheck } from "./explain.ts";
import { Observer, type ObserverOptions, type Snapshot } from "./observer.ts";

export interface CommandsFailure {
  problem: Problem;
  timedOut: boolean;
}

export interface WaitOptions extends ObserverOptions {
  timeoutMs: number;
  /** Runs the commands in order, each with this limit, and gives the first failure. */
  runCommands?(commands: Command[], timeoutMs: number): Promise<CommandsFailure | undefined>;
}

// However little time is left, a read or a command gets a fair chance, and never an endless one.
const shortestReadMs = 5000;
const longestReadMs = 30_000;
const shortestCommandMs = 1000;

/** Gives no problems if the checks came to hold together. They are judged at least once, whatever the timeout. */
export function waitFor(checks: readonly Check[], options: WaitOptions): Promise<Problem[]> {
  return withTimeout(Infinity, options.signal, (signal) => new Waiter(checks, { ...options, signal }).wait());
}

const isObjectCheck = (check: Check): check is ObjectCheck => check.type === "objects";

class Waiter {
  readonly #options: WaitOptions;
  readonly #observer: Observer;
  readonly #all: ObjectCheck[];
  readonly #beforeCommands: ObjectCheck[];
  readonly #afterCommands: ObjectCheck[];
  readonly #commands: Command[];
  readonly #deadline: number;
  readonly #backoff = new Backoff(50, 500);
  #commandsRan = false;
  #commandProblem: Problem | undefined;
  #live: Snapshot | undefined;
  #liveVerdict: Verdict = "pending";
  /** A decisive state that the watches showed, kept even if the next event undoes it. */
  #sighting: Snapshot | undefined;
  #crash: unknown;
  #wake = () => {};

  constructor(checks: readonly Check[], options: WaitOptions) {
    const firstCommand = checks.findIndex((check) => check.type === "command");
    this.#options = options;
    this.#all = checks.filter(isObjectCheck);
    this.#beforeCommands = checks.slice(0, Math.max(firstCommand, 0)).filter(isObjectCheck);
    this.#afterCommands = this.#all.slice(this.#beforeCommands.length);
    this.#commands = checks.flatMap((check) => (check.type === "command" ? [check.command] : []));
    this.#observer = new Observer(this.#all, options);
    this.#deadline = performance.now() + options.timeoutMs;
  }

  async wait(): Promise<Problem[]> {
    let isLast = this.#msLeft() <= 0;
    let seen = await this.#observer.read(this.#all, this.#readMs());
    for (;;) {
      const { verdict, snapshot } = await this.#round(seen, isLast);
      if (this.#liveVerdict === "failed") return this.#explain(this.#sighting ?? seen);
      if (verdict === "holds") return [];
      if (verdict === "failed" || isLast) return this.#explain(snapshot);
      const next = await this.#nextChance(snapshot);
      isLast = next === undefined;
      // The last look asks the server, so a watch that stalled cannot fail the step.
      seen = next ?? (await this.#observer.read(this.#all, this.#readMs()));
    }
  }

  async #round(seen: Snapshot, isLast: boolean): Promise<{ verdict: Verdict; snapshot: Snapshot }> {
    const observer = this.#observer;
    let snapshot = seen;
    if (observer.judge(this.#all, snapshot) === "failed") return { verdict: "failed", snapshot };
    if (this.#commands.length > 0) {
      snapshot = await observer.confirm(this.#beforeCommands, this.#readMs(), snapshot);
      const mayPass = observer.judge(this.#beforeCommands, snapshot) === "holds";
      // Commands run even when the round is lost, since suites count on their effects.
      if (!isLast || !this.#commandsRan || (mayPass && !this.#commandProblem)) await this.#runCommands();
      if (!mayPass || this.#commandProblem) return { verdict: "pending", snapshot };
      snapshot = await observer.read(this.#afterCommands, this.#readMs(), snapshot);
    }
    if (observer.queriesOf(this.#afterCommands).length > 1) {
      snapshot = await observer.confirm(this.#afterCommands, this.#readMs(), snapshot);
    }
    return { verdict: observer.judge(this.#afterCommands, snapshot), snapshot };
  }

  async #runCommands(): Promise<void> {
    if (!this.#options.runCommands) throw new Error("this wait cannot run commands");
    const failure = await this.#options.runCommands(this.#commands, Math.max(this.#msLeft(), shortestCommandMs));
    // A run that the deadline cut short says less than the one before it.
    if (!(failure?.timedOut && this.#commandProblem)) this.#commandProblem = failure?.problem;
    this.#commandsRan = true;
  }

  /** Waits until another round is worthwhile. Gives nothing at the deadline. */
  async #nextChance(seen: Snapshot): Promise<Snapshot | undefined> {
    const { signal } = this.#options;
    this.#live ??= this.#observer.follow(seen, () => this.#onChange());
    // What no event will announce: a command's result, or a confirmation that went wrong.
    const retries = this.#commands.length > 0 || this.#liveVerdict === "holds";
    const pauseMs = retries ? this.#backoff.next() : Infinity;
    const reachesDeadline = pauseMs >= this.#msLeft();
    if (!this.#sighting && !this.#crash && !signal.aborted) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        timer = setTimeout(resolve, timerMs(Math.min(pauseMs, this.#msLeft())));
        signal.addEventListener("abort", this.#wake);
      });
      clearTimeout(timer);
      signal.removeEventListener("abort", this.#wake);
    }
    signal.throwIfAborted();
    if (this.#crash) throw this.#crash;
    const sighting = this.#sighting;
    this.#sighting = undefined;
    if (sighting && (this.#msLeft() > 0 || this.#liveVerdict === "failed")) return sighting;
    return reachesDeadline || this.#msLeft() <= 0 ? undefined : new Map(this.#live);
  }

  #onChange(): void {
    if (!this.#live || this.#liveVerdict === "failed") return;
    try {
      const before = this.#liveVerdict;
      this.#liveVerdict = this.#observer.judge(this.#all, this.#live);
      if (this.#liveVerdict === before || this.#liveVerdict === "pending") return;
      this.#sighting = new Map(this.#live);
    } catch (error) {
      this.#crash = error;
    }
    this.#wake();
  }

  async #explain(snapshot: Snapshot): Promise<Problem[]> {
    const explainAll = async (checks: ObjectCheck[]) =>
      (await Promise.all(checks.map((check) => explainCheck(check, this.#observer, snapshot, this.#options)))).flat();
    const [before, after] = await Promise.all([explainAll(this.#beforeCommands), explainAll(this.#afterCommands)]);
    const problems = [...before, ...(this.#commandProblem ? [this.#commandProblem] : []), ...after];
    return problems.length > 0 ? problems : [{ message: "the checks never held at the same time" }];
  }

  #msLeft(): number {
    return this.#deadline - performance.now();
  }

  #readMs(): number {
    return Math.min(Math.max(this.#msLeft(), shortestReadMs), longestReadMs);
  }
}
