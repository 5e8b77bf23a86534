// `--coverage=per-case`. Go writes its counts only when a program exits, so each case gets processes of its own.

import { resolve } from "node:path";
import type { ProcessCoverage, Reached } from "../coverage/processes.ts";
import { queryFor } from "../data/objects.ts";
import type { CaseResult } from "../engine/cases.ts";
import type { Operators } from "../engine/operators.ts";
import { pathFrom } from "../history/change.ts";
import { Repository } from "../history/git.ts";
import type { CaseEntry, Suite } from "../plan/plan.ts";
import { packBits, type Reach, type RecordedCase } from "../record/case-coverage.ts";
import type { CaseStatus } from "../record/events.ts";
import { Checkout } from "../select/checkout/checkout.ts";
import { blockKey, type Snapshot, takeSnapshot } from "../select/coverage/snapshot.ts";
import { Sources } from "../select/coverage/sources.ts";
import { now } from "../util/clock.ts";
import { sleep } from "../util/time.ts";
import { count, listSome } from "../util/words.ts";
import { factsOfCase } from "./selection/case-facts.ts";
import type { Session } from "./session.ts";

/** Controllers count as idle when they have asked for nothing new for this long, or after the longer time. */
const quietMs = 1000;
const maxSettlingMs = 5000;

type Facts = Omit<RecordedCase, "blocks" | "requests">;

export class CaseCoverageRecorder {
  readonly #cases = new Map<string, { facts: Facts; blocks: Set<number>; requests: Set<string>; loss?: string }>();
  #sources?: Sources;
  #idle?: { snapshot: Snapshot; counts: Map<number, number>; requests: Set<string> };
  #running?: { facts: Facts; status?: CaseStatus };
  /** Why nothing can be recorded. */
  #refusal?: string;
  /** What the audits found of processes that are gone. */
  #failure: unknown;

  constructor(
    private readonly session: Session,
    private readonly suite: Suite,
    private readonly processes: ProcessCoverage,
  ) {}

  async around(operators: Operators, entry: CaseEntry, runCase: () => Promise<CaseResult>): Promise<CaseResult> {
    if (this.#refusal || this.session.signal.aborted) return runCase();
    try {
      await this.#prepare(operators, entry);
    } catch (error) {
      // A start that fails has stopped the run, and the case is then skipped.
      if (!this.session.signal.aborted) throw error;
    }
    const result = await runCase();
    if (this.#running) this.#running.status = result.status;
    return result;
  }

  /** Follows the controllers' stop. Gives what is missing, each as a sentence. */
  finish(): string[] {
    this.#take();
    const { session } = this;
    if (this.#failure && session.errors.length === 0) session.errors.push(this.#failure);
    if (this.#refusal) return [`no case's own coverage is recorded: ${this.#refusal}`];
    if (!this.#idle) return [];
    const all = [...this.#cases.values()];
    const cases = all
      .filter(({ loss }) => !loss)
      .map(({ facts, blocks, requests }) => ({ ...facts, ...reachOf(blocks, requests) }));
    const { snapshot, counts, requests } = this.#idle;
    const kinds = this.suite.setup.flatMap((one) => (one.type === "apply" ? queryFor(one.object).kind : []));
    const idle = { ...reachOf(counts.keys(), requests), kinds: [...new Set(kinds)] };
    const coverage = { id: session.id, time: Math.floor(session.state.startedAt), files: snapshot.files, idle, cases };
    if (cases.length > 0) session.emit({ type: "case-coverage", coverage });
    const lost = all.flatMap(({ facts, loss }) => (loss ? `${facts.id} (${loss})` : []));
    return lost.length > 0
      ? [`no coverage of their own is recorded for ${count(lost.length, "case")}: ${listSome(lost, 3)}`]
      : [];
  }

  async #prepare(operators: Operators, entry: CaseEntry): Promise<void> {
    if (!this.#sources) {
      const repository = await Repository.around(".", this.session.signal);
      const isInGit = typeof repository !== "string";
      this.#sources = new Sources(isInGit ? await Checkout.of(repository) : Checkout.walked(process.cwd()));
      await this.#untilIdle();
    }
    // A restart makes the run forget what a process was refused.
    for (const audit of this.session.audits) await audit().catch((error) => (this.#failure ??= error));
    await operators.restart({ mutesEnd: true });
    this.#take();
    const { id, directory, files, kinds } = await factsOfCase(entry, this.#sources.checkout.root);
    this.#running = {
      facts: { id, directory, files, kinds, digest: this.#sources.digestOfCase({ directory, files }) },
    };
  }

  async #untilIdle(): Promise<void> {
    const startedAt = now();
    while (now() - startedAt < maxSettlingMs && now() - (this.processes.lastNewRequestAt ?? now()) < quietMs)
      await sleep(50, this.session.signal);
  }

  /** Gives what the ended processes reached to the case that ran last or, before the first, to none. */
  #take(): void {
    const reached = this.processes.take();
    const running = this.#running;
    this.#running = undefined;
    if (this.#refusal || !this.#sources) return;
    if (!this.#idle) {
      this.#takeIdle(reached, this.#sources);
      return;
    }
    if (!running || running.status === "skipped") return;
    const { facts, status } = running;
    const own = this.#cases.get(facts.id) ?? { facts, blocks: new Set(), requests: new Set() };
    this.#cases.set(facts.id, own);
    if (status !== "passed" && status !== "flaky") own.loss = "it did not pass";
    else if (reached.loss) own.loss = "a controller's counts were lost";
    const idle = this.#idle;
    for (const [block, times] of countsOf(reached, idle.snapshot))
      if (times > (idle.counts.get(block) ?? 0)) own.blocks.add(block);
    for (const request of reached.requests)
      if (!idle.requests.has(request) || !/^(list|watch) /.test(request)) own.requests.add(request);
  }

  #takeIdle(reached: Reached, sources: Sources): void {
    const { config } = this.session;
    const setUp = this.suite.setup.flatMap((one) => one.source?.file ?? []);
    const inputs = setUp.concat(config.controllers?.positions?.file ?? []);
    const paths = inputs.map((file) => pathFrom(sources.checkout.root, resolve(file)));
    const snapshot = takeSnapshot(sources, reached.functions, paths);
    if (reached.loss) this.#refusal = "the counts of an idle controller were lost";
    else if (snapshot.misfits.length > 0)
      this.#refusal = `a controller was not built from ${listSome(snapshot.misfits, 3)} as it now is; build it again`;
    else if (reached.functions.length > 0 && snapshot.numbers.size === 0)
      this.#refusal = "the controllers' Go source is not in this checkout";
    else this.#idle = { snapshot, counts: countsOf(reached, snapshot), requests: reached.requests };
    if (this.#refusal) this.session.warn(`no case's own coverage will be recorded: ${reached.loss ?? this.#refusal}`);
  }
}

/** How often each block ran, for those that did. */
function countsOf({ functions }: Reached, { numbers }: Snapshot): Map<number, number> {
  const counts = new Map<number, number>();
  for (const { file, blocks } of functions) {
    for (const block of blocks) {
      const number = block[5] > 0 ? numbers.get(blockKey(file, block)) : undefined;
      if (number !== undefined) counts.set(number, (counts.get(number) ?? 0) + block[5]);
    }
  }
  return counts;
}

const reachOf = (blocks: Iterable<number>, requests: Set<string>): Omit<Reach, "kinds"> => ({
  blocks: packBits([...blocks]),
  requests: [...requests].sort(),
});
