// What the shards of one search found, as one search.
import { groupBy, sum } from "../../util/collections.ts";
import type { EventBody } from "../events.ts";
import type { ExploreSummary } from "../exploration.ts";

type Finding = Extract<EventBody, { type: "explore-finding" }>;
type Summary = Extract<EventBody, { type: "explore-summary" }>;
export type ExploreEvent = Finding | Summary;

export const isExploreEvent = <Event extends EventBody>(event: Event): event is Event & ExploreEvent =>
  event.type === "explore-finding" || event.type === "explore-summary";

/** Each finding once, and then one summary. */
export function mergeExploration(events: ExploreEvent[]): ExploreEvent[] {
  const findings = events.filter((event) => event.type === "explore-finding");
  const summaries = events.filter((event) => event.type === "explore-summary");
  const folded = [...groupBy(findings, ({ id }) => id).values()].map(fold);
  return summaries.length > 0 ? [...folded, { type: "explore-summary", ...addUp(summaries) }] : folded;
}

function fold(same: Finding[]): Finding {
  // One shard's excuse must not hide what failed another.
  const rank = ({ excused, rerun }: Finding) => (excused === undefined ? 2 : 0) + (rerun ? 1 : 0);
  const told = same.reduce((best, one) => (rank(one) > rank(best) ? one : best));
  return { ...told, trials: [...new Set([told, ...same].flatMap(({ trials }) => trials))] };
}

function addUp(summaries: ExploreSummary[]): ExploreSummary {
  const total = (field: "passed" | "differed" | "left" | "unconfirmed" | "resumed") =>
    sum(summaries.map((one) => one[field] ?? 0));
  const reasons = groupBy(
    summaries.flatMap(({ notTested }) => notTested),
    ({ reason }) => reason,
  );
  return {
    seed: [...new Set(summaries.map(({ seed }) => seed))].join(", "),
    ...{ passed: total("passed"), differed: total("differed"), resumed: total("resumed") },
    ...{ left: total("left"), unconfirmed: total("unconfirmed") },
    notTested: [...reasons]
      .map(([reason, same]) => ({ reason, count: sum(same.map(({ count }) => count)) }))
      .sort((a, b) => b.count - a.count),
    // The median of all does not follow from those of the parts.
    medianTrialMs: summaries.length === 1 ? summaries[0]?.medianTrialMs : undefined,
  };
}
