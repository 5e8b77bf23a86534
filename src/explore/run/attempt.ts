import { queryFor } from "../../data/objects.ts";
import type { Activity } from "../../diagnose/activity.ts";
import type { Client } from "../../kube/client.ts";
import type { Fault } from "../../plan/faults.ts";
import type { Apply, Delete } from "../../plan/plan.ts";
import { now } from "../../util/clock.ts";
import { sharedController, sleep } from "../../util/time.ts";
import { reachesAll, restartsOrRelists } from "../plan/trial.ts";
import { normalizeText, touchAnnotation, withNamespace, withNamespaceToken } from "../state/fields.ts";
import type { StepOutcome, WorkloadOutcome } from "../state/outcome.ts";
import { isTerminatingState } from "../state/outcome.ts";
import type { CaseHooks, CaseShape } from "./case.ts";
import { isRewind } from "./case.ts";
import type { Breakdown } from "./health.ts";
import { errorsSince, loopSince, panicSince } from "./health.ts";
import type { Observation } from "./observation.ts";
import type { Pace } from "./pace.ts";
import type { Tracker } from "./tracker.ts";
import type { Turn, Turns } from "./turns.ts";

// One run of a workload: takes its turns, and decides when each step has ended.

export interface RunRequest extends Omit<CaseShape, "faultMs"> {
  /** Whether the step has ended as it should. Without an answer, it ends when it is at rest. */
  isExpected?(step: number, outcome: StepOutcome): boolean | undefined;
  isLeadIn?(step: number): boolean;
  /** A pass of the controller that is still under way could mend by chance what the later steps do. */
  restsBetweenSteps?: boolean;
  /** How long the last step must be silent, in place of the usual time. */
  quietMs?: number;
  /** If the last step differs, sees whether waking the controller mends it. */
  touches?: boolean;
  /** No restart may wake the controller during that long silence. */
  isProtected?: boolean;
  /** No other run is beside it. */
  isSerial?: boolean;
  /** No step of another run is at work during its steps, so a panic is its own doing. */
  isExclusive?: boolean;
}

export interface Surroundings {
  client: Client;
  tracker: Tracker;
  pace: Pace;
  activities: readonly Activity[];
  turns: Turns;
  /** Settles when a controller that has ended is back. */
  whenUp(): Promise<void> | undefined;
}

const tickMs = 40;
// A new resource that gets no answer shows for this long that the controller is stuck on another.
const unansweredMs = 15_000;
// A step that is still changing after this is taken never to rest.
const restlessMs = 60_000;
// A step that looks right may yet be undone by a write that is on its way.
const confirmMs = 300;
// Stack traces come in several pieces.
const traceMs = 200;

export class Attempt implements CaseHooks {
  readonly outcome: WorkloadOutcome = { steps: [], problems: [], activeMs: 0 };
  readonly stopping = sharedController();
  readonly startedAt = now();
  observation?: Observation;
  /** By step: the faults that it has. */
  faults: (readonly Fault[] | undefined)[] = [];
  /** A panic that no log line ties to a run came while this one was at work. */
  isSuspect = false;
  #stepStartedAt = 0;
  #isLifted = true;
  #isResting = false;
  #restartsWhenIdle?: number;
  #turn?: Turn;
  #watcher?: NodeJS.Timeout;
  #unprotect?: () => void;

  constructor(
    private readonly request: RunRequest,
    private readonly around: Surroundings,
  ) {}

  /** Whether one of its steps is at work, and whether that is the only one. */
  get turn(): Turn | undefined {
    return this.#turn;
  }

