// Gives a run the process's signals and streams, and makes an exit code of its result.

import type { RunConfig } from "../config/run-config.ts";
import type { DialogueTerminal } from "../plan/dialogue.ts";
import { Interrupted } from "../process/interrupted.ts";
import type { ConsoleOptions } from "../report/console.ts";
import { ConsoleReporter } from "../report/console.ts";
import { gitHubReporter } from "../report/github-actions.ts";
import type { Reporter, RunOutcome, Ui } from "../report/reporter.ts";
import type { Screen } from "../report/screen.ts";
import type { SessionOptions } from "../runner/session.ts";
import { UserError } from "../util/errors.ts";
import { exitCodeForSignal, exitCodes } from "./exit.ts";
import { onInterrupt } from "./interrupts.ts";
import { noteOutputErrorTold, outputError } from "./streams.ts";

interface Extras extends Pick<SessionOptions, "reporters" | "secrets"> {
  terminal?: Partial<ConsoleOptions>;
  dialogue?(tell: Ui["tell"]): DialogueTerminal;
  /** Makes a reporter that shares the terminal. */
  onScreen?(screen: Screen): Reporter;
}

export async function execute(
  config: RunConfig,
  start: (config: RunConfig, options: SessionOptions & { ui: Ui }) => Promise<RunOutcome>,
  { reporters = [], secrets, terminal, dialogue, onScreen }: Extras = {},
): Promise<RunOutcome & { code: number }> {
  const streams = { input: () => process.stdin, output: process.stdout, errors: process.stderr };
  const ui = new ConsoleReporter({ ...config.output, ...streams, ...terminal });
  const github = process.env.GITHUB_ACTIONS === "true" ? [gitHubReporter(ui.screen, ui.tell, process.env)] : [];
  const stopping = new AbortController();
  onInterrupt((reason) => {
    ui.tell(`${reason.message}: cleaning up; interrupt again to exit at once`);
    stopping.abort(reason);
  });
  process.stdout.on("error", (error) => stopping.abort(outputError(error)));
  const result = await start(config, {
    signal: stopping.signal,
    reporters: [ui, ...(onScreen ? [onScreen(ui.screen)] : []), ...github, ...reporters],
    ui: Object.assign(ui, { dialogue: dialogue?.(ui.tell) }),
    secrets,
  });
  const { status, hasLostOutput } = result;
  const { reason } = stopping.signal;
  if (status === "error" && reason instanceof UserError) noteOutputErrorTold();
  if (status === "interrupted" && reason instanceof Interrupted)
    return { ...result, code: exitCodeForSignal(reason.signal) };
  if (status === "failed") return { ...result, code: exitCodes.failed };
  return { ...result, code: status === "passed" && !hasLostOutput ? exitCodes.passed : exitCodes.couldNotRun };
}
