// What `seatrial explore` found, as the page shows it.
import type { ExploreEvent } from "../../record/merge/exploration.ts";
import type { RunState } from "../../record/run-state.ts";
import { groupBy, sum } from "../../util/collections.ts";
import { formatDuration } from "../../util/time.ts";
import { count } from "../../util/words.ts";
import { comparedSteps } from "./aligned-writes.ts";
import { findingGroups, type PageExploration, type PageExploreFinding } from "./model.ts";

const order: string[] = findingGroups.map(({ group }) => group);

/** Nothing for a run of tests. */
export function pageExploration(events: ExploreEvent[], run: RunState): PageExploration | undefined {
  if (events.length === 0) return undefined;
  const byName = groupBy(run.cases.values(), ({ name }) => name);
  const findings = events
    .filter((event) => event.type === "explore-finding")
    .map((event): PageExploreFinding => {
      const { id, title, done, differences, notes, folder, rerun, excused, reference, faulty } = event;
      const named = event.trials.flatMap((name) => byName.get(name) ?? []).map((one) => one.id);
      return {
        ...{ id, title, done, differences, notes, folder, rerun, excused },
        group: excused === undefined ? event.category : "excused",
        cases: [...new Set([event.case, ...named])].filter((one) => run.cases.has(one)),
        titles: { reference: reference?.title, faulty: faulty.title },
        steps: comparedSteps(reference, faulty),
      };
    })
    .sort((a, b) => order.indexOf(a.group) - order.indexOf(b.group));

  const last = events.findLast((event) => event.type === "explore-summary");
  if (!last) return { findings };
  const { seed, passed, differed, notTested, left, unconfirmed = 0, resumed, medianTrialMs } = last;
  const notes = [
    left > 0 && `${count(left, "trial")} did not finish. Run the search again to go on.`,
    unconfirmed > 0 && `Of those, ${unconfirmed} differed, which is not confirmed yet.`,
    resumed > 0 && `An earlier run gave ${resumed} of these results.`,
    medianTrialMs !== undefined && `The median trial that passed took ${formatDuration(medianTrialMs)}.`,
  ].filter((note) => note !== false);
  const untested = sum(notTested.map((one) => one.count));
  return { findings, summary: { seed, passed, differed, untested, reasons: notTested, left, notes } };
}
