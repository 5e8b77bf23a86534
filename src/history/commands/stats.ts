import { compare } from "../../util/collections.ts";
import type { Printer } from "../../util/printer.ts";
import { table } from "../../util/printer.ts";
import { formatDuration } from "../../util/time.ts";
import { count, listSome } from "../../util/words.ts";
import { existingHistory } from "../read.ts";
import { type TestStats, testStats } from "../stats.ts";

const day = (time = 0) => new Date(time).toISOString().slice(0, 10);
const named = ({ id, parts }: TestStats) => (parts.length > 0 ? `${id} (${listSome(parts, 3)})` : id);

export function printStats(options: { history?: string; top?: number; json?: boolean }, printer: Printer): void {
  const history = existingHistory(options.history);
  const { runs } = history;
  const all = testStats(history);
  const top = (some: TestStats[], measure: (test: TestStats) => number) =>
    some.sort((a, b) => measure(b) - measure(a) || compare(a.id, b.id)).slice(0, options.top ?? 10);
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

  if (options.json) {
    const withDates = (some: TestStats[]) =>
      some.map((test) => ({ ...test, lastFailure: test.lastFailure && new Date(test.lastFailure).toISOString() }));
    const lists = { slowest: withDates(slowest), mostFailing: withDates(mostFailing), flaky: withDates(flaky) };
    printer.writeJson(JSON.stringify({ runs: runs.length, failingRuns, tests: all.length, ...lists }, undefined, 2));
    return;
  }
  const section = (title: string, none: string, head: string[], rows: string[][]) => [
    "",
    title,
    ...(rows.length > 0 ? table([head, ...rows], head.length - 1) : [`  ${none}`]),
  ];
  const span = runs[0] ? `, from ${day(runs[0].time)} to ${day(runs.at(-1)?.time)}` : "";
  printer.print([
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
}
