// The cluster's resourceVersion at the moments of a case that a rewind may go back to.
import type { Client } from "../../kube/client.ts";
import { retry } from "../../kube/retry.ts";
import type { Step } from "../../plan/plan.ts";

const timeoutMs = 30_000;

export class Moments {
  readonly #steps: { before: string; after: string; hasWritten?: boolean }[] = [];

  constructor(
    private readonly client: Client,
    private readonly namespace: string,
  ) {}

  static areNeededBy = (steps: Step[]): boolean =>
    steps.some(({ faults }) => faults?.some((one) => one.do === "rewind"));

  at({ step, moment }: { step: number; moment: "before" | "after" }): string | undefined {
    return this.#steps[step]?.[moment];
  }

  async beginStep(signal: AbortSignal): Promise<void> {
    const version = await this.#current(signal);
    this.#steps.push({ before: version, after: version });
  }

  /** The write's own `version` is exact, where the cluster's may include the controller's answer to it. */
  async wrote(version: string | undefined, signal: AbortSignal): Promise<void> {
    const step = this.#steps.at(-1);
    if (!step) return;
    const latest = version ?? (await this.#current(signal));
    // A write that changed nothing is answered with an old version.
    if (!step.hasWritten || Number(latest) > Number(step.after))
      step.after = Number(latest) > Number(step.before) ? latest : step.after;
    step.hasWritten = true;
  }

  /** Counts only for a step that has no apply or delete of its own. */
  async ranCommand(signal: AbortSignal): Promise<void> {
    const step = this.#steps.at(-1);
    if (step && !step.hasWritten) step.after = await this.#current(signal);
  }

  /** All kinds share etcd's one revision, which any consistent list gives. */
  async #current(signal: AbortSignal): Promise<string> {
    const query = { apiVersion: "v1", kind: "ConfigMap", namespace: this.namespace };
    return (await retry(timeoutMs, signal, (bounded) => this.client.list(query, bounded, 1))).version ?? "";
  }
}
