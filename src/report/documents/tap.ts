// TAP version 13 with a test point for each step. All documents share one stream, which any consumer can read.

import type { Problem } from "../../data/problem.ts";
import type { RunState } from "../../record/run-state.ts";
import { formatSource } from "../../util/errors.ts";
import { simulatedNotice } from "../problems.ts";
import { tapDescription } from "../tap.ts";
import { linesOf, oneLine, printable } from "../text.ts";
import { type Ending, type StepWriter, severityOf } from "./writer.ts";

const comments = (lines: string[]) => lines.map((line) => `# ${line}`.trimEnd());

function yamlBlock(problems: readonly Problem[]): string[] {
  const quoted = (text: string) => JSON.stringify(printable(text));
  const items = problems.flatMap((problem) => [
    `    - severity: ${severityOf(problem)}`,
    `      message: ${quoted(problem.message)}`,
    ...(problem.source ? [`      at: ${quoted(formatSource(problem.source))}`] : []),
  ]);
  return items.length > 0 ? ["  ---", "  results:", ...items, "  ..."] : [];
}

export class TapWriter implements StepWriter {
  #hasHeader = false;
  #points = 0;
  #step = "";
  #mayRetry = false;
  #documentHasFailure = false;
  #hasFailure = false;

  startDocument({ retriesLeft = 0 }: { retriesLeft?: number }, file: string): string[] {
    this.#mayRetry = retriesLeft > 0;
    this.#documentHasFailure = false;
    return [...this.#header(), `# Running: ${oneLine(file)}`];
  }

  startStep(_event: unknown, name: string): string[] {
    this.#step = name;
    return [];
  }

  log({ text }: { text: string }): string[] {
    return comments(linesOf(text));
  }

  finishStep({ problems, skipped }: { problems: Problem[]; skipped?: string }): string[] {
    if (problems.length === 0) return [this.#point("ok", this.#step, skipped && `skip ${skipped}`)];
    // An attempt that is made again must not fail the stream.
    if (this.#mayRetry) return [this.#point("not ok", this.#step, "TODO to be retried"), ...yamlBlock(problems)];
    return this.#failure(this.#step, problems);
  }

  finishDocument({ status, reason, willRetry }: Ending, file: string): string[] {
    const hadSteps = this.#step !== "";
    this.#step = "";
    if (status === "skipped" && !hadSteps) return [this.#point("ok", file, `skip ${reason}`)];
    const isUntold = (status === "failed" || status === "interrupted") && !willRetry && !this.#documentHasFailure;
    return isUntold ? this.#failure(`${file} ${status === "failed" ? "failed" : "was interrupted"}`, []) : [];
  }

  finish(run: RunState, table: string[]): string[] {
    const isUntold = run.problems.length > 0 || (run.status !== "passed" && !this.#hasFailure);
    return [
      ...this.#header(),
      ...(isUntold ? this.#failure("the run", run.problems) : []),
      ...comments([...table, ...(run.isSimulated ? [simulatedNotice] : [])]),
      `1..${this.#points}`,
    ];
  }

  #header(): string[] {
    const lines = this.#hasHeader ? [] : ["TAP version 13"];
    this.#hasHeader = true;
    return lines;
  }

  #failure(name: string, problems: readonly Problem[]): string[] {
    this.#documentHasFailure = true;
    this.#hasFailure = true;
    return [this.#point("not ok", name), ...yamlBlock(problems)];
  }

  #point(verdict: "ok" | "not ok", name: string, directive?: string): string {
    return `${verdict} ${++this.#points} - ${tapDescription(name)}${directive ? ` # ${oneLine(directive)}` : ""}`;
  }
}
