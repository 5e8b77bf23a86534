// An editor that re-indents a CRD leaves hundreds of quoted descriptions under-indented. Repairing them one at a time
// would parse the document as often, so this guesses at all of them and lets the parser prove the guess.
import { EVENT_ID, type Event, SCALAR_STYLE } from "js-yaml";

export interface Guess {
  text: string;
  /** Where each line that was indented now starts. */
  offsets: number[];
}

const opening = /^( *(?:- +)*)[\w./-]+: +(['"])/;
const blockHeader = /\s[|>][-+\d]* *$/;

const closes = (rest: string, quote: string) => rest.replace(quote === '"' ? /\\./g : /''/g, "").includes(quote);

export function indentQuotedLines(text: string): Guess {
  const offsets: number[] = [];
  let open: { quote: string; depth: number } | undefined;
  let blockDepth = Infinity;
  let offset = 0;
  const lines = text.split("\n").map((written) => {
    const depth = written.search(/[^ ]/);
    let line = written;
    if (open) {
      if (depth >= 0 && depth <= open.depth) {
        offsets.push(offset);
        line = " ".repeat(open.depth + 1 - depth) + written;
      }
      if (closes(written, open.quote)) open = undefined;
    } else if (depth >= 0 && depth <= blockDepth) {
      const [start, lead = "", quote] = opening.exec(written) ?? [];
      if (start && quote && !closes(written.slice(start.length), quote))
        open = { quote, depth: Math.min(lead.length, 400) };
      blockDepth = !start && blockHeader.test(written) ? depth : Infinity;
    }
    offset += line.length + 1;
    return line;
  });
  return { text: lines.join("\n"), offsets };
}

/** Indentation means nothing inside quotes, so the guess is right if it touched nothing else. */
export function isProven({ offsets }: Guess, events: Event[]): boolean {
  let next = 0;
  for (const event of events) {
    if (event.type !== EVENT_ID.SCALAR) continue;
    if (event.style !== SCALAR_STYLE.SINGLE_QUOTED && event.style !== SCALAR_STYLE.DOUBLE_QUOTED) continue;
    while ((offsets[next] ?? -1) >= event.valueStart && (offsets[next] ?? Infinity) < event.valueEnd) next++;
  }
  return next === offsets.length;
}
