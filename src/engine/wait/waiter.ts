// The one way to wait. It starts from a consistent read, wakes on watch events, and polls only what has none.
import type { Query } from "../../data/objects.ts";
import type { Problem } from "../../data/problem.ts";
import type { Check, ObjectCheck, Verdict, View } from "../../plan/checks.ts";
import { Backoff, formatDuration, sleep, withTimeout } from "../../util/time.ts";
import { Alarm } from "./alarm.ts";
import { explainCheck } from "./explain.ts";
import { maxConfirmations, Observer, type ObserverOptions, type Snapshot } from "./observer.ts";
import { replayMs } from "./replay.ts";

export type PolledCheck = Exclude<Check, ObjectCheck>;

export interface PollResult {
  problems: Problem[];
  timedOut?: boolean;
  isFinal?: boolean;
  isStale?: boolean;
  retryMs?: number;
  /** Ends the wait without a problem, whatever the other checks say. */
  isSkipped?: boolean;
}

export interface WaitOptions extends ObserverOptions {
  timeoutMs: number;
  /** Once the checks hold, they must go on holding this long. */
  holdMs?: number;
  /** The checks do not count before this time, by `performance.now()`, unless one fails for good. */
  notBefore?: number;
  /** Runs the checks in order, each with this limit, up to the first that fails. */
  poll?(checks: { check: PolledCheck; views: View[] }[], timeoutMs: number): Promise<PollResult>;
}

// However little time is left, a read or a command gets a fair chance, and never an endless one.
const minReadMs = 5000;
const maxReadMs = 30_000;
const minPollMs = 1000;
const maxPauseMs = 500;
// How long after the timeout the last look is tried again, if the server could not be asked.
const overtimeMs = 10_000;
const maxExplained = 50;

/** Gives no problems if the checks came to hold together. They are judged at least once, whatever the timeout. */
export async function waitFor(checks: readonly Check[], options: WaitOptions): Promise<Problem[]> {
  const waiter = new Waiter(checks, options);
  // Each stage has its own watches, which end with it.
  const outcome = await withTimeout(Infinity, options.signal, (stage) => waiter.wait(stage));
  if ("problems" in outcome) return outcome.problems;
  const { holdMs = 0 } = options;
  return holdMs > 0 ? withTimeout(Infinity, options.signal, (stage) => waiter.hold(outcome.held, holdMs, stage)) : [];
}

const isObjectCheck = (check: Check): check is ObjectCheck => check.type === "objects";

const isVolatile = (check: PolledCheck) => check.type === "command" || check.isVolatile;

/** Has the observer read and follow what a probe needs. It holds whenever that could be read. */
function inputsOf(check: PolledCheck): ObjectCheck {
  const { queries = [], source = undefined, unservedIsEmpty = false } = check.type === "async" ? check : {};
  return { type: "objects", source, queries, unservedIsEmpty, judge: () => "holds", explain: () => [] };
}

class Waiter {
  readonly #options: WaitOptions;
  readonly #observer: Observer;
  readonly #all: ObjectCheck[];
  readonly #beforePolled: ObjectCheck[];
  readonly #afterPolled: ObjectCheck[];
  /** What must hold once the polled checks have. */
  readonly #judgedLast: ObjectCheck[];
  readonly #polled: PolledCheck[];
  readonly #inputs: Map<PolledCheck, ObjectCheck>;
  readonly #deadline: number;
  readonly #backoff = new Backoff(50, maxPauseMs);
  readonly #alarm = new Alarm();
  /** Missing until the polled checks have run. */
  #pollProblems: Problem[] | undefined;
  #isPollStale = false;
  #wasPollCutShort = false;
  #retryAt = Infinity;
  #live: Snapshot | undefined;
  #liveVerdict: Verdict = "pending";
  /** A decisive state that the watches showed, kept even if the next event undoes it. */
  #sighting: Snapshot | undefined;
  #crash: unknown;
  #isSkipped = false;

