// Posts progress to Sonobuoy's worker, and leaves it the results.

import { copyFileSync, mkdirSync, renameSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join, resolve } from "node:path";
import { readRecord } from "../../record/read.ts";
import { RunState } from "../../record/run-state.ts";
import { eventsFile } from "../../record/write.ts";
import { writeReport } from "../../report/files.ts";
import { runProblem, sonobuoyJunit } from "../../report/sonobuoy.ts";
import { orFail, reasonOf, UserError } from "../../util/errors.ts";
import { replyTo } from "../../util/http.ts";
import type { Progress } from "../progress.ts";
import { formatProgress, ProgressReporter, progressOf } from "../progress.ts";
import { defaultResultsFolder, resultFile } from "./plugin.ts";

const progressPaceMs = 500;

export class SonobuoyReporter extends ProgressReporter {
  readonly folder: string;
  #isHandedOver = false;

  constructor(
    private readonly env: NodeJS.ProcessEnv,
    private readonly onError: (error: unknown) => void,
  ) {
    super(progressPaceMs);
    const folder = resultsFolder(env);
    this.folder = folder;
    orFail(`cannot write Sonobuoy's results in ${folder}`, () => {
      mkdirSync(folder, { recursive: true });
      // Whatever is uploaded after a kill must not look like a pass.
      writeWhole(join(folder, resultFile), sonobuoyJunit(this.#state, "the run did not finish"));
    });
  }

  get hasStarted(): boolean {
    return this.run !== undefined;
  }

  get #state(): RunState {
    return this.run?.state ?? new RunState();
  }

  /** `trouble` is what to say if the run is no pass and does not itself say why. */
  async finish(trouble: string | undefined): Promise<void> {
    await this.stopPosting();
    // The worker exits once it has uploaded, so this comes first. It may never have listened.
    await this.post({ trouble }).catch(() => {});
    const directory = this.run?.recordDirectory;
    if (directory !== undefined && !this.#isHandedOver) {
      const run = { state: this.#state, events: () => readRecord(directory) };
      const options = { formats: [], directory: this.folder, name: "seatrial", granularity: "test" as const };
      await writeReport(run, "html", options).catch(this.onError);
    }
    this.handOver(trouble);
  }

  /** Only the first call counts, since the worker may be reading. */
  handOver(trouble: string | undefined): void {
    if (this.#isHandedOver) return;
    this.#isHandedOver = true;
    const steps = [
      () => writeWhole(join(this.folder, resultFile), sonobuoyJunit(this.#state, trouble)),
      () => this.run && copyFileSync(join(this.run.recordDirectory, eventsFile), join(this.folder, eventsFile)),
      () => declareDone(this.folder),
    ];
    for (const step of steps) {
      try {
        step();
      } catch (error) {
        this.onError(new UserError(`cannot write Sonobuoy's results in ${this.folder}: ${reasonOf(error)}`));
      }
    }
  }

  protected post(end?: { trouble?: string }): Promise<void> {
    const progress = progressOf(this.#state);
    const problem = end && runProblem(this.#state, end.trouble);
    const phase = end ? "finished" : this.#state.cases.size > 0 ? "running" : "setting up";
    return postProgress(this.env, `${phase}: ${formatProgress(progress)}`, progress, problem ? [problem.message] : []);
  }
}

// Our side of the contract with the worker that Sonobuoy runs beside a plugin.

const defaultProgressPort = "8099";
const progressMs = 2000;

const resultsFolder = (env: NodeJS.ProcessEnv): string =>
  resolve(env.SONOBUOY_RESULTS_DIR || env.RESULTS_DIR || defaultResultsFolder);

/** The worker never sees half of a file. */
function writeWhole(file: string, text: string): void {
  writeFileSync(`${file}.part`, text);
  renameSync(`${file}.part`, file);
}

/** Has the worker upload the folder. */
const declareDone = (folder: string): void => writeWhole(join(folder, "done"), folder);

/** `sonobuoy status` shows `completed` as passed, and takes both it and the failures from the total. */
async function postProgress(env: NodeJS.ProcessEnv, message: string, progress: Progress, errors: string[]) {
  const { total, passed, failed } = progress;
  const body = JSON.stringify({ msg: message, total, completed: passed, failures: failed, errors });
  const options = {
    host: "localhost",
    port: env.SONOBUOY_PROGRESS_PORT || defaultProgressPort,
    path: "/progress",
    method: "POST",
    headers: { "content-type": "application/json" },
    agent: false,
    signal: AbortSignal.timeout(progressMs),
  };
  const { status } = await replyTo(request(options), body);
  if (status >= 500) throw new Error(`the worker answered ${status}`);
}
