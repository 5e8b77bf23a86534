// From one document's text to the parser's events, accepting what go-yaml accepts.
import { EVENT_ID, type Event, parseEvents, YAMLException } from "js-yaml";
import type { YamlContext } from "./context.ts";
import { explain, isUnclosed } from "./explain.ts";
import { maxDepth, maxReparsedCharacters, retryCost, tooManyRepairs } from "./limits.ts";
import { lineAt, startsLine } from "./lines.ts";
import { indentQuotedLines, isProven } from "./quoted-lines.ts";
import { indentFrom, isUnderIndented, paddingAt, repairInLine, repairMeanings, type Stop } from "./repair.ts";

/** Events hold offsets into `text`, which is the document after any repairs. */
export interface Syntax {
  text: string;
  events: Event[];
}

export function parseSyntax(text: string, context: YamlContext): Syntax {
  return new Retrier(cutAtEndMarker(text, context), context).parse();
}

class Retrier {
  /** The lines of a quote or bracket that ran into an error before it closed. */
  private open?: { from: number; to: number };

  private hasGuessed = false;

  constructor(
    private text: string,
    private readonly context: YamlContext,
  ) {}

  parse(): Syntax {
    for (;;) {
      const result = attempt(this.text);
      if (Array.isArray(result)) {
        const repaired = repairMeanings(this.text, result);
        if (repaired === this.text) return { text: this.text, events: result };
        this.text = repaired;
      } else {
        const line = lineAt(this.text, Math.min(result.offset, this.text.length - 1));
        this.text = this.repair(result, line);
        this.spend(this.text.length, line);
      }
    }
  }

  private repair(stop: Stop, line: number): string {
    const { text, context } = this;
    const repaired = repairInLine(text, stop);
    if (repaired !== undefined) return repaired;
    if (isUnderIndented(text, stop)) return this.indentAllQuoted() ?? this.indentOpenValue(stop.offset, line);
    if (isPastDocument(text, stop)) {
      context.onIgnoredText(line);
      return `${text.slice(0, stop.offset).replace(/\n *$/, "")}\n`;
    }
    // The real mistake is most often a quote or bracket left open, which has swallowed the lines up to here.
    const open = this.openSince(line);
    if (isUnclosed(text, stop)) throw context.error("invalid YAML: a quote or bracket is never closed", open ?? line);
    const hint = open === undefined ? "" : ` (a quote or bracket is still open after ${context.lineName(open)})`;
    throw context.error(`invalid YAML: ${explain(text, stop)}${hint}`, line);
  }

  private indentAllQuoted(): string | undefined {
    if (this.hasGuessed) return undefined;
    this.hasGuessed = true;
    const guess = indentQuotedLines(this.text);
    if (guess.offsets.length === 0 || guess.text.length > 2 * this.text.length + retryCost) return undefined;
    const events = attempt(guess.text);
    return Array.isArray(events) && isProven(guess, events) ? guess.text : undefined;
  }

  /**
   * Indents the rest of the bracketed collection or quoted string that is open at `offset`; indentation means nothing
   * inside either. To find where it ends, we indent everything that follows and see where the parser stops next.
   */
  private indentOpenValue(offset: number, line: number): string {
    const { text } = this;
    const padding = paddingAt(text, offset);
    this.spend(text.length + padding * (lineAt(text, text.length) - line), line);
    const trial = indentFrom(text, offset, Infinity, padding);
    const stop = attempt(trial);
    if (Array.isArray(stop)) return trial;
    const to = lineAt(trial, stop.offset);
    const hasClosed = stop.reason.startsWith("bad indentation") && startsLine(trial, stop.offset);
    this.open = hasClosed ? undefined : { from: this.openSince(line) ?? line - 1, to };
    return indentFrom(text, offset, Math.max(1, to - line), padding);
  }

  private openSince(line: number): number | undefined {
    return this.open && line <= this.open.to ? this.open.from : undefined;
  }

  private spend(characters: number, line: number): void {
    const { usage } = this.context;
    usage.reparsedCharacters += characters + retryCost;
    if (usage.reparsedCharacters > maxReparsedCharacters) throw this.context.error(tooManyRepairs, line);
  }
}

function attempt(text: string): Event[] | Stop {
  try {
    // The parser counts scalars and keys as levels too. The exact limit is checked as values are built.
    const events = parseEvents(text, { maxDepth: maxDepth + 3 });
    if (events.findLastIndex((event) => event.type === EVENT_ID.DOCUMENT) <= 0) return events;
    return { reason: "expected one document, and found another", offset: Math.max(0, text.lastIndexOf("---")) };
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return { reason: error.reason, offset: error.mark?.position ?? 0 };
  }
}

/** go-yaml reads nothing after a `...` line. */
function cutAtEndMarker(text: string, context: YamlContext): string {
  const marker = text.search(/\n\.\.\.\s/);
  if (marker === -1) return text;
  const rest = text.slice(marker + 4).split("\n");
  const ignored = rest.findIndex((line) => /^\s*[^\s#]/.test(line) && line !== "...");
  if (ignored !== -1) context.onIgnoredText(lineAt(text, marker + 1) + ignored);
  return text.slice(0, marker + 1);
}

/** It also stops at a key or item indented less than the first line, and after a bracket that began the document. */
function isPastDocument(text: string, { reason, offset }: Stop): boolean {
  if (!reason.startsWith("end of the stream") || !startsLine(text, offset)) return false;
  if (!/[\w"'{[-]/.test(text.charAt(offset))) return false;
  const first = text.split("\n").find((line) => /^\s*[^\s#]/.test(line)) ?? "";
  const column = offset - text.lastIndexOf("\n", offset) - 1;
  return /^\s*[{[]/.test(first) || column < first.search(/\S/);
}
