// What a terminal would act on rather than show. A sequence that the text's end cuts short counts too, so that
// the visible part of a line only ever grows as more of it arrives.
const sequences = [
  String.raw`\x1b\[[0-?]*[ -/]*[@-~]?`,
  String.raw`\x1b[\]PX^_][^\x07\x1b\n]*\x07?`,
  String.raw`\x1b[ -/]*[0-~]?`,
  String.raw`[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]`,
];

const maxGap = 16;

export const invisible = new RegExp(sequences.join("|"), "g");

/** The sequence that the text ends in the midst of, cut to a length that still tells its kind. */
export function unfinishedEscape(raw: string): string {
  const last = raw.slice(Math.max(raw.lastIndexOf("\x1b"), 0));
  return last.startsWith("\x1b") && visibleText(`${last}m`) === "" ? last.slice(0, 64) : "";
}

/** Keeps tabs, CR and LF. */
export function visibleText(raw: string): string {
  return raw.replace(invisible, (sequence) => {
    // A cursor that moves right leaves a gap, which some programs draw in place of spaces.
    const [, columns] = /^.\[(\d{0,3})C$/.exec(sequence) ?? [];
    return columns === undefined ? "" : " ".repeat(Math.min(Number(columns) || 1, maxGap));
  });
}

/** In quotes, with nothing left in it that could act on a terminal or start a new line. */
export function quoted(raw: string): string {
  return `'${raw.replace(/[\p{Cc}\\'\u2028-\u202E\u2066-\u2069]/gu, spell)}'`;
}

const names: Record<string, string> = { "\r": "\\r", "\n": "\\n", "\t": "\\t", "\\": "\\\\", "'": "\\'" };

function spell(character: string): string {
  const code = character.charCodeAt(0).toString(16);
  return names[character] ?? (code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`);
}
