import { existsSync } from "node:fs";
import type { ChangeFlags } from "../../history/change.ts";
import { baseOf, readChange } from "../../history/change.ts";
import { readCoverage } from "../../history/coverage.ts";
import { defaultHistoryFile } from "../../history/database.ts";
import { Repository } from "../../history/git.ts";
import type { ChangedFile, Test } from "../../history/model.ts";
import { readHistory } from "../../history/read.ts";
import { groupBy } from "../../util/collections.ts";
import { UserError } from "../../util/errors.ts";
import type { Printer } from "../../util/printer.ts";
import { count } from "../../util/words.ts";
import type { Budget } from "../budget.ts";
import { Checkout } from "../checkout/checkout.ts";
import { languageOfTest } from "../checkout/discover.ts";
import { earlierSpecs } from "../checkout/go-tests.ts";
import { withCurrentNames } from "../checkout/names.ts";
import type { RunnerContext, RunnerName } from "../formats/runner.ts";
import { joinUses, type Project, projectOf } from "../project.ts";
import { runners } from "../runners.ts";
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
  const [[change, surroundings], stored] = await Promise.all([asked, Promise.resolve(file).then(readHistory)]);
  if (request.history !== undefined && !existsSync(file)) printer.warn("there is no such history file", { file });
  const runner = runners[format];
  if (stored.tests.length === 0 || runner.refusal) surroundings.checkout ??= Checkout.walked(process.cwd());
  const { checkout = new Checkout(process.cwd(), new Map()) } = surroundings;
  const history = withCurrentNames(stored, checkout);

  const project = projectOf(history, surroundings, change, request.changed === undefined);
  if (request.classes) {
    const { readClassFiles } = await import("../../history/import/class-files.ts");
    project.uses = joinUses(project.uses, readClassFiles(request.classes));
  }
  const impact = await impactOnCases(project, file, change, request, repository, surroundings.checkout);
  if (project.candidates.length === 0) {
    throw new UserError(
      "there are no tests to choose from: the history has none that exist, and no file here is named like one; import a report with `seatrial history import`",
    );
  }
  const testsAt = (some: number[]) => some.map((test) => project.tests[test] as Test);
  const context: RunnerContext = {
    checkout,
    candidates: testsAt(project.candidates),
    known: testsAt(project.candidates.filter((test) => test < history.tests.length)),
    note: (text) => printer.say(`note: ${text}`),
    warn: (text) => printer.warn(text),
  };
  keepToRunner(project, format, context);

  const {
    chosen: ranked,
    notes,
    reasonsFor,
  } = select(project, change, {
    budget: budgetOf(request),
    excludeFlaky: request.excludeFlaky,
    impact,
  });
  if (ranked.length === 0) throw new UserError("every test is flaky, so --exclude-flaky leaves none");
  const earlier = earlierSpecs(testsAt(ranked), testsAt(project.candidates), checkout);
  const chosen = [...ranked, ...project.candidates.filter((test) => earlier.has(project.tests[test] as Test))];
  if (earlier.size > 0)
    notes.push(`added ${count(earlier.size, "spec")} that a selected one follows in an Ordered container`);
  if (typeof repository !== "string" && repository.isShallow) notes.push(shallowNote);
  printer.say(
    `selected ${chosen.length} of ${count(project.candidates.length, "test")}, for ${count(change.length, "changed file")}`,
  );
  for (const note of notes) printer.say(`note: ${note}`);
  if (request.explain) {
    for (const [i, test] of chosen.entries()) {
      const reasons = i < ranked.length ? reasonsFor(test) : ["a selected spec follows it in an Ordered container"];
      printer.say(`${i + 1}. ${project.tests[test]?.id}: ${reasons.join("; ")}`);
    }
  }
  printList(runner.format(testsAt(chosen), context), format, printer);
}

async function impactOnCases(
  project: Project,
  file: string,
  change: ChangedFile[],
  flags: ChangeFlags,
  repository: Repository | string,
  known?: Checkout,
) {
  const coverage = readCoverage(file);
  if (coverage.length === 0) return undefined;
  const [{ addCases }, { impactOf }] = await Promise.all([
    import("../coverage/recorded-cases.ts"),
    import("../coverage/impact.ts"),
  ]);
  const checkout = known ?? Checkout.walked(process.cwd());
  return impactOf(
    coverage,
    addCases(project, coverage, change, checkout),
    change,
    checkout,
    await baseOf(flags, repository),
  );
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
function keepToRunner(project: Project, format: RunnerName, context: RunnerContext): void {
  const { language, refusal } = runners[format];
  if (!language) return;
  const isOwn = (test: Test) => (languageOfTest(test) ?? language) === language;
  if (language !== "go" && !context.candidates.some(isOwn)) {
    context.warn(`none of these tests looks like one that ${format} runs`);
    return;
  }
  const whyNot = refusal?.(context);
  const byReason = groupBy(project.candidates, (i) => {
    const test = project.tests[i] as Test;
    return isOwn(test) ? whyNot?.(test) : `that ${format} cannot run`;
  });
  project.candidates = byReason.get(undefined) ?? [];
  const leftOut = [...byReason].flatMap(([reason, tests]) =>
    reason ? `left out ${count(tests.length, "test")} ${reason}` : [],
  );
  if (project.candidates.length === 0) throw new UserError(`no test is left for ${format}: ${leftOut.join(", and ")}`);
  for (const note of leftOut) context.note(note);
}
