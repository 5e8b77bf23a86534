import type { Shard } from "../config/overrides.ts";
import { now } from "../util/clock.ts";
import { withResolvers } from "../util/time.ts";
import { TrialQueue } from "./plan/queue.ts";
import type { Trial, TrialResult } from "./plan/trial.ts";
import { fractionOf, Inconclusive, NotTested } from "./plan/trial.ts";
import type { TrialHooks, TrialsContext } from "./trials.ts";
import { TrialRun } from "./trials.ts";

// Works through the plan: some trials at a time, until none is left or the time is up.

/** All that a later run needs in order to go on. */
export interface SearchState {
  left: Trial[];
  results: TrialResult[];
  /** Of the steps whose faults have been planned. */
  signatures: string[];
}

export interface SearchOptions extends TrialsContext {
  seed: string;
  shard?: Shard;
  /** How many trials may be under way, besides those that are being confirmed. */
  width: number;
  signal: AbortSignal;
  onResult(result: TrialResult): void;
}

// Of trials that wait for a difference to be confirmed.
const maxInDoubt = 24;

export class Search {
  readonly results: TrialResult[];
  /** Each with whether it is in doubt. */
  readonly running = new Map<Trial, boolean>();
  readonly #queue: TrialQueue;
  readonly #signatures: Set<string>;
  readonly #names: Set<string>;
  /** Updates and cases plan their faults in the order in which they started, so that the same ones are pruned in every run. */
  #planned: Promise<unknown> = Promise.resolve();
  #changed = withResolvers();
  #failure: { error: unknown } | undefined;

  constructor(
    { left, results, signatures }: SearchState,
    private readonly options: SearchOptions,
  ) {
    this.results = [...results];
    this.#signatures = new Set(signatures);
    this.#names = new Set([...left, ...results].map(({ name }) => name));
    this.#queue = new TrialQueue(options.seed);
    this.#queue.add(left.filter((trial) => this.#isOurs(trial) || isForAllShards(trial)));
  }

  get state(): SearchState {
    return {
      left: [...this.running.keys(), ...this.#queue.trials],
      results: this.results,
      signatures: [...this.#signatures],
    };
  }

  /** Trials that the signal cuts short stay in `running`, and so among those that are left. */
  async run(): Promise<void> {
    const { signal, width, judge } = this.options;
    const tasks = new Set<Promise<void>>();
    const until = async (holds: () => boolean) => {
      while (!holds()) await this.#changed.promise;
    };
    const isOver = () => signal.aborted || this.#failure !== undefined;
    const atWork = () => [...this.running].flatMap(([one, isInDoubt]) => (isInDoubt ? [] : one));
    for (;;) {
      await until(() => isOver() || (atWork().length < width && this.running.size < width + maxInDoubt));
      const trial = isOver() ? undefined : this.#queue.take(atWork());
      if (!trial) {
        if (tasks.size === 0) break;
        await this.#changed.promise;
        continue;
      }
      const isAlone = trial.isAlone || judge.workloads.of(trial.workload).isAlone;
      this.running.set(trial, false);
      const task: Promise<void> = this.#runOne(trial)
        .catch((error) => {
          if (!signal.aborted) this.#failure ??= { error };
        })
        .finally(() => {
          tasks.delete(task);
          this.#notify();
        });
      tasks.add(task);
      if (isAlone) await task;
    }
    if (this.#failure) throw this.#failure.error;
  }

  async #runOne(trial: Trial): Promise<void> {
    const from = now();
    const planning = withResolvers<Parameters<TrialHooks["plan"]>[0]>();
    const isOrdered =
      trial.type === "change"
        ? trial.workload.type === "update"
        : trial.type === "reference" && trial.workload.type === "case";
    const planned = Promise.all([planning.promise, isOrdered && this.#planned]).then(([trials]) =>
      this.#plan(trial, trials),
    );
    if (isOrdered) this.#planned = planned;
    const onDoubt = () => {
      if (isOrdered) planning.resolve([]);
      this.running.set(trial, true);
      this.#notify();
    };
    let verdict: Omit<TrialResult, "name" | "from" | "to">;
    try {
      const { findings = [], activeMs } = await new TrialRun(trial, this.options, {
        plan: planning.resolve,
        onDoubt,
      }).run();
      verdict = findings.length > 0 ? { status: "differed", findings } : { status: "passed", activeMs };
    } catch (error) {
      this.options.signal.throwIfAborted();
      if (error instanceof Inconclusive && !trial.isRetry) {
        this.running.delete(trial);
        return this.#queue.add([{ ...trial, isRetry: true }]);
      }
      if (!(error instanceof NotTested)) throw error;
      verdict = { status: "not-tested", reason: error.message, detail: error.detail };
    } finally {
      planning.resolve([]);
    }
    const result = { name: trial.name, ...verdict, from, to: now() };
    await planned;
    this.running.delete(trial);
    if (!this.#isOurs(trial) && result.status !== "differed") return;
    this.results.push(result);
    this.options.onResult(result);
  }

  #plan(parent: Trial, trials: Parameters<TrialHooks["plan"]>[0]): void {
    const isNew = (seen: Set<string>, key?: string) => key === undefined || (!seen.has(key) && !!seen.add(key));
    const isOwn = !isForAllShards(parent);
    const added = trials
      .map(({ signature, ...trial }) => ({ signature, trial: { ...trial, isOwn } }))
      .filter(
        ({ signature, trial }) =>
          this.#isOurs(trial) && isNew(this.#signatures, signature) && isNew(this.#names, trial.name),
      );
    if (added.length > 0) this.#queue.add(added.map(({ trial }) => trial));
    this.#notify();
  }

  #isOurs({ name, isOwn }: Trial): boolean {
    const { index = 1, of = 1 } = this.options.shard ?? {};
    return isOwn || Math.floor(fractionOf(name) * of) === index - 1;
  }

  #notify(): void {
    this.#changed.resolve();
    this.#changed = withResolvers();
  }
}

/** Every shard needs to know what creating a sample gives. */
const isForAllShards = ({ type, workload }: Trial) => type === "reference" && workload.type === "create";
