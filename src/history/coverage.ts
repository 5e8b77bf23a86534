// Per-case coverage in the store. Only the latest of each case is of use, so the rest is dropped.
import { type CaseCoverage, isCaseCoverage } from "../record/case-coverage.ts";
import { column, selectRows } from "./columns.ts";
import { type Database, reading } from "./database.ts";

export type { CaseCoverage, Reach, RecordedCase, RecordedDeclaration, RecordedFile } from "../record/case-coverage.ts";

/** Oldest first. */
export function coverageIn(database: Database): CaseCoverage[] {
  const columns = { data: column.json<CaseCoverage>(isCaseCoverage) };
  return selectRows(database, columns, "coverage ORDER BY time, id").map(({ data }) => data);
}

export const readCoverage = (file: string): CaseCoverage[] => reading(file, coverageIn) ?? [];

export function addCoverage(database: Database, added: readonly CaseCoverage[]): void {
  const insert = database.prepare("INSERT OR IGNORE INTO coverage VALUES (?, ?, ?)");
  for (const one of added) insert.run([one.time, one.id, JSON.stringify(one)]);
  const newer = new Set<string>();
  for (const { time, id, cases } of coverageIn(database).reverse()) {
    if (cases.every((one) => newer.has(one.id)))
      database.prepare("DELETE FROM coverage WHERE time = ? AND id = ?").run([time, id]);
    for (const one of cases) newer.add(one.id);
  }
}
