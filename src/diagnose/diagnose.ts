// Evidence in, causes out: the likeliest first. Nothing here changes a verdict.

import type { Activity } from "./activity.ts";
import { heldByFinalizers, stoppedAtFinalizer } from "./causes/finalizer.ts";
import { hotLoopCauses } from "./causes/hot-loop.ts";
import { ignoredWrites, prunedElsewhere, prunedFromTest } from "./causes/ignored.ts";
import { describeError, describePanic, loggedErrors, panics } from "./causes/logged.ts";
import { overwrittenSpecs } from "./causes/overwritten.ts";
import { describeRefusal, refusedRequests } from "./causes/refused.ts";
import { deadEndServices } from "./causes/service.ts";
import { staleStatuses, unansweredChanges } from "./causes/silence.ts";
import { unansweredRequests } from "./causes/unanswered.ts";
import { unwatchedChanges } from "./causes/unwatched.ts";
import { controllersOwnWrites } from "./causes/written.ts";
import type { Cause, Evidence } from "./evidence.ts";

const maxCauses = 3;

/** Faults that are plain whatever the step waits for, so that they can be shown while it waits. */
export function lastingCauses(evidence: Evidence): Cause[] {
  return distinct([...panics(evidence), ...refusedRequests(evidence), ...hotLoopCauses(evidence)]);
}

/** What the object whose status is awaited is held up by. It `isStuck` if that is not the operator's to mend. */
export interface Workload {
  text: string;
  isStuck: boolean;
}

export function diagnose(evidence: Evidence, workload?: Workload): string | undefined {
  const held = workload ? [{ key: "workload", lines: [workload.text] }] : [];
  const concernsTraffic = evidence.subjects.some(({ name }) => /^endpoint/.test(name.resource));
  const faults = [
    ...panics(evidence),
    ...ignoredWrites(evidence),
    ...refusedRequests(evidence),
    ...hotLoopCauses(evidence),
    ...heldByFinalizers(evidence),
    ...(concernsTraffic ? deadEndServices(evidence) : []),
    ...(workload?.isStuck ? held : []),
    ...loggedErrors(evidence, true).slice(0, 1),
  ];
  if (faults.length > 0) return formatCauses(distinct(faults).slice(0, maxCauses));
  // These describe what happened and are true of many healthy runs too, so only the first that applies is given.
  const isAboutFields = evidence.subjects.some(({ problem }) => problem.differences?.[0]?.path[0] !== "status");
  const silence = [...unwatchedChanges(evidence), ...stoppedAtFinalizer(evidence), ...unansweredChanges(evidence)];
  const observations = [
    ...silence,
    ...(isAboutFields ? [] : deadEndServices(evidence)),
    ...controllersOwnWrites(evidence),
    ...held,
  ];
  const stale = silence.length > 0 ? [] : staleStatuses(evidence);
  const suspects = [
    prunedFromTest(evidence),
    unansweredRequests(evidence),
    overwrittenSpecs(evidence),
    stale,
    observations,
    prunedElsewhere(evidence),
    loggedErrors(evidence, false),
  ];
  return formatCauses(suspects.flatMap((causes) => causes.slice(0, 1)).slice(0, maxCauses));
}

/** For a controller that has ended, or never got to work. */
export function causeOfEnd(controller: Activity, since: number): string | undefined {
  const logged = controller.log.errors.filter(({ to }) => to >= since);
  const refused = [...controller.refusals.values()].filter(({ request }) => request.code === 403);
  const panic = logged.findLast(({ isPanic }) => isPanic);
  // Earlier troubles did not end it, so a panic stands alone.
  if (panic && panic === logged.at(-1)) return formatCauses([describePanic(controller, panic)]);
  const causes = [
    ...refused.map((refusal) => describeRefusal(controller, refusal)).slice(0, maxCauses - 1),
    ...logged.slice(-1).map((error) => describeError(controller, error)),
  ];
  return formatCauses(distinct(causes));
}

function distinct(causes: Cause[]): Cause[] {
  return causes.filter(({ key, lines }, i) =>
    causes
      .slice(0, i)
      .every((earlier) => earlier.key !== key && !(earlier.quotes && lines[0]?.includes(earlier.quotes))),
  );
}

export function formatCauses(causes: Cause[]): string | undefined {
  const lines = causes.flatMap(({ lines }) =>
    lines.map((line, i) => `${i > 0 ? "  " : ""}${line.replace(/\s*\n\s*/g, " ")}`),
  );
  return lines.join("\n") || undefined;
}
