// Among the cases that reach a change, which are likeliest to notice it. Many run a line, and few check what it does.
import type { RecordedCase } from "../../history/coverage.ts";
import { getOrInsert, groupBy, sum } from "../../util/collections.ts";
import { listSome } from "../../util/words.ts";
import type { Effect, Recording } from "./effects.ts";
import type { Sources } from "./sources.ts";

/** On the scale of the ranker's scores. No past run has coverage to learn them from. */
const weights = { reaches: 2, runsLines: 6, rarity: 1, branches: 2, namesLines: 4, namesFunction: 2 };

/** A case, and one changed thing as the case's recording has it. */
interface Row {
  one: RecordedCase;
  recording: Recording;
  effect: Effect;
}

const wordsIn = (text = "") => new Set(text.toLowerCase().match(/[a-z][a-z0-9]{2,}|\d{2,}/g));
const rarityOf = (among: number, all: number) => Math.log((all + 1) / among);

/** For each row, the things that it has, rarest first, and their weight as a share of the most that any row has. */
function sharesOf<Thing>(rows: Row[], things: Iterable<Thing>, has: (row: Row, thing: Thing) => boolean) {
  const telling = [...things]
    .map((thing) => ({ thing, holders: new Set(rows.filter((row) => has(row, thing))) }))
    .filter(({ holders }) => holders.size < rows.length)
    .sort((a, b) => a.holders.size - b.holders.size);
  const held = (row: Row) => telling.filter(({ holders }) => holders.has(row));
  const weightOf = (row: Row) => sum(held(row).map(({ holders }) => rarityOf(holders.size, rows.length)));
  const most = Math.max(1, ...rows.map(weightOf));
  return (row: Row) => ({ share: weightOf(row) / most, things: held(row).map(({ thing }) => thing) });
}

/** Cases are compared across recordings, since each shard makes its own. */
export function likelihoods(judged: readonly { recording: Recording; effects: Effect[] }[], sources: Sources) {
  const best = new Map<RecordedCase, { lift: number; reason: string }>();
  const texts = new Map<RecordedCase, Set<string>>();
  const textOf = (one: RecordedCase) => sources.filesOfCase(one).map((path) => sources.checkout.text(path));
  const names = ({ one }: Row, word: string) =>
    getOrInsert(texts, one, () => wordsIn(textOf(one).join("\n"))).has(word);
  const reaches = ({ one, effect }: Row) => effect.reasons.has(one);
  const runsLines = ({ one, recording, effect }: Row) =>
    [one, recording.data.idle].some((reach) => recording.reaches(reach, effect.near?.changed ?? []));
  const takesBranch = ({ one, recording, effect }: Row, i: number) =>
    recording.reaches(one, effect.near?.around.slice(i, i + 1) ?? []);

  const all = judged.flatMap(({ recording, effects }) =>
    effects.flatMap((effect) => recording.cases.map((one): Row => ({ one, recording, effect }))),
  );
  for (const [what, rows] of groupBy(all, ({ effect }) => effect.what)) {
    const { around = [], changedText, aroundText } = rows[0]?.effect.near ?? {};
    const [runners, reachers] = [new Set(rows.filter(runsLines)), new Set(rows.filter(reaches))];
    const branches = sharesOf(rows, around.keys(), takesBranch);
    const inLines = sharesOf(rows, wordsIn(changedText), names);
    const inFunction = sharesOf(rows, wordsIn(aroundText), names);
    for (const row of rows) {
      const { one, effect } = row;
      if (!effect.doubt && !reachers.has(row)) continue;
      const named = inLines(row);
      const peers = runners.has(row) ? runners : reachers;
      const lift =
        (reachers.has(row) ? weights.reaches + weights.rarity * rarityOf(peers.size, rows.length) : 0) +
        (runners.has(row) ? weights.runsLines : 0) +
        weights.branches * branches(row).share +
        weights.namesLines * named.share +
        weights.namesFunction * inFunction(row).share;
      if (lift <= (best.get(one)?.lift ?? -1)) continue;
      const how =
        runners.has(row) && reachers.has(row) ? `it runs the changed lines of ${what}` : effect.reasons.get(one);
      const naming = named.things.length > 0 ? `, and its files name ${listSome(named.things.slice(0, 2))}` : "";
      best.set(one, { lift, reason: `${how ?? `${what} changed, and ${effect.doubt}`}${naming}` });
    }
  }
  return best;
}
