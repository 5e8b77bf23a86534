// Test names come from reports and logs, so all that is printed here is kept from steering the terminal or CI.

import { defuse } from "../../report/screen.ts";
import { oneLine } from "../../report/text.ts";
import { formatSource, type Warn } from "../../util/errors.ts";

export function print(lines: readonly string[]): void {
  write(`${lines.map(oneLine).join("\n")}\n`);
}

export function write(text: string): void {
  process.stdout.write(defuse(text));
}

/** An escape spoils a workflow command, and leaves the JSON's value as it is. */
export function writeJson(json: string): void {
  write(`${json.replaceAll("#[", "\\u0023[")}\n`);
}

export function say(text: string): void {
  process.stderr.write(defuse(`${oneLine(text)}\n`));
}

export const warn: Warn = (message, source) => say(`warning: ${source ? `${formatSource(source)}: ` : ""}${message}`);

/** Columns of figures are set to the right, and the column of names, given by its place, to the left. */
export function table(rows: readonly string[][], names: number): string[] {
  const widths = (rows[0] ?? []).map((_, i) => rows.reduce((most, row) => Math.max(most, row[i]?.length ?? 0), 0));
  const padded = (cell: string, i: number) =>
    i === names ? cell.padEnd(widths[i] ?? 0) : cell.padStart(widths[i] ?? 0);
  return rows.map((row) => `  ${row.map(padded).join("  ")}`.trimEnd());
}
