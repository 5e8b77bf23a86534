// The reporter for a person at a terminal, or for a CI log.

import { once } from "node:events";
import { createInterface } from "node:readline";
import { problemsOf } from "../data/problem.ts";
import type { RunEvent } from "../record/events.ts";
import { now } from "../util/clock.ts";
import { formatProblem, inFull } from "./problems.ts";
import type { Reporter, RunOutcome, RunView, Ui } from "./reporter.ts";
import { defuse, Screen } from "./screen.ts";
import type { TerminalOptions } from "./terminal.ts";
import { TerminalReporter } from "./terminal.ts";
import { linesOf, oneLine } from "./text.ts";

export interface ConsoleOptions extends TerminalOptions {
  /** Opening standard input has effects, so it is asked for only when needed. */
  input(): NodeJS.ReadStream;
  output: NodeJS.WriteStream;
  errors: NodeJS.WriteStream;
  noColor?: boolean;
  /** For a run in which something else draws on the terminal. */
  hidesProgress?: boolean;
}

const tickMs = 100;

export class ConsoleReporter implements Reporter, Ui {
  readonly screen: Screen;
  #run: RunView | undefined;
  #terminal: TerminalReporter | undefined;
  #ticker: NodeJS.Timeout | undefined;
  #idleFor: number;

  constructor(private readonly options: ConsoleOptions) {
    this.#idleFor = options.hidesProgress ? 1 : 0;
    this.screen = new Screen(options.output, options.noColor ? { ...process.env, NO_COLOR: "1" } : process.env);
  }

  onStart(run: RunView): void {
    const mask = <T>(value: T) => run.secrets.hideInFields(value);
    this.#run = run;
    this.#terminal = new TerminalReporter(run.state, this.screen, { ...this.options, mask });
    this.#ticker = setInterval(() => this.#terminal?.tick(now(), this.#idleFor > 0), tickMs);
  }

  onEvent(event: RunEvent): void {
    if (event.type === "run-finished") clearInterval(this.#ticker);
    this.#terminal?.onEvent(event);
  }

  onAbandon(): void {
    clearInterval(this.#ticker);
    this.screen.setStatus([]);
  }

  onEnd({ status, state, reports, reportErrors, record }: RunOutcome): void {
    const errors = [
      ...(status === "error" ? state.problems : []),
      ...reportErrors.flatMap((error) => problemsOf(error)),
    ];
    for (const problem of errors) this.tell(`error: ${formatProblem(problem, inFull).join("\n")}`);
    const paths = [
      ...reports.map((path) => `report: ${path}`),
      ...(record && status === "failed" ? [`record: ${record}`] : []),
    ];
    this.screen.print(paths.map((line) => this.screen.colors.dim(oneLine(line))));
  }

  readonly tell = (text: string): void => {
    this.screen.setStatus([]);
    const masked = this.#run?.secrets.hideIn(text) ?? text;
    this.options.errors.write(defuse(`${linesOf(masked.trimEnd()).join("\n")}\n`));
  };

  whileIdle<T>(waiting: Promise<T>): Promise<T> {
    this.#idleFor++;
    this.screen.setStatus([]);
    return waiting.finally(() => this.#idleFor--);
  }

  get waitForEnter(): Ui["waitForEnter"] {
    const input = this.options.input();
    if (!input.isTTY) return undefined;
    return async (signal) => {
      const reader = createInterface({ input });
      const answers = ["line", "close"].map((event) => once(reader, event, { signal }).then(() => event === "line"));
      return this.whileIdle(Promise.race(answers).catch(() => false)).finally(() => reader.close());
    };
  }
}
