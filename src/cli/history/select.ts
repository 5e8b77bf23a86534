import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { readChange } from "../../history/change.ts";
import { defaultHistoryFile } from "../../history/database.ts";
import { Repository } from "../../history/git.ts";
import type { Test } from "../../history/model.ts";
import { readHistory } from "../../history/read.ts";
import { defuse } from "../../report/screen.ts";
import type { Budget } from "../../select/budget.ts";
import { Checkout } from "../../select/checkout/checkout.ts";
import { languageOfTest } from "../../select/checkout/discover.ts";
import { joinUses, type Project, projectOf } from "../../select/project.ts";
import { type RunnerName, runnerNamed } from "../../select/runners.ts";
import { select } from "../../select/select.ts";
import { UserError } from "../../util/errors.ts";
import { count } from "../../util/words.ts";
import { say, warn, write, writeJson } from "./output.ts";
import type { SelectFlags } from "./register.ts";
import { shallowNote, surroundingsOf } from "./sources.ts";

export async function selectTests(flags: SelectFlags): Promise<number> {
  const { history: file = defaultHistoryFile, format = "json" } = flags;
  const repository = await Repository.around(".");
  const asked = Promise.all([readChange(flags, repository), surroundingsOf(repository)]);
  // git works while the history is read.
  const [[change, surroundings], history] = await Promise.all([asked, Promise.resolve(file).then(readHistory)]);
  if (flags.history !== undefined && !existsSync(file)) warn("there is no such history file", { file });
  if (history.tests.length === 0) surroundings.checkout ??= Checkout.walked(process.cwd());

  const project = projectOf(history, surroundings, change, flags.changed === undefined);
  if (flags.classes) {
    const { readClassFiles } = await import("../../history/import/class-files.ts");
    project.uses = joinUses(project.uses, readClassFiles(flags.classes));
  }
  if (project.candidates.length === 0) {
    throw new UserError(
      "there are no tests to choose from: the history has none that exist, and no file here is named like one; import a report with `seatrial history import`",
    );
  }
  keepToRunner(project, format);

  const { chosen, notes, reasonsFor } = select(project, change, {
    budget: budgetOf(flags),
    excludeFlaky: flags.excludeFlaky,
  });
  if (chosen.length === 0) throw new UserError("every test is flaky, so --exclude-flaky leaves none");
  if (typeof repository !== "string" && repository.isShallow) notes.push(shallowNote);
  say(
    `selected ${chosen.length} of ${count(project.candidates.length, "test")}, for ${count(change.length, "changed file")}`,
  );
  for (const note of notes) say(`note: ${note}`);
  if (flags.explain) {
    for (const [i, test] of chosen.entries())
      say(`${i + 1}. ${project.tests[test]?.id}: ${reasonsFor(test).join("; ")}`);
  }
  const tests = chosen.map((test) => fromHere(project.tests[test] as Test, surroundings.checkout));
  printList(runnerNamed(format).format(tests), format);
  return 0;
}

/** A runner reads this, so a name that looks like a workflow command keeps its meaning where the format allows. */
function printList(list: string, format: RunnerName): void {
  if (format === "json") writeJson(list);
  // Such a word is in single quotes, which may close and open again.
  else if (format !== "lines" && format !== "scalatest")
    write(`${list.replaceAll("##[", "##''[").replace(/^::/, "''::")}\n`);
  else {
    if (defuse(list) !== list) warn("a space was put into a name that GitHub would obey; --format json keeps it exact");
    write(`${list}\n`);
  }
}

function budgetOf({ numSelectedTests, confidence, budget }: SelectFlags): Budget | undefined {
  if (numSelectedTests !== undefined) return { type: "count", tests: numSelectedTests };
  return confidence === undefined ? budget : { type: "confidence", confidence };
}

/** A runner is given none of another language's tests, which it might refuse the whole list for. */
function keepToRunner(project: Project, format: RunnerName): void {
  const { language } = runnerNamed(format);
  if (!language) return;
  const own = project.candidates.filter(
    (test) => (languageOfTest(project.tests[test] as Test) ?? language) === language,
  );
  const others = project.candidates.length - own.length;
  if (own.length === 0) warn(`none of these tests looks like one that ${format} runs`);
  else if (others > 0) {
    say(`note: left out ${count(others, "test")} that ${format} cannot run`);
    project.candidates = own;
  }
}

/** Runners take paths from the working directory. */
function fromHere(test: Test, checkout: Checkout | undefined): Test {
  return test.path && checkout?.has(test.path)
    ? { ...test, path: relative(".", join(checkout.root, test.path)) }
    : test;
}
