// --watch: run after run on one cluster. A change to a case runs that case again within the run. Any other change ends
// the run, and the next one builds, sets up and starts everything anew.
import { relative, resolve } from "node:path";
import type { RunConfig } from "../../config/run-config.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { holdReaper } from "../../process/reaper.ts";
import { statusOf } from "../../record/run-state.ts";
import type { RunOutcome, Ui } from "../../report/reporter.ts";
import { messageOf } from "../../util/errors.ts";
import { sharedController, timerMs, withTimeout } from "../../util/time.ts";
import { listSome } from "../../util/words.ts";
import { loadControllers } from "../load.ts";
import { type PreparedRun, prepareRun, runTasks } from "../run.ts";
import { type CaseSelector, caseSelector } from "../selection/selection.ts";
import { overdue, type Session, type SessionOptions } from "../session.ts";
import { verdictOf } from "../verdict.ts";
import { AppliedObjects } from "./applied.ts";
import { Changes, settleMs } from "./changes.ts";
import { SharedCluster } from "./cluster.ts";
import { Rounds } from "./rounds.ts";

interface WatchOptions extends SessionOptions {
  ui: Ui;
  /** Reads the config files again. */
  reload(): Promise<RunConfig>;
}

const waiting = "watching for changes; Ctrl-C ends the run";
// Somebody who is still typing gets time to show it.
const typingMs = 1000;
// What kubectl, Helm and the API server say of a set-up that would work on a new cluster.
const leftByEarlierRun = /already ?exists|still exists|cannot re-?use a name|is immutable|status\.storedVersions/i;

const keyOf = ({ group, name }: { group: string; name: string }) => resolve(group, name);

/** Ends only when it is interrupted, its time is up, or it never reaches a cluster. So it never gives `passed`. */
export async function watch(config: RunConfig, options: WatchOptions): Promise<RunOutcome> {
  const selector = await caseSelector(config);
  const stopping = sharedController();
  const { maxTimeMs } = config.schedule;
  const timer = maxTimeMs ? setTimeout(() => stopping.abort(overdue(maxTimeMs)), timerMs(maxTimeMs)) : undefined;
  const releaseReaper = holdReaper();
  const cluster = new SharedCluster();
  try {
    return await withTimeout(Infinity, options.signal, (signal) => {
      signal.addEventListener("abort", () => stopping.abort(signal.reason));
      return new Watch(config, { ...options, signal: stopping.signal }, selector, cluster).run();
    });
  } finally {
    clearTimeout(timer);
    await cluster.stop().finally(releaseReaper);
  }
}

class Watch {
  readonly #changes = new Changes();
  readonly #applied = new AppliedObjects();
  readonly #failed = new Set<string>();
  /** Since the controllers were last started. */
  readonly #saved = new Set<string>();
  /** The files whose change has ended the current run. */
  #changed: string[] = [];
  #hasConnected = false;
  #cannotConnect = false;
  #hasSetUp = false;

  constructor(
    private config: RunConfig,
    private readonly options: WatchOptions & { signal: AbortSignal },
    private readonly selector: CaseSelector,
    private readonly cluster: SharedCluster,
  ) {}

  async run(): Promise<RunOutcome> {
    const { signal, ui } = this.options;
    this.#changes.inputs.readConfig(this.config);
    await this.#changes.follow(this.config);
    for (let cutShort = 0; ; ) {
      const outcome = await this.#runOnce();
      if (this.#cannotConnect && !this.#hasConnected && outcome.status === "error") return outcome;
      try {
        signal.throwIfAborted();
        cutShort = outcome.status === "interrupted" ? cutShort + 1 : 0;
        await this.#untilNextRun(outcome, cutShort > 1 ? typingMs : cutShort * settleMs);
      } catch (error) {
        if (!signal.aborted) throw error;
        const { status, problems } = verdictOf({ state: outcome.state, signal, errors: [] });
        if (problems[0] && outcome.state.problems[0]?.message !== problems[0].message) ui.tell(problems[0].message);
        return { ...outcome, status };
      }
    }
  }

  async #runOnce(): Promise<RunOutcome> {
    await this.#changes.beginRun();
    [this.#changed, this.#hasSetUp, this.#cannotConnect] = [[], false, false];
    const reloaded = this.options.reload();
    this.config = await reloaded.catch(() => this.config);
    const rounds = new Rounds(this.options.reporters ?? [], this.options.ui.tell);
    const config = { ...this.config, schedule: { ...this.config.schedule, maxTimeMs: undefined } };
    const outcome = await runTasks(config, { ...this.options, reporters: [rounds] }, async (session) => {
      // A bad config gets a run too, so that no report goes on saying that the tests passed.
      await reloaded;
      await this.#runRounds(session, rounds).finally(() => this.#noteFailures(session));
    });
    this.#changes.exclude(outcome.reports);
    return outcome;
  }

  async #untilNextRun({ state }: RunOutcome, pauseMs: number): Promise<void> {
    const { signal, ui } = this.options;
    const changes = this.#changes;
    if (this.#changed.length > 0) {
      await changes.skip();
      await changes.settle(pauseMs, signal);
      return;
    }
    if (!this.#hasSetUp && this.cluster.mayBeReplaced && leftByEarlierRun.test(JSON.stringify(state.problems))) {
      ui.tell("the set-up cannot be repeated on this cluster: starting a new one");
      return this.cluster.stop();
    }
    await changes.scan().catch(() => {});
    let files = changes.staleOfAny();
    if (files.length > 0) await changes.settle(typingMs, signal);
    else {
      ui.tell(waiting);
      files = await changes.next(signal);
    }
    this.#announce(files);
  }

