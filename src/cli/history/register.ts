// The commands and flags of history and selection. Their code is loaded only when one is chosen.
import { type Command, InvalidArgumentError, Option } from "commander";
import type { ChangeFlags } from "../../history/change.ts";
import { parseTime, timeAdvice } from "../../history/times.ts";
import { type Budget, parseBudget, parseShare } from "../../select/budget.ts";
import { type RunnerName, runners } from "../../select/runners.ts";
import { addSwitch, notBlank } from "../arguments.ts";
import { duration } from "../flags.ts";

export interface HistoryFlags {
  history?: string;
}

/** The flags of `test`. */
export interface SelectionFlags extends ChangeFlags {
  /** `false` turns the history off. */
  history?: string | false;
  select?: Budget;
  order?: "longest" | "risk" | "given";
  affected?: boolean;
  excludeFlaky?: boolean;
  explain?: boolean;
}

export interface SelectFlags extends HistoryFlags, ChangeFlags {
  numSelectedTests?: number;
  budget?: Budget;
  confidence?: number;
  format?: RunnerName;
  classes?: string[];
  excludeFlaky?: boolean;
  explain?: boolean;
}

export interface EvaluateFlags extends HistoryFlags {
  holdout: number;
  confidence?: number;
  rankings?: string;
  plot?: string;
  json?: boolean;
}

export interface ImportFlags extends HistoryFlags {
  commit?: string;
  since?: string;
  changed?: string;
  at?: number;
  separate?: boolean;
  classes?: string[];
}

export interface CrawlFlags extends HistoryFlags {
  apiUrl?: string;
  branch?: string;
  workflow?: string;
  artifacts?: string;
  after?: number;
  maxRuns?: number;
  maxWait?: number;
}

export interface StatsFlags extends HistoryFlags {
  top: number;
  json?: boolean;
}

function parsedBy<T>(parse: (text: string) => T | undefined, expected: string): (text: string) => T {
  return (text) => {
    const value = parse(text);
    if (value === undefined) throw new InvalidArgumentError(`It must be ${expected}.`);
    return value;
  };
}

const positive = parsedBy(
  (text) => (/^0*[1-9]\d{0,14}$/.test(text) ? Number(text) : undefined),
  "a whole number above 0",
);
const share = parsedBy(parseShare, "above 0 and at most 1, such as 0.95 or 95%");
const time = parsedBy(parseTime, timeAdvice);
const budget = parsedBy(parseBudget, "a share (10%), a time (5m), a number of tests (25) or confidence=0.95");
const append = (text: string, earlier: string[] = []) => [...earlier, text];

const withHistory = (command: Command) =>
  command.option("--history <file>", "the history (default: .seatrial/history.db)", notBlank);

function addChangeFlags(command: Command): void {
  const since = new Option("--since <ref>", "the change is all since HEAD left this ref (default: the working tree)");
  const commits = new Option("--num-commits <n>", "the change is the latest n commits").argParser(positive);
  command
    .addOption(since.argParser(notBlank).conflicts(["numCommits", "changed"]))
    .addOption(commits.conflicts("changed"))
    .option("--changed <file>", "the change is the paths in this file, one a line; - for standard input", notBlank);
}

function addPickFlags(command: Command): void {
  addSwitch(command, "--exclude-flaky", "leave out flaky tests, unless they are edited");
  addSwitch(command, "--explain", "say why each was picked");
}

export function addSelectionFlags(command: Command): void {
  withHistory(command.optionsGroup("History and selection:"))
    .option("--no-history", "neither read the history nor add this run to it")
    .option("--select <budget>", "run only the likeliest to fail: 10%, 5m, 25 or confidence=0.95", budget)
    .addOption(
      new Option("--order <order>", "which cases start first (default: longest; with --select, risk)").choices([
        "longest",
        "risk",
        "given",
      ]),
    );
  addSwitch(command, "--affected", "run only the suites of the operators that the change touches");
  addChangeFlags(command);
  addPickFlags(command);
}

