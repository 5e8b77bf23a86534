// From one document's text to the parser's events, accepting what go-yaml accepts.
import { EVENT_ID, type Event, parseEvents, YAMLException } from "js-yaml";
import type { Context } from "./context.ts";
import { explain, isUnclosed } from "./explain.ts";
import { maxDepth, maxReparsedCharacters } from "./limits.ts";
import { lineAt, lineEnd, lineStart } from "./lines.ts";
import { indentOpenValue, isUnderIndented, repairInLine, type Stop } from "./repair.ts";

/** Events hold offsets into `text`, which is the document after any repairs. */
export interface Syntax {
  text: string;
  events: Event[];
}

export function parseSyntax(original: string, context: Context): Syntax {
  let text = original;
  let lastIndented: { from: number; to: number } | undefined;
  for (;;) {
    const result = attempt(text);
    const stop = Array.isArray(result) ? findSecondDocument(text, result) : result;
    if (!stop) return { text, events: result as Event[] };

    const line = lineAt(text, Math.min(stop.offset, text.length - 1));
    const spend = (characters: number) => {
      context.usage.reparsedCharacters += characters;
      if (context.usage.reparsedCharacters > maxReparsedCharacters) throw context.error(tooManyRepairs, line);
    };
    let repaired = repairInLine(text, stop);
    if (repaired === undefined && isUnderIndented(text, stop)) {
      const from = lastIndented && line <= lastIndented.to ? lastIndented.from : line - 1;
      repaired = indentOpenValue(text, stop.offset, spend, (trial) => {
        spend(text.length);
        const next = attempt(trial);
        if (Array.isArray(next)) return undefined;
        const isClosed = /^bad indentation/.test(next.reason) && startsLine(trial, next.offset);
        lastIndented = isClosed ? undefined : { from, to: lineAt(trial, next.offset) };
        return next;
      });
    } else if (repaired === undefined && isPastDocument(text, stop)) {
      context.onIgnoredText(line);
      repaired = `${text.slice(0, stop.offset)}\n`;
    }
    if (repaired === undefined) {
      // The real mistake is most often a quote or bracket left open, which has swallowed the lines up to here.
      const open = lastIndented && line <= lastIndented.to ? lastIndented.from : undefined;
      if (isUnclosed(text, stop)) throw context.error("invalid YAML: a quote or bracket is never closed", open ?? line);
      const hint = open === undefined ? "" : ` (a quote or bracket is still open after ${context.lineName(open)})`;
      throw context.error(`invalid YAML: ${explain(text, stop)}${hint}`, line);
    }
    spend(text.length);
    text = repaired;
  }
}

const tooManyRepairs =
  "the file is over the limit for YAML that only kubectl accepts; indent the lines inside brackets and quotes " +
  "deeper than their key, put a space before each comment, and write \\' as '";

const pastDocument = "end of the stream or a document separator is expected";

function attempt(text: string): Event[] | Stop {
  try {
    // The parser counts scalars and keys as levels too. The exact limit is checked as values are built.
    return parseEvents(text, { maxDepth: maxDepth + 3 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return { reason: error.reason, offset: error.mark?.position ?? 0 };
  }
}

/** Text after a `...` line. */
function findSecondDocument(text: string, events: Event[]): Stop | undefined {
  if (events.findLastIndex((event) => event.type === EVENT_ID.DOCUMENT) <= 0) return undefined;
  const marker = /(?<=\n)(?:\.\.\.|---)\s/.exec(text)?.index ?? 0;
  const rest = lineEnd(text, marker);
  return { reason: pastDocument, offset: rest + Math.max(0, text.slice(rest).search(/(?<=\n *)[^\s#]/)) };
}

/** go-yaml stops reading at a line indented less than the first, and after a closing bracket at the top level. */
function isPastDocument(text: string, { reason, offset }: Stop): boolean {
  if (reason !== pastDocument) return false;
  return startsLine(text, offset) && lineAt(text, offset) > 0;
}

function startsLine(text: string, offset: number): boolean {
  return /^ *$/.test(text.slice(lineStart(text, offset), offset));
}
