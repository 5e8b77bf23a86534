// The changes that --watch acts on.
import { basename, resolve } from "node:path";
import type { RunConfig } from "../../config/run-config.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { sleep } from "../../util/time.ts";
import { Inputs } from "./inputs.ts";
import { Outputs } from "./outputs.ts";
import { type Change, FileTree, isInside } from "./tree.ts";

// An editor saves in several writes, and a checkout changes many files.
export const settleMs = 100;
const minPollMs = 150;
const maxPollMs = 2000;

const filesOf = (changes: Change[]) => changes.map(({ file }) => file);

export class Changes {
  readonly inputs = new Inputs();
  readonly #tree = new FileTree();
  readonly #outputs = new Outputs((file) => this.#tree.isTracked(file) || this.inputs.isNamed(file));
  #pollMs = minPollMs;

  /** Whatever has changed so far, the run that begins now will see. */
  async beginRun(): Promise<void> {
    await this.#tree.scan().catch(() => {});
    this.#tree.forget();
    this.#outputs.beginRun();
  }

  /** `isWhole` if the cases followed a build and a set-up. */
  endBatch(isWhole: boolean): void {
    if (isWhole) this.#outputs.completeRun();
    this.#outputs.beginRun();
  }

  follow({ output, cluster }: RunConfig): Promise<void> {
    const { roots } = this.inputs;
    const followed = [process.cwd(), ...roots.named, ...roots.projects];
    const written = [output.record, output.reports.directory, cluster.writeKubeconfig].flatMap((path) => path ?? []);
    this.exclude(written.filter((path) => !followed.some((root) => isInside(root, resolve(path)))));
    return this.#tree.follow(roots);
  }

  exclude(paths: string[]): void {
    this.#tree.exclude(paths.map((path) => resolve(path)));
  }

  /** The case, with the files that it reads followed. */
  noting(entry: CaseEntry): CaseEntry {
    return {
      ...entry,
      load: async (namespace, warn) => {
        const plan = await entry.load(namespace, warn);
        const files = (plan.files ?? []).map((file) => resolve(file));
        this.inputs.noteRead(entry, files);
        this.#tree.add(files);
        return plan;
      },
    };
  }

  /** Scans take a tenth of the time at most. */
  async scan(): Promise<void> {
    const startedAt = performance.now();
    await this.#tree.scan();
    this.#pollMs = Math.min(Math.max((performance.now() - startedAt) * 10, minPollMs), maxPollMs);
  }

  async poll(signal: AbortSignal): Promise<void> {
    await sleep(this.#pollMs, signal);
    await this.scan();
  }

  /** Whether a new case may have appeared, whose files would pass for sources until it is found. */
  touchTestFolders(): boolean {
    return this.#tree.changes().some(({ file }) => this.inputs.isInTestFolder(file));
  }

  /** The files that changed under the build, the set-up or the cases, and so void their result. */
  stale(only?: "likely saves"): string[] {
    const changes = this.#tree
      .changes()
      .filter((change) => this.inputs.needsRestart(change.file) && (!only || this.#outputs.isLikelySave(change)));
    // A generator may still be writing, so one that looks the same so far stays pending.
    const real = changes.filter(({ isSame }) => !isSame);
    this.#tree.forget(only ? real : changes);
    return filesOf(this.#outputs.whileBusy(real));
  }

  /** The same for a run that ended early, which any file may have caused. */
  staleOfAny(): string[] {
    return filesOf(this.#outputs.whileBusy(this.#take().filter(({ isSame }) => !isSame)));
  }

  /** The cases' own files that were saved while they ran. A case may write into its folder, and must not set itself off. */
  savedInCases(): string[] {
    const isStep = (file: string) => this.inputs.isRead(file) || /^(\d+-.*|chainsaw-test)\.ya?ml$/.test(basename(file));
    const changes = this.#tree.changes().filter(({ file }) => !this.inputs.needsRestart(file));
    this.#tree.forget(changes);
    return filesOf(this.#outputs.whileBusy(changes.filter(({ file, isSame }) => !isSame && isStep(file))));
  }

  /** Resolves with the next saves. One that changes nothing counts only in a test folder, as a way to run a case again. */
  async next(signal: AbortSignal): Promise<string[]> {
    for (;;) {
      await this.poll(signal);
      if (this.#tree.changes().length === 0) continue;
      const files = await this.settle(settleMs, signal);
      if (files.length > 0) return files;
    }
  }

  /** Waits while nothing is being built or tested, and gives what was saved. */
  async settle(ms: number, signal: AbortSignal): Promise<string[]> {
    await sleep(ms, signal);
    await this.scan();
    const counts = ({ file, isSame }: Change) =>
      !isSame || (this.inputs.isInTestFolder(file) && !this.inputs.needsRestart(file));
    return filesOf(this.#outputs.whileIdle(this.#take().filter(counts)));
  }

  /** Leaves out what the teardown wrote. */
  async skip(): Promise<void> {
    await this.scan();
    this.#outputs.whileBusy(this.#take().filter(({ isSame }) => !isSame));
  }

  #take(): Change[] {
    const changes = this.#tree.changes();
    this.#tree.forget();
    return changes;
  }
}
