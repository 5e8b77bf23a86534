// Text from files, clusters and commands stays text: it cannot move a cursor, set a title or break a document.
import { stripVTControlCharacters } from "node:util";
import pc from "picocolors";

export type Colors = ReturnType<typeof pc.createColors>;

export const noColors: Colors = pc.createColors(false);

/** Keeps tabs and line ends. Of a line that was redrawn, as progress bars do, keeps the last drawing. */
export function printable(text: string): string {
  return stripVTControlCharacters(text)
    .split("\n")
    .map((line) => line.split("\r").findLast((drawing) => drawing !== "") ?? "")
    .join("\n")
    .replace(/(?![\t\n])[\p{Cc}\p{Cs}\uFFFE\uFFFF\u202A-\u202E\u2066-\u2069]/gu, "\uFFFD");
}

export function oneLine(text: string): string {
  return printable(text).replaceAll("\n", " ");
}

export function linesOf(text: string): string[] {
  return printable(text).split("\n");
}

export function indent(lines: readonly string[], by = "  "): string[] {
  return lines.map((line) => (line === "" ? line : by + line));
}

/** The end of a long text, which is where programs say what went wrong. */
export function lastLines(lines: readonly string[], most: number): string[] {
  if (lines.length <= most) return [...lines];
  return [`… ${lines.length - most} earlier lines are in the record`, ...lines.slice(-most)];
}
