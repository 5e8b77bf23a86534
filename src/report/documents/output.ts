// integration-tester's step-by-step output, drawn from the run's events, one document at a time.

import { join } from "node:path";
import { Writable } from "node:stream";
import type { RunEvent, StepRole } from "../../record/events.ts";
import { type CaseState, displayName, RunState } from "../../record/run-state.ts";
import { append } from "../../util/collections.ts";
import type { Reporter, RunView } from "../reporter.ts";
import { Screen } from "../screen.ts";
import { oneLine } from "../text.ts";
import { TapWriter } from "./tap.ts";
import { TreeWriter } from "./tree.ts";
import type { StepWriter } from "./writer.ts";

const fileOf = (state: CaseState) => join(state.group, displayName(state));

export class StepOutput implements Reporter {
  /** For all other output. It is held back while a document is being drawn. */
  readonly aside: NodeJS.WriteStream;
  readonly #screen: Screen;
  #run = new RunState();
  readonly #writer: StepWriter;
  /** The events not yet drawn, by case, in the order that the cases started. */
  readonly #waiting = new Map<number, RunEvent[]>();
  #isInDocument = false;

  constructor(format: "tree" | "tap", output: NodeJS.WriteStream, errors: NodeJS.WriteStream) {
    const aside = new Writable({
      write(chunk, _encoding, done) {
        errors.write(chunk);
        done();
      },
    });
    this.aside = Object.assign(aside, { isTTY: errors.isTTY }) as NodeJS.WriteStream;
    this.#screen = new Screen(output);
    this.#writer = format === "tap" ? new TapWriter() : new TreeWriter(this.#screen.colors);
  }

  onStart({ state }: RunView): void {
    this.#run = state;
  }

  onEvent(event: RunEvent): void {
    if ("case" in event && event.case !== undefined) {
      append(this.#waiting, event.case, event);
      this.#drawWhatIsNext(this.#run);
    } else if (event.type === "run-finished") {
      this.#leaveDocument();
      this.#screen.print(this.#writer.finish(this.#run, tableOf(this.#run)));
    }
  }

  #drawWhatIsNext(run: RunState): void {
    for (const [id, events] of this.#waiting) {
      const state = run.cases.get(id);
      const isOver = events.at(-1)?.type === "case-finished";
      if (state) for (const event of events.splice(0)) this.#screen.print(this.#linesFor(event, fileOf(state)));
      if (!isOver) return;
      this.#waiting.delete(id);
      this.#leaveDocument();
    }
  }

  #linesFor(event: RunEvent, file: string): string[] {
    const writer = this.#writer;
    switch (event.type) {
      case "case-started":
        if (!this.#isInDocument) this.aside.cork();
        this.#isInDocument = true;
        return writer.startDocument(event, file);
      case "step-started":
        return writer.startStep(event, stepName(event, file));
      case "log":
        return event.kind === "event" ? [] : writer.log(event);
      case "step-finished":
        return writer.finishStep(event);
      case "attempt-failed":
        return writer.finishDocument({ at: event.at, status: "failed", willRetry: true }, file);
      case "case-finished":
        return [
          ...(this.#isInDocument ? [] : writer.startDocument(event, file)),
          ...writer.finishDocument(event, file),
        ];
      default:
        return [];
    }
  }

  #leaveDocument(): void {
    this.#isInDocument = false;
    this.aside.uncork();
  }
}

function stepName({ role, name }: { role: StepRole; name: string }, file: string): string {
  return role === "setup" ? `validating document "${file}"` : role === "cleanup" ? "deleting test objects" : name;
}

function tableOf(run: RunState): string[] {
  const rows = [...run.cases.values()].map((state) => [oneLine(fileOf(state)), state.status ?? "interrupted"] as const);
  const width = rows.reduce((widest, [file]) => Math.max(widest, file.length), 0) + 4;
  return rows.length > 1 ? rows.map(([file, status]) => file.padEnd(width) + status.toUpperCase()) : [];
}
