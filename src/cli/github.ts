import { appendFileSync } from "node:fs";
import { annotation, annotations, jobSummary } from "../report/github.ts";
import { formatSource, reasonOf } from "../util/errors.ts";
import type { Session } from "./session.ts";

export function reportToGitHub(session: Session, env: NodeJS.ProcessEnv): void {
  const workspace = env.GITHUB_WORKSPACE ?? ".";
  const warnings = new Map<string, () => string>();
  session.listen((event) => {
    if (event.type === "warning" && event.source) {
      const { message, source, folded } = event;
      const key = folded ? message : `${formatSource(source)} ${message}`;
      if (!warnings.has(key))
        warnings.set(key, () => annotation("warning", "seatrial", session.secrets.hideIn(message), source, workspace));
    }
    if (event.type !== "run-finished") return;
    for (const line of [...annotations(session.state, workspace), ...[...warnings.values()].map((line) => line())])
      session.command(line);
    try {
      if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, jobSummary(session.state));
    } catch (error) {
      session.tell(`warning: cannot write the job's summary: ${reasonOf(error)}`);
    }
  });
}
