// Posts progress to Sonobuoy's worker, and leaves it the results.

import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import type { RunEvent } from "../../record/events.ts";
import { readRecord } from "../../record/read.ts";
import { RunState } from "../../record/run-state.ts";
import { eventsFile } from "../../record/write.ts";
import { writeReport } from "../../report/files.ts";
import type { Reporter, RunView } from "../../report/reporter.ts";
import { runProblem, sonobuoyJunit } from "../../report/sonobuoy.ts";
import { orFail, reasonOf, UserError } from "../../util/errors.ts";
import { formatProgress, isProgress, progressOf, Updates } from "../progress.ts";
import { resultFile } from "./plugin.ts";
import { declareDone, postProgress, resultsFolder, writeWhole } from "./worker.ts";

const progressPaceMs = 500;

export class SonobuoyReporter implements Reporter {
  readonly #env: NodeJS.ProcessEnv;
  readonly #onError: (error: unknown) => void;
  readonly folder: string;
  readonly #updates = new Updates(() => this.#post(), progressPaceMs);
  #run: RunView | undefined;
  #isHandedOver = false;

  constructor(env: NodeJS.ProcessEnv, onError: (error: unknown) => void) {
    const folder = resultsFolder(env);
    this.#env = env;
    this.#onError = onError;
    this.folder = folder;
    orFail(`cannot write Sonobuoy's results in ${folder}`, () => {
      mkdirSync(folder, { recursive: true });
      // Whatever is uploaded after a kill must not look like a pass.
      writeWhole(join(folder, resultFile), sonobuoyJunit(this.#state, "the run did not finish"));
    });
  }

  get hasStarted(): boolean {
    return this.#run !== undefined;
  }

  get #state(): RunState {
    return this.#run?.state ?? new RunState();
  }

  onStart(run: RunView): void {
    this.#run = run;
  }

  onEvent(event: RunEvent): void {
    if (isProgress(event)) this.#updates.changed();
  }

  /** `trouble` is what to say if the run is no pass and does not itself say why. */
  async finish(trouble: string | undefined): Promise<void> {
    await this.#updates.close();
    // The worker exits once it has uploaded, so this comes first. It may never have listened.
    await this.#post({ trouble }).catch(() => {});
    const directory = this.#run?.recordDirectory;
    if (directory !== undefined && !this.#isHandedOver) {
      const run = { state: this.#state, events: () => readRecord(directory) };
      const options = { formats: [], directory: this.folder, name: "seatrial", granularity: "test" as const };
      await writeReport(run, "html", options).catch(this.#onError);
    }
    this.handOver(trouble);
  }

  /** Only the first call counts, since the worker may be reading. */
  handOver(trouble: string | undefined): void {
    if (this.#isHandedOver) return;
    this.#isHandedOver = true;
    const steps = [
      () => writeWhole(join(this.folder, resultFile), sonobuoyJunit(this.#state, trouble)),
      () => this.#run && copyFileSync(join(this.#run.recordDirectory, eventsFile), join(this.folder, eventsFile)),
      () => declareDone(this.folder),
    ];
    for (const step of steps) {
      try {
        step();
      } catch (error) {
        this.#onError(new UserError(`cannot write Sonobuoy's results in ${this.folder}: ${reasonOf(error)}`));
      }
    }
  }

  #post(end?: { trouble?: string }): Promise<void> {
    const progress = progressOf(this.#state);
    const problem = end && runProblem(this.#state, end.trouble);
    const phase = end ? "finished" : this.#state.cases.size > 0 ? "running" : "setting up";
    return postProgress(this.#env, `${phase}: ${formatProgress(progress)}`, progress, problem ? [problem.message] : []);
  }
}
