// Adds up a target's outages, and reports them once they exceed its budget.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { formatDuration } from "../../util/time.ts";
import type { BuiltIn, BuiltInContext, MonitorCheck } from "../framework/context.ts";
import type { Outage, SamplerListener } from "./sampler.ts";

export interface DisruptionTarget {
  /** Its heading also starts the message of each finding. */
  check: MonitorCheck;
  /** As OpenShift names a backend: `kube-api-new-connections`. */
  backend: string;
  locator: Record<string, string>;
  budgetMs: number;
  startsDown?: boolean;
}

const maxHeldBack = 100;

export class DisruptionBudget implements SamplerListener {
  outages = 0;
  downMs = 0;
  /** Outages that are not excused, and are reported only once their total exceeds the budget. */
  readonly #heldBack: Outage[] = [];
  #countedMs = 0;
  #hasAnswered = false;
  #firstFailure: Outage | undefined;

  constructor(
    readonly target: DisruptionTarget,
    private readonly context: BuiltInContext,
  ) {}

  onAnswer(): void {
    this.#hasAnswered = true;
  }

  onOutage(outage: Outage, isOver: boolean): void {
    const { backend, locator, budgetMs, startsDown } = this.target;
    const { from, to, cause } = outage;
    this.#firstFailure = this.#hasAnswered ? undefined : outage;
    if (startsDown && !this.#hasAnswered) return;
    const isExcused = this.context.isExcused(this.#describe(outage), from, locator);
    const totalMs = this.#countedMs + (isExcused ? 0 : to - from);
    if (!isExcused && totalMs > budgetMs) for (const one of this.#heldBack.splice(0)) this.#report(one);
    if (isExcused || totalMs > budgetMs) this.#report(outage, this.#describe(outage, isOver));
    else if (isOver && this.#heldBack.length < maxHeldBack) this.#heldBack.push(outage);
    if (!isOver) return;
    this.#countedMs = totalMs;
    this.outages++;
    this.downMs += to - from;
    this.context.recorder.interval({
      lane: "disruption",
      subject: backend,
      from,
      to,
      level: "error",
      reason: "DisruptionBegan",
      message: cause,
      locator: { ...locator, "backend-disruption-name": backend },
    });
  }

  /** A target that never answered was down, however short the run. */
  conclude(): void {
    const { check } = this.target;
    if (this.#hasAnswered) return;
    if (!this.#firstFailure) return void this.context.inconclusive("the run ended before the first sample", check.name);
    this.#report(this.#firstFailure, `${check.heading} for the whole run: ${this.#firstFailure.cause}`);
  }

  #describe({ from, to, cause }: Outage, isOver = true): string {
    const { check, budgetMs } = this.target;
    return `${check.heading} for ${isOver ? "" : "at least "}${formatDuration(to - from)} (the run's budget is ${formatDuration(budgetMs)}): ${cause}`;
  }

  #report(outage: Outage, message = this.#describe(outage)): void {
    const { check, locator } = this.target;
    const { from, to } = outage;
    this.context.recorder.finding({ check: check.name, key: String(from), message, from, to, locator });
  }
}

/** The phases that all disruption monitors have in common. */
export function budgetPhases(budgets: DisruptionBudget[]): BuiltIn {
  return {
    whenDisruptive: "observe",
    evaluate() {
      for (const budget of budgets) budget.conclude();
    },
    writeContentToStorage: (_, directory) => writeTotals(budgets, directory),
  };
}

function writeTotals(budgets: DisruptionBudget[], directory: string): void {
  const totals = budgets.map(({ target, outages, downMs }) => [
    target.backend,
    { outages, downMs: Math.round(downMs) },
  ]);
  writeFileSync(join(directory, "totals.json"), `${JSON.stringify(Object.fromEntries(totals), null, 2)}\n`);
}
