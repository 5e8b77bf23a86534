import { compareText } from "../../history/model.ts";
import { type TestStats, testStats } from "../../history/stats.ts";
import { formatDuration } from "../../util/time.ts";
import { count, listSome } from "../../util/words.ts";
import { print, table, writeJson } from "./output.ts";
import type { StatsFlags } from "./register.ts";
import { existingHistory } from "./sources.ts";

const day = (time = 0) => new Date(time).toISOString().slice(0, 10);
const named = ({ id, parts }: TestStats) => (parts.length > 0 ? `${id} (${listSome(parts, 3)})` : id);

export function stats(flags: StatsFlags): number {
  const history = existingHistory(flags);
  const { runs } = history;
  const all = testStats(history);
  const top = (some: TestStats[], measure: (test: TestStats) => number) =>
    some.sort((a, b) => measure(b) - measure(a) || compareText(a.id, b.id)).slice(0, flags.top);
  const slowest = top(
    all.filter(({ durationMs }) => durationMs !== undefined),
    ({ durationMs = 0 }) => durationMs,
  );
  const mostFailing = top(
    all.filter(({ failures }) => failures > 0),
    ({ failures }) => failures,
  );
  const flaky = top(
    all.filter(({ isFlaky }) => isFlaky),
    ({ flakes, failures }) => flakes + failures / (runs.length + 1),
  );
  const failingRuns = runs.filter(({ failed }) => failed.length > 0).length;

  if (flags.json) {
    const withDates = (some: TestStats[]) =>
      some.map((test) => ({ ...test, lastFailure: test.lastFailure && new Date(test.lastFailure).toISOString() }));
    const lists = { slowest: withDates(slowest), mostFailing: withDates(mostFailing), flaky: withDates(flaky) };
    writeJson(JSON.stringify({ runs: runs.length, failingRuns, tests: all.length, ...lists }, undefined, 2));
    return 0;
  }
  const section = (title: string, none: string, head: string[], rows: string[][]) => [
    "",
    title,
    ...(rows.length > 0 ? table([head, ...rows], head.length - 1) : [`  ${none}`]),
  ];
  const span = runs[0] ? `, from ${day(runs[0].time)} to ${day(runs.at(-1)?.time)}` : "";
  print([
    `${count(runs.length, "run")} (${failingRuns} failing) of ${count(all.length, "test")}${span}`,
    ...section(
      "Slowest",
      "no run has durations",
      ["time", "test"],
      slowest.map((test) => [formatDuration(test.durationMs ?? 0), test.id]),
    ),
    ...section(
      "Most failing",
      "none has failed",
      ["failed", "of", "last", "test"],
      mostFailing.map((test) => [
        `${test.failures}`,
        `${test.runs}`,
        day(test.lastFailure),
        named(test) + (test.isFlaky ? " [flaky]" : ""),
      ]),
    ),
    ...section(
      "Flaky",
      "none is known",
      ["flaked", "of", "test"],
      flaky.map((test) => [test.flakes > 0 ? `${test.flakes}` : "listed", `${test.runs}`, named(test)]),
    ),
  ]);
  return 0;
}
