// go-yaml accepts a few forms that YAML 1.2 forbids. Where the parser stops at one, we rewrite it in the strict
// form with the same meaning. No repair adds or removes a line, so lines in the result are the user's lines.
import { lineAt, lineEnd, lineStart } from "./lines.ts";

/** Where the parser stopped, and its own words for why. */
export interface Stop {
  reason: string;
  offset: number;
}

/** Repairs a form that lies within one line, if the parser stopped at one. */
export function repairInLine(text: string, { reason, offset }: Stop): string | undefined {
  const replace = (start: number, end: number, strict: string) => text.slice(0, start) + strict + text.slice(end);
  const around = text.slice(Math.max(0, offset - 1), offset + 2);
  // `"text"#comment`
  if (/^\S#/.test(around) && !reason.startsWith("expected hex") && reason !== "unknown escape sequence") {
    return replace(offset, offset, " ");
  }
  // `"it\'s"`
  if (reason === "unknown escape sequence" && text[offset] === "'") return replace(offset - 1, offset, "");
  // `[apply, -f, -]`
  if (reason.startsWith("missed comma") && /^[\s,[{]-[,\]}]/.test(around)) return replace(offset, offset + 1, '"-"');
  return undefined;
}

export function isUnderIndented(text: string, { reason, offset }: Stop): boolean {
  return reason === "deficient indentation" && offset < text.length;
}

/**
 * Indents the rest of the bracketed collection or quoted string that is open at `offset`; indentation means nothing
 * inside either. To find where it ends, we indent everything that follows and see where the parser stops next.
 */
export function indentOpenValue(
  text: string,
  offset: number,
  spend: (characters: number) => void,
  findStop: (text: string) => Stop | undefined,
): string {
  const start = lineStart(text, offset);
  const padding = " ".repeat(enoughIndentation(text, start));
  const lines = text.slice(start, -1).split("\n");
  const indent = (count: number) =>
    `${text.slice(0, start)}${lines.map((line, i) => (i < count ? padding + line : line)).join("\n")}\n`;
  spend(padding.length * lines.length);
  const trial = indent(lines.length);
  const stop = findStop(trial);
  return stop ? indent(Math.max(1, lineAt(trial, stop.offset) - lineAt(text, start))) : trial;
}

/** The last line with content before `start` either opened the value or is already deep enough. */
function enoughIndentation(text: string, start: number): number {
  let at = start;
  let line: string;
  do {
    at = lineStart(text, Math.max(0, at - 1));
    line = text.slice(at, lineEnd(text, at));
  } while (at > 0 && /^\s*(?:#|$)/.test(line));
  return line.search(/[^-?: ]|$/) + 1;
}
