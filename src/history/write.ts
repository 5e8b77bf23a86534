// Adds to the store. What is there already stays as it is, so adding the same twice changes nothing.

import { getOrInsert } from "../util/collections.ts";
import { addCoverage } from "./coverage.ts";
import { type Database, type OpenOptions, writing } from "./database.ts";
import type { Batch, NewRun, Test, TestOutcome } from "./model.ts";
import { readTests } from "./read.ts";

export interface Added {
  runs: number;
  /** Runs that were there before. */
  knownRuns: number;
  tests: number;
}

const maxPartsKept = 20;

export function addToHistory(file: string, batches: readonly Batch[], options?: OpenOptions): Added {
  const write = (database: Database) => {
    const writer = new Writer(database);
    for (const batch of batches) writer.add(batch);
    return writer.added;
  };
  return writing(file, write, options);
}

class Writer {
  readonly added: Added = { runs: 0, knownRuns: 0, tests: 0 };
  readonly #keys: Map<string, number>;
  readonly #statements = new Map<string, ReturnType<Database["prepare"]>>();

  constructor(private readonly database: Database) {
    this.#keys = new Map(readTests(database).map(({ id }, key) => [id, key]));
  }

  add(batch: Batch): void {
    const { tests = [], runs = [], commits = [], deps = new Map(), sources = [], renames = [], coverage = [] } = batch;
    for (const { from, to } of renames) this.#rename(from, to);
    const latest = runs.reduce((time, run) => Math.max(time, run.time), 0);
    for (const test of tests) this.#describe(test, latest);
    for (const run of runs) this.#addRun(run);
    for (const { id, time, files } of commits) {
      this.#run("INSERT OR IGNORE INTO commits VALUES (?, ?, ?)", id, time, JSON.stringify(files));
    }
    for (const [id, uses] of deps) {
      const sql = "INSERT INTO deps VALUES (?1, ?2) ON CONFLICT DO UPDATE SET uses = ?2 WHERE uses != ?2";
      this.#run(sql, id, JSON.stringify(uses));
    }
    for (const name of sources) this.#run("INSERT OR IGNORE INTO sources VALUES (?)", name);
    if (coverage.length > 0) addCoverage(this.database, coverage);
  }

  /** The key stays, and with it the test's results. Its path was a guess, so the batch's replaces it. */
  #rename(from: string, to: string): void {
    const key = this.#keys.get(from);
    if (key === undefined || this.#keys.has(to)) return;
    this.#run("UPDATE tests SET id = ?, path = NULL WHERE key = ?", to, key);
    this.#keys.delete(from);
    this.#keys.set(to, key);
  }

  /** The newer description wins, so that the order of merging does not matter. */
  #describe({ id, path, durationMs, listedFlaky }: Test, time: number): void {
    const key = this.#keyOf(id);
    if (listedFlaky) this.#run("UPDATE tests SET listed_flaky = 1 WHERE key = ? AND listed_flaky = 0", key);
    for (const [column, value] of [["path", path] as const, ["duration_ms", durationMs] as const]) {
      if (value === undefined) continue;
      const sql = `UPDATE tests SET ${column} = ?2, described_at = max(described_at, ?3)
                   WHERE key = ?1 AND (${column} IS NULL OR described_at < ?3)`;
      this.#run(sql, key, value, time);
    }
  }

  #addRun({ id, time, commit, dirty, files, results, complete }: NewRun): void {
    const keyed = results.map((result) => ({ ...result, key: this.#keyOf(result.test) }));
    const keysOf = (outcome: TestOutcome) => keyed.filter((one) => one.outcome === outcome).map(({ key }) => key);
    const timed = keyed.filter(({ durationMs }) => durationMs !== undefined);
    const parts = keyed.flatMap(({ key, parts }) =>
      parts?.length ? [[key, [...new Set(parts)].slice(0, maxPartsKept)]] : [],
    );
    const isNew = this.#run(
      "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      time,
      id,
      commit ?? null,
      Number(dirty ?? false),
      files ? JSON.stringify(files) : null,
      JSON.stringify(keysOf("failed")),
      JSON.stringify(keysOf("flaky")),
      JSON.stringify(Object.fromEntries(parts)),
      complete ? Buffer.from(Uint32Array.from(keyed, ({ key }) => key).buffer) : null,
      Buffer.from(Uint32Array.from(timed, ({ key }) => key).buffer),
      Buffer.from(Float32Array.from(timed, ({ durationMs = 0 }) => durationMs).buffer),
    );
    if (isNew) this.added.runs++;
    else this.added.knownRuns++;
  }

  #keyOf(id: string): number {
    let key = this.#keys.get(id);
    if (key === undefined) {
      key = this.#keys.size;
      this.#keys.set(id, key);
      this.#run("INSERT INTO tests VALUES (?, ?, NULL, NULL, 0, 0)", key, id);
      this.added.tests++;
    }
    return key;
  }

  /** Whether it changed a row. */
  #run(sql: string, ...values: unknown[]): boolean {
    return getOrInsert(this.#statements, sql, () => this.database.prepare(sql)).run(values).changes > 0;
  }
}
