// Writes a history in the exchange format.

import { appendFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, reasonOf, UserError } from "../util/errors.ts";
import type { CaseCoverage } from "./coverage.ts";
import { exchangeFormat } from "./import/exchange.ts";
import { type History, type Run, type TestOutcome, toNewRun } from "./model.ts";

const iso = (time: number) => new Date(time).toISOString();
const seconds = (ms: number | undefined) => (ms === undefined ? undefined : Math.round(ms) / 1000);

export function exportHistory(
  { tests, runs, commits, deps }: History,
  folder: string,
  coverage: CaseCoverage[] = [],
): void {
  const runLine = (run: Run) => {
    const { id, time, commit, dirty, files, complete, results } = toNewRun(run, tests);
    const having = (outcome: TestOutcome) =>
      results.filter((result) => result.outcome === outcome).map(({ test }) => test);
    const timed = results.filter(({ durationMs }) => durationMs !== undefined);
    return {
      id,
      time: iso(time),
      commit,
      dirty: dirty || undefined,
      files,
      failed: having("failed"),
      flaky: run.flaky.length > 0 ? having("flaky") : undefined,
      passed: complete ? having("passed") : undefined,
      durations: timed[0] && Object.fromEntries(timed.map(({ test, durationMs }) => [test, seconds(durationMs)])),
    };
  };
  const write = <T>(part: string, items: Iterable<T>, toLine: (item: T) => object) => {
    const file = join(folder, `${part}.jsonl`);
    writeFileSync(file, "");
    for (const item of items) appendFileSync(file, `${JSON.stringify(toLine(item))}\n`);
  };
  try {
    mkdirSync(folder, { recursive: true });
    if (readdirSync(folder).length > 0)
      throw new UserError("this folder is not empty; name a new one", { file: folder });
    writeFileSync(join(folder, exchangeFormat.file), `${JSON.stringify({ format: exchangeFormat.number })}\n`);
    write("tests", tests, ({ id, path, durationMs }) => ({ id, path, duration: seconds(durationMs) }));
    write("runs", runs, runLine);
    write("commits", commits, ({ id, time, files }) => ({ id, time: iso(time), files }));
    write("deps", deps, ([id, uses]) => ({ id, uses }));
    const flaky = tests.filter(({ listedFlaky }) => listedFlaky);
    write("flaky", flaky, ({ id }) => ({ id }));
    if (coverage.length > 0) write("coverage", coverage, (one) => one);
  } catch (error) {
    throw codeOf(error) ? new UserError(`cannot write here: ${reasonOf(error)}`, { file: folder }) : error;
  }
}
