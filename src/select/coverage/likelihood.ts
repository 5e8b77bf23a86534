// Among the cases that reach a change, which are likeliest to notice it. Many run a line, and few check what it does.
import type { RecordedCase } from "../../history/coverage.ts";
import { getOrInsert, sum } from "../../util/collections.ts";
import { listSome } from "../../util/words.ts";
import type { Effect, Recording } from "./effects.ts";
import type { Sources } from "./sources.ts";

/** On the scale of the ranker's scores. No past run has coverage to learn them from. */
const weights = { reaches: 2, runsLines: 6, rarity: 1, branches: 2, namesLines: 4, namesFunction: 2 };

const wordsIn = (text: string) => new Set(text.toLowerCase().match(/[a-z][a-z0-9]{2,}|\d{2,}/g));

export function likelihoods(recording: Recording, effects: readonly Effect[], sources: Sources) {
  const { cases, data } = recording;
  const best = new Map<RecordedCase, { lift: number; reason: string }>();
  const texts = new Map<RecordedCase, Set<string>>();
  const wordsOf = (one: RecordedCase) =>
    getOrInsert(texts, one, () =>
      wordsIn(
        sources
          .filesOfCase(one)
          .map((path) => sources.checkout.text(path))
          .join("\n"),
      ),
    );
  const rarityOf = (among: number) => Math.log((cases.length + 1) / among);
  /** For each case, the things that it has, rarest first, and their weight as a share of the most that any case has. */
  const shares = <Thing>(things: Iterable<Thing>, has: (one: RecordedCase, thing: Thing) => boolean) => {
    const holders = [...things].map((thing) => ({ thing, own: new Set(cases.filter((one) => has(one, thing))) }));
    const telling = holders.filter(({ own }) => own.size < cases.length).sort((a, b) => a.own.size - b.own.size);
    const held = (one: RecordedCase) => telling.filter(({ own }) => own.has(one));
    const weightOf = (one: RecordedCase) => sum(held(one).map(({ own }) => rarityOf(own.size)));
    const most = Math.max(1, ...cases.map(weightOf));
    return (one: RecordedCase) => ({ share: weightOf(one) / most, things: held(one).map(({ thing }) => thing) });
  };

  for (const { what, reasons, doubt, near } of effects) {
    const { changed = [], around = [], changedText = "", aroundText = "" } = near ?? {};
    const isIdle = recording.reaches(data.idle, changed);
    const runners = new Set(isIdle ? cases : recording.casesReaching(changed));
    const branches = shares(around, (one, block) => recording.reaches(one, [block]));
    const inLines = shares(wordsIn(changedText), (one, word) => wordsOf(one).has(word));
    const inFunction = shares(wordsIn(aroundText), (one, word) => wordsOf(one).has(word));
    for (const one of doubt ? cases : reasons.keys()) {
      const named = inLines(one);
      const lift =
        (reasons.has(one)
          ? weights.reaches + weights.rarity * rarityOf((runners.has(one) ? runners : reasons).size)
          : 0) +
        (runners.has(one) ? weights.runsLines : 0) +
        weights.branches * branches(one).share +
        weights.namesLines * named.share +
        weights.namesFunction * inFunction(one).share;
      if (lift <= (best.get(one)?.lift ?? -1)) continue;
      const how = runners.has(one) && reasons.has(one) ? `it runs the changed lines of ${what}` : reasons.get(one);
      const naming = named.things.length > 0 ? `, and its files name ${listSome(named.things.slice(0, 2))}` : "";
      best.set(one, { lift, reason: `${how ?? `${what} changed, and ${doubt}`}${naming}` });
    }
  }
  return best;
}
