// Annotations and a job summary, for a run in GitHub Actions.

import { appendFileSync, statSync } from "node:fs";
import type { Source } from "../util/errors.ts";
import { formatSource, reasonOf } from "../util/errors.ts";
import { annotations } from "./github.ts";
import { jobSummary, maxSummaryBytes } from "./github-summary.ts";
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
      const warned = [...warnings.values()].map(({ message, source }) => ({
        title: "seatrial",
        text: run.secrets.hideIn(message),
        source,
      }));
      for (const line of annotations(run.state, warned, workspace)) screen.printCommand(line);
      const file = env.GITHUB_STEP_SUMMARY;
      if (!file) return;
      try {
        // Earlier commands of the step have written to the same file.
        const used = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
        appendFileSync(file, jobSummary(run.state, maxSummaryBytes - used));
      } catch (error) {
        tell(`warning: cannot write the job's summary: ${reasonOf(error)}`);
      }
    },
  };
}