  async #runRounds(session: Session, rounds: Rounds): Promise<void> {
    const changes = this.#changes;
    const { config, signal } = session;
    const abandon = (files: string[]) => {
      if (files.length === 0 || signal.aborted) return;
      rounds.abandon();
      this.#announce(files);
      this.#changed = files;
      session.stop(new Error("its files have changed"));
    };
    const requireFresh = async () => {
      await changes.scan();
      abandon(changes.stale());
      signal.throwIfAborted();
    };

    changes.inputs.readConfig(config);
    await loadControllers(config)
      .then((controllers) => changes.inputs.readControllers(config, controllers, session.warn))
      .finally(() => changes.follow(config));
    const run = await this.#prepare(session);
    const find = async () => {
      const entries = await run.cases.find();
      changes.inputs.noteCases(entries);
      return entries;
    };
    let entries = await find();
    await requireFresh();
    changes.inputs.requireRebuilt([...this.#saved]);
    this.#saved.clear();
    // The cases have yet to be read, and the set-up may have written them.
    changes.savedInCases();

    const abandonOnSave = async (bounded: AbortSignal) => {
      for (;;) {
        await changes.poll(bounded);
        if (changes.touchTestFolders()) await find().catch(() => {});
        if (!bounded.aborted) abandon(changes.stale("likely saves"));
      }
    };
    const guarded = async (work: () => Promise<void>) => {
      await withTimeout(Infinity, signal, (bounded) => {
        abandonOnSave(bounded).catch(() => {});
        return work();
      });
      await find().catch(() => {});
      await requireFresh();
    };

    await guarded(run.start);
    for (let batch = entries, isFirst = true; ; isFirst = false) {
      this.#noteFailures(session);
      dropVerdicts(session, batch, entries);
      rounds.open();
      const hasFailed = (entry: CaseEntry) => Number(this.#failed.has(keyOf(entry)));
      const ordered = batch.toSorted((a, b) => hasFailed(b) - hasFailed(a)).map((entry) => changes.noting(entry));
      await guarded(() => session.within(() => run.runCases(ordered)));
      if (verdictOf(session).status === "passed") for (const audit of session.audits) await audit();
      let files = changes.savedInCases();
      changes.endBatch(isFirst);
      changes.exclude(await rounds.close(session));
      if (files.length === 0) session.ui.tell(waiting);
      for (batch = []; batch.length === 0; files = []) {
        if (files.length === 0) files = await changes.next(signal);
        const found = await find().catch((error) => void session.ui.tell(`error: ${messageOf(error)}`));
        if (files.some((file) => changes.inputs.needsRestart(file))) {
          this.#announce(files);
          this.#changed = files;
          return;
        }
        entries = found ?? entries;
        batch = found?.filter((entry) => files.some((file) => changes.inputs.affects(entry, file))) ?? [];
        if (batch.length > 0) this.#announce(files);
      }
    }
  }

  async #prepare(session: Session): Promise<PreparedRun> {
    const run = await prepareRun(session, this.selector, {
      connect: async (connect) => {
        try {
          const cluster = await connect(await this.cluster.for(session));
          this.#hasConnected = true;
          return cluster;
        } catch (error) {
          this.#cannotConnect = !session.signal.aborted;
          throw error;
        }
      },
      setUpOf: (suite, client) => this.#applied.update(suite, client, session),
    });
    this.#hasSetUp = true;
    return run;
  }

  #announce(files: string[]): void {
    for (const file of files) this.#saved.add(file);
    this.options.ui.tell(`\n${listSome(files.map((file) => relative(".", file)))} changed`);
  }

  #noteFailures({ state }: Session): void {
    const cases = [...state.cases.values()];
    for (const one of cases) if (statusOf(one) === "passed") this.#failed.delete(keyOf(one));
    for (const one of cases) if (["failed", "flaky"].includes(statusOf(one))) this.#failed.add(keyOf(one));
  }
}

/** So that a summary or a report has each case's latest verdict, and what the monitors found under that. */
function dropVerdicts({ state }: Session, batch: CaseEntry[], entries: CaseEntry[]): void {
  const kept = new Set(entries.filter((entry) => !batch.includes(entry)).map(keyOf));
  for (const one of state.cases.values()) if (!kept.has(keyOf(one))) state.cases.delete(one.id);
  const standing = state.monitorResults.filter(
    ({ status, findings }) =>
      status === "failed" &&
      findings.some(({ cases }) => (cases.length > 0 ? cases.some((id) => state.cases.has(id)) : state.cases.size > 0)),
  );
  state.monitorResults.splice(0, Infinity, ...standing);
}