  async begin(step: number, name: string): Promise<void> {
    const { turns, pace } = this.around;
    const { isExclusive, isSerial } = this.request;
    this.#endTurn();
    const faults = this.faults[step] ?? [];
    const turn = await turns.take(
      !!isExclusive || !!isSerial || faults.some(reachesAll),
      faults.some(restartsOrRelists),
      // What has begun is finished first.
      step > 0,
    );
    await this.around.whenUp();
    this.#turn = turn;
    if (step > 0 && this.request.restsBetweenSteps) {
      // Within the turn, since a restart before it sets off such a pass.
      const end = pace.clock() + pace.restMs;
      while (pace.clock() < end && !this.stopping.signal.aborted) await sleep(tickMs);
    }
    if (this.stopping.signal.aborted) return this.end();
    const { observation } = this;
    observation?.beginStep(name);
    this.#stepStartedAt = now();
    this.#isLifted = faults.length === 0;
    this.#isResting = false;
    this.#watcher = setInterval(() => {
      if (step === 0 && observation?.isUnanswered && now() - this.#stepStartedAt < unansweredMs) pace.noteBusy();
      // Waiting for a check that may never hold must not keep the others waiting.
      if (this.#isLifted && !this.#isResting && (observation?.silenceMs ?? 0) > pace.doubtMs) this.#idle();
    }, 100);
  }

  #endTurn(): void {
    clearInterval(this.#watcher);
    this.#turn?.end();
    this.#turn = undefined;
  }

  /** Only a long silence remains. */
  #idle(): void {
    if (!this.#turn) return;
    if (this.request.isProtected) this.#unprotect ??= this.around.turns.protect();
    this.#restartsWhenIdle ??= this.around.turns.restarts;
    this.#endTurn();
  }

  async note(operation: Apply | Delete): Promise<void> {
    const { observation } = this;
    if (!observation) return;
    if (operation.type === "delete") {
      const plain = (text?: string) => text && normalizeText(text, observation.namespace);
      for (const { query } of operation.targets)
        observation.script.deletes.push({ ...query, name: plain(query.name), namespace: plain(query.namespace) });
      return;
    }
    if (operation.dryRun || operation.rejection) return;
    const query = queryFor(operation.object);
    observation.script.applies.push(withNamespaceToken(operation.object, observation.namespace));
    observation.noteInput(query);
    const served = await this.around.client.discovery.find(query, this.stopping.signal).catch(() => undefined);
    if (served) await this.around.tracker.follow(served);
  }

  readonly lifted = (): void => {
    this.#isLifted = true;
    this.observation?.restartClock();
  };

