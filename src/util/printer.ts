import type { Warn } from "./errors.ts";

/** Where a command that is no run puts its output. Text is kept from steering the terminal or the CI service. */
export interface Printer {
  print(lines: readonly string[]): void;
  /** For another program to read, so line breaks and tabs stay. Says whether it could be written unchanged. */
  write(text: string): boolean;
  writeJson(json: string): void;
  /** A remark beside the output. */
  say(text: string): void;
  warn: Warn;
  error(error: unknown): void;
}

/** Pads each cell to the width of its column. */
export function alignColumns(rows: readonly string[][], gap: string, isRight = (_column: number) => false): string[] {
  const widths = (rows[0] ?? []).map((_, i) => rows.reduce((most, row) => Math.max(most, row[i]?.length ?? 0), 0));
  const padded = (cell: string, i: number) => cell[isRight(i) ? "padStart" : "padEnd"](widths[i] ?? 0);
  return rows.map((row) => row.map(padded).join(gap).trimEnd());
}

/** Columns of figures are set to the right, and the column of names, given by its place, to the left. */
export function table(rows: readonly string[][], names: number): string[] {
  return alignColumns(rows, "  ", (column) => column !== names).map((line) => line && `  ${line}`);
}
