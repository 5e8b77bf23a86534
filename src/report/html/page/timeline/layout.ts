// Which intervals are shown, and on which line.
import { groupBy } from "../../../../util/collections.ts";
import type { PageCase } from "../../model.ts";
import type { Focus } from "../focus.ts";
import { type Intervals, warningTone } from "./intervals.ts";

export interface Filter {
  query: string;
  onlyProblems: boolean;
  case?: Focus;
  hidden: Set<string>;
  folded: Set<string>;
}

export interface TimelineLine {
  lane: string;
  label: string;
  /** A lane's heading holds all of the lane's intervals when it is folded. */
  kind: "heading" | "folded" | "row" | "continued";
  /** Earliest first. */
  items: number[];
  /** The latest end among the items so far, which finds the first that is in view. */
  reach: number[];
}

export interface Layout {
  lines: TimelineLine[];
  /** Earliest first. */
  shown: number[];
  /** How many intervals of each lane pass the filter, hidden lanes too. */
  counts: Map<string, number>;
}

// Lanes that are mostly empty, and matter when they are not, come before the crowded ones.
const usualLanes = [
  ..."shards start-up cases causes findings disruption gaps steps controllers log".split(" "),
  ..."requests nodes console pods objects events".split(" "),
];
const maxLinesOfARow = 8;

export function lanesOf({ packed }: Intervals): string[] {
  const present = new Set(packed.rows.map(({ lane }) => lane));
  return [...new Set([...usualLanes.filter((lane) => present.has(lane)), ...present])];
}

export function layOut(intervals: Intervals, filter: Filter, cases: PageCase[] = []): Layout {
  const names = new Map(cases.map(({ id, name }) => [id, name]));
  const labelOf = ([first = 0]: number[]) => {
    const short = intervals.shortSubject(first);
    if (filter.case) return short;
    const isWhole = short === intervals.row(first).subject;
    return isWhole ? intervals.label(first) : `${names.get(intervals.owner(first))} › ${short}`;
  };
  const matches = intervals.matcher(filter.query);
  const passing = intervals.where(
    (i) =>
      (!filter.onlyProblems || intervals.tone(i) >= warningTone) &&
      isShownWith(intervals, i, filter.case) &&
      matches(i),
  );
  const byLane = new Map(lanesOf(intervals).map((lane): [string, number[]] => [lane, []]));
  for (const i of passing) byLane.get(intervals.row(i).lane)?.push(i);
  const lines = [...byLane].flatMap(([lane, items]): TimelineLine[] => {
    if (items.length === 0 || filter.hidden.has(lane)) return [];
    const line = (label: string, kind: TimelineLine["kind"], held: number[]): TimelineLine => {
      let latest = -Infinity;
      const reach = held.map((i) => {
        latest = Math.max(latest, intervals.to(i));
        return latest;
      });
      return { lane, label, kind, items: held, reach };
    };
    if (filter.folded.has(lane)) return [line(lane, "folded", items)];
    const rows = bySubject(intervals, items).flatMap((held) =>
      withoutOverlaps(intervals, held).map((part, n) => line(labelOf(held), n === 0 ? "row" : "continued", part)),
    );
    return [line(lane, "heading", []), ...rows];
  });
  return {
    lines,
    shown: passing.filter((i) => !filter.hidden.has(intervals.row(i).lane)),
    counts: new Map([...byLane].map(([lane, items]) => [lane, items.length])),
  };
}

/** What concerns the case, less the nodes and other pods that stayed healthy. */
function isShownWith(intervals: Intervals, i: number, one: Focus | undefined): boolean {
  if (!one) return true;
  if (!intervals.concerns(i, one)) return false;
  if (intervals.owner(i) >= 0 || intervals.tone(i) >= warningTone) return true;
  const { lane } = intervals.row(i);
  const wasThereBefore = intervals.from(i) < (one.span?.from ?? 0) && intervals.namespace(i) !== one.namespace;
  return lane !== "nodes" && !(lane === "pods" && wasThereBefore);
}

/** In the order of their first intervals, with each case's together and those of no case last. */
function bySubject(intervals: Intervals, items: number[]): number[][] {
  const subjects = groupBy(items, (i) => intervals.packed.row[i]);
  const owners = new Map([...new Set(items.map((i) => intervals.owner(i)))].map((owner, rank) => [owner, rank]));
  const rank = ([first = 0]: number[]) =>
    intervals.owner(first) < 0 ? owners.size : (owners.get(intervals.owner(first)) ?? 0);
  return [...subjects.values()].sort((a, b) => rank(a) - rank(b));
}

/** Instants are drawn over spans, so they all go on the first line. */
function withoutOverlaps(intervals: Intervals, items: number[]): number[][] {
  const lines: { items: number[]; freeAt: number }[] = [{ items: [], freeAt: -Infinity }];
  for (const i of items) {
    const [from, to] = [intervals.from(i), intervals.to(i)];
    // Times are rounded, so spans that only meet may seem to overlap a little.
    let line = to === from ? lines[0] : lines.find(({ freeAt }) => freeAt <= from + 0.25);
    if (!line && lines.length < maxLinesOfARow) lines.push({ items: [], freeAt: -Infinity });
    line ??= lines.at(-1);
    line?.items.push(i);
    if (line && to > from) line.freeAt = Math.max(line.freeAt, to);
  }
  return lines.map((line) => line.items);
}

/** The place in a line of the first item that ends at `time` or later. */
export function firstReaching({ reach }: TimelineLine, time: number): number {
  let [low, high] = [0, reach.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((reach[middle] ?? 0) < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The item at `time`, or else the nearest within `slack`. A small one wins over the span that it lies on. */
export function itemAt(intervals: Intervals, line: TimelineLine, time: number, slack: number): number | undefined {
  let [best, min]: [number | undefined, number] = [undefined, Infinity];
  for (let n = firstReaching(line, time - slack); n < line.items.length; n++) {
    const i = line.items[n] ?? 0;
    const [from, to] = [intervals.from(i), intervals.to(i)];
    if (from > time + slack) break;
    const distance = Math.max(from - time, time - to, 0);
    const cost = distance + (to - from > slack && Number.isFinite(slack) ? slack : 0);
    const isBetter = cost < min || (cost === min && intervals.tone(i) > intervals.tone(best ?? i));
    if (distance <= slack && isBetter) [best, min] = [i, cost];
  }
  return best;
}