export function register(program: Command, finish: (exitCode: number) => void): void {
  registerHistory(program.command("history").description("keep the results of test runs, of any project"), finish);
  registerSelect(program.command("select").description("list the tests that a change is likeliest to break"), finish);
}

function registerHistory(history: Command, finish: (exitCode: number) => void): void {
  const subcommand = (name: string, description: string) => withHistory(history.command(name).description(description));

  subcommand("import", "add JUnit reports, run records, exchange folders or other histories")
    .argument("[paths...]", "files or folders")
    .option("--commit <ref>", "the commit that was tested; its changed files come from git", notBlank)
    .addOption(new Option("--since <ref>", "the change is all since that commit left this ref").conflicts("changed"))
    .option("--changed <file>", "the changed files, one a line; - for standard input", notBlank)
    .option("--at <time>", "when the tests ran (default: what the reports say)", time)
    .option("--separate", "each report is a run of its own (default: together they are one)")
    .option("--classes <path>", "JVM classes or jars to take dependencies from; may be repeated", append)
    .action(async (paths, flags) => finish(await (await import("./import.ts")).importPaths(paths, flags)));

  subcommand("merge", "add other history files to this one")
    .argument("<files...>", "history files")
    .action(async (files, flags) => finish(await (await import("./import.ts")).merge(files, flags)));

  subcommand("export", "write the history in the exchange format")
    .argument("<dir>", "a new folder")
    .action(async (folder, flags) => finish(await (await import("./import.ts")).exportTo(folder, flags)));

  withHistory(history.command("crawl").description("collect the runs of a CI service").command("github"))
    .description("collect GitHub Actions runs, with the token in GITHUB_TOKEN or GH_TOKEN")
    .argument("<owner/repo>", "the repository")
    .option("--api-url <url>", "the API (default: $GITHUB_API_URL, else GitHub's own)", notBlank)
    .option("--workflow <name>", "only this workflow, by its name or its file's", notBlank)
    .option("--branch <name>", "only this branch", notBlank)
    .option("--artifacts <pattern>", "open only the artifacts whose names match", notBlank)
    .option("--after <time>", "only later runs", time)
    .option("--max-runs <n>", "stop after adding this many", positive)
    .option("--max-wait <duration>", "stop if a rate limit lasts longer (default: 65m)", duration)
    .action(async (repository, flags) => finish(await (await import("./crawl.ts")).crawlGitHub(repository, flags)));

  subcommand("stats", "show the slowest, most failing and flaky tests")
    .option("--top <n>", "how many of each", positive, 10)
    .option("--json", "print JSON")
    .action(async (flags) => finish((await import("./stats.ts")).stats(flags)));
}

function registerSelect(select: Command, finish: (exitCode: number) => void): void {
  withHistory(select.enablePositionalOptions());
  addChangeFlags(select);
  select
    .addOption(
      new Option("--num-selected-tests <n>", "how many tests").argParser(positive).conflicts(["budget", "confidence"]),
    )
    .addOption(
      new Option("--budget <budget>", "a share of the tests (10%) or a time (5m)")
        .argParser(budget)
        .conflicts("confidence"),
    )
    .option("--confidence <chance>", "enough tests to catch a failing run with this chance", share)
    .addOption(
      new Option("--format [runner]", "how to print them (default: json)")
        .choices(Object.keys(runners))
        .preset("scalatest"),
    )
    .option("--classes <path>", "JVM classes or jars to take dependencies from; may be repeated", append);
  addPickFlags(select);
  select.action(async (flags) => finish(await (await import("./select.ts")).selectTests(flags)));

  withHistory(select.command("evaluate").description("replay the history, to see how far selection can be trusted"))
    .option("--holdout <share>", "the latest part of the runs, which is scored", share, 0.4)
    .option("--confidence <chance>", "the confidence to check (default: 0.9 and 0.95)", share)
    .option("--rankings <file>", "write each scored run's ranking, as JSON Lines", notBlank)
    .option("--plot <file>", "write the recall curves, as SVG", notBlank)
    .option("--json", "print JSON")
    .action(async (_, command: Command) =>
      finish(await (await import("./evaluate.ts")).evaluateHistory(command.optsWithGlobals())),
    );
}
