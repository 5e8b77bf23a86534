// `test` as a Sonobuoy plugin. However the run ends, there are results and a done file: without those Sonobuoy
// waits, and then reports nothing of the tests.
import { copyFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { formatProgress, progressOf, Updates } from "../../distribute/progress.ts";
import { resultFile } from "../../distribute/sonobuoy/plugin.ts";
import { declareDone, postProgress, resultsFolder, writeWhole } from "../../distribute/sonobuoy/worker.ts";
import { readRecord } from "../../record/read.ts";
import { RunState } from "../../record/run-state.ts";
import { eventsFile } from "../../record/write.ts";
import { writeReport } from "../../report/files.ts";
import { runProblem, sonobuoyJunit } from "../../report/sonobuoy.ts";
import { messageOf, reasonOf, UserError } from "../../util/errors.ts";
import { exitCodeForSignal, printError } from "../exit.ts";
import { onSession, type Session } from "../session.ts";
import { pluginMark } from "./register.ts";

const progressPaceMs = 500;
// A pod gets 30 s after SIGTERM, and the worker takes up to 6 s to act on the done file.
const cleanupTimeoutMs = 15_000;

export async function asSonobuoyPlugin<Flags extends { artifactsDir?: string }>(
  flags: Flags,
  runTest: (flags: Flags) => Promise<number>,
): Promise<number> {
  const plugin = new Plugin(resultsFolder(process.env));
  process.env[pluginMark] = "1";
  onSession((session) => plugin.follow(session));
  // For a second interrupt, or a crash.
  process.on("exit", (code) => plugin.handOver(`seatrial exited with status ${code} before the run ended`));
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    process.on(signal, () => {
      const handOver = () => plugin.handOver(`the run was interrupted by ${signal}`);
      if (plugin.hasSession) return void setTimeout(handOver, cleanupTimeoutMs).unref();
      handOver();
      process.exit(exitCodeForSignal(signal));
    });
  }
  try {
    const code = await runTest({ ...flags, artifactsDir: flags.artifactsDir ?? join(plugin.folder, "artifacts") });
    await plugin.finish(code === 0 ? undefined : `seatrial exited with status ${code}`);
    return code;
  } catch (error) {
    await plugin.finish(messageOf(error));
    throw error;
  }
}

class Plugin {
  readonly folder: string;
  readonly #updates = new Updates(() => this.#post(), progressPaceMs);
  #session: Session | undefined;
  #isHandedOver = false;

  constructor(folder: string) {
    this.folder = folder;
    try {
      mkdirSync(folder, { recursive: true });
      // Whatever is uploaded after a kill must not look like a pass.
      writeWhole(join(folder, resultFile), sonobuoyJunit(this.#state, "the run did not finish"));
    } catch (error) {
      throw new UserError(`cannot write Sonobuoy's results in ${folder}: ${reasonOf(error)}`);
    }
  }

  get hasSession(): boolean {
    return this.#session !== undefined;
  }

  get #state(): RunState {
    return this.#session?.state ?? new RunState();
  }

  follow(session: Session): void {
    this.#session = session;
    session.listen(
      ({ type }) => ["run-started", "cases-found", "case-finished"].includes(type) && this.#updates.changed(),
    );
  }

  /** `trouble` is what to say if the run is no pass and does not itself say why. */
  async finish(trouble: string | undefined): Promise<void> {
    await this.#updates.close();
    // The worker exits once it has uploaded, so this comes first. It may never have listened.
    await this.#post({ trouble }).catch(() => {});
    const directory = this.#session?.recordDirectory;
    if (directory !== undefined && !this.#isHandedOver) {
      const run = { state: this.#state, events: () => readRecord(directory) };
      const options = { formats: [], directory: this.folder, name: "seatrial", granularity: "test" as const };
      await writeReport(run, "html", options).catch(printError);
    }
    this.handOver(trouble);
  }

  /** Only the first call counts, since the worker may be reading. */
  handOver(trouble: string | undefined): void {
    if (this.#isHandedOver) return;
    this.#isHandedOver = true;
    const steps = [
      () => writeWhole(join(this.folder, resultFile), sonobuoyJunit(this.#state, trouble)),
      () =>
        this.#session && copyFileSync(join(this.#session.recordDirectory, eventsFile), join(this.folder, eventsFile)),
      () => declareDone(this.folder),
    ];
    for (const step of steps) {
      try {
        step();
      } catch (error) {
        printError(new UserError(`cannot write Sonobuoy's results in ${this.folder}: ${reasonOf(error)}`));
      }
    }
  }

  #post(end?: { trouble?: string }): Promise<void> {
    const progress = progressOf(this.#state);
    const problem = end && runProblem(this.#state, end.trouble);
    const phase = end ? "finished" : this.#state.cases.size > 0 ? "running" : "setting up";
    return postProgress(
      process.env,
      `${phase}: ${formatProgress(progress)}`,
      progress,
      problem ? [problem.message] : [],
    );
  }
}
