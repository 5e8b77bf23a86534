// The findings of a search. Each difference is confirmed and saved once, however many trials show it.

import { join } from "node:path";
import type { ExploreFinding } from "../../record/exploration.ts";
import type { Divergence, Experiment } from "../experiment.ts";
import type { Judged } from "../state/oracles.ts";
import { isStatus } from "../state/oracles.ts";
import { confirm } from "./confirm.ts";
import type { SaveContext } from "./save.ts";
import { saveCase, smallestCase } from "./save.ts";
import type { Candidate } from "./shrink.ts";
import { categoryOf, findingId, tell } from "./tell.ts";

export interface FindingsContext extends SaveContext {
  /** The reason, if the config excuses that finding. */
  excuseOf(id: string): string | undefined;
  rerun(id: string, namespace?: string): string;
  mask<Value>(value: Value): Value;
  onFinding(finding: ExploreFinding): void;
}

export class FindingSet {
  readonly all = new Map<string, ExploreFinding>();
  readonly #confirming = new Map<string, Promise<unknown>>();

  /** `earlier` are those of the run that this one continues. */
  constructor(
    private readonly context: FindingsContext,
    earlier: ExploreFinding[] = [],
  ) {
    for (const finding of earlier) this.all.set(finding.id, { ...finding, excused: context.excuseOf(finding.id) });
  }

  /** How many differences are being confirmed. */
  get pending(): number {
    return this.#confirming.size;
  }

  /** An excuse covers one object, and must not hide what else differs. A status or a check may only follow from it. */
  splitByExcuse(experiment: Experiment, divergence: Divergence): Divergence[] {
    const [first] = divergence.differences;
    if (this.context.excuseOf(findingId(experiment, first)) === undefined) return [divergence];
    const isOther = (one: Judged) =>
      one.key !== first.key && !isStatus(one) && one.type !== "assertion" && !one.object.isDerived;
    const [next, ...rest] = divergence.differences.filter(isOther);
    return [
      divergence,
      ...(next ? this.splitByExcuse(experiment, { ...divergence, differences: [next, ...rest] }) : []),
    ];
  }

  /** Gives the finding's id, or nothing if the operator was only slow. */
  async add(experiment: Experiment, divergence: Divergence, trial: string): Promise<string | undefined> {
    const id = findingId(experiment, divergence.differences[0]);
    // If the first is not confirmed, this one may yet be. Those that then wait do so side by side.
    await this.#confirming.get(id)?.catch(() => {});
    if (!this.all.has(id)) {
      const work = this.#confirm(experiment, divergence, id, trial);
      this.#confirming.set(id, work);
      const isConfirmed = await work.finally(() => this.#confirming.get(id) === work && this.#confirming.delete(id));
      if (!isConfirmed) return undefined;
    }
    const trials = this.all.get(id)?.trials;
    if (!trials?.includes(trial)) trials?.push(trial);
    return id;
  }

  async #confirm(experiment: Experiment, divergence: Divergence, id: string, trial: string): Promise<boolean> {
    const { judge, directory, excuseOf, rerun, mask, onFinding } = this.context;
    const confirmed = await confirm(judge, experiment, divergence);
    if (!confirmed || this.all.has(id)) return confirmed !== undefined;
    const category = categoryOf(experiment, divergence.differences[0]);
    const excused = excuseOf(id);
    const told = (shown: Candidate["shown"]) => {
      const { trials = [trial] } = this.all.get(id) ?? {};
      const finding = { ...mask(tell(confirmed, shown)), id, category, excused, trials };
      this.all.set(id, finding);
      return finding;
    };
    // It counts from now on, even if the time is up before it is saved.
    let finding: ExploreFinding = told({ ...confirmed.experiment, step: confirmed.step });
    if (category !== "arguable" && excused === undefined) {
      const folder = join(directory, id);
      const smallest = await smallestCase(confirmed, folder, this.context);
      if (typeof smallest === "string") finding.notes.push(mask(`it is not saved, since ${smallest}`));
      else {
        finding = told(smallest.shown);
        saveCase(folder, smallest.files, finding);
        Object.assign(finding, { folder, rerun: rerun(id, experiment.workload.namespace) });
      }
    }
    onFinding(finding);
    return true;
  }
}
