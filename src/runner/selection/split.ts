// Divides cases among shards. Each shard works this out alone, so nothing but the input may decide it.
import { createHash } from "node:crypto";

export interface Item {
  /** The same on every machine. */
  id: string;
  /** A whole number, or nothing if it was never timed. */
  durationMs?: number;
  /** It takes no time, but one shard must report it. */
  isSkipped?: boolean;
}

export interface Split<T> {
  /** Each holds its items in the order given. */
  shards: T[][];
  /** Differs between any two splits. */
  fingerprint: string;
}

// A case past a shard's ten longest is under a tenth of the shard, so placing it greedily costs less than that.
const searchedPerShard = 10;
const maxSearched = 500;
// In steps and not in time, so that a slow machine finds the same split as a fast one.
const searchSteps = 300_000;
const worthwhileGain = 0.99;

export function splitCases<T extends Item>(items: readonly T[], count: number): Split<T> {
  const timed = items
    .flatMap(({ durationMs, isSkipped }) => (isSkipped ? [] : (durationMs ?? [])))
    .sort((a, b) => a - b);
  const typical = timed[timed.length >> 1] ?? 1;
  const longestFirst = items
    .map((item) => ({ item, weight: item.isSkipped ? 0 : Math.max(item.durationMs ?? typical, 1) }))
    .sort((a, b) => b.weight - a.weight || Number(a.item.id > b.item.id) - Number(a.item.id < b.item.id));
  const places = balance(
    longestFirst.map(({ weight }) => weight),
    count,
  );
  const placeOf = new Map(longestFirst.map(({ item }, i) => [item, places[i] ?? 0]));
  const shards = Array.from({ length: count }, (): T[] => []);
  for (const item of items) shards[placeOf.get(item) ?? 0]?.push(item);
  const lines = items.map((item) => JSON.stringify([item.id, placeOf.get(item), !!item.isSkipped])).sort();
  return {
    shards,
    fingerprint: createHash("sha256")
      .update(`${count}\n${lines.join("\n")}`)
      .digest("hex")
      .slice(0, 12),
  };
}

/** The shard of each weight. The weights descend. */
function balance(weights: number[], count: number): number[] {
  const head = weights.slice(0, Math.min(count * searchedPerShard, maxSearched));
  const greedy = fillLightest(weights, [], count);
  const better = search(head, count, heaviest(head, greedy, count));
  const searched = better && fillLightest(weights, better, count);
  return searched && heaviest(weights, searched, count) < heaviest(weights, greedy, count) ? searched : greedy;
}

function loadsOf(weights: number[], places: number[], count: number): number[] {
  const loads = new Array<number>(count).fill(0);
  for (const [i, place] of places.entries()) loads[place] = (loads[place] ?? 0) + (weights[i] ?? 0);
  return loads;
}

const heaviest = (weights: number[], places: number[], count: number) => Math.max(...loadsOf(weights, places, count));

function fillLightest(weights: number[], placed: number[], count: number): number[] {
  const loads = loadsOf(weights, placed, count);
  const rest = weights.slice(placed.length).map((weight) => {
    const least = Math.min(...loads);
    const place = loads.indexOf(least);
    loads[place] = least + weight;
    return place;
  });
  return [...placed, ...rest];
}

const commonDivisor = (a: number, b: number): number => (b === 0 ? a : commonDivisor(b, a % b));

/** Branch and bound. Greedy alone can be a third off, as with 7, 7, 6, 6, 5, 5, 4, 4, 4 on four shards. */
function search(weights: number[], count: number, toBeat: number): number[] | undefined {
  // Every load is a multiple of the unit, which ends the search at once when all weights are equal.
  const unit = weights.reduce(commonDivisor, 0) || 1;
  const mean = weights.reduce((total, weight) => total + weight, 0) / count;
  const floor = Math.max(weights[0] ?? 0, Math.ceil(mean / unit) * unit);
  const loads = new Array<number>(count).fill(0);
  const places: number[] = [];
  let limit = toBeat * worthwhileGain;
  let steps = searchSteps;
  let best: number[] | undefined;
  const place = (i: number, most: number): void => {
    const weight = weights[i];
    if (weight === undefined) {
      [best, limit] = [[...places], most * worthwhileGain];
      return;
    }
    steps -= count;
    // Shards of equal load are interchangeable.
    for (const load of [...new Set(loads)].sort((a, b) => b - a)) {
      const longest = Math.max(most, load + weight);
      if (steps <= 0 || Math.max(longest, floor) >= limit) continue;
      const shard = loads.indexOf(load);
      [places[i], loads[shard]] = [shard, load + weight];
      place(i + 1, longest);
      loads[shard] = load;
    }
  };
  place(0, 0);
  return best;
}
