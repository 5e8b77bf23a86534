// Ranks a project's tests for a change, and cuts the ranking to a budget. Nothing is pruned before it is ranked.

import type { ChangedFile } from "../history/model.ts";
import { flakyTests, median, typicalDurations } from "../history/stats.ts";
import { UserError } from "../util/errors.ts";
import { formatDuration } from "../util/time.ts";
import { count, listSome } from "../util/words.ts";
import type { Budget } from "./budget.ts";
import { countOf, runsNeededFor, shareFor } from "./confidence.ts";
import type { Impact } from "./coverage/impact.ts";
import { explainer } from "./explain.ts";
import type { Project } from "./project.ts";
import { Ranker } from "./ranker.ts";
import type { Column } from "./vectors.ts";

export interface SelectOptions {
  /** Without one, all are chosen. */
  budget?: Budget;
  excludeFlaky?: boolean;
  /** What per-case coverage says of the change. */
  impact?: Impact;
}

export interface Selection {
  /** Likeliest to fail first. */
  chosen: number[];
  /** What the user should know of this selection, a sentence each. */
  notes: string[];
  reasonsFor(test: number): string[];
}

const fewFailingRuns = 10;

export const percent = (share: number): string => `${Number((100 * share).toFixed(2))}%`;

export function select(project: Project, change: readonly ChangedFile[], options: SelectOptions): Selection {
  const { tests, runs, commits } = project;
  const { budget, impact } = options;
  const ranker = new Ranker(project);
  // The time of the latest run, and not the clock, so that the result is repeatable.
  const now = runs.at(-1)?.time ?? commits.at(-1)?.time ?? 0;
  const scoring = ranker.predict(change, now, budget?.type === "confidence" ? budget.confidence : undefined);
  const { edited, neverRan } = ranker.signals.features;
  const isEdited = (test: number) => edited[test] === 1 || project.alsoEdited?.has(test) === true;
  const isNew = (test: number) => neverRan[test] === 1 || project.newTests.has(test);
  const required = new Set(project.candidates.filter((test) => isEdited(test) || isNew(test)));
  const isFlaky = flakyTests(project);
  const isExcluded = (test: number) => options.excludeFlaky === true && isFlaky[test] && !required.has(test);
  const impactOn = (test: number) => impact?.cases.get(tests[test]?.id ?? "");
  const scores = scoring.scores.map((score, test) => score + (impactOn(test)?.lift ?? 0));
  const orderBy = (column: Column) => ranker.order(column, project.candidates).filter((test) => !isExcluded(test));
  const order = orderBy(scores);

  const notes = [...(impact?.notes ?? [])];
  const failingRuns = runs.filter(({ failed }) => failed.length > 0).length;
  if (runs.length === 0) notes.push("there is no history yet, so this ranking rests on the change alone");
  else if (failingRuns < fewFailingRuns && !impact?.cases.size) {
    notes.push(`too little history to learn much from: ${count(failingRuns, "failing run")} among ${runs.length}`);
  }
  if (change.length === 0)
    notes.push("no file has changed, so the change plays no part; name one with --since, --num-commits or --changed");

  const firstOf = (max: number) => {
    if (required.size > max)
      notes.push(`${required.size} tests are new or edited, so they exceed the budget of ${max}`);
    return [...required, ...order.filter((test) => !required.has(test)).slice(0, Math.max(max - required.size, 0))];
  };
  const within = (): number[] => {
    switch (budget?.type) {
      case undefined:
        return order;
      case "count":
        return firstOf(budget.tests);
      case "share":
        return firstOf(countOf(budget.share, project.candidates.length));
      case "time":
        return withinTime(project, order, required, scores, budget.ms, notes);
      case "confidence": {
        const cut = countFor(budget.confidence, ranker.firstFailures, project, notes);
        // The bound was measured on rankings without coverage, so it holds only if their picks stay.
        return [...required, ...order.slice(0, cut), ...(impact ? orderBy(scoring.scores).slice(0, cut) : [])];
      }
    }
  };
  const picked = new Set(within());
  const chosen = order.filter((test) => picked.has(test));

  const idOf = (test: number) => tests[test]?.id ?? "";
  const named = (some: number[]) => `${count(some.length, "flaky test")}: ${listSome(some.map(idOf), 3)}`;
  const [excluded, flaky] = [project.candidates.filter(isExcluded), chosen.filter((test) => isFlaky[test])];
  if (excluded.length > 0) notes.push(`left out ${named(excluded)}`);
  if (flaky.length > 0 && budget) notes.push(`the selection holds ${named(flaky)}`);
  const explain = explainer(ranker.signals, scoring.weights, change);
  return {
    chosen,
    notes,
    reasonsFor: (test) => [
      ...(isEdited(test) || isNew(test)
        ? [`${isEdited(test) ? "edited by this change" : "new"}, so always selected`]
        : []),
      ...[impactOn(test)?.reason ?? []].flat(),
      ...explain(test, required.has(test) || impactOn(test)?.reason !== undefined),
      ...(isFlaky[test] ? ["flaky"] : []),
    ],
  };
}

function countFor(confidence: number, firstFailures: number[], { candidates, runs }: Project, notes: string[]): number {
  const share = shareFor(confidence, firstFailures);
  if (share !== undefined) {
    notes.push(
      `in recent history, a cut at this point of the ranking caught at least ${percent(confidence)} of failing runs`,
    );
    return countOf(share, candidates.length);
  }
  const has = runs.filter(({ failed }) => failed.length > 0).length;
  notes.push(
    confidence === 1
      ? "only running every test is certain, so all are selected"
      : `too little history to claim any confidence: what was asked needs ${runsNeededFor(confidence)} failing runs and there are ${has}, so all tests are selected`,
  );
  return candidates.length;
}

/** Takes tests by their odds of failing for each second that they cost, and passes over those that no longer fit. */
function withinTime(
  project: Project,
  order: number[],
  required: Set<number>,
  scores: Column,
  ms: number,
  notes: string[],
): number[] {
  const durations = typicalDurations(project);
  const usual = median(project.candidates.flatMap((test) => durations[test] ?? []));
  if (usual === undefined) {
    throw new UserError(
      "a budget of time needs durations, and the history has none; give a share such as 10%, or a number of tests",
    );
  }
  const costOf = (test: number) => durations[test] ?? usual;
  // The floor keeps thousands of instant tests from outranking a likely failure that takes a moment.
  const worth = (test: number) => (scores[test] as number) - Math.log(costOf(test) + ms / 20);
  const chosen = [...required];
  let spent = chosen.reduce((sum, test) => sum + costOf(test), 0);
  for (const test of order.filter((one) => !required.has(one)).sort((a, b) => worth(b) - worth(a))) {
    if (spent + costOf(test) > ms) continue;
    spent += costOf(test);
    chosen.push(test);
  }
  if (spent > ms)
    notes.push(`the new and edited tests alone take about ${formatDuration(spent)}, which exceeds the budget`);
  else if (chosen.length > 0) notes.push(`one after another, these take about ${formatDuration(spent)}`);
  else {
    // To most runners an empty list means all tests.
    notes.push("no test fits in the budget, so the likeliest to fail is selected");
    return order.slice(0, 1);
  }
  return chosen;
}
