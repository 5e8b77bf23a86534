// A recorded run as the page shows it.

import { type ExploreEvent, isExploreEvent } from "../../record/merge/exploration.ts";
import type { Recorded } from "../../record/read.ts";
import { type CaseState, displayName, fullName } from "../../record/run-state.ts";
import { count } from "../../util/words.ts";
import { simulatedNotice } from "../problems.ts";
import { pageCase, pageObjects, pageProblem, sinceStart } from "./cases.ts";
import { pageCoverage } from "./coverage.ts";
import { Details } from "./details.ts";
import { pageExploration } from "./exploration.ts";
import type { PageRun } from "./model.ts";
import { pageMonitors } from "./monitors.ts";
import { timeSpent } from "./time-spent.ts";

export async function pageRun({ state, events }: Recorded): Promise<PageRun> {
  const nameOf = namer([...state.cases.values()]);
  const cases = [...state.cases.values()].map((one) => pageCase(one, state, nameOf(one)));
  const details = new Details(state, cases);
  details.timeline.addCases(cases);
  const explored: ExploreEvent[] = [];
  for await (const event of events()) {
    details.apply(event);
    if (isExploreEvent(event)) explored.push(event);
  }
  const monitors = pageMonitors(state, details.unsettledFindings, cases, details.owners);
  details.timeline.addFindings(monitors);
  const logNotices = details.finish();
  for (const one of cases) {
    one.log = details.logOf(one.id);
    one.objects = pageObjects(details.objects.get(one.id) ?? []);
  }
  const { dropped, packed } = details.timeline;
  const duration = sinceStart(state, state.now);
  return {
    ...{ name: state.name, version: state.version, cluster: state.cluster, startedAt: state.startedAt },
    ...{ duration, cases, monitors, logNotices, controllers: details.controllers.list() },
    status: state.status ?? "incomplete",
    notices: [
      ...(state.isSimulated ? [simulatedNotice] : []),
      ...(dropped > 0 ? [`the timeline is full, and the record has ${count(dropped, "more interval")}`] : []),
    ],
    coverage: state.coverage && pageCoverage(state.coverage, state),
    exploration: pageExploration(explored, state),
    problems: state.problems.map(pageProblem),
    warnings: [...details.warnings.values()],
    log: details.logOf(undefined),
    time: timeSpent(cases, duration, details.startUp.phases()),
    timeline: packed,
  };
}

/** A case goes by its name, and by its folder too where names alone are ambiguous. */
function namer(cases: CaseState[]): (state: CaseState) => string {
  const groups = new Map<string, Set<string>>();
  for (const { name, group } of cases) groups.set(name, (groups.get(name) ?? new Set<string>()).add(group));
  return (state) => (groups.get(state.name)?.size === 1 ? displayName(state) : fullName(state));
}
