import type { Problem } from "../../data/problem.ts";
import { Failure } from "../../data/problem.ts";
import type { Operators } from "../../engine/operators.ts";
import type { SuiteRun } from "../../engine/suite.ts";
import type { Client } from "../../kube/client.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { isHousekeeping, type SeenRequest } from "../../proxy/traffic.ts";
import type { Session } from "../../runner/session.ts";
import { withResolvers } from "../../util/time.ts";
import type { Workload } from "../plan/workloads.ts";
import type { WorkloadOutcome } from "../state/outcome.ts";
import type { RunRequest } from "./attempt.ts";
import { Attempt } from "./attempt.ts";
import { call, observedCase, scriptedEntry } from "./case.ts";
import { deathOf, panicSince, revive } from "./health.ts";
import { ModeLock } from "./mode-lock.ts";
import { Observation } from "./observation.ts";
import type { Pace } from "./pace.ts";
import { removeLeftovers } from "./sweep.ts";
import type { Tracker } from "./tracker.ts";
import { Turns } from "./turns.ts";

// Runs workloads side by side on one set of controllers, and keeps them from disturbing each other.

export interface RunnerParts {
  session: Session;
  client: Client;
  engine: SuiteRun;
  operators: Operators;
  tracker: Tracker;
  pace: Pace;
  /** How many steps may be at work at once. */
  parallel: number;
  /** How long the controllers took to start. */
  startMs: number;
}

// Deaths in a row that no run explains.
const maxIdleDeaths = 3;
const lingerMs = 300;