  async rest(step: number, hasFailed: boolean): Promise<void> {
    const { observation, request, outcome } = this;
    if (!observation) return;
    const { pace } = this.around;
    this.#isResting = true;
    const isLast = step === this.faults.length - 1;
    const isExpected = (seen: StepOutcome) => (hasFailed ? undefined : request.isExpected?.(step, seen));
    const [seen, hasPassed] = await this.#untilEnded(observation, isExpected, {
      // What an old view sets off is no change from the state that is expected, until it happens.
      leastMs: this.faults[step]?.some(isRewind) ? pace.restMs : confirmMs,
      isLeadIn: request.isLeadIn?.(step),
      quietMs: isLast && !hasFailed ? request.quietMs : undefined,
    });
    outcome.steps.push(seen);
    outcome.activeMs += now() - this.#stepStartedAt;
    if (hasPassed && !this.faults[step]?.length && !request.isSlow) pace.noteGap(seen.longestGapMs);
    if (isLast && request.touches && !hasPassed && !outcome.breakdown) {
      await this.#touch(observation);
      [outcome.afterTouch] = await this.#untilEnded(observation, isExpected, { leastMs: confirmMs });
    }
    this.#endTurn();
    if (outcome.breakdown || this.isSuspect) this.stopping.abort(new Error("the controller broke down"));
  }

  /** Also for a step that was cut short. */
  noteBreakdown(breakdown: Breakdown): void {
    this.outcome.breakdown ??= breakdown;
    if (this.observation && this.outcome.steps.at(-1)?.script !== this.observation.script)
      this.outcome.steps.push(this.#look(this.observation));
  }

  end(): void {
    this.outcome.wasWoken ??= this.around.turns.restarts > (this.#restartsWhenIdle ?? Infinity);
    this.#endTurn();
    this.#unprotect?.();
  }

  #look(observation: Observation): StepOutcome {
    return observation.outcome(errorsSince(this.around.activities, this.#stepStartedAt, observation.namespace));
  }

  /** Also says whether it ended as expected. */
  async #untilEnded(
    observation: Observation,
    isExpected: (seen: StepOutcome) => boolean | undefined,
    { leastMs, quietMs, isLeadIn }: { leastMs: number; quietMs?: number; isLeadIn?: boolean },
  ): Promise<[StepOutcome, boolean]> {
    const { pace, tracker } = this.around;
    const { signal } = this.stopping;
    const startedAt = now();
    await this.#catchUp(observation);
    let last: { at: number; seen: StepOutcome; verdict?: boolean } | undefined;
    for (; ; await sleep(tickMs, signal)) {
      if (await this.#hasBrokenDown(observation)) return [this.#look(observation), false];
      const quiet = now() - Math.max(observation.lastChangeAt, startedAt - confirmMs / 2);
      if (now() - startedAt > restlessMs + pace.doubtMs + (quietMs ?? 0))
        return [{ ...this.#look(observation), isRestless: true }, false];
      if (quiet < leastMs || !tracker.isSynced) continue;
      // Refusals and complaints change no object, so it is judged again now and then.
      if (!last || last.at <= observation.lastChangeAt || now() - last.at > 1000) {
        const seen = this.#look(observation);
        last = { at: now(), seen, verdict: isExpected(seen) };
      }
      const { seen, verdict } = last;
      if (verdict) return [seen, true];
      // An operator that has yet to answer at all, or to finish a deletion, may only be busy.
      const isPending =
        !seen.writes.some(({ isEffective }) => isEffective) || [...seen.snapshot.values()].some(isTerminatingState);
      const restMs = isPending ? Math.min(2 * pace.restMs, pace.doubtMs) : pace.restMs;
      // No later step can be judged without the one that leads up to it.
      const isAwaited = observation.isUnanswered || (verdict === false && isLeadIn);
      const usualMs = isAwaited ? 2 * pace.doubtMs : verdict === false ? pace.doubtMs : restMs;
      if (Math.min(observation.silenceMs, quiet) < usualMs) continue;
      if (quiet >= (quietMs ?? 0)) return [this.#look(observation), false];
      this.#idle();
    }
  }

  /** Until our watches show the step's own writes, the state before them would look like the state after. */
  async #catchUp({ script, namespace }: Observation): Promise<void> {
    const { signal } = this.stopping;
    const named = [...script.deletes, ...script.applies.slice(-1).map(queryFor)].filter(({ name }) => name);
    for (const query of named) {
      const own = withNamespace({ ...query, namespace: query.namespace ?? namespace }, namespace);
      const hasCaughtUp = () => this.around.tracker.hasCaughtUp(own).catch(() => true);
      for (let tries = 0; tries < 50 && !(await hasCaughtUp()); tries++) await sleep(tickMs, signal);
    }
  }

  async #hasBrokenDown(observation: Observation): Promise<boolean> {
    const { activities } = this.around;
    const look = () => panicSince(activities, this.#stepStartedAt, observation.namespace);
    const first = look();
    if (first && (this.#turn || first.isCertain)) {
      await sleep(traceMs, this.stopping.signal);
      const { isCertain = false, ...panic } = look() ?? {};
      if (isCertain || this.#turn?.isExclusive) this.outcome.breakdown = panic as Breakdown;
      else this.isSuspect = true;
      return true;
    }
    this.outcome.breakdown = loopSince(activities, this.startedAt, observation);
    return this.outcome.breakdown !== undefined;
  }

  async #touch(observation: Observation): Promise<void> {
    const { signal } = this.stopping;
    for (const resource of observation.resources) {
      for (const value of ["true", null]) {
        const patch = { metadata: { annotations: { [touchAnnotation]: value } } };
        await this.around.client.patch(queryFor(resource), patch, { signal }).catch(() => {});
      }
    }
    observation.restartClock();
  }
}
