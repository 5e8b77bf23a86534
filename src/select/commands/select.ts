import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { ChangeFlags } from "../../history/change.ts";
import { readChange } from "../../history/change.ts";
import { defaultHistoryFile } from "../../history/database.ts";
import { Repository } from "../../history/git.ts";
import type { Test } from "../../history/model.ts";
import { readHistory } from "../../history/read.ts";
import { UserError } from "../../util/errors.ts";
import type { Printer } from "../../util/printer.ts";
import { count } from "../../util/words.ts";
import type { Budget } from "../budget.ts";
import { Checkout } from "../checkout/checkout.ts";
import { languageOfTest } from "../checkout/discover.ts";
import { joinUses, type Project, projectOf } from "../project.ts";
import { type RunnerName, runnerNamed } from "../runners.ts";
import { select } from "../select.ts";
import { shallowNote, surroundingsOf } from "../surroundings.ts";

export interface SelectRequest extends ChangeFlags {
  history?: string;
  numSelectedTests?: number;
  budget?: Budget;
  confidence?: number;
  format?: RunnerName;
  classes?: string[];
  excludeFlaky?: boolean;
  explain?: boolean;
}

export async function selectTests(request: SelectRequest, printer: Printer): Promise<void> {
  const { history: file = defaultHistoryFile, format = "json" } = request;
  const repository = await Repository.around(".");
  const asked = Promise.all([readChange(request, repository), surroundingsOf(repository)]);
  // git works while the history is read.
  const [[change, surroundings], history] = await Promise.all([asked, Promise.resolve(file).then(readHistory)]);
  if (request.history !== undefined && !existsSync(file)) printer.warn("there is no such history file", { file });
  if (history.tests.length === 0) surroundings.checkout ??= Checkout.walked(process.cwd());

  const project = projectOf(history, surroundings, change, request.changed === undefined);
  if (request.classes) {
    const { readClassFiles } = await import("../../history/import/class-files.ts");
    project.uses = joinUses(project.uses, readClassFiles(request.classes));
  }
  if (project.candidates.length === 0) {
    throw new UserError(
      "there are no tests to choose from: the history has none that exist, and no file here is named like one; import a report with `seatrial history import`",
    );
  }
  keepToRunner(project, format, printer);

  const { chosen, notes, reasonsFor } = select(project, change, {
    budget: budgetOf(request),
    excludeFlaky: request.excludeFlaky,
  });
  if (chosen.length === 0) throw new UserError("every test is flaky, so --exclude-flaky leaves none");
  if (typeof repository !== "string" && repository.isShallow) notes.push(shallowNote);
  printer.say(
    `selected ${chosen.length} of ${count(project.candidates.length, "test")}, for ${count(change.length, "changed file")}`,
  );
  for (const note of notes) printer.say(`note: ${note}`);
  if (request.explain) {
    for (const [i, test] of chosen.entries())
      printer.say(`${i + 1}. ${project.tests[test]?.id}: ${reasonsFor(test).join("; ")}`);
  }
  const tests = chosen.map((test) => fromHere(project.tests[test] as Test, surroundings.checkout));
  printList(runnerNamed(format).format(tests), format, printer);
}

/** A runner reads this, so a name that looks like a workflow command keeps its meaning where the format allows. */
function printList(list: string, format: RunnerName, printer: Printer): void {
  if (format === "json") printer.writeJson(list);
  // Such a word is in single quotes, which may close and open again.
  else if (format !== "lines" && format !== "scalatest")
    printer.write(`${list.replaceAll("##[", "##''[").replace(/^::/, "''::")}\n`);
  else if (!printer.write(`${list}\n`))
    printer.warn("a space was put into a name that GitHub would obey; --format json keeps it exact");
}

function budgetOf({ numSelectedTests, confidence, budget }: SelectRequest): Budget | undefined {
  if (numSelectedTests !== undefined) return { type: "count", tests: numSelectedTests };
  return confidence === undefined ? budget : { type: "confidence", confidence };
}

/** A runner is given none of another language's tests, which it might refuse the whole list for. */
function keepToRunner(project: Project, format: RunnerName, printer: Printer): void {
  const { language } = runnerNamed(format);
  if (!language) return;
  const own = project.candidates.filter(
    (test) => (languageOfTest(project.tests[test] as Test) ?? language) === language,
  );
  const others = project.candidates.length - own.length;
  if (own.length === 0) printer.warn(`none of these tests looks like one that ${format} runs`);
  else if (others > 0) {
    printer.say(`note: left out ${count(others, "test")} that ${format} cannot run`);
    project.candidates = own;
  }
}

/** Runners take paths from the working directory. */
function fromHere(test: Test, checkout: Checkout | undefined): Test {
  return test.path && checkout?.has(test.path)
    ? { ...test, path: relative(".", join(checkout.root, test.path)) }
    : test;
}
