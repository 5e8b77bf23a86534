// A value may become known only after a program has printed it. This masks it in what was kept of that.

import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { codeOf } from "../util/errors.ts";
import type { RunEvent } from "./events.ts";
import type { RunState } from "./run-state.ts";
import type { Secrets } from "./secrets.ts";
import type { EventSink } from "./write.ts";

// Masking takes at most a twentieth of a run's time, and still runs often in case the run is killed.
const pauseFactor = 20;
const minPauseMs = 1000;

export class LateMasker {
  /** By case: how many values were known when the oldest of its text was masked. */
  readonly #versions = new Map<number, number>();
  #recordVersion = 0;
  #nextRewriteAt = 0;

  constructor(
    private readonly secrets: Secrets,
    private readonly state: RunState,
  ) {}

  /** A case's text is printed when its cleanup starts or ends, and goes into the reports at the run's end. */
  beforePrinting(event: RunEvent): void {
    if (event.type === "case-started" && !this.#versions.has(event.case))
      this.#versions.set(event.case, this.secrets.version);
    if (event.type === "case-finished" || (event.type === "step-started" && event.role === "cleanup"))
      this.#maskCase(event.case);
    if (event.type !== "run-finished") return;
    for (const id of this.#versions.keys()) this.#maskCase(id);
    for (const result of this.state.monitorResults) Object.assign(result, this.secrets.hideInFields(result));
  }

  /** Rate-limited unless `isDue`. */
  maskRecord(record: EventSink, isDue: boolean): void {
    const startedAt = performance.now();
    if (this.#recordVersion === this.secrets.version || (!isDue && startedAt < this.#nextRewriteAt)) return;
    this.#recordVersion = this.secrets.version;
    record.mask((event) => this.secrets.hideInFields(event));
    this.#nextRewriteAt = performance.now() + Math.max(minPauseMs, (performance.now() - startedAt) * pauseFactor);
  }

  maskFiles(): void {
    for (const file of this.secrets.files) {
      try {
        const text = readFileSync(file, "utf8");
        const masked = this.secrets.hideIn(text);
        if (masked !== text) writeFileSync(file, masked);
      } catch (error) {
        if (codeOf(error) !== "ENOENT") rmSync(file, { force: true });
      }
    }
  }

  #maskCase(id: number): void {
    const state = this.state.cases.get(id);
    if (!state || this.#versions.get(id) === this.secrets.version) return;
    this.#versions.set(id, this.secrets.version);
    // In place, since the terminal knows by their identity which steps it has printed.
    for (const part of [...state.log, ...state.steps, ...state.earlierAttempts.flat()])
      Object.assign(part, this.secrets.hideInFields(part));
  }
}
