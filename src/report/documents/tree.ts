import type { Problem } from "../../data/problem.ts";
import type { RunState } from "../../record/run-state.ts";
import { count } from "../../util/words.ts";
import { located } from "../problems.ts";
import { type Colors, linesOf, oneLine } from "../text.ts";
import { type Ending, type StepWriter, severityOf } from "./writer.ts";

/** Local time, to a ten-thousandth of a second. */
function timeOf(at: number): string {
  return `${new Date(at).toTimeString().slice(0, 8)}.${String(Math.floor((at % 1000) * 10)).padStart(4, "0")}`;
}

export class TreeWriter implements StepWriter {
  #isFirst = true;
  #steps = 0;
  #errors = 0;

  constructor(private readonly colors: Colors) {}

  startDocument({ at }: { at: number }, file: string): string[] {
    const gap = this.#isFirst ? [] : [""];
    this.#isFirst = false;
    this.#steps = 0;
    this.#errors = 0;
    return [...gap, ...this.#draw(at, "", [`Running: ${this.colors.bold(oneLine(file))}`])];
  }

  startStep({ at }: { at: number }, name: string): string[] {
    return this.#draw(at, "├─ ", [`Step ${this.#steps++}: ${oneLine(name)}`]);
  }

  log({ at, text }: { at: number; text: string }): string[] {
    return this.#draw(at, "│ ├─ ", linesOf(text));
  }

  finishStep({ at, problems, skipped }: { at: number; problems: Problem[]; skipped?: string }): string[] {
    const { red, green, yellow } = this.colors;
    const leaf = (label: string, [first, ...rest]: string[]) =>
      this.#draw(at, "│ ├─ ", [`${label}: ${first}`, ...rest]);
    this.#errors += problems.length;
    const failures = problems.flatMap((problem) =>
      leaf(red(severityOf(problem).toUpperCase()), located(problem.message, problem.source, this.colors)),
    );
    const skip = skipped ? leaf(yellow("SKIP"), linesOf(skipped)) : [];
    const passed = skipped ? yellow("Skipped") : green("Pass");
    const verdict = problems.length > 0 ? red(`Failed with ${count(problems.length, "error")}`) : passed;
    return [...failures, ...skip, ...this.#draw(at, "│ └─ ", [verdict])];
  }

  finishDocument({ at, status, reason = "" }: Ending): string[] {
    const { red, green, yellow } = this.colors;
    const passed = `Pass with ${this.#steps} steps OK`;
    const verdicts = {
      passed: green(passed),
      flaky: yellow(`${passed}, after failing`),
      failed: red(this.#errors > 0 ? `Failed with ${count(this.#errors, "error")}` : "Failed"),
      skipped: yellow(this.#steps > 0 ? `Skipped after ${this.#steps} steps` : `Skipped: ${oneLine(reason)}`),
      interrupted: yellow(`Interrupted after ${this.#steps} steps`),
    };
    return this.#draw(at, "└─ ", [verdicts[status]]);
  }

  finish(_run: RunState, table: string[]): string[] {
    return table.length > 0 ? ["", ...table] : [];
  }

  #draw(at: number, leader: string, lines: string[]): string[] {
    const time = this.colors.dim(timeOf(at));
    return lines.map((line, i) => `${time}\t${i === 0 ? leader : leader.replace("├─", "│ ")}${line}`);
  }
}
