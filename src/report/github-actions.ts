// Annotations and a job summary, for a run in GitHub Actions.

import { appendFileSync } from "node:fs";
import type { Source } from "../util/errors.ts";
import { formatSource, reasonOf } from "../util/errors.ts";
import { annotation, annotations, jobSummary } from "./github.ts";
import type { Reporter, RunView, Ui } from "./reporter.ts";
import type { Screen } from "./screen.ts";

export function gitHubReporter(screen: Screen, tell: Ui["tell"], env: NodeJS.ProcessEnv): Reporter {
  const workspace = env.GITHUB_WORKSPACE ?? ".";
  const warnings = new Map<string, { message: string; source: Source }>();
  let run: RunView;
  return {
    onStart(started) {
      run = started;
    },
    onEvent(event) {
      if (event.type === "warning" && event.source) {
        const { message, source, folded } = event;
        const key = folded ? message : `${formatSource(source)} ${message}`;
        if (!warnings.has(key)) warnings.set(key, { message, source });
      }
      if (event.type !== "run-finished") return;
      for (const line of annotations(run.state, workspace)) screen.printCommand(line);
      for (const { message, source } of warnings.values())
        screen.printCommand(annotation("warning", "seatrial", run.secrets.hideIn(message), source, workspace));
      try {
        if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, jobSummary(run.state));
      } catch (error) {
        tell(`warning: cannot write the job's summary: ${reasonOf(error)}`);
      }
    },
  };
}
