// Which cases ran when and where, as the run's own events tell it.
import type { RunEvent } from "../../record/events.ts";
import type { WatchScope } from "../watching/scope.ts";

interface Attempt {
  id: number;
  namespace: string;
  from: number;
  to: number;
  isCleanedUp: boolean;
}

interface Expectation {
  attempt: Attempt;
  step: string;
  monitors: string[];
  from: number;
  to: number;
}

// A disruption may show just after the step that caused it has ended.
const graceMs = 2000;

export class CaseLog {
  readonly attempts: Attempt[] = [];
  latestCleanupAt = 0;
  readonly #running = new Map<number, Attempt>();
  readonly #expectations: Expectation[] = [];
  readonly #expecting = new Map<number, Expectation>();
  /** The cases that have not come as far as their cleanup. */
  readonly #testing = new Set<number>();

  get areAllEnding(): boolean {
    return this.#testing.size === 0;
  }

  apply(event: RunEvent): void {
    if (event.type === "cases-found") for (const { id } of event.cases) this.#testing.add(id);
    else if (event.type === "case-started") {
      const attempt = { id: event.case, namespace: event.namespace, from: event.at, to: Infinity, isCleanedUp: false };
      this.attempts.push(attempt);
      this.#running.set(event.case, attempt);
      this.#testing.add(event.case);
    } else if (event.type === "step-started") this.#startStep(event);
    else if (event.type === "step-finished") this.#endStep(event.case, event.at);
    else if (event.type === "attempt-failed" || event.type === "case-finished") {
      this.#endStep(event.case, event.at);
      const attempt = this.#running.get(event.case);
      if (attempt) attempt.to = event.at;
      this.#running.delete(event.case);
      this.#testing.delete(event.case);
    }
  }

  /** Most clusters take seconds over that, in which even the least urgent check is made. The local one does not. */
  hasRemovedNamespace(scope: Pick<WatchScope, "ownerOf">): boolean {
    return this.attempts.some(({ isCleanedUp, namespace }) => isCleanedUp && scope.ownerOf(namespace) === "this run");
  }

  isInUse(namespace: string): boolean {
    return [...this.#running.values()].some((attempt) => attempt.namespace === namespace);
  }

  /** The cases that ran during the interval, with those in the namespace first. */
  during(from: number, to: number, namespace?: string): number[] {
    const attempts = this.attempts.filter((attempt) => attempt.from <= to && from <= attempt.to);
    const own = attempts.filter((attempt) => attempt.namespace === namespace);
    return [...new Set([...own, ...attempts].map(({ id }) => id))];
  }

  /** The step whose `expectedDisruption` covers this, if any. It does not cover another case's namespace. */
  stepExpecting(monitor: string, at: number, namespace?: string): string | undefined {
    const reaches = ({ attempt }: Expectation) =>
      attempt.namespace === namespace || !this.attempts.some((other) => other.namespace === namespace);
    return this.#expectations.find(
      (one) => one.monitors.includes(monitor) && one.from <= at && at <= one.to + graceMs && reaches(one),
    )?.step;
  }

  #startStep(event: Extract<RunEvent, { type: "step-started" }>): void {
    const attempt = this.#running.get(event.case);
    if (!attempt) return;
    if (event.role === "cleanup") {
      attempt.isCleanedUp = true;
      this.latestCleanupAt = event.at;
      this.#testing.delete(event.case);
    }
    if (!event.expects?.length) return;
    const expectation = { attempt, step: event.name, monitors: event.expects, from: event.at, to: Infinity };
    this.#expectations.push(expectation);
    this.#expecting.set(event.case, expectation);
  }

  #endStep(id: number, at: number): void {
    const expectation = this.#expecting.get(id);
    if (expectation) expectation.to = at;
    this.#expecting.delete(id);
  }
}
