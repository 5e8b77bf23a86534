// Shows each batch of cases to the reporters as a whole run, with a summary and reports, while the controllers run on.
import type { RunEvent } from "../../record/events.ts";
import type { Reporter, RunOutcome, RunView, Ui } from "../../report/reporter.ts";
import { now } from "../../util/clock.ts";
import { writeReports } from "../run.ts";
import type { Session } from "../session.ts";
import { verdictOf } from "../verdict.ts";

export class Rounds implements Reporter {
  readonly #reporters: Reporter[];
  readonly #tell: Ui["tell"];
  #run: RunView | undefined;
  #cluster: RunEvent | undefined;
  #isOpen = false;

  constructor(reporters: Reporter[], tell: Ui["tell"]) {
    this.#tell = tell;
    this.#reporters = reporters;
  }

  onStart(run: RunView): void {
    this.#run = run;
    this.open();
  }

  onEvent(event: RunEvent): void {
    if (event.type === "cluster-chosen") this.#cluster = event;
    if (event.type === "run-finished" && event.problems.length > 0) this.open();
    if (!this.#isOpen && event.type === "warning") this.#tell(`warning: ${event.message}`);
    if (!this.#isOpen) return;
    for (const reporter of this.#reporters) reporter.onEvent?.(event);
  }

  /** The run's files have changed, so nothing more that it finds is shown. */
  abandon(): void {
    if (this.#isOpen) for (const reporter of this.#reporters) reporter.onAbandon?.();
    this.#isOpen = false;
  }

  async onEnd(result: RunOutcome): Promise<void> {
    if (this.#isOpen) for (const reporter of this.#reporters) await reporter.onEnd?.(result);
    this.#isOpen = false;
  }

  open(): void {
    if (this.#isOpen || !this.#run) return;
    this.#isOpen = true;
    this.#run.state.startedAt = now();
    for (const reporter of this.#reporters) {
      reporter.onStart?.(this.#run);
      if (this.#cluster) reporter.onEvent?.(this.#cluster);
    }
  }

  /** Gives the reports' paths. */
  async close(session: Session): Promise<string[]> {
    const { state, recordDirectory: record } = session;
    const { status, problems } = verdictOf(session);
    const event = { type: "run-finished", at: now(), status, problems } as const;
    session.maskRecord();
    state.apply(event);
    this.onEvent(event);
    const written = await writeReports(session);
    await this.onEnd({ status, state, record, ...written, hasLostOutput: written.reportErrors.length > 0 });
    state.status = undefined;
    return written.reports;
  }
}
