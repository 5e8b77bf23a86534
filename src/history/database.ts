// Opens a history file in a transaction, at the current format. SQLite is loaded only when that happens.

import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import type Libsql from "libsql";
import { codeOf, messageOf, orFail, UserError } from "../util/errors.ts";
import { stateDirectory } from "../util/state.ts";
import { applicationId, migrations } from "./schema.ts";

export type Database = Libsql.Database;

export const defaultHistoryFile = join(stateDirectory, "history.db");

/** What is stored is not what seatrial wrote. */
export class CorruptError extends Error {}

export interface OpenOptions {
  /** How long to wait for another writer. Default: a minute. */
  patienceMs?: number;
  steps?: readonly string[];
}

export function rows<Row extends unknown[]>(database: Database, sql: string, ...values: unknown[]): Row[] {
  return database.prepare(sql).raw().all(values) as Row[];
}

/** Gives nothing if there is no history yet. Never changes the file: an older format is migrated in a copy. */
export function reading<T>(file: string, work: (database: Database) => T, options: OpenOptions = {}): T | undefined {
  if (!existsSync(file)) return undefined;
  const { steps = migrations } = options;
  return connected(file, options, (database) => {
    database.exec("BEGIN");
    const format = formatOf(database, file, steps);
    if (format === steps.length) return work(database);
    if (format === 0) return undefined;
    database.exec("COMMIT");
    const folder = mkdtempSync(join(tmpdir(), "seatrial-history-"));
    try {
      database.prepare("VACUUM INTO ?").run([join(folder, "copy.db")]);
      return writing(join(folder, "copy.db"), work, options);
    } finally {
      rmSync(folder, { recursive: true, force: true });
    }
  });
}

/** All of the work is stored, with any migration, or none of it is. */
export function writing<T>(file: string, work: (database: Database) => T, options: OpenOptions = {}): T {
  const { steps = migrations } = options;
  orFail("cannot write this history", () => makeFolderFor(file), { file });
  return connected(file, options, (database) => {
    // The default journal, unlike WAL, leaves everything in the one file that CI caches and uploads.
    database.exec("BEGIN IMMEDIATE");
    const format = formatOf(database, file, steps);
    if (format < steps.length) {
      for (const step of steps.slice(format)) database.exec(step);
      database.exec(`PRAGMA application_id = ${applicationId}; PRAGMA user_version = ${steps.length}`);
    }
    const result = work(database);
    database.exec("COMMIT");
    return result;
  });
}

function connected<T>(file: string, { patienceMs = 60_000 }: OpenOptions, work: (database: Database) => T): T {
  if (statSync(file, { throwIfNoEntry: false })?.isDirectory()) {
    throw new UserError("this is a folder, where a history file is needed", { file });
  }
  const Connection = loadSqlite();
  let database: Database | undefined;
  try {
    // An absolute path, since libsql takes some relative ones for URLs.
    database = new Connection(resolve(file));
    database.exec(`PRAGMA busy_timeout = ${patienceMs}`);
    return work(database);
  } catch (error) {
    if (database && !(error instanceof CorruptError) && !codeOf(error)?.startsWith("SQLITE_")) throw error;
    throw new UserError(database ? explain(error) : "cannot open this history file; check its permissions", { file });
  } finally {
    // Closing alone would keep the lock until the last statement is collected.
    if (database?.inTransaction) database.exec("ROLLBACK");
    database?.close();
  }
}

function loadSqlite(): typeof Libsql {
  try {
    return createRequire(import.meta.url)("libsql");
  } catch (error) {
    const reason = messageOf(error).split("\n")[0];
    throw new UserError(`cannot load SQLite (${reason}); install seatrial with its optional dependencies`);
  }
}

const notOurs = "this is not a seatrial history file";

function explain(error: unknown): string {
  const code = codeOf(error) ?? "";
  if (code.startsWith("SQLITE_NOTADB")) return notOurs;
  if (code.startsWith("SQLITE_BUSY")) return "another process keeps this history locked; try again when it has ended";
  if (code.startsWith("SQLITE_CORRUPT") || error instanceof CorruptError)
    return "this history is damaged; restore it, or remove it and import again";
  return `cannot use this history: ${messageOf(error)}`;
}

function formatOf(database: Database, file: string, steps: readonly string[]): number {
  const number = (sql: string) => rows<[number]>(database, sql)[0]?.[0] ?? 0;
  if (number("SELECT count(*) FROM sqlite_schema") === 0) return 0;
  if (number("PRAGMA application_id") !== applicationId) throw new UserError(notOurs, { file });
  const format = number("PRAGMA user_version");
  if (format <= steps.length) return format;
  throw new UserError(
    `this history is in format ${format}, and this seatrial reads up to format ${steps.length}; upgrade seatrial`,
    { file },
  );
}

function makeFolderFor(file: string): void {
  mkdirSync(dirname(file), { recursive: true });
  const ignore = join(stateDirectory, ".gitignore");
  if (resolve(file) === resolve(defaultHistoryFile) && !existsSync(ignore)) {
    writeFileSync(ignore, "/.gitignore\n/history.db*\n");
  }
}
