import { appendFileSync } from "node:fs";
import { reasonOf } from "../data/errors.ts";
import { annotation, annotations, jobSummary } from "../report/github.ts";
import type { Session } from "./session.ts";

export function reportToGitHub(session: Session, env: NodeJS.ProcessEnv): void {
  const workspace = env.GITHUB_WORKSPACE ?? ".";
  const warnings = new Set<string>();
  session.listen((event) => {
    if (event.type === "warning" && event.source)
      warnings.add(annotation("warning", "seatrial", event.message, event.source, workspace));
    if (event.type !== "run-finished") return;
    for (const line of [...annotations(session.state, workspace), ...warnings]) session.command(line);
    try {
      if (env.GITHUB_STEP_SUMMARY) appendFileSync(env.GITHUB_STEP_SUMMARY, jobSummary(session.state));
    } catch (error) {
      session.tell(`warning: cannot write the job's summary: ${reasonOf(error)}`);
    }
  });
}
