// A run's timeline in a form that is easy to compare.
import { RunState } from "../../../src/record/run-state.ts";
import { tones } from "../../../src/report/html/model.ts";
import { Intervals } from "../../../src/report/html/page/timeline/intervals.ts";
import { pageRun } from "../../../src/report/html/run.ts";
import { runEvents } from "../merge/records.js";

export function recorded(events) {
  const state = new RunState();
  for (const event of events) state.apply(event);
  return { state, events: () => events };
}

/** Earliest first. */
export async function laneOf(lane, options) {
  const run = await pageRun(recorded(runEvents(options)));
  const intervals = new Intervals(run.timeline);
  return intervals.inLane(lane).map((i) => ({
    ...{ from: intervals.from(i), to: intervals.to(i), subject: intervals.row(i).subject },
    ...{ message: intervals.text("message", i), tone: tones[intervals.tone(i)], notes: intervals.notes(i) },
    owner: run.cases.find(({ id }) => id === intervals.owner(i))?.name,
  }));
}
