// go-yaml accepts a few forms that YAML 1.2 forbids or reads otherwise. We rewrite each in a form that means the same
// to both. No repair adds or removes a line, so lines in the result are the user's lines.
import { EVENT_ID, type Event, SCALAR_STYLE, type ScalarEvent } from "js-yaml";
import { lineEnd, lineStart } from "./lines.ts";

/** Where the parser stopped, and its own words for why. */
export interface Stop {
  reason: string;
  offset: number;
}

const deficient = "deficient indentation";

/** Repairs a form that lies within one line, if the parser stopped at one. */
export function repairInLine(text: string, { reason, offset }: Stop): string | undefined {
  const replace = (start: number, end: number, strict: string) => text.slice(0, start) + strict + text.slice(end);
  const around = text.slice(Math.max(0, offset - 1), offset + 2);
  // `"text"#comment`
  if (/^[-+|>\d"'[\]{},]#/.test(around) && !reason.includes("hexadecimal")) return replace(offset, offset, " ");
  // `"it\'s"`
  if (reason === "unknown escape sequence" && text[offset] === "'") return replace(offset - 1, offset, "");
  // `[apply, -f, -]`
  if (reason.startsWith("missed comma") && /^[\s,[{]-[,\]}]/.test(around)) return replace(offset, offset + 1, '"-"');
  // A tab between the items of `[a, b]`, or before it.
  if (reason === deficient && text.slice(lineStart(text, offset), offset).trim() !== "") {
    const tab = text.lastIndexOf("\t", offset);
    if (tab >= lineStart(text, offset)) return replace(tab, tab + 1, " ");
  }
  return undefined;
}

export function isUnderIndented(text: string, { reason, offset }: Stop): boolean {
  return reason === deficient && offset < text.length;
}

/** Enough spaces for the open value: the last line with content either opened it or is already deep enough. */
export function paddingAt(text: string, offset: number): number {
  let start = lineStart(text, offset);
  let line: string;
  do {
    start = lineStart(text, Math.max(0, start - 1));
    line = text.slice(start, lineEnd(text, start));
  } while (start > 0 && /^\s*(?:#|$)/.test(line));
  return line.search(/[^-?: ]|$/) + 1;
}

/** Indents `count` lines, starting with the one that holds `offset`. */
export function indentFrom(text: string, offset: number, count: number, padding: number): string {
  const start = lineStart(text, offset);
  let end = start;
  for (let done = 0; done < count && end < text.length; done++) end = lineEnd(text, end) + 1;
  const spaces = " ".repeat(padding);
  const lines = text.slice(start, end - 1).replaceAll("\n", `\n${spaces}`);
  return text.slice(0, start) + spaces + lines + text.slice(end - 1);
}

/** Rewrites the scalars that the parser accepted but would read differently from go-yaml. */
export function repairMeanings(text: string, events: Event[]): string {
  if (!/:[,\]}]|\\\n[ \t]*\n/.test(text)) return text;
  let repaired = "";
  let copied = 0;
  for (const event of events) {
    const change = event.type === EVENT_ID.SCALAR && event.valueStart >= 0 ? repairScalar(text, event) : undefined;
    if (!change) continue;
    repaired += text.slice(copied, change.start) + change.strict;
    copied = change.end;
  }
  return repaired + text.slice(copied);
}

function repairScalar(text: string, { style, valueStart: start, valueEnd: end }: ScalarEvent) {
  const written = text.slice(start, end);
  // In `[host:, port]` the colon is part of the text.
  if (style === SCALAR_STYLE.PLAIN && /^:[,\]}]/.test(text.slice(end, end + 2))) {
    return { start, end: end + 1, strict: `'${written.replaceAll("'", "''")}:'` };
  }
  if (style !== SCALAR_STYLE.DOUBLE_QUOTED) return undefined;
  // Each empty line after an escaped line break is a line break in the value.
  const strict = written.replace(/\\\n[ \t\n]*\n|\\./gs, (escaped) => {
    const emptyLines = escaped.split("\n").length - 2;
    return emptyLines > 0 ? `\\\n${"\\n\\\n".repeat(emptyLines)}` : escaped;
  });
  return { start, end, strict };
}
