// Reads the store. Results are packed by run, since a row for each would take seconds to read.

import { existsSync } from "node:fs";
import { isMap } from "../data/json.ts";
import { UserError } from "../util/errors.ts";
import { areTexts, column, listOf, selectRows, verified } from "./columns.ts";
import { coverageIn } from "./coverage.ts";
import { type Database, defaultHistoryFile, reading } from "./database.ts";
import { type Batch, emptyHistory, type History, type Run, type Test, toNewRun } from "./model.ts";

const { files, json, nullable, number, packed, text, time } = column;

/** A file that does not exist is an empty history. */
export function readHistory(file: string): History {
  return reading(file, wholeHistory) ?? emptyHistory();
}

/** The tests and the latest runs alone, in a time that does not grow with the history. */
export function readRecent(file: string, runs: number): History {
  const recent = (database: Database) => testsAndRuns(database, runs);
  return { ...emptyHistory(), ...reading(file, recent, { patienceMs: 10_000 }) };
}

export function readSources(file: string): Set<string> {
  return new Set(reading(file, sourcesIn));
}

/** All of a store, to add to another. */
export function readAsBatch(file: string): Batch {
  const batch = reading(file, (database) => {
    const history = wholeHistory(database);
    const runs = history.runs.map((run) => toNewRun(run, history.tests));
    return { ...history, runs, sources: sourcesIn(database), coverage: coverageIn(database) };
  });
  return batch ?? {};
}

function sourcesIn(database: Database): string[] {
  return selectRows(database, { name: text }, "sources").map(({ name }) => name);
}

function wholeHistory(database: Database): History {
  const deps = selectRows(database, { id: text, uses: json<string[]>(areTexts) }, "deps ORDER BY id");
  return {
    ...testsAndRuns(database, -1),
    commits: selectRows(database, { id: text, time, files }, "commits ORDER BY time, id"),
    deps: new Map(deps.map(({ id, uses }) => [id, uses])),
  };
}

function testsAndRuns(database: Database, maxRuns: number): Pick<History, "tests" | "runs"> {
  const tests = readTests(database);
  return { tests, runs: readRuns(database, maxRuns, tests.length) };
}

export function readTests(database: Database): Test[] {
  const columns = { key: number, id: text, path: nullable(text), duration_ms: nullable(number), listed_flaky: number };
  return selectRows(database, columns, "tests ORDER BY key").map((row, i) => ({
    id: verified(row.id, row.key === i),
    path: row.path,
    durationMs: row.duration_ms,
    listedFlaky: row.listed_flaky === 1,
  }));
}

function readRuns(database: Database, max: number, tests: number): Run[] {
  const keys = json<number[]>(listOf((key) => Number.isInteger(key) && Number(key) >= 0 && Number(key) < tests));
  const packedKeys = (bytes: ArrayBufferLike) => {
    const all = new Uint32Array(bytes);
    for (let i = 0; i < all.length; i++) verified(all, (all[i] as number) < tests);
    return all;
  };
  const columns = {
    time,
    id: text,
    commit_id: nullable(text),
    dirty: number,
    files: nullable(files),
    failed: keys,
    flaky: keys,
    parts: json<Run["parts"]>((value) => isMap(value) && Object.values(value).every(areTexts)),
    ran: nullable(packed),
    timed: nullable(packed),
    durations: nullable(packed),
  };
  const nothing = new ArrayBuffer(0);
  return selectRows(database, columns, `runs ORDER BY time DESC, id DESC LIMIT ${max}`)
    .reverse()
    .map(({ commit_id, dirty, ran, timed = nothing, durations = nothing, ...rest }) => ({
      ...rest,
      commit: commit_id,
      dirty: dirty === 1,
      ran: ran && packedKeys(ran),
      timed: packedKeys(timed),
      durations: new Float32Array(verified(durations, durations.byteLength === timed.byteLength)),
    }));
}

export function existingHistory(file = defaultHistoryFile): History {
  if (existsSync(file)) return readHistory(file);
  throw new UserError(
    "there is no history here yet; run `seatrial test` or `seatrial history import`, or name one with --history",
    { file },
  );
}
