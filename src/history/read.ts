// Reads the store. Results are packed by run, since a row for each would take seconds to read.
import { type Database, reading, rows } from "./database.ts";
import { type Batch, emptyHistory, type History, type Run, resultsOf, type Test } from "./model.ts";

type Bytes = Uint8Array | ArrayBuffer | null;
type RunRow = [number, string, string | null, number, string | null, string, string, string, Bytes, Bytes, Bytes];

/** A file that does not exist is an empty history. */
export function readHistory(file: string): History {
  return reading(file, wholeHistory) ?? emptyHistory();
}

/** The tests and the latest runs alone, in a time that does not grow with the history. */
export function readRecent(file: string, runs: number): History {
  const recent = (database: Database) => ({ tests: readTests(database), runs: readRuns(database, runs) });
  return { ...emptyHistory(), ...reading(file, recent, { patienceMs: 10_000 }) };
}

export function readSources(file: string): Set<string> {
  return new Set(reading(file, sourcesIn));
}

/** All of a store, to add to another. */
export function readAsBatch(file: string): Batch {
  const batch = reading(file, (database) => {
    const history = wholeHistory(database);
    return { ...history, runs: history.runs.map((run) => resultsOf(run, history.tests)), sources: sourcesIn(database) };
  });
  return batch ?? {};
}

function sourcesIn(database: Database): string[] {
  return rows<[string]>(database, "SELECT name FROM sources").flat();
}

function wholeHistory(database: Database): History {
  const commits = rows<[string, number, string]>(database, "SELECT id, time, files FROM commits ORDER BY time, id");
  const deps = rows<[string, string]>(database, "SELECT id, uses FROM deps ORDER BY id");
  return {
    tests: readTests(database),
    runs: readRuns(database, -1),
    commits: commits.map(([id, time, files]) => ({ id, time, files: JSON.parse(files) })),
    deps: new Map(deps.map(([id, uses]) => [id, JSON.parse(uses)])),
  };
}

function readTests(database: Database): Test[] {
  const sql = "SELECT id, path, duration_ms, listed_flaky FROM tests ORDER BY key";
  return rows<[string, string | null, number | null, number]>(database, sql).map(([id, path, durationMs, flaky]) => ({
    id,
    path: path ?? undefined,
    durationMs: durationMs ?? undefined,
    listedFlaky: flaky === 1,
  }));
}

function readRuns(database: Database, most: number): Run[] {
  const sql = `SELECT time, id, commit_id, dirty, files, failed, flaky, parts, ran, timed, durations
               FROM runs ORDER BY time DESC, id DESC LIMIT ${most}`;
  return rows<RunRow>(database, sql)
    .reverse()
    .map(([time, id, commit, dirty, files, failed, flaky, parts, ran, timed, durations]) => ({
      id,
      time,
      commit: commit ?? undefined,
      dirty: dirty === 1,
      files: files === null ? undefined : JSON.parse(files),
      failed: JSON.parse(failed),
      flaky: JSON.parse(flaky),
      parts: JSON.parse(parts),
      ran: ran === null ? undefined : new Uint32Array(aligned(ran)),
      timed: new Uint32Array(aligned(timed)),
      durations: new Float32Array(aligned(durations)),
    }));
}

function aligned(bytes: Bytes): ArrayBuffer {
  return bytes instanceof ArrayBuffer ? bytes : new Uint8Array(bytes ?? []).buffer;
}
