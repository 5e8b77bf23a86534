// Where the keys move the selection.
import { type Intervals, warningTone } from "./intervals.ts";
import { itemAt, type Layout } from "./layout.ts";

export const lineOf = ({ lines }: Layout, item: number): number => lines.findIndex(({ items }) => items.includes(item));

export function alongLine(layout: Layout, item: number, by: 1 | -1): number | undefined {
  const items = layout.lines[lineOf(layout, item)]?.items ?? [];
  return items[items.indexOf(item) + by];
}

/** What is nearest in time on the next line that has anything. */
export function acrossLines(intervals: Intervals, layout: Layout, item: number, by: 1 | -1): number | undefined {
  const at = lineOf(layout, item);
  const beyond = by > 0 ? layout.lines.slice(at + 1) : layout.lines.slice(0, Math.max(at, 0)).reverse();
  const line = beyond.find(({ items }) => items.length > 0);
  return line && itemAt(intervals, line, (intervals.from(item) + intervals.to(item)) / 2, Infinity);
}

/** Goes round from the last to the first. */
export function nextProblem(
  intervals: Intervals,
  { shown }: Layout,
  item: number | undefined,
  by: 1 | -1,
): number | undefined {
  const stops = shown.filter((i) => i === item || intervals.tone(i) >= warningTone);
  const at = stops.indexOf(item ?? -1);
  return at < 0 ? stops.at(by > 0 ? 0 : -1) : stops.at((at + by) % stops.length);
}
