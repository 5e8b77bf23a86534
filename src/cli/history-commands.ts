// The commands of the history and of test selection.

import { parseTime, timeAdvice } from "../history/times.ts";
import { parseShare } from "../select/budget.ts";
import { runnerNames } from "../select/formats/runner.ts";
import { type CommandSpec, command, options } from "./command.ts";
import { choice, some, toggle, value } from "./flags/flag.ts";
import { json } from "./flags/groups.ts";
import { budget, historyFile as history, selection } from "./flags/test.ts";
import { append, atLeast, duration, notBlank, parsedBy } from "./flags/values.ts";
import { printer } from "./printer.ts";

const share = parsedBy(parseShare, "above 0 and at most 1, such as 0.95 or 95%");
const time = parsedBy(parseTime, timeAdvice);
const classes = value("--classes <path>", "JVM classes or jars to take dependencies from; may be repeated", append);
const importing = () => import("../history/commands/import.ts");

export const historyCommands: CommandSpec[] = [
  { name: "history", description: "keep the results of test runs, of any project" },
  command({
    name: "history import",
    description: "add JUnit and Ginkgo reports, run records, exchange folders or other histories",
    operands: { "[paths...]": "files or folders" },
    groups: {
      own: options({
        history,
        commit: value("--commit <ref>", "the commit that was tested; its changed files come from git", notBlank),
        since: value("--since <ref>", "the change is all commits since the merge base with this ref", notBlank, {
          conflicts: ["--changed"],
        }),
        changed: value("--changed <file>", "the changed files, one a line; - for standard input", notBlank),
        at: value("--at <time>", "when the tests ran (default: what the reports say)", time),
        separate: toggle("--separate", "each report is a run of its own (default: together they are one)"),
        classes,
      }),
    },
    async action({ operands, own }) {
      const { namesIn } = await import("../select/checkout/names.ts");
      return (await importing()).importPaths(operands, own, namesIn, printer);
    },
  }),
  command({
    name: "history merge",
    description: "add other history files to this one",
    operands: { "<files...>": "history files" },
    groups: { own: options({ history }) },
    action: async ({ operands, own }) => (await importing()).merge(operands, own.history, printer),
  }),
  command({
    name: "history export",
    description: "write the history in the exchange format",
    operands: { "<dir>": "a new folder" },
    groups: { own: options({ history }) },
    action: async ({ operands: [folder = ""], own }) => (await importing()).exportTo(folder, own.history, printer),
  }),
  { name: "history crawl", description: "collect the runs of a CI service" },
  command({
    name: "history crawl github",
    description: "collect GitHub Actions runs, with the token in GITHUB_TOKEN or GH_TOKEN",
    operands: { "<owner/repo>": "the repository" },
    groups: {
      own: options({
        history,
        apiUrl: value("--api-url <url>", "the API (default: $GITHUB_API_URL, else GitHub's own)", notBlank),
        workflow: value("--workflow <name>", "only this workflow, by its name or its file's", notBlank),
        branch: value("--branch <name>", "only this branch", notBlank),
        artifacts: value("--artifacts <pattern>", "open only the artifacts whose names match", notBlank),
        after: value("--after <time>", "only later runs", time),
        maxRuns: value("--max-runs <n>", "stop after adding this many", atLeast(1)),
        maxWait: value("--max-wait <duration>", "stop if a rate limit lasts longer (default: 65m)", duration),
      }),
    },
    async action({ operands: [repository = ""], own }) {
      const { GITHUB_API_URL, GITHUB_TOKEN, GH_TOKEN } = process.env;
      const service = { apiUrl: GITHUB_API_URL || undefined, token: (GITHUB_TOKEN || GH_TOKEN)?.trim() };
      return (await import("../history/commands/crawl.ts")).crawlGitHub(repository, { ...service, ...own }, printer);
    },
  }),
  command({
    name: "history stats",
    description: "show the slowest, most failing and flaky tests",
    groups: { own: options({ history, top: value("--top <n>", "how many of each (default: 10)", atLeast(1)), json }) },
    action: async ({ own }) => (await import("../history/commands/stats.ts")).printStats(own, printer),
  }),
  command({
    name: "select",
    description: "list the tests that a change is likeliest to break",
    groups: {
      own: options({
        history,
        ...some(selection, ["since", "numCommits", "changed", "excludeFlaky", "explain"]).flags,
        numSelectedTests: value("--num-selected-tests <n>", "how many tests", atLeast(1), {
          conflicts: ["--budget", "--confidence"],
        }),
        budget: value("--budget <budget>", "a share of the tests (10%) or a time (5m)", budget, {
          conflicts: ["--confidence"],
        }),
        confidence: value("--confidence <chance>", "enough tests to catch a failing run with this chance", share),
        format: choice("--format [runner]", "how to print them (default: json)", [...runnerNames], {
          preset: "scalatest",
        }),
        classes,
      }),
    },
    action: async ({ own }) => (await import("../select/commands/select.ts")).selectTests(own, printer),
  }),
  command({
    name: "select evaluate",
    description: "replay the history, to see how far selection can be trusted",
    groups: {
      own: options({
        history,
        holdout: value("--holdout <share>", "the latest part of the runs, which is scored (default: 0.4)", share),
        confidence: value("--confidence <chance>", "the confidence to check (default: 0.9 and 0.95)", share),
        rankings: value("--rankings <file>", "write each scored run's ranking, as JSON Lines", notBlank),
        plot: value("--plot <file>", "write the recall curves, as SVG", notBlank),
        json,
      }),
    },
    action: async ({ own }) => (await import("../select/commands/evaluate.ts")).evaluateHistory(own, printer),
  }),
];