  constructor(checks: readonly Check[], options: WaitOptions) {
    const firstPolled = checks.findIndex((check) => !isObjectCheck(check));
    this.#options = options;
    const own = checks.filter(isObjectCheck);
    this.#beforePolled = own.slice(0, Math.max(firstPolled, 0));
    this.#afterPolled = own.slice(this.#beforePolled.length);
    this.#polled = checks.filter((check) => check.type !== "objects");
    this.#judgedLast = checks.some((check) => check.type === "async" && check.isBarrier) ? own : this.#afterPolled;
    this.#inputs = new Map(this.#polled.map((check) => [check, inputsOf(check)]));
    this.#all = [...own, ...this.#inputs.values()];
    this.#observer = new Observer(this.#all, options);
    this.#deadline = performance.now() + options.timeoutMs;
  }

  async wait(stage: AbortSignal): Promise<{ held: Snapshot } | { problems: Problem[] }> {
    let isLast = this.#msLeft() <= 0;
    let roundAt = performance.now();
    let seen = await this.#observer.read(this.#all, this.#readMs());
    // A command may take long, and what fails the step meanwhile must be seen.
    if (this.#polled.length > 0) this.#follow(seen, stage);
    for (;;) {
      const { verdict, snapshot } = await this.#round(seen, isLast);
      if (this.#isSkipped) return { problems: [] };
      if (this.#liveVerdict === "failed") return { problems: await this.#explain(this.#sighting ?? seen) };
      const earlyMs = (this.#options.notBefore ?? 0) - roundAt;
      if (verdict === "holds" && earlyMs <= 0) return { held: snapshot };
      if (verdict === "holds") {
        this.#live ?? this.#follow(snapshot, stage);
        await this.#pause((this.#options.notBefore ?? 0) - performance.now());
        roundAt = performance.now();
        isLast = this.#msLeft() <= 0;
        seen = await this.#observer.read(this.#all, this.#readMs());
        continue;
      }
      if (verdict === "pending" && isLast && this.#observer.metOutage(snapshot) && this.#msLeft() > -overtimeMs) {
        await sleep(this.#backoff.next(), this.#options.signal);
        seen = await this.#observer.read(this.#all, this.#readMs());
        continue;
      }
      if (verdict === "failed" || isLast) return { problems: await this.#explain(snapshot) };
      const next = await this.#nextChance(this.#live ?? this.#follow(snapshot, stage));
      isLast = next === undefined;
      roundAt = performance.now();
      // The last look asks the server, so a watch that stalled cannot fail the step.
      seen = next ?? (await this.#observer.read(this.#all, this.#readMs()));
    }
  }

  async hold(held: Snapshot, holdMs: number, stage: AbortSignal): Promise<Problem[]> {
    const observer = this.#observer;
    let broken: Snapshot | undefined;
    // A probe takes time to judge, so each state that it must see is put by for it.
    const probed = new Set(this.#probedQueries());
    const probes = this.#polled.filter((check) => this.#inputs.get(check)?.queries.length);
    const unprobed: Snapshot[] = [];
    const seen = new Set([observer.fingerprint([...this.#inputs.values()], held)]);
    const see = (state: Snapshot, touched: Query[]) => {
      if (!broken && observer.contradicts(observer.readersOf(touched), state)) broken = new Map(state);
      if (touched.some((query) => probed.has(query))) {
        const print = observer.fingerprint([...this.#inputs.values()], state);
        if (!seen.has(print) && seen.add(print)) unprobed.push(new Map(state));
      }
      if (broken || unprobed.length > 0) this.#alarm.ring();
    };
    const probeAll = async () => {
      for (let state = unprobed.shift(); state && !broken && !this.#isSkipped; state = unprobed.shift()) {
        await this.#poll(state, probes, this.#options.timeoutMs);
        if (this.#pollProblems?.length && !this.#isPollStale) broken = state;
      }
    };
    const live = observer.follow(held, stage, (touched) => this.#guarded(() => see(live, touched)));
    const replay = await observer.bookmark(held, overtimeMs);
    const start = performance.now();
    // Timed to end as the hold does.
    const replayed = sleep(holdMs - replayMs, stage).then(async () => {
      for await (const { state, touched } of replay(stage)) see(state, touched);
    });
    replayed.catch(() => {});
    for (;;) {
      const msLeft = start + holdMs - performance.now();
      await this.#pause(msLeft > 0 && this.#polled.length === 0 ? msLeft : Math.min(Math.abs(msLeft), maxPauseMs));
      const overMs = performance.now() - start - holdMs;
      if (!broken && overMs >= 0) await replayed;
      await probeAll();
      if (!broken && this.#polled.length > 0) await this.#poll(new Map(live), this.#polled, this.#options.timeoutMs);
      if (this.#isSkipped && !broken) return [];
      if (this.#pollProblems?.length && (!this.#isPollStale || overMs > overtimeMs)) broken ??= new Map(live);

      if (!broken && overMs >= 0) {
        // Only the server can say that nothing happened. An error says nothing, so it is tried again for a while.
        const last = await observer.read(this.#all, minReadMs);
        if (!broken && !this.#isPollStale && observer.judge(this.#all, last) === "holds") return [];
        if (observer.contradicts(this.#all, last) || overMs > overtimeMs) broken ??= last;
      }
      if (!broken) continue;
      const lasted = formatDuration(Math.min(performance.now() - start, holdMs));
      const note = `the checks held for ${lasted}, and had to for ${formatDuration(holdMs)}`;
      return (await this.#explain(broken)).map((problem) => ({ ...problem, notes: [note, ...(problem.notes ?? [])] }));
    }
  }

  async #round(seen: Snapshot, isLast: boolean): Promise<{ verdict: Verdict; snapshot: Snapshot }> {
    const observer = this.#observer;
    let snapshot = seen;
    if (observer.judge(this.#all, snapshot) === "failed") return { verdict: "failed", snapshot };
    if (this.#polled.length > 0) {
      snapshot = await observer.confirm(this.#beforePolled, this.#readMs(), snapshot);
      const mayPass = observer.judge(this.#beforePolled, snapshot) === "holds";
      // Commands run even when the round is lost, since suites count on their effects.
      const isWorthPolling = !isLast || !this.#pollProblems || (mayPass && this.#pollProblems.length === 0);
      const polled = isWorthPolling || !this.#polled.every(isVolatile) ? await this.#poll(snapshot) : "pending";
      if (polled !== "holds" || !mayPass) return { verdict: polled === "failed" ? polled : "pending", snapshot };
      const confirmed = await this.#confirmProbes(snapshot);
      snapshot = confirmed.snapshot;
      if (confirmed.verdict !== "holds") return confirmed;
      snapshot = await observer.read(this.#judgedLast, this.#readMs(), snapshot);
    }
    if (observer.spansSources(this.#judgedLast)) {
      snapshot = await observer.confirm(this.#judgedLast, this.#readMs(), snapshot);
    }
    return { verdict: observer.judge(this.#judgedLast, snapshot), snapshot };
  }

  async #poll(snapshot: Snapshot, checks = this.#polled, limitMs = this.#msLeft()): Promise<Verdict> {
    if (!this.#options.poll) throw new Error("this wait cannot poll");
    const ready = checks.flatMap((check) => {
      const answers = this.#observer.views(this.#inputs.get(check) ?? inputsOf(check), snapshot);
      return Array.isArray(answers) ? { check, views: answers.map(({ view }) => view) } : [];
    });
    if (ready.length < checks.length) return "pending";
    // More time cannot change the answer of a probe that judges only what was read, and a busy machine may need it.
    const minMs = this.#wasPollCutShort || checks.some(isVolatile) ? minPollMs : minReadMs;
    const {
      problems,
      timedOut,
      isFinal,
      isSkipped,
      isStale = false,
      retryMs = Infinity,
    } = await this.#options.poll(ready, Math.max(limitMs, minMs));
    this.#wasPollCutShort = timedOut === true;
    this.#isPollStale = isStale;
    this.#retryAt = performance.now() + retryMs;
    this.#isSkipped ||= isSkipped === true;
    if (isSkipped) return "pending";
    // A run that the deadline cut short says less than the one before it.
    if (!(timedOut && this.#pollProblems?.length)) this.#pollProblems = problems;
    return problems.length === 0 ? "holds" : isFinal ? "failed" : "pending";
  }

  /** A probe that passed on the word of several watches must pass on the server's too. */
  async #confirmProbes(seen: Snapshot): Promise<{ verdict: Verdict; snapshot: Snapshot }> {
    const probes = this.#polled.filter((check) => !isVolatile(check));
    const inputs = probes.flatMap((check) => this.#inputs.get(check) ?? []);
    const needsIt = inputs.length > 0 && this.#observer.spansSources(this.#all);
    let snapshot = seen;
    for (let reads = 0; needsIt && reads < maxConfirmations; reads++) {
      const previous = snapshot;
      snapshot = await this.#observer.read(inputs, this.#readMs(), previous);
      if (this.#observer.isUnchanged(inputs, previous, snapshot)) break;
      const verdict = await this.#poll(snapshot, probes);
      if (verdict !== "holds") return { verdict, snapshot };
    }
    return { verdict: "holds", snapshot };
  }

  #probedQueries(): Query[] {
    return this.#observer.queriesOf([...this.#inputs.values()]);
  }

  #follow(from: Snapshot, stage: AbortSignal): Snapshot {
    const observer = this.#observer;
    const probed = new Set(this.#probedQueries());
    // Kept up to date check by check, so that an event costs the same however many checks there are.
    const unmet = new Set(this.#all.filter((check) => observer.judge([check], from) !== "holds"));
    const live = observer.follow(from, stage, (touched) =>
      this.#guarded(() => {
        const before = this.#liveVerdict;
        if (before === "failed") return;
        const readers = observer.readersOf(touched);
        for (const check of readers) unmet[observer.judge([check], live) === "holds" ? "delete" : "add"](check);
        this.#liveVerdict =
          observer.judge(readers, live) === "failed" ? "failed" : unmet.size > 0 ? "pending" : "holds";
        const isNews = this.#liveVerdict !== before && this.#liveVerdict !== "pending";
        if (!isNews && !touched.some((query) => probed.has(query))) return;
        this.#sighting = new Map(live);
        this.#alarm.ring();
      }),
    );
    this.#live = live;
    return live;
  }

  /** Waits until another round is worthwhile. Gives nothing at the deadline. */
  async #nextChance(live: Snapshot): Promise<Snapshot | undefined> {
    // What no event will announce: a command's result, or a confirmation that went wrong.
    const isUnconfirmed = this.#observer.judge(this.#all, live) === "holds" && !this.#pollProblems?.length;
    const backoffMs = this.#polled.some(isVolatile) || isUnconfirmed ? this.#backoff.next() : Infinity;
    const pauseMs = Math.min(backoffMs, this.#retryAt - performance.now());
    this.#retryAt = Infinity;
    const reachesDeadline = pauseMs >= this.#msLeft();
    await this.#pause(Math.min(pauseMs, this.#msLeft()));
    const sighting = this.#sighting;
    this.#sighting = undefined;
    if (sighting && (this.#msLeft() > 0 || this.#liveVerdict === "failed")) return sighting;
    return reachesDeadline || this.#msLeft() <= 0 ? undefined : new Map(live);
  }

  async #pause(ms: number): Promise<void> {
    await this.#alarm.pause(ms, this.#options.signal);
    if (this.#crash) throw this.#crash;
  }

  /** A check that throws on a watch event must fail the wait, and not just end the watch. */
  #guarded(judge: () => void): void {
    try {
      judge();
    } catch (error) {
      this.#crash = error;
      this.#alarm.ring();
    }
  }

  async #explain(snapshot: Snapshot): Promise<Problem[]> {
    const observer = this.#observer;
    // When the step ends early, the checks that had no time to come true would only hide the one that ended it.
    const decisive = this.#all.filter((check) => observer.judge([check], snapshot) === "failed");
    const explainAll = async (checks: ObjectCheck[]) => {
      const unmet = checks.filter((check) => observer.judge([check], snapshot) !== "holds");
      const shown = unmet.slice(0, maxExplained).map((check) => explainCheck(check, observer, snapshot, this.#options));
      const more = unmet.length - shown.length;
      return [
        ...(await Promise.all(shown)).flat(),
        ...(more > 0 ? [{ message: `${more} more checks do not hold` }] : []),
      ];
    };
    if (decisive.length > 0) return explainAll(decisive);
    const [before, after] = await Promise.all([explainAll(this.#beforePolled), explainAll(this.#afterPolled)]);
    const unread = await explainAll([...this.#inputs.values()]);
    const problems = [...before, ...(unread.length > 0 ? unread : (this.#pollProblems ?? [])), ...after];
    return problems.length > 0 ? problems : [{ message: "the checks never held at the same time" }];
  }

  #msLeft(): number {
    return this.#deadline - performance.now();
  }

  #readMs(): number {
    return Math.min(Math.max(this.#msLeft(), minReadMs), maxReadMs);
  }
}
