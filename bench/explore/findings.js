// Reads what a run of `seatrial explore` found from its record.
import { eventsOf } from "../support.js";

/** One line each for the title, every difference and every note. Expected findings are matched against this. */
function textOf({ title, differences, notes }) {
  const differenceLine = ({ object, path, expected, actual }) =>
    `${path ? `${object} ${path}` : object}: expected ${expected}, got ${actual}`;
  return [title, ...differences.map(differenceLine), ...notes].join("\n");
}

/** `seconds` counts from the start of the run, so it includes the cluster's start. */
export function readExploration(record) {
  const events = eventsOf(record);
  const secondsTo = ({ at }) => (at - events[0].at) / 1000;
  const summary = events.findLast(({ type }) => type === "explore-summary");
  if (!summary) throw new Error(`${record} has no summary`);

  // A finding that comes again keeps the time of its first event, and the content of its last.
  const findings = new Map();
  for (const event of events.filter(({ type }) => type === "explore-finding")) {
    const seconds = findings.get(event.id)?.seconds ?? secondsTo(event);
    findings.set(event.id, { ...event, seconds, text: textOf(event) });
  }
  return { findings: [...findings.values()], summary, seconds: secondsTo(events.at(-1)) };
}

export const failsTheRun = ({ category, excused }) => category === "bug" && excused === undefined;

export function printFindings(title, findings) {
  for (const { id, category, excused, seconds, done, text, folder } of findings) {
    console.log(`\n${title}: ${id} (${category}${excused ? ", excused" : ""}, after ${seconds.toFixed(0)} s)`);
    console.log([text, done, folder ?? "It was not saved."].join("\n").replace(/^/gm, "  "));
  }
}

/** The columns that describe any run. */
export function totalsOf({ findings, summary, seconds }) {
  const notTested = summary.notTested.reduce((sum, { count }) => sum + count, 0);
  const bugs = findings.filter(failsTheRun).length;
  return {
    bugs,
    "other findings": findings.length - bugs,
    trials: summary.passed + summary.differed + notTested,
    "not tested": notTested,
    left: summary.left,
    "median trial (s)": summary.medianTrialMs === undefined ? "–" : (summary.medianTrialMs / 1000).toFixed(1),
    "run (s)": seconds.toFixed(0),
  };
}

export function printNotTested(title, { summary }) {
  for (const { reason, count } of summary.notTested) console.log(`${title}: ${count} not tested: ${reason}`);
}
