// Chooses and orders cases by what a change is likely to break.

import type { Selection } from "../../config/overrides.ts";
import { baseOf, namesChange, readChange } from "../../history/change.ts";
import { readCoverage } from "../../history/coverage.ts";
import { Repository } from "../../history/git.ts";
import { emptyHistory } from "../../history/model.ts";
import { readHistory } from "../../history/read.ts";
import type { CaseEntry } from "../../plan/plan.ts";
import { oneLine } from "../../report/text.ts";
import { affectedCases } from "../../select/affected.ts";
import { Checkout } from "../../select/checkout/checkout.ts";
import { impactOf } from "../../select/coverage/impact.ts";
import { type CaseFacts, projectOfCases } from "../../select/operators.ts";
import { select } from "../../select/select.ts";
import { shallowNote, surroundingsOf } from "../../select/surroundings.ts";
import { append } from "../../util/collections.ts";
import type { Warn } from "../../util/errors.ts";
import { attempt } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import { factsOfCase } from "./case-facts.ts";

export interface Arrangement {
  run: CaseEntry[];
  notRun: { entry: CaseEntry; reason: string }[];
}

export interface ArrangeContext {
  warn: Warn;
  say(text: string): void;
}

export async function chooseCases(
  entries: CaseEntry[],
  selection: Selection,
  historyFile: string | undefined,
  context: ArrangeContext,
): Promise<Arrangement> {
  const say = (text: string) => context.say(oneLine(text));
  const repository = await Repository.around(".");
  // A ranking can do without a change, but --affected would then run nothing.
  const hasNoChange = typeof repository === "string" && !namesChange(selection) && !selection.affected;
  const [change, surroundings] = await Promise.all([
    hasNoChange ? [] : readChange(selection, repository),
    surroundingsOf(repository),
  ]);
  const checkout =
    surroundings.checkout ??
    (change.length > 0 ? Checkout.walked(process.cwd()) : new Checkout(process.cwd(), new Map()));
  let cases: { entry: CaseEntry; facts: CaseFacts }[] = [];
  for (const entry of entries) cases.push({ entry, facts: await factsOfCase(entry, checkout.root) });
  const notRun: Arrangement["notRun"] = [];

  // Without it --affected runs more, and a run warns of a history that cannot be read.
  const coverage = (historyFile !== undefined && attempt(() => readCoverage(historyFile))) || [];
  const impact =
    coverage.length > 0
      ? await impactOf(
          coverage,
          cases.map(({ facts }) => facts),
          change,
          checkout,
          await baseOf(selection, repository),
        )
      : undefined;
  if (selection.affected) {
    const reasons = affectedCases(
      cases.map(({ facts }) => facts),
      change,
      checkout,
      impact,
    );
    for (const [i, { entry, facts }] of cases.entries()) {
      const reason = impact?.cases.has(facts.id)
        ? "it does not reach the change"
        : "the change does not affect its suite";
      if (!reasons[i]) notRun.push({ entry, reason: `not run: ${reason}` });
      else if (selection.explain) say(`${facts.id} is affected: ${reasons[i]}`);
    }
    cases = cases.filter((_, i) => reasons[i]);
    say(
      `${count(change.length, "changed file")} affect${change.length === 1 ? "s" : ""} ${cases.length} of ${count(entries.length, "case")}`,
    );
  }
  for (const note of impact?.notes ?? []) say(`note: ${note}`);
  if (cases.length === 0 || !(selection.select || selection.excludeFlaky || selection.order === "risk")) {
    return { run: cases.map(({ entry }) => entry), notRun };
  }

  const history = historyFile === undefined ? emptyHistory() : readHistory(historyFile);
  const { project, testOfCase } = projectOfCases(
    cases.map(({ facts }) => facts),
    history,
    { ...surroundings, checkout },
    change,
  );
  const { chosen, notes, reasonsFor } = select(project, change, {
    budget: selection.select,
    excludeFlaky: selection.excludeFlaky,
    impact: impact && { ...impact, notes: [] },
  });
  const entriesOf = new Map<number, CaseEntry[]>();
  for (const [i, { entry }] of cases.entries()) append(entriesOf, testOfCase[i] as number, entry);
  const run = chosen.flatMap((test) => entriesOf.get(test) ?? []);
  const running = new Set(run);
  const reason = selection.select ? "not run: left out by --select" : "not run: left out by --exclude-flaky";
  for (const { entry } of cases) if (!running.has(entry)) notRun.push({ entry, reason });

  if (selection.select)
    say(`selected ${run.length} of ${count(cases.length, "case")}, for ${count(change.length, "changed file")}`);
  if (typeof repository !== "string" && repository.isShallow) notes.push(shallowNote);
  for (const note of notes) say(`note: ${note}`);
  if (selection.explain) {
    for (const [i, test] of chosen.entries())
      say(`${i + 1}. ${project.tests[test]?.id}: ${reasonsFor(test).join("; ")}`);
  }
  return { run, notRun };
}
