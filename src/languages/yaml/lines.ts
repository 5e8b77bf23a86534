import { countBelow } from "../../util/collections.ts";

/** Returns a function from an offset in the text to its line, from 0. The index is built on first use. */
export function lineFinder(text: string): (offset: number) => number {
  let breaks: number[] | undefined;
  return (offset) => {
    breaks ??= findBreaks(text);
    return countBelow(breaks, offset);
  };
}

function findBreaks(text: string): number[] {
  const breaks: number[] = [];
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) breaks.push(at);
  return breaks;
}

export const countNewlines = (text: string): number => findBreaks(text).length;
export const lineAt = (text: string, offset: number): number => countNewlines(text.slice(0, offset));

export function lineStart(text: string, offset: number): number {
  return offset === 0 ? 0 : text.lastIndexOf("\n", offset - 1) + 1;
}

/** The offset of the line's break. Every text here ends in one. */
export function lineEnd(text: string, offset: number): number {
  const end = text.indexOf("\n", offset);
  return end === -1 ? text.length : end;
}

export function startsLine(text: string, offset: number): boolean {
  return /^ *$/.test(text.slice(lineStart(text, offset), offset));
}
