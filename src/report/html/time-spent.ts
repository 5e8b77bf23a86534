// Where a run's time went.

import { capitalized } from "../../util/words.ts";
import type { PageCase, TimeShare, TimeSpent } from "./model.ts";
import type { Phase } from "./start-up.ts";

type Span = { from: number; to: number };

export function timeSpent(cases: PageCase[], duration: number, startUp: Phase[] = []): TimeSpent {
  const steps = cases.flatMap(({ attempts }) => attempts.flat());
  const first = steps.reduce((earliest, { from }) => Math.min(earliest, from), duration);
  const last = steps.reduce((latest, { to }) => Math.max(latest, to), first);
  const testing = covered(steps.filter(({ role }) => role !== "cleanup"));
  const busy = covered(steps);
  const counted = cases.flatMap(({ attempts }) => attempts.at(-1) ?? []);
  const ofRole = (role: string) => counted.filter((step) => step.role === role);
  const tested = ofRole("step");
  // A phase that is over in a moment is not worth a line.
  const phases = inTurn(startUp, first).filter(({ ms }) => ms >= duration / 100);
  const rest = phases.length > 0 ? "Other start-up" : steps.length > 0 ? "Before the first case" : "No case running";
  return {
    clock: present([
      ...phases,
      { label: rest, kind: "preparing", ms: phases.reduce((left, { ms }) => left - ms, first) },
      { label: "Cases running", kind: "testing", ms: testing },
      { label: "Only cleanup running", kind: "cleaning", ms: busy - testing },
      { label: "Between cases", kind: "idle", ms: last - first - busy },
      { label: "After the last case", kind: "idle", ms: duration - last },
    ]),
    cases: present([
      { label: "Setup", kind: "preparing", ms: summed(ofRole("setup")) },
      { label: "Steps", kind: "testing", ms: summed(tested.filter(({ status }) => status !== "failed")) },
      { label: "Steps that failed", kind: "failing", ms: summed(tested.filter(({ status }) => status === "failed")) },
      {
        label: "Attempts that were retried",
        kind: "retrying",
        ms: summed(cases.flatMap(({ attempts }) => attempts.slice(0, -1).flat())),
      },
      { label: "Hooks", kind: "hooks", ms: summed(ofRole("hook")) },
      { label: "Cleanup", kind: "cleaning", ms: summed(ofRole("cleanup")) },
    ]),
  };
}

const present = (shares: TimeShare[]) => shares.filter(({ ms }) => ms >= 0.5);
const summed = (spans: Span[]) => spans.reduce((total, { from, to }) => total + to - from, 0);

/** How long at least one of them was going on. */
function covered(spans: Span[]): number {
  let [total, reached] = [0, -Infinity];
  for (const { from, to } of spans.toSorted((a, b) => a.from - b.from)) {
    total += Math.max(to - Math.max(from, reached), 0);
    reached = Math.max(reached, to);
  }
  return total;
}

/** The build runs beside the cluster's start. Such time counts once, for the phase that ended last and so was waited for. */
function inTurn(phases: Phase[], end: number): TimeShare[] {
  let reached = end;
  const shares = phases
    .toSorted((a, b) => b.to - a.to)
    .map(({ label, from, to }): TimeShare => {
      const ms = Math.min(to, reached) - from;
      reached = Math.min(reached, from);
      return { label: capitalized(label), kind: "preparing", ms };
    });
  return shares.reverse();
}