export class WorkloadRunner {
  readonly #attempts = new Set<Attempt>();
  /** From the start of a run to the end of its sweep. */
  readonly #observations = new Set<Observation>();
  readonly #endings = new Set<Promise<unknown>>();
  readonly #turns: Turns;
  readonly #runs = new ModeLock({
    shared: { limit: Infinity, quantumMs: 0 },
    serial: { limit: 1, quantumMs: Infinity },
  });
  #reviving: Promise<void> | undefined;
  #idleDeaths = 0;

  constructor(private readonly parts: RunnerParts) {
    this.#turns = new Turns(parts.parallel);
  }

  async run(workload: Workload, given: RunRequest = {}): Promise<WorkloadOutcome> {
    const request = { ...given, isSerial: given.isSerial || workload.isAlone };
    const work = async () => {
      for (;;) {
        if (request.isSerial) await this.idle();
        const attempt = await this.#attempt(workload, request);
        if (attempt.outcome.breakdown || !attempt.stopping.signal.aborted) return attempt.outcome;
        // The controller broke down while several steps were at work. Taking turns shows whose doing that was.
        request.isExclusive ||= attempt.isSuspect;
      }
    };
    const release = await this.#runs.take(request.isSerial ? "serial" : "shared");
    // Runs that must be alone come in a row, and each change of mode waits for the slowest run.
    return work().finally(() => (request.isSerial ? setTimeout(release, lingerMs) : release()));
  }

  /** Resolves when all that earlier runs left is gone. */
  async idle(): Promise<void> {
    while (this.#endings.size > 0) await Promise.all(this.#endings);
    await this.#reviving;
  }

  onRequest(controller: string, request: SeenRequest): void {
    if (!isHousekeeping(request)) this.parts.pace.noteBusy();
    if (request.isEffective && !isHousekeeping(request))
      this.parts.tracker.followResource(request.group, request.resource.split("/")[0] ?? "");
    for (const observation of this.#observations) observation.onRequest(controller, request);
  }

  onDeath(problem: Problem): void {
    const { session } = this.parts;
    if (this.#reviving) return;
    const atWork = [...this.#attempts].filter(({ turn }) => turn);
    this.#idleDeaths = this.#observations.size > 0 ? 0 : this.#idleDeaths + 1;
    if (this.#idleDeaths > maxIdleDeaths) session.stop(new Failure(problem));
    for (const attempt of atWork) {
      const panic = panicSince(session.activities, attempt.startedAt, attempt.observation?.namespace ?? "");
      if (attempt.turn?.isExclusive || panic?.isCertain) attempt.noteBreakdown(panic ?? deathOf(problem));
      else attempt.isSuspect = true;
    }
    this.#reviving = this.#revive(atWork.length > 0 ? atWork : [...this.#attempts])
      // What kills it is in a run that had seemed to be at rest.
      .catch(() => this.#revive([...this.#attempts]))
      .catch(() => session.stop(new Failure(problem)))
      .finally(() => {
        this.#reviving = undefined;
      });
  }

  /** The other runs go on. To them it is one more restart. */
  async #revive(stopped: Attempt[]): Promise<void> {
    const { session, operators, client } = this.parts;
    for (const attempt of stopped) attempt.stopping.abort(new Error("the controller ended"));
    const spared = [...this.#attempts]
      .filter((attempt) => !stopped.includes(attempt))
      .map(({ observation }) => observation);
    const suspects = [...this.#observations].filter((observation) => !spared.includes(observation));
    const removeAll = () =>
      Promise.all(suspects.map((one) => removeLeftovers(one, client, () => true, session.signal)));
    this.#turns.restarts++;
    await revive(operators, client, removeAll, session.signal);
  }

  async #attempt(workload: Workload, request: RunRequest): Promise<Attempt> {
    const { session, client, tracker, pace } = this.parts;
    const around = {
      client,
      tracker,
      pace,
      activities: session.activities,
      turns: this.#turns,
      whenUp: () => this.#reviving,
    };
    const attempt = new Attempt(request, around);
    session.signal.throwIfAborted();
    this.#attempts.add(attempt);
    await this.#runCase(workload, request, attempt).finally(() => {
      this.#attempts.delete(attempt);
      attempt.end();
    });
    session.signal.throwIfAborted();
    return attempt;
  }

  /** Resolves when the steps have ended. The cleanup goes on after that. */
  #runCase(workload: Workload, request: RunRequest, attempt: Attempt): Promise<void> {
    const { session, engine, tracker, client, pace, startMs } = this.parts;
    const { outcome, stopping } = attempt;
    const entry = workload.entry ?? scriptedEntry(workload);
    const ended = withResolvers();
    const load: CaseEntry["load"] = async (namespace) => {
      const plan = observedCase(
        await entry.load(namespace, () => {}),
        { ...request, faultMs: 2 * pace.doubtMs + 3 * startMs },
        attempt,
      );
      attempt.faults = plan.steps
        .filter((_step, i) => i % 2 === 1)
        .map(({ faults }) => faults?.filter((one) => one.do !== "slow"));
      const observe = (own: string) => {
        attempt.observation = new Observation(own, tracker, workload.isAlone, pace.clock);
        tracker.listeners.add(attempt.observation);
        this.#observations.add(attempt.observation);
      };
      const start = call((runtime) => observe(runtime.namespace));
      return { ...plan, before: [start, ...(plan.before ?? [])] };
    };
    let [id, role] = [-1, ""];
    const stopListening = session.listen((event) => {
      // The engine announces a case before anything else can run.
      if (event.type === "cases-found" && id < 0) id = event.cases[0]?.id ?? -1;
      if (!("case" in event) || event.case !== id) return;
      if (event.type === "fault-fired") attempt.observation?.noteFault(event.text);
      if (event.type === "step-started") role = event.role;
      if (role === "cleanup") ended.resolve();
      else if (event.type === "step-finished")
        ((role === "step" && outcome.steps.at(-1)) || outcome).problems.push(...event.problems);
    });
    const ending = (async () => {
      await engine
        .runCases([{ ...entry, isSerial: false, load }], stopping.signal)
        .then(() => ended.resolve(), ended.reject);
      stopListening();
      session.state.cases.delete(id);
      const { observation } = attempt;
      if (!observation) return;
      await removeLeftovers(observation, client, () => this.#reviving !== undefined, session.signal);
      tracker.listeners.delete(observation);
      this.#observations.delete(observation);
    })().finally(() => this.#endings.delete(ending));
    this.#endings.add(ending);
    const stop = () => stopping.abort(session.signal.reason);
    session.signal.addEventListener("abort", stop);
    return ended.promise.finally(() => session.signal.removeEventListener("abort", stop));
  }
}
