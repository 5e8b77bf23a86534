// Reads rows without trusting them, since SQLite has no checksums. libsql ends the whole process when text is not
// UTF-8, so text crosses as bytes.

import { isUtf8 } from "node:buffer";
import { isMap } from "../data/json.ts";
import { attempt } from "../util/errors.ts";
import { CorruptError, type Database, rows } from "./database.ts";
import type { ChangedFile } from "./model.ts";

export interface SqlColumn<T> {
  storedAs: "BLOB" | "REAL";
  /** Throws `CorruptError`. */
  read(value: unknown): T;
}

type Row<Columns> = { [Name in keyof Columns]: Columns[Name] extends SqlColumn<infer T> ? T : never };

/** `from` is a table, with any order and limit. */
export function selectRows<Columns extends Record<string, SqlColumn<unknown>>>(
  database: Database,
  columns: Columns,
  from: string,
): Row<Columns>[] {
  const entries = Object.entries(columns);
  const casts = entries.map(([name, { storedAs }]) => `CAST(${name} AS ${storedAs})`);
  return rows(database, `SELECT ${casts.join(", ")} FROM ${from}`).map((values) => {
    const row: Record<string, unknown> = {};
    for (const [i, [name, { read }]] of entries.entries()) row[name] = read(values[i]);
    return row as Row<Columns>;
  });
}

export function verified<T>(value: T, isValid: boolean): T {
  if (!isValid) throw new CorruptError();
  return value;
}

function refined<T, Refined>({ storedAs, read }: SqlColumn<T>, refine: (value: T) => Refined): SqlColumn<Refined> {
  return { storedAs, read: (value) => refine(read(value)) };
}

function nullable<T>({ storedAs, read }: SqlColumn<T>): SqlColumn<T | undefined> {
  return { storedAs, read: (value) => (value === null ? undefined : read(value)) };
}

const number: SqlColumn<number> = {
  storedAs: "REAL",
  read: (value) => verified(value as number, Number.isFinite(value)),
};
const time = refined(number, (ms) => verified(ms, Math.abs(ms) < 8e15));

const bytes: SqlColumn<Uint8Array> = {
  storedAs: "BLOB",
  read: (value) => new Uint8Array(verified(value as Uint8Array, value !== null)),
};

const text = refined(bytes, (value) => Buffer.from(verified(value, isUtf8(value)).buffer).toString());

/** Numbers of four bytes each. */
const packed = refined(bytes, ({ buffer }) => verified(buffer, buffer.byteLength % 4 === 0));

function json<T>(fits: (value: unknown) => boolean): SqlColumn<T> {
  return refined(text, (written) => {
    const value = attempt(() => JSON.parse(written));
    return verified(value, fits(value));
  });
}

export const listOf = (fits: (item: unknown) => boolean) => (value: unknown) =>
  Array.isArray(value) && value.every(fits);
export const areTexts = listOf((item) => typeof item === "string");
const files = json<ChangedFile[]>(listOf((file) => isMap(file) && typeof file.path === "string"));

/** The types of column. */
export const column = { files, json, nullable, number, packed, text, time };
