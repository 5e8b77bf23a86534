// Which records count, and whether they add up to a whole run.
import { append } from "../../util/collections.ts";
import { count, listSome } from "../../util/words.ts";
import { isComplete, labelOf, type RecordPart, type ShardInfo } from "./parts.ts";

export interface Choice {
  /** Shards in their order, and then the other records. */
  counted: RecordPart[];
  faults: string[];
  /** About the records that were left out. */
  warnings: string[];
}

type ShardPart = RecordPart & { shard: ShardInfo };

const maxNamed = 20;

const isShard = (part: RecordPart): part is ShardPart => part.shard !== undefined;
const splitOf = ({ shard }: ShardPart) => `${count(shard.total, "case")}, split ${shard.split}`;
const agree = (a: ShardPart, b: ShardPart) => a.shard.of === b.shard.of && splitOf(a) === splitOf(b);

/** `parts` are oldest first, and `empty` names the records that have no event at all. */
export function chooseParts(parts: RecordPart[], empty: string[]): Choice {
  const attempts = parts.filter(isShard);
  const shards = attempts
    .filter((part) => !attempts.some((other) => replaces(other, part, attempts)))
    .sort((a, b) => a.shard.index - b.shard.index);
  const missing = missingShards(shards);
  const areAllThere = shards.length > 0 && missing.length === 0 && shards.every(isComplete);
  // A pod can die before it records its shard. Such a record counts only if a shard is missing, to explain why.
  const diedEarly = (part: RecordPart) =>
    areAllThere &&
    !isComplete(part) &&
    part.state.cases.size === 0 &&
    shards.some(({ state }) => state.name === part.state.name);
  const counted = [...shards, ...parts.filter((part) => !isShard(part) && !diedEarly(part))];
  const leftOut = parts.filter((part) => !counted.includes(part));
  const emptiness = empty.map((file) => `${file} is empty: its run died as it started`);
  return {
    counted,
    faults: [
      ...missing,
      ...counted.filter((part) => !isComplete(part)).map(incompleteness),
      ...disagreements(shards, areAllThere),
      ...(areAllThere ? [] : emptiness),
    ],
    warnings: [...leftOut.map(omission), ...(areAllThere ? emptiness : [])],
  };
}

/** Only a later result for the same cases replaces a result. Otherwise a pass could hide another suite's failure. */
function replaces(other: ShardPart, part: ShardPart, oldestFirst: ShardPart[]): boolean {
  if (other === part || other.shard.index !== part.shard.index || other.shard.of !== part.shard.of) return false;
  const isLater = oldestFirst.indexOf(other) > oldestFirst.indexOf(part);
  return isComplete(part) ? isComplete(other) && isLater && agree(other, part) : isComplete(other) || isLater;
}

function missingShards(shards: ShardPart[]): string[] {
  const sizes = new Set(shards.map(({ shard }) => shard.of));
  // If the shards disagree on their number, we cannot tell which are missing.
  if (sizes.size !== 1) return [];
  const [of = 0] = sizes;
  const present = new Set(shards.map(({ shard }) => shard.index));
  const named: string[] = [];
  for (let index = 1; index <= of && named.length < maxNamed; index++) {
    if (!present.has(index)) named.push(`shard ${index} of ${of} is missing`);
  }
  const others = of - present.size - named.length;
  return others > 0 ? [...named, `${count(others, "other shard")} ${others === 1 ? "is" : "are"} missing too`] : named;
}

function incompleteness(part: RecordPart): string {
  const { status } = part.state;
  const why = status === "interrupted" ? "was interrupted" : status ? "ended with an error" : "did not finish";
  return `${labelOf(part)} is incomplete: its run ${why}`;
}

function omission(part: RecordPart): string {
  if (!part.shard) return `${part.path} is not counted: its run ended before it began a shard`;
  const failed = part.state.withStatus("failed").map(({ name }) => name);
  const outcome = failed.length > 0 ? `, where ${listSome(failed)} failed,` : "";
  return `${labelOf(part)} ran more than once, and ${part.path}${outcome} is not counted`;
}

function disagreements(shards: ShardPart[], areAllThere: boolean): string[] {
  const [first] = shards;
  if (!first) return [];
  const splits = new Map<string, string[]>();
  const runners = new Map<string, { name: string; shards: Set<ShardPart> }>();
  for (const part of shards) {
    const splitKey = `${part.shard.of} ${splitOf(part)}`;
    append(splits, splitKey, `${labelOf(part)} (${splitOf(part)})`);
    for (const { group, name, directory } of part.state.cases.values()) {
      const key = JSON.stringify([group, name, directory]);
      runners.set(key, { name, shards: (runners.get(key)?.shards ?? new Set<ShardPart>()).add(part) });
    }
  }
  const faults: string[] = [];
  if (splits.size > 1) {
    const sides = [...splits.values()].map((labels) => listSome(labels, 2));
    faults.push(`the shards disagreed on the split: ${sides.slice(0, maxNamed).join(" against ")}`);
  }
  // A search plans its trials as it goes, and each of its shards runs the first ones.
  if (shards.every(({ isSearch }) => isSearch)) return faults;
  const repeated = [...runners.values()].filter((runner) => runner.shards.size > 1).map(({ name }) => name);
  if (repeated.length > 0)
    faults.push(`the shards disagreed on the split: more than one of them ran ${listSome(repeated)}`);
  if (areAllThere && splits.size === 1 && runners.size !== first.shard.total)
    faults.push(`the shards ran ${count(runners.size, "case")}, and their split has ${first.shard.total}`);
  return faults;
}
