// What the parts of a running dialogue share: its switches, its log, and the way that they wait and end.
import { type Problem, problemsOf } from "../../data/problem.ts";
import type { Dialogue, DialogueOptions } from "../../plan/dialogue.ts";
import { sharedController, sleep, timerMs } from "../../util/time.ts";
import { writtenPasswords } from "../definition/passwords.ts";
import { type Observer, Transcript } from "../output/transcript.ts";
import { SeenStates } from "./seen-states.ts";
import { Values } from "./values.ts";

export interface DialogueVerdict {
  /** `ok`, `failed`, `timeout`, or a test's own word. */
  result: string;
  exitCode: number;
  problem?: Problem;
}

export const passed: DialogueVerdict = { result: "ok", exitCode: 0 };
export const failedVerdict = (problem: Problem): DialogueVerdict => ({ result: "failed", exitCode: 1, problem });
export const timedOut = (problem: Problem): DialogueVerdict => ({ result: "timeout", exitCode: 2, problem });

export class DialogueContext {
  readonly options: DialogueOptions;
  readonly transcript: Transcript;
  readonly values: Values;
  readonly seenStates = new SeenStates();
  readonly counts: Map<string, number>;
  readonly switches = {
    /** Who asked for states to be ignored. */
    ignoring: undefined as "test" | "trigger" | undefined,
    triggers: true,
    random: false,
    local: false,
    promptWait: true,
    timing: false,
  };
  phase: "initconfig" | "test" = "initconfig";
  /** What the test is waiting for. */
  awaiting?: { kind: "state" | "prompt" | "other"; description: string; source?: Problem["source"] };
  verdict?: DialogueVerdict;
  readonly #ending = sharedController();
  readonly #waiters = new Set<() => void>();

  constructor(
    readonly dialogue: Dialogue,
    readonly seed: string,
    observer: Observer,
  ) {
    this.options = dialogue.options;
    const capturesSecrets = [...dialogue.values.values()].some(({ from, secret }) => secret && from === "capture");
    this.transcript = new Transcript(observer, this.fail, capturesSecrets);
    for (const password of writtenPasswords(dialogue)) this.transcript.addSecret(password);
    this.values = new Values(dialogue.values, this.transcript);
    this.counts = new Map([
      ["test_loop", 1],
      ["test_timeouts", dialogue.options.retries],
    ]);
  }

  /** Aborts when there is a verdict. */
  get signal(): AbortSignal {
    return this.#ending.signal;
  }

  log(text: string): void {
    this.transcript.log(text);
  }

  /** The first verdict stands. */
  end(verdict: DialogueVerdict): void {
    this.verdict ??= verdict;
    this.#ending.abort();
    this.changed();
  }

  readonly fail = (error: unknown): void => {
    if (!this.verdict) this.end(failedVerdict(problemsOf(error)[0] as Problem));
  };

  /** Makes every pending `until` test its condition again. */
  changed(): void {
    for (const wake of this.#waiters) wake();
  }

  /** Gives false if the time ran out first, and rejects once there is a verdict. */
  async until(holds: () => boolean, timeoutMs = Infinity): Promise<boolean> {
    this.signal.throwIfAborted();
    if (holds()) return true;
    let wake = () => {};
    let isLate = false;
    const waiter = () => (this.verdict || holds()) && wake();
    const expire = () => {
      isLate = true;
      wake();
    };
    const timer = Number.isFinite(timeoutMs) ? setTimeout(expire, timerMs(timeoutMs)) : undefined;
    this.#waiters.add(waiter);
    try {
      for (;;) {
        this.signal.throwIfAborted();
        if (holds()) return true;
        if (isLate) return false;
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    } finally {
      clearTimeout(timer);
      this.#waiters.delete(waiter);
    }
  }

  sleep(ms: number): Promise<void> {
    return sleep(ms, this.signal);
  }
}
