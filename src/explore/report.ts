import type { Problem } from "../data/problem.ts";
import type { Activity } from "../diagnose/activity.ts";
import { causeOfEnd } from "../diagnose/diagnose.ts";
import type { ExploreFinding, ExploreSummary } from "../record/exploration.ts";
import { findingLines } from "../report/explore.ts";
import type { Session } from "../runner/session.ts";
import { now } from "../util/clock.ts";
import { groupBy } from "../util/collections.ts";
import type { TrialResult } from "./plan/trial.ts";
import type { SearchState } from "./search.ts";

// Puts a search's results into the record: each trial as a case, and then the findings.

const maxDetails = 3;

export const failsTheRun = ({ category, excused }: ExploreFinding): boolean =>
  category === "bug" && excused === undefined;

export function summarize({ results, left }: SearchState, seed: string, resumed: number): ExploreSummary {
  const having = (status: TrialResult["status"]) => results.filter((one) => one.status === status);
  const reasons = groupBy(having("not-tested"), ({ reason = "" }) => reason);
  const times = results.flatMap(({ activeMs }) => activeMs ?? []).sort((a, b) => a - b);
  return {
    ...{ seed, resumed, left: left.length, passed: having("passed").length, differed: having("differed").length },
    notTested: [...reasons]
      .map(([reason, { length }]) => ({ reason, count: length }))
      .sort((a, b) => b.count - a.count),
    medianTrialMs: times[times.length >> 1],
  };
}

export function nothingJudged(results: TrialResult[], controllers: readonly Activity[]): Problem {
  // With no result the time ran out, which is not the controllers' fault.
  const causes = results.length > 0 ? controllers.flatMap((one) => causeOfEnd(one, 0) ?? []) : [];
  return {
    message: "no trial could be judged",
    cause: causes.join("\n") || undefined,
    notes: results.flatMap(({ name, detail }) => (detail ? `${name}: ${detail}` : [])).slice(0, maxDetails),
  };
}

export function emitResults(session: Session, given: TrialResult[], findings: ExploreFinding[], rerun: string): void {
  const { emit } = session;
  // The time may have run out between confirming a finding and ending its trial.
  const unfinished = findings.filter(({ id }) => !given.some((result) => result.findings?.includes(id)));
  const results = [
    ...given,
    ...unfinished.map(
      ({ id, trials: [name = id] }): TrialResult => ({
        name,
        status: "differed",
        findings: [id],
        from: now(),
        to: now(),
      }),
    ),
  ];
  const findingsOf = (result: TrialResult) => findings.filter(({ id }) => result.findings?.includes(id));
  const cases = results.map((result, id) => {
    const [{ folder = ".", rerun: own = rerun } = {}] = findingsOf(result);
    return { id, name: result.name, group: "explore", directory: folder, rerun: own };
  });
  emit({ type: "cases-found", cases, parallel: 1 });
  for (const [id, result] of results.entries()) {
    const own = findingsOf(result);
    // A trial of an earlier run is shown as taking no time in this one.
    const [from, to] = [result.from, result.to].map((at) => ({ at: Math.max(at, session.state.startedAt) }));
    const problems = own
      .filter(failsTheRun)
      .map((finding) => ({ message: finding.title, notes: findingLines(finding).slice(1) }));
    const harmless = own[0] && `${own[0].excused === undefined ? own[0].category : "excused"}: ${own[0].title}`;
    const untested =
      result.status === "not-tested"
        ? ["not tested", result.reason, result.detail].filter(Boolean).join(": ")
        : undefined;
    const reason = problems.length > 0 ? undefined : (harmless ?? untested);
    emit({ type: "case-started", case: id, namespace: "", ...from });
    emit({ type: "step-started", case: id, role: "step", name: "trial", assertions: 1, ...from });
    emit({ type: "step-finished", case: id, problems, skipped: reason, ...to });
    emit({
      type: "case-finished",
      case: id,
      status: problems.length > 0 ? "failed" : reason ? "skipped" : "passed",
      reason,
      ...to,
    });
  }
  for (const finding of findings)
    emit({
      type: "explore-finding",
      case: results.findIndex((result) => result.findings?.includes(finding.id)),
      ...finding,
    });
}
